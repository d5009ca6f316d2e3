//! Sessions: signing in with the admin token or the printed link, and signing out.

use super::door::{self, COOKIE};
use crate::store::Session;
use crate::{routes::prelude::*, token};
use axum::extract::ConnectInfo;
use axum::http::header::SET_COOKIE;
use axum::response::Redirect;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};
use std::{collections::VecDeque, time::Instant};

const SESSION_LIFE: TimeDelta = TimeDelta::days(30);
const LINK_LIFE: TimeDelta = TimeDelta::days(1);
const FAILURES_A_MINUTE: usize = 10;

/// The failed sign-ins of the last minute.
#[derive(Default)]
pub struct Attempts(Mutex<VecDeque<(Instant, IpAddr)>>);

impl Attempts {
    fn judge(&self, from: IpAddr, is_right: bool) -> Result<()> {
        let mut failures = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        failures.retain(|(at, _)| at.elapsed().as_secs() < 60);
        if failures.len() >= 1000
            || failures.iter().filter(|(_, address)| *address == from).count() >= FAILURES_A_MINUTE
        {
            let message = say!("too many wrong tries; wait a minute", "尝试次数过多，请一分钟后再试");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message));
        }
        if is_right {
            return Ok(());
        }
        failures.push_back((Instant::now(), from));
        let problem =
            Problem::new("/password", "wrong_password", say!("that is not the admin token", "管理员令牌不正确"));
        Err(Failure::at(StatusCode::UNAUTHORIZED, problem))
    }
}

pub fn routes() -> Routes {
    route_list![login, logout].route("/sign-in/{token}", axum::routing::get(follow_link))
}

/// The path of a link that signs in once.
pub async fn new_link(app: &App) -> Result<String> {
    let token = token::random("")?;
    let key = link_key(app, &token);
    app.store.write(move |tx| tx.set_record(&key, "", LINK_LIFE, &true)).await?;
    Ok(format!("/sign-in/{token}"))
}

fn link_key(app: &App, token: &str) -> String {
    format!("link:{}", app.session_hash(token))
}

/// `Lax`, so that the printed link works when it is followed from another program.
fn cookie(headers: &HeaderMap, token: &str, life: TimeDelta) -> [(axum::http::HeaderName, String); 1] {
    let secure = if door::header(headers, "x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
    [(SET_COOKIE, format!("{COOKIE}={token}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{secure}", life.num_seconds()))]
}

async fn open_session(app: &App) -> Result<String> {
    let token = token::random("ccs_")?;
    let hash = app.session_hash(&token);
    let open = |tx: &Tx| {
        let sessions = tx.library().sessions.all();
        sessions.iter().filter(|old| old.expires < tx.now).try_for_each(|old| tx.remove::<Session>(&old.hash))?;
        tx.put(&Session { hash, expires: tx.now + SESSION_LIFE })
    };
    app.store.write(open).await.map(|()| token)
}

/// Sign in with the admin token
#[utoipa::path(post, path = "/api/login", request_body = Login, responses((status = 200, body = LoginAnswer)), security(()))]
async fn login(
    app: App,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(login): Body<Login>,
) -> Result<Response> {
    app.sign_ins.judge(from.ip(), app.is_admin_token(login.password.trim()))?;
    let token = open_session(&app).await?;
    Ok((cookie(&headers, &token, SESSION_LIFE), Json(make!(LoginAnswer { success: true, token }))).into_response())
}

/// End this session
#[utoipa::path(post, path = "/api/logout", responses((status = 200, body = Success)))]
async fn logout(app: App, headers: HeaderMap) -> Result<Response> {
    let hash = app.session_hash(door::token(&headers, true)?);
    app.store.write(move |tx| tx.remove::<Session>(&hash)).await?;
    Ok((cookie(&headers, "", TimeDelta::zero()), Json(Success::default())).into_response())
}

async fn follow_link(app: App, Path(token): Path, headers: HeaderMap) -> Result<Response> {
    let key = link_key(&app, &token);
    let spend = move |tx: &Tx| {
        let is_fresh = tx.record::<bool>(&key)?.is_some();
        tx.expire_record(&key, TimeDelta::zero()).map(|()| is_fresh)
    };
    if app.store.write(spend).await? {
        return Ok((cookie(&headers, &open_session(&app).await?, SESSION_LIFE), Redirect::to("/")).into_response());
    }
    let is_signed_in = app.identify(door::token(&headers, false)?).is_some();
    Ok(Redirect::to(if is_signed_in { "/" } else { "/login?expired=1" }).into_response())
}
