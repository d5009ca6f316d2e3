//! Who is asking, and whether they may. Whatever is not listed here is for the admin alone.

use super::extract;
use crate::{prelude::*, token};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use subtle::ConstantTimeEq;

pub const COOKIE: &str = "cuecard_session";

#[derive(Clone)]
pub struct Caller {
    pub role: Role,
    /// The admin's token and sessions have none.
    pub key: Option<Arc<Key>>,
}

/// The role that may use a route besides the admin, or nothing for a route that is open to all.
fn wanted(method: &Method, path: &str) -> Option<Role> {
    let segments: Vec<&str> = path.split('/').skip(1).take(6).collect();
    Some(match (method.as_str(), &segments[..]) {
        ("GET" | "HEAD", ["healthz" | "login" | "favicon.svg" | "favicon.ico"] | ["pkg" | "sign-in", _]) => {
            return None;
        }
        // A socket shows its token after the handshake.
        ("POST", ["api", "login" | "logout"]) | (_, ["socket.io", ""]) => return None,
        ("POST", ["api", "events"] | ["api", "groups", _, "messages"])
        | ("GET", ["api", "state"])
        | ("POST" | "DELETE", ["api", "turns", ..])
        | (_, ["api", "world" | "outbox", ..] | ["v1", ..]) => Role::Bot,
        ("GET", ["metrics"]) => Role::Metrics,
        _ => Role::Admin,
    })
}

pub async fn guard(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let (is_gateway, wanted) =
        (request.uri().path().starts_with("/v1/"), wanted(request.method(), request.uri().path()));
    let admitted = match wanted {
        Some(role) => app.admit(request.headers(), !request.method().is_safe(), role).await.map(Some),
        None => Ok(None),
    };
    let mut response = match admitted.and_then(|caller| extract::check_length(&request).map(|()| caller)) {
        Ok(caller) => {
            if let Some(caller) = caller {
                request.extensions_mut().insert(caller);
            }
            next.run(request).await
        }
        Err(failure) => refuse(request, failure),
    };
    if let Some(failure) = response.extensions_mut().remove::<Failure>().filter(|_| is_gateway) {
        *response.body_mut() = failure.openai().to_string().into();
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    if wanted.is_some() {
        response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    }
    response
}

fn refuse(request: Request, failure: Failure) -> Response {
    let (head, body) = request.into_parts();
    extract::discard(body);
    if ["/chat/completions", "/models"].contains(&head.uri.path()) {
        return super::no_route(&head.method, head.uri.path()).into_response();
    }
    if super::is_api(head.uri.path()) || failure.parts().0 != StatusCode::UNAUTHORIZED {
        return failure.into_response();
    }
    let next = head.uri.path_and_query().map_or("/", |target| target.as_str());
    Redirect::to(&format!("/login?next={}", form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>()))
        .into_response()
}

fn forbidden(code: &str, message: cuecard::Message) -> Failure {
    Failure::new(StatusCode::FORBIDDEN, code, message)
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    std::str::from_utf8(headers.get(name)?.as_bytes()).ok().map(str::trim).filter(|value| !value.is_empty())
}

/// The token in a header or else the cookie. Another site can make a browser send the cookie, so with `guarded` that
/// counts only from the admin's own pages.
pub fn token(headers: &HeaderMap, guarded: bool) -> Result<&str> {
    let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    if let Some(token) = bearer.or_else(|| header(headers, "x-auth-token")) {
        return Ok(token);
    }
    let cookies = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let mut cookies = cookies.filter_map(|cookie| std::str::from_utf8(cookie).ok()?.trim().split_once('='));
    match cookies.find(|(name, _)| *name == COOKIE) {
        Some(_) if guarded && is_foreign(headers) => Err(forbidden(
            "cross_origin",
            say!("another site may not use the admin's sign-in", "其他网站不能使用管理员的登录状态"),
        )),
        cookie => Ok(cookie.map_or("", |(_, token)| token)),
    }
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

impl App {
    async fn admit(&self, headers: &HeaderMap, writes: bool, role: Role) -> Result<Caller> {
        self.authorise(token(headers, writes)?, role).await
    }

    pub async fn authorise(&self, token: &str, role: Role) -> Result<Caller> {
        let mut caller = self.identify(token);
        if caller.is_none() && !token.is_empty() {
            // Another node may have made it a moment ago.
            self.store.refresh().await?;
            caller = self.identify(token);
        }
        let unknown = || {
            let message =
                say!("a valid token is needed: send it as \"Authorization: Bearer …\"", "需要有效的令牌，请先登录");
            Failure::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
        };
        match caller.ok_or_else(unknown)? {
            caller if caller.role == role || caller.role == Role::Admin => Ok(caller),
            _ => Err(forbidden("forbidden", say!("this key's role may not do that", "该密钥的角色无权执行此操作"))),
        }
    }

    pub fn identify(&self, token: &str) -> Option<Caller> {
        let admin = Caller { role: Role::Admin, key: None };
        if self.is_admin_token(token) {
            return Some(admin);
        }
        let library = self.library();
        match library.keys.get(&token::digest(&[token])) {
            Some(held) => Some(Caller { role: held.key.role, key: Some(held.key.clone()) }),
            None => library
                .sessions
                .get(&self.session_hash(token))
                .filter(|held| held.expires > clock::now())
                .map(|_| admin),
        }
    }

    pub fn is_admin_token(&self, token: &str) -> bool {
        token.as_bytes().ct_eq(self.admin_token.as_bytes()).into()
    }

    /// A new admin token ends the old one's sessions.
    pub fn session_hash(&self, token: &str) -> String {
        token::digest(&[token, &self.admin_token])
    }
}
