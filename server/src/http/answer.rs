//! A JSON answer.

use axum::http::{HeaderValue, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use cuecard_service::json;
use serde::Serialize;

/// It is written in one piece, which is much faster than axum's own.
pub struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        let body = axum::body::Body::from(json::text(&self.0));
        ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
    }
}
