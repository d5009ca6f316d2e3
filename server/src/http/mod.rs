//! The HTTP server: one door, and behind it the routes, the sockets and the pages.

pub mod door;
pub mod extract;
mod live;
mod openapi;
mod pages;
pub mod sign_in;

use crate::{prelude::*, routes};
use axum::response::IntoResponse;
use axum::{Router, http::Method, middleware::from_fn_with_state};
use tower_http::catch_panic::CatchPanicLayer;

pub fn router(app: &App) -> Router {
    let (api, document) = routes::all().split_for_parts();
    let api = api.method_not_allowed_fallback(wrong_method).with_state(app.clone());
    let door = from_fn_with_state(app.clone(), door::guard);
    let pages = pages::router(api.clone().layer(door.clone()));
    let panicked = |_| Failure::internal("a request panicked").into_response();
    api.merge(openapi::router(document))
        .merge(live::router(app))
        .merge(pages)
        .layer(door)
        .layer(CatchPanicLayer::custom(panicked))
}

async fn wrong_method(method: Method) -> Failure {
    let message = say!("this route does not take {method}", "该路由不支持 {method}");
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", message)
}

fn no_route(method: &Method, path: &str) -> Failure {
    let path = clip(path, 200);
    let message = if path.ends_with("/chat/completions") || path.ends_with("/models") {
        say!(
            "there is no {method} {path}; the base URL should end in /v1",
            "没有 {method} {path}；基础地址应以 /v1 结尾"
        )
    } else {
        say!("there is no {method} {path}; /api/docs lists the routes", "没有 {method} {path}；全部路由见 /api/docs")
    };
    Failure::new(StatusCode::NOT_FOUND, "not_found", message)
}

/// Whether programs, and not people, ask for this path.
fn is_api(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("api" | "v1" | "metrics" | "models")) && !path.starts_with("/api/docs")
}
