//! Who is asking, and whether they may. Whatever is not listed here is for the admin alone.

use super::bodies::{self, Budget};
use super::error::ApiError;
use super::extract::header;
use super::paths::{is_api, is_gateway, lacks_v1};
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_LENGTH};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::Cookie;
use cuecard::{Problem, api::Role, say};
use cuecard_service::{Error, Service, auth};
use std::{borrow::Cow, sync::Arc};

pub const COOKIE: &str = "cuecard_session";

/// The role that may use a route besides the admin, or nothing for a route that is open to all.
fn wanted(method: &Method, path: &str) -> Option<Role> {
    let segments: Vec<&str> = path.split('/').skip(1).take(6).collect();
    Some(match (method.as_str(), &segments[..]) {
        ("GET" | "HEAD", ["healthz" | "login" | "favicon.svg" | "favicon.ico"] | ["pkg" | "sign-in", _]) => {
            return None;
        }
        // A socket shows its token after the handshake.
        ("POST", ["api", "login" | "logout"]) | (_, ["socket.io", ""]) => return None,
        // The route itself checks the connector's own token.
        ("GET", ["onebot", _] | ["onebot", _, ""]) => return None,
        ("POST", ["api", "events"] | ["api", "groups", _, "messages" | "play"])
        | ("GET", ["api", "state"] | ["api", "characters", _, "avatar" | "greetings"])
        | ("GET" | "DELETE", ["api", "messages"])
        | ("POST" | "DELETE", ["api", "turns", ..])
        | (_, ["api", "world" | "outbox", ..] | ["v1", ..]) => Role::Bot,
        ("GET", ["metrics"]) => Role::Metrics,
        _ => Role::Admin,
    })
}

/// The state of [`guard`].
#[derive(Clone)]
pub struct Guard {
    pub service: Service,
    pub budget: Arc<Budget>,
}

/// Lets a request through once its caller is known and its body has arrived. A stranger's body is never held.
pub async fn guard(State(Guard { service, budget }): State<Guard>, mut request: Request, next: Next) -> Response {
    let is_gateway = is_gateway(request.uri().path());
    let wanted = wanted(request.method(), request.uri().path());
    let admitted = match admit(&service, &mut request, wanted).await {
        Ok(()) => budget.receive(&mut request).await,
        Err(error) => Err(error.into()),
    };
    let mut response = match admitted {
        Ok(_share) => next.run(request).await,
        Err(error) => refuse(request, error),
    };
    if let Some(error) = response.extensions_mut().remove::<ApiError>().filter(|_| is_gateway) {
        *response.body_mut() = error.openai().to_string().into();
        response.headers_mut().remove(CONTENT_LENGTH);
    }
    if wanted.is_some() {
        response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    }
    response
}

/// Leaves the caller in the request, for its handler.
async fn admit(service: &Service, request: &mut Request, wanted: Option<Role>) -> Result<(), Error> {
    if let Some(role) = wanted {
        let token = token(request.headers(), !request.method().is_safe())?;
        let caller = auth::authorise(service, &token, role).await?;
        request.extensions_mut().insert(caller);
    }
    Ok(())
}

fn refuse(request: Request, error: ApiError) -> Response {
    let (head, body) = request.into_parts();
    bodies::discard(body);
    if lacks_v1(head.uri.path(), &head.headers) {
        return ApiError::no_route(&head.method, head.uri.path()).into_response();
    }
    if is_api(head.uri.path()) || error.status() != StatusCode::UNAUTHORIZED {
        return error.into_response();
    }
    let next = head.uri.path_and_query().map_or("/", |target| target.as_str());
    let next: String = form_urlencoded::byte_serialize(next.as_bytes()).collect();
    Redirect::to(&format!("/login?next={next}")).into_response()
}

/// The token in a header or else the cookie. Another site can make a browser send the cookie, so with `guarded` that
/// counts only from the admin's own pages.
pub fn token(headers: &HeaderMap, guarded: bool) -> Result<Cow<'_, str>, Error> {
    let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    if let Some(token) = bearer.or_else(|| header(headers, "x-auth-token")) {
        return Ok(token.into());
    }
    match session_cookie(headers) {
        Some(_) if guarded && is_foreign(headers) => {
            let message = say!("another site may not use the admin's sign-in", "其他网站不能使用管理员的登录状态");
            Err(Error::Forbidden(Problem::new("", "cross_origin", message)))
        }
        cookie => Ok(cookie.unwrap_or_default().into()),
    }
}

/// Other programs on the same host may set cookies that are not ASCII, for which `CookieJar` drops the whole header.
fn session_cookie(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all("cookie").into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == COOKIE).map(|cookie| cookie.value().into())
}

fn is_foreign(headers: &HeaderMap) -> bool {
    // A browser's own verdict also holds behind a proxy that rewrites `Host`.
    if let Some(site) = header(headers, "sec-fetch-site") {
        return !matches!(site, "same-origin" | "none");
    }
    header(headers, "origin").is_some_and(|origin| {
        let host = origin.split_once("://").map(|(_, host)| host);
        host.is_none() || !["host", "x-forwarded-host"].iter().any(|name| header(headers, name) == host)
    })
}
