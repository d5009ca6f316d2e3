//! The admin: pages rendered on the server, and the embedded files that hydrate them.

use super::error::ApiError;
use super::extract::header;
use super::paths::{is_api, lacks_v1};
use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, VARY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use cuecard_app::{PAGES, Visit};
use cuecard_service::Error;
use leptos::prelude::{LeptosOptions, provide_context};
use std::sync::Arc;
use tower::ServiceExt;

const WASM: &str = "pkg/cuecard.wasm";
const WITHOUT_ADMIN: &str = "<!DOCTYPE html><meta charset=utf-8><title>Cuecard</title><p>This build has no admin: run \
    <code>rustup target add wasm32-unknown-unknown</code> and install Cuecard again. The API and the gateway work without it.";

/// The build script says where the site is. A debug build reads it from there as it runs.
#[derive(rust_embed::Embed)]
#[folder = "$CUECARD_SITE"]
#[allow_missing = true]
struct Site;

/// `api` answers the loads of a page, as it would the visitor.
pub fn router(api: Router) -> Router {
    _ = any_spawner::Executor::init_tokio();
    Router::new().fallback(answer).with_state(api)
}

async fn answer(State(api): State<Router>, request: Request) -> Response {
    let path = request.uri().path();
    if is_api(path) || lacks_v1(path, request.headers()) || !request.method().is_safe() {
        return ApiError::no_route(request.method(), path).into_response();
    }
    if path.starts_with("/pkg/") || path.starts_with("/favicon.") {
        // Leptos asks for either name, depending on how it was built.
        let name = path.trim_start_matches('/').replace("_bg.wasm", ".wasm");
        return file(&name, request.headers())
            .unwrap_or_else(|| ApiError::from(Error::NotFound("File", "文件")).into_response());
    }
    let is_known = path.split('/').nth(1).is_some_and(|first| PAGES.contains(&first));
    let status = if is_known { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let headers = [(X_FRAME_OPTIONS, "DENY"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    match Site::get(WASM) {
        Some(_) => (status, headers, page(api, request).await).into_response(),
        None => (status, Html(WITHOUT_ADMIN)).into_response(),
    }
}

async fn page(api: Router, request: Request) -> Response {
    let headers = request.headers().clone();
    let [cookies, languages] =
        ["cookie", "accept-language"].map(|name| header(&headers, name).unwrap_or_default().to_owned());
    let visit =
        Visit { get: Arc::new(move |path| Box::pin(load(api.clone(), headers.clone(), path))), cookies, languages };
    let options = LeptosOptions::builder().output_name("cuecard").build();
    let (context, shell) = (move || provide_context(visit.clone()), move || cuecard_app::shell(options.clone()));
    leptos_axum::render_app_async_with_context(context, shell)(request).await
}

async fn load(api: Router, headers: HeaderMap, path: String) -> (u16, String) {
    let Ok(mut request) = Request::get(path).body(Body::empty()) else { return (400, String::new()) };
    *request.headers_mut() = headers;
    let Ok(response) = api.oneshot(request).await;
    let status = response.status().as_u16();
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    (status, String::from_utf8_lossy(&body).into_owned())
}

fn file(name: &str, headers: &HeaderMap) -> Option<Response> {
    let plain = Site::get(name)?;
    let tag = format!("W/\"{}\"", URL_SAFE_NO_PAD.encode(plain.metadata.sha256_hash()));
    let caching = [(ETAG, tag.as_str()), (CACHE_CONTROL, "no-cache"), (VARY, "accept-encoding")];
    if header(headers, "if-none-match").is_some_and(|held| held.contains(&tag)) {
        return Some((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let accepted = |encoding: &str| header(headers, "accept-encoding").is_some_and(|list| list.contains(encoding));
    let mut packings = [("br", "br"), ("gzip", "gz")].into_iter().filter(|(encoding, _)| accepted(encoding));
    let packed = packings.find_map(|(encoding, suffix)| {
        Some(([(CONTENT_ENCODING, encoding)], Site::get(&format!("{name}.{suffix}"))?.data))
    });
    let (encoding, data) = packed.unzip();
    let kind = [(CONTENT_TYPE, plain.metadata.mimetype())];
    Some((caching, kind, encoding, Body::from(data.unwrap_or(plain.data.clone()))).into_response())
}
