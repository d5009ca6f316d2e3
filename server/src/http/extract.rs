//! Reads bodies, queries and paths as people write them, and refuses them in the API's own shape.

use crate::{json, prelude::*};
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{header::CONTENT_LENGTH, request::Parts};
use futures::StreamExt;
use serde::de::DeserializeOwned;

/// How long a client may pause while it sends a body.
const PATIENCE: Duration = Duration::from_secs(60);

/// A body as it came, within its route's limit.
pub struct Raw(pub Bytes);
/// A JSON body, whatever its content type. No body counts as `{}`.
pub struct Body<T>(pub T);
/// A query. An empty value counts as none.
pub struct Query<T>(pub T);
pub struct Path<T = String>(pub T);

fn limit_in_mib(request: &Request) -> usize {
    match request.uri().path() {
        "/api/import" => 256,
        path if path.starts_with("/v1/") => 32,
        // What came in as a large card must stay editable.
        path if path.starts_with("/api/world-books/") || path.starts_with("/api/characters/") => 32,
        _ => 1,
    }
}

fn too_large(limit: usize) -> Failure {
    let message = say!("the body is over this route's limit of {limit} MiB", "请求体超过了 {limit} MiB 的上限");
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
}

/// Refuses a body by its announced length, before it is read.
pub fn check_length(request: &Request) -> Result<()> {
    let length = request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    let limit = limit_in_mib(request);
    if length.is_some_and(|length| length > limit << 20) { Err(too_large(limit)) } else { Ok(()) }
}

/// Reads a refused body for a while. Hanging up on a client that is still sending would hide the answer from it.
pub fn discard(body: axum::body::Body) {
    let mut pieces = body.into_data_stream();
    tokio::spawn(tokio::time::timeout(Duration::from_secs(5), async move {
        while let Some(Ok(_)) = pieces.next().await {}
    }));
}

impl<S: Sync> FromRequest<S> for Raw {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (limit, mut pieces, mut all) = (limit_in_mib(&request), request.into_body().into_data_stream(), Vec::new());
        let cut_off = || Problem::new("", "cut_off", say!("the body did not arrive whole", "请求体不完整"));
        while let Some(piece) = tokio::time::timeout(PATIENCE, pieces.next()).await.map_err(|_| cut_off())? {
            all.extend_from_slice(&piece.map_err(|_| cut_off())?);
            if all.len() > limit << 20 {
                discard(axum::body::Body::from_stream(pieces));
                return Err(too_large(limit));
            }
        }
        Ok(Self(all.into()))
    }
}

impl Raw {
    pub fn object(&self) -> Result<Value> {
        match if self.0.trim_ascii().is_empty() { json!({}) } else { json::parse(&self.0)? } {
            object @ Value::Object(_) => Ok(object),
            _ => {
                Err(Problem::new("", "wrong_type", say!("the body must be a JSON object", "请求体必须是 JSON 对象"))
                    .into())
            }
        }
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        Ok(Self(lenient::read(Raw::from_request(request, state).await?.object()?)?))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let given = pairs.filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.into_owned(), value.into()));
        Ok(Self(lenient::read(Value::Object(given.collect()))?))
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        let refusal = |cause| Problem::new("", "bad_path", say!("{cause}", "路径有误：{cause}"));
        Ok(Self(path.map_err(refusal)?.0))
    }
}
