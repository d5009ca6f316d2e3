//! Signing in with the admin token or the printed link, and signing out.

use super::auth::{COOKIE, token};
use super::error::ApiError;
use super::extract::{Body, Json, Path, header};
use super::routing::{Routes, route_list};
use axum::Extension;
use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use chrono::TimeDelta;
use cuecard::api::{Login, LoginAnswer, Success};
use cuecard::make;
use cuecard_service::Service;
use cuecard_service::auth::{self, SESSION_LIFE};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};
use std::{collections::VecDeque, time::Instant};

const FAILURES_AN_ADDRESS: usize = 10;
const FAILURES_IN_ALL: usize = 1000;

/// The failed sign-ins of the last minute.
#[derive(Default)]
struct Attempts(Mutex<VecDeque<(Instant, IpAddr)>>);

impl Attempts {
    fn judge(&self, from: IpAddr, is_right: bool) -> Result<(), ApiError> {
        let mut failures = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        failures.retain(|(at, _)| at.elapsed().as_secs() < 60);
        let theirs = failures.iter().filter(|(_, address)| *address == from).count();
        if failures.len() >= FAILURES_IN_ALL || theirs >= FAILURES_AN_ADDRESS {
            return Err(ApiError::too_many_tries());
        }
        if is_right {
            return Ok(());
        }
        failures.push_back((Instant::now(), from));
        Err(ApiError::wrong_password())
    }
}

pub fn routes() -> Routes {
    let routes = route_list![login, logout].route("/sign-in/{token}", axum::routing::get(follow_link));
    routes.layer(Extension(Arc::new(Attempts::default())))
}

/// `Lax`, so that the printed link works when it is followed from another program.
fn cookie(headers: &HeaderMap, token: &str, life: TimeDelta) -> CookieJar {
    let cookie = Cookie::build((COOKIE, token.to_owned()))
        .path("/")
        .max_age(life.to_std().unwrap_or_default().try_into().unwrap_or_default())
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(header(headers, "x-forwarded-proto") == Some("https"));
    CookieJar::new().add(cookie)
}

/// Sign in with the admin token
#[utoipa::path(post, path = "/api/login", request_body = Login, responses((status = 200, body = LoginAnswer)), security(()))]
async fn login(
    State(service): State<Service>,
    Extension(attempts): Extension<Arc<Attempts>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(login): Body<Login>,
) -> Result<Response, ApiError> {
    attempts.judge(from.ip(), auth::is_admin_token(&service, login.password.trim()))?;
    let token = auth::open_session(&service).await?;
    Ok((cookie(&headers, &token, SESSION_LIFE), Json(make!(LoginAnswer { success: true, token }))).into_response())
}

/// End this session
#[utoipa::path(post, path = "/api/logout", responses((status = 200, body = Success)))]
async fn logout(State(service): State<Service>, headers: HeaderMap) -> Result<Response, ApiError> {
    auth::close_session(&service, &token(&headers, true)?).await?;
    Ok((cookie(&headers, "", TimeDelta::zero()), Json(Success::default())).into_response())
}

async fn follow_link(
    State(service): State<Service>,
    Path(link): Path,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    if auth::spend_link(&service, &link).await? {
        let session = auth::open_session(&service).await?;
        return Ok((cookie(&headers, &session, SESSION_LIFE), Redirect::to("/")).into_response());
    }
    let is_signed_in = auth::identify(&service, &token(&headers, false)?).is_some();
    Ok(Redirect::to(if is_signed_in { "/" } else { "/login?expired=1" }).into_response())
}
