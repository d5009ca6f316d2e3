//! Logs, past events, and the figures drawn from them.

use crate::http::error::Reply;
use crate::http::extract::{About, Json, Path, Query};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use cuecard::api::{ActivityList, EventDetail, EventList, EventQuery, LogList, LogQuery, Overview, Page, Stats};
use cuecard_service::{Service, history};
use serde::Deserialize;

pub fn routes() -> Routes {
    route_list![logs, events, activity, event, stats, overview]
}

/// List hook runs, newest first
#[utoipa::path(get, path = "/api/hooks/logs", params(LogQuery, Page), responses((status = 200, body = LogList)))]
async fn logs(
    State(service): State<Service>,
    About(query): About<LogQuery>,
    Query(page): Query<Page>,
) -> Reply<LogList> {
    Ok(Json(history::logs(&service, &query, &page).await?))
}

/// List past events, newest first
#[utoipa::path(get, path = "/api/hooks/events", params(EventQuery, Page), responses((status = 200, body = EventList)))]
async fn events(
    State(service): State<Service>,
    About(query): About<EventQuery>,
    Query(page): Query<Page>,
) -> Reply<EventList> {
    Ok(Json(history::events(&service, &query, &page).await?))
}

/// List turns, failed ones too, and other events with their chains, newest first
#[utoipa::path(get, path = "/api/activity", params(EventQuery, Page), responses((status = 200, body = ActivityList)))]
async fn activity(
    State(service): State<Service>,
    About(query): About<EventQuery>,
    Query(page): Query<Page>,
) -> Reply<ActivityList> {
    Ok(Json(history::activity(&service, &query, &page).await?))
}

/// Read a past event, with why each hook did or did not fire
#[utoipa::path(get, path = "/api/hooks/events/{id}", responses((status = 200, body = EventDetail)))]
async fn event(State(service): State<Service>, Path(id): Path) -> Reply<EventDetail> {
    Ok(Json(history::event(&service, &id).await?))
}

/// Count hooks, runs and events
#[utoipa::path(get, path = "/api/hooks/stats", responses((status = 200, body = Stats)))]
async fn stats(State(service): State<Service>) -> Reply<Stats> {
    Ok(Json(history::stats(&service).await?))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Span {
    /// How far back to look; 24 if absent.
    hours: Option<u32>,
    /// How far the reader's clock is ahead of UTC, so that a day's bucket starts at their midnight.
    utc_offset_minutes: Option<i16>,
}

/// Tally the runs of the last hours
#[utoipa::path(get, path = "/api/overview", params(Span), responses((status = 200, body = Overview)))]
async fn overview(State(service): State<Service>, Query(span): Query<Span>) -> Reply<Overview> {
    Ok(Json(history::overview(&service, span.hours.unwrap_or(24), span.utc_offset_minutes.unwrap_or(0)).await?))
}
