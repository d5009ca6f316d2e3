//! The HTTP server: one guard, and behind it the routes, the gateway, the sockets and the pages.

mod answer;
mod auth;
mod bodies;
mod error;
mod extract;
mod gateway;
mod live;
mod openapi;
mod pages;
mod paths;
mod routes;
mod routing;
mod sign_in;

use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Router, extract::Request, http::Method};
use cuecard_service::{Error, Service};
use error::ApiError;
use tower::{Layer, ServiceExt};
use tower_http::catch_panic::CatchPanicLayer;

pub fn router(service: &Service) -> Router {
    let (api, document) = routes::all().merge(gateway::routes()).merge(sign_in::routes()).split_for_parts();
    let wrong_method = |method: Method| async move { ApiError::wrong_method(&method) };
    let api = api.method_not_allowed_fallback(wrong_method).with_state(service.clone());
    let guard = from_fn_with_state(auth::Guard { service: service.clone(), budget: Default::default() }, auth::guard);
    let pages = pages::router(api.clone().layer(guard.clone()));
    let panicked = |_| ApiError::from(Error::internal("a request panicked")).into_response();
    api.merge(openapi::router(document))
        .merge(live::router(service))
        .merge(pages)
        .layer(guard)
        // Outside the guard, since a preflight has no token and a page must be able to read a refusal.
        .layer(from_fn(share_gateway))
        .layer(CatchPanicLayer::custom(panicked))
}

/// Only the gateway may be called from other sites' pages.
async fn share_gateway(request: Request, next: Next) -> Response {
    if !paths::is_gateway(request.uri().path()) {
        return next.run(request).await;
    }
    let Ok(response) = gateway::cors().layer(next).oneshot(request).await;
    response
}

#[cfg(test)]
mod tests;
