//! Reads bodies, queries, paths and headers as people write them, and refuses them in the API's own shape.

pub use super::answer::Json;

use super::error::ApiError;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{HeaderMap, request::Parts};
use cuecard::{Problem, lenient, say};
use cuecard_service::idempotency::Idempotency;
use cuecard_service::{Caller, Service, json, names};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::convert::Infallible;

/// A body as it came. [`super::bodies`] has already held it to its route's limit.
pub struct Raw(pub Bytes);
/// A JSON body, whatever its content type. No body counts as `{}`.
pub struct Body<T>(pub T);
/// A query. An empty value counts as none.
pub struct Query<T>(pub T);
/// A [`Query`] whose `character_id` may be a name.
pub struct About<T>(pub T);
pub struct Path<T = String>(pub T);
/// The `Idempotency-Key` header, if there is one.
pub struct IdempotencyKey(pub Option<String>);

/// A header's text, unless it is blank.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    std::str::from_utf8(headers.get(name)?.as_bytes()).ok().map(str::trim).filter(|value| !value.is_empty())
}

impl<S: Sync> FromRequest<S> for Raw {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let body = axum::body::to_bytes(request.into_body(), usize::MAX).await;
        body.map(Self).map_err(|_| ApiError::cut_off())
    }
}

impl Raw {
    pub fn object(&self) -> Result<Value, Problem> {
        let value = if self.0.trim_ascii().is_empty() { json!({}) } else { json::parse(&self.0)? };
        if value.is_object() {
            return Ok(value);
        }
        Err(Problem::new("", "wrong_type", say!("the body must be a JSON object", "请求体必须是 JSON 对象")))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        Ok(Self(lenient::read(Raw::from_request(request, state).await?.object()?)?))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(lenient::read(query_of(parts))?))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Service> for About<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self, ApiError> {
        let mut query = query_of(parts);
        if let Some(Value::String(character)) = query.get_mut("character_id") {
            names::resolve(service, character).await?;
        }
        Ok(Self(lenient::read(query)?))
    }
}

fn query_of(parts: &Parts) -> Value {
    let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    let given = pairs.filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.into_owned(), value.into()));
    Value::Object(given.collect())
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        let refusal = |cause| Problem::new("", "bad_path", say!("{cause}", "路径有误：{cause}"));
        Ok(Self(path.map_err(refusal)?.0))
    }
}

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(header(&parts.headers, "idempotency-key").map(Into::into)))
    }
}

impl IdempotencyKey {
    pub fn of(&self, caller: &Caller, request: &impl Serialize) -> Option<Idempotency> {
        self.0.as_deref().map(|key| Idempotency::new(caller, key, request))
    }
}
