//! Errors as a gateway's client gets them: the provider's own where there is one, and else Cuecard's in OpenAI's shape.

use crate::http::error::ApiError;
use crate::http::extract::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use cuecard_service::model_error::ModelError;
use cuecard_service::{Error, json};
use serde_json::{Value, json};

pub fn response(error: Error) -> Response {
    let (status, headers) = match &error {
        Error::Model(ModelError::Rejected(rejection)) => (rejection.status, rejection.headers.clone()),
        Error::Model(ModelError::Reported(_)) => (StatusCode::BAD_GATEWAY, HeaderMap::new()),
        _ => return ApiError::from(error).into_response(),
    };
    let providers_own = match &error {
        Error::Model(ModelError::Rejected(rejection)) => json::parse(&rejection.body).ok().filter(Value::is_object),
        _ => None,
    };
    (status, headers, Json(providers_own.unwrap_or_else(|| event(error)))).into_response()
}

/// For a stream that has begun. Clients notice an error there only by its `error` object.
pub fn event(error: Error) -> Value {
    let providers_own = match &error {
        Error::Model(ModelError::Reported(report)) => report.error.as_ref().map(|error| json!({"error": error})),
        _ => None,
    };
    providers_own.unwrap_or_else(|| ApiError::from(error).openai())
}
