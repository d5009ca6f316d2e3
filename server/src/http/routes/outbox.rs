//! What leaves the server later: messages that a bot fetches, and webhooks.

use crate::http::error::Reply;
use crate::http::extract::{About, Body, Json, Path, Query};
use crate::http::routing::{Routes, route_list};
use axum::{Extension, extract::State};
use cuecard::api::{DeliveryList, Outbox, Page, Success};
use cuecard::{Problem, engine::clock, make, say};
use cuecard_service::{Caller, Service, outbox, webhooks};
use serde::Deserialize;
use std::time::Duration;

pub fn routes() -> Routes {
    route_list![poll, acknowledge, deliveries, resend, resume]
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct Poll {
    /// Seconds to wait for a message, at most 120.
    wait: f64,
    /// Seconds until an unsettled message comes again; 60 if absent.
    lease: Option<f64>,
    channel: String,
    character_id: String,
}

/// Wait for messages that characters send first
#[utoipa::path(get, path = "/api/outbox", params(Poll), responses((status = 200, body = Outbox)))]
async fn poll(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    About(Poll { wait, lease, channel, character_id }): About<Poll>,
) -> Reply<Outbox> {
    let wait = Duration::from_secs_f64(wait.clamp(0.0, 120.0));
    let lease = clock::seconds(lease.unwrap_or(60.0).clamp(1.0, 86_400.0));
    let messages = outbox::poll(&service, &caller, outbox::Poll { character_id, channel, wait, lease }).await?;
    Ok(Json(make!(Outbox { total: messages.len() as u64, messages })))
}

/// Settle a message, so that it does not come again
#[utoipa::path(post, path = "/api/outbox/{id}/ack", responses((status = 200, body = Success)))]
async fn acknowledge(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Path(id): Path,
) -> Reply<Success> {
    outbox::acknowledge(&service, &caller, &id).await?;
    Ok(Json(Success::default()))
}

/// List webhooks, newest first, and the URLs that are paused
#[utoipa::path(get, path = "/api/deliveries", params(Page), responses((status = 200, body = DeliveryList)))]
async fn deliveries(State(service): State<Service>, Query(page): Query<Page>) -> Reply<DeliveryList> {
    Ok(Json(webhooks::list(&service, &page).await?))
}

/// Send a webhook again, under the same id; if its URL is paused, that is resumed
#[utoipa::path(post, path = "/api/deliveries/{id}/resend", responses((status = 200, body = Success)))]
async fn resend(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    webhooks::resend(&service, &id).await?;
    Ok(Json(Success::default()))
}

#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(default)]
struct Resume {
    url: String,
}

/// Send webhooks again to a URL that answered 410
#[utoipa::path(post, path = "/api/deliveries/resume", request_body = Resume, responses((status = 200, body = Success)))]
async fn resume(State(service): State<Service>, Body(Resume { url }): Body<Resume>) -> Reply<Success> {
    if url.is_empty() {
        return Err(Problem::new("/url", "required", say!("url is required", "请填写地址（url）")).into());
    }
    webhooks::resume(&service, &url).await?;
    Ok(Json(Success::default()))
}
