//! Posting an event, for real or as a dry run.

use crate::http::error::Reply;
use crate::http::extract::{Body, IdempotencyKey, Json};
use crate::http::routing::{Routes, route_list};
use axum::{Extension, extract::State};
use cuecard::api::{EventAnswer, EventRequest, TestRequest};
use cuecard_service::{Caller, Service, dry_run, events};

pub fn routes() -> Routes {
    route_list![post, test]
}

/// Post an event, and get what its hooks did
#[utoipa::path(post, path = "/api/events", request_body = EventRequest, responses((status = 200, body = EventAnswer)),
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat within a day gets the first answer")))]
async fn post(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Body(request): Body<EventRequest>,
) -> Reply<EventAnswer> {
    let once = key.of(&caller, &request);
    Ok(Json(events::post(&service, &caller, request, once).await?))
}

/// Try an event without changing anything, and get a trace
#[utoipa::path(post, path = "/api/hooks/test", request_body = TestRequest, responses((status = 200, body = EventAnswer)))]
async fn test(State(service): State<Service>, Body(request): Body<TestRequest>) -> Reply<EventAnswer> {
    Ok(Json(dry_run::test(&service, request).await?))
}
