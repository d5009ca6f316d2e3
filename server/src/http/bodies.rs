//! Bounds the memory that request bodies take, each by its route's limit and all together by a budget.

use super::error::ApiError;
use super::extract::header;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use cuecard_service::{Error, json};
use futures::StreamExt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

const MIB: usize = 1 << 20;
/// What the bodies in flight may take as they came, and again once they are parsed.
const BUDGET: usize = 128 * MIB;
/// A request may take this much outside the budget, so that large ones never hold up ordinary ones.
const FREE: usize = 64 * 1024;
/// How long a large body may wait for room in the budget.
const MAX_WAIT: Duration = Duration::from_secs(30);
/// How long a client may pause while it sends a body.
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// A request takes from `received` before it takes from `parsed`, and from each only once, so none waits for ever.
pub struct Budget {
    received: Semaphore,
    parsed: Semaphore,
}

/// A request's part of the [`Budget`], which it gives back when this is dropped.
#[derive(Default)]
pub struct Share<'a> {
    received: Option<SemaphorePermit<'a>>,
    _parsed: Option<SemaphorePermit<'a>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { received: Semaphore::new(BUDGET), parsed: Semaphore::new(BUDGET) }
    }
}

/// Nothing for the routes that read their bodies as streams, within limits of their own.
fn limit_in_mib(path: &str) -> Option<usize> {
    match path {
        "/api/import" | "/socket.io/" => None,
        _ if path.starts_with("/v1/") => Some(32),
        // What came in as a large card must stay editable.
        _ if path.starts_with("/api/world-books/") || path.starts_with("/api/characters/") => Some(32),
        _ => Some(1),
    }
}

impl Budget {
    /// Reads the request's body into memory, and leaves it there for the handler.
    pub async fn receive(&self, request: &mut Request) -> Result<Share<'_>, ApiError> {
        let Some(limit) = limit_in_mib(request.uri().path()) else { return Ok(Share::default()) };
        let announced = header(request.headers(), "content-length").and_then(|length| length.parse().ok());
        let size = announced.unwrap_or(limit * MIB);
        if size > limit * MIB {
            return Err(ApiError::too_large(limit));
        }
        if request.method().is_safe() {
            return Ok(Share::default());
        }
        let (mut bytes, mut share) = (Vec::new(), Share::default());
        // The body is only lent, so that the rest of a refused one can still be discarded.
        let mut limited = Limited::new(request.body_mut(), limit * MIB);
        while let Some(piece) = next_piece(&mut limited, limit).await? {
            if bytes.len() + piece.len() > FREE && share.received.is_none() {
                share.received = take(&self.received, size).await?;
                bytes.reserve_exact(announced.unwrap_or_default().saturating_sub(bytes.len()));
            }
            bytes.extend_from_slice(&piece);
        }
        share._parsed = take(&self.parsed, json::parsed_size(&bytes)).await?;
        *request.body_mut() = bytes.into();
        Ok(share)
    }
}

async fn next_piece(body: &mut Limited<&mut Body>, limit: usize) -> Result<Option<Bytes>, ApiError> {
    match timeout(MAX_PAUSE, body.frame()).await {
        Ok(None) => Ok(None),
        Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
        Ok(Some(Err(error))) if error.is::<LengthLimitError>() => Err(ApiError::too_large(limit)),
        Ok(Some(Err(_))) | Err(_) => Err(ApiError::cut_off()),
    }
}

/// What needs more than the whole budget takes the whole of it.
async fn take(budget: &Semaphore, bytes: usize) -> Result<Option<SemaphorePermit<'_>>, Error> {
    if bytes <= FREE {
        return Ok(None);
    }
    let permit = timeout(MAX_WAIT, budget.acquire_many(bytes.min(BUDGET) as u32)).await;
    permit.map(Result::ok).map_err(|_| Error::Overloaded)
}

/// Reads a refused body for a while. Hanging up on a client that is still sending would hide the answer from it.
pub fn discard(body: Body) {
    let mut pieces = body.into_data_stream();
    tokio::spawn(timeout(Duration::from_secs(5), async move { while let Some(Ok(_)) = pieces.next().await {} }));
}
