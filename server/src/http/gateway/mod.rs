//! The OpenAI-compatible routes under `/v1`. What a request means is the service's `chat`; here is only the wire.

mod completions;
mod failure;
mod models;

use super::error::ApiError;
use super::extract::Raw;
use super::routing::{Routes, route_list};
use axum::extract::{Extension, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use cuecard::{Problem, say};
use cuecard_service::{Caller, Service};
use std::time::Duration;
use tower_http::cors::{AllowHeaders, Any, CorsLayer};

pub fn routes() -> Routes {
    route_list![embeddings, responses].merge(completions::routes()).merge(models::routes())
}

/// Lets a page on any site call the gateway with a key. It allows no credentials, so the admin's cookie is no use there.
pub fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods([Method::GET, Method::POST])
        // A wildcard would not cover `Authorization`.
        .allow_headers(AllowHeaders::mirror_request())
        .allow_private_network(true)
        .expose_headers(Any)
        .max_age(Duration::from_secs(3600))
}

/// OpenAI's embeddings, from the embedding model or else the default one
#[utoipa::path(post, path = "/v1/embeddings", request_body = Object, responses((status = 200, body = Object)))]
async fn embeddings(State(service): State<Service>, Extension(caller): Extension<Caller>, Raw(body): Raw) -> Response {
    match cuecard_service::models::embed(&service, &caller, &body).await {
        Ok(answer) => (answer.headers, [(CONTENT_TYPE, "application/json")], answer.body).into_response(),
        Err(error) => failure::response(error),
    }
}

/// Not served: use chat completions
#[utoipa::path(post, path = "/v1/responses", responses((status = 404, body = Object)))]
async fn responses() -> ApiError {
    let message = say!(
        "Cuecard does not serve the Responses API, so set your client to use chat completions (/v1/chat/completions)",
        "Cuecard 不提供 Responses API，请让客户端改用 chat completions（/v1/chat/completions）"
    );
    ApiError::at(StatusCode::NOT_FOUND, Problem::new("", "use_chat_completions", message))
}
