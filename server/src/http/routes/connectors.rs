//! Characters on chat platforms, and the messages that wait to go out.

use crate::http::error::{Created, Reply};
use crate::http::extract::{Body, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use axum::http::StatusCode;
use cuecard::api::{AccessEntry, Connector, ConnectorAnswer, ConnectorList, OutgoingList, Page, SaveQuery, Success};
use cuecard_service::connectors::editing;
use cuecard_service::{Service, outgoing};

pub fn routes() -> Routes {
    route_list![list, create, fetch, update, delete, allow, deny, undelivered, resend, discard]
}

/// List the connectors, with their status and without their tokens
#[utoipa::path(get, path = "/api/connectors", responses((status = 200, body = ConnectorList)))]
async fn list(State(service): State<Service>) -> Reply<ConnectorList> {
    Ok(Json(editing::list(&service).await?))
}

/// Add a connector
#[utoipa::path(post, path = "/api/connectors", params(SaveQuery), request_body = Connector, responses((status = 201, body = ConnectorAnswer)))]
async fn create(State(service): State<Service>, Query(query): Query<SaveQuery>, body: Raw) -> Created<ConnectorAnswer> {
    Ok((StatusCode::CREATED, Json(editing::create(&service, &body.object()?, &query).await?)))
}

/// Read one
#[utoipa::path(get, path = "/api/connectors/{id}", responses((status = 200, body = ConnectorAnswer)))]
async fn fetch(State(service): State<Service>, Path(id): Path) -> Reply<ConnectorAnswer> {
    Ok(Json(editing::fetch(&service, &id).await?))
}

/// Change the fields given
#[utoipa::path(put, path = "/api/connectors/{id}", params(SaveQuery), request_body = Connector, responses((status = 200, body = ConnectorAnswer)))]
async fn update(
    State(service): State<Service>,
    Path(id): Path,
    Query(query): Query<SaveQuery>,
    body: Raw,
) -> Reply<ConnectorAnswer> {
    Ok(Json(editing::update(&service, &id, &body.object()?, &query).await?))
}

/// Delete one, with the messages that it has not sent
#[utoipa::path(delete, path = "/api/connectors/{id}", responses((status = 200, body = Success)))]
async fn delete(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    editing::delete(&service, &id).await?;
    Ok(Json(Success::default()))
}

/// Add a user or a chat to `allow`
#[utoipa::path(post, path = "/api/connectors/{id}/allow", request_body = AccessEntry, responses((status = 200, body = ConnectorAnswer)))]
async fn allow(
    State(service): State<Service>,
    Path(id): Path,
    Body(entry): Body<AccessEntry>,
) -> Reply<ConnectorAnswer> {
    Ok(Json(editing::set_access(&service, &id, &entry.id, true).await?))
}

/// Add a user or a chat to `deny`
#[utoipa::path(post, path = "/api/connectors/{id}/deny", request_body = AccessEntry, responses((status = 200, body = ConnectorAnswer)))]
async fn deny(
    State(service): State<Service>,
    Path(id): Path,
    Body(entry): Body<AccessEntry>,
) -> Reply<ConnectorAnswer> {
    Ok(Json(editing::set_access(&service, &id, &entry.id, false).await?))
}

/// List the messages that wait for a connector or a bot, and those that have failed
#[utoipa::path(get, path = "/api/outgoing", params(Page), responses((status = 200, body = OutgoingList)))]
async fn undelivered(State(service): State<Service>, Query(page): Query<Page>) -> Reply<OutgoingList> {
    Ok(Json(outgoing::list(&service, &page).await?))
}

/// Send a message that has failed again
#[utoipa::path(post, path = "/api/outgoing/{id}/resend", responses((status = 200, body = Success)))]
async fn resend(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    outgoing::resend(&service, &id).await?;
    Ok(Json(Success::default()))
}

/// Give up a message that waits or has failed
#[utoipa::path(delete, path = "/api/outgoing/{id}", responses((status = 200, body = Success)))]
async fn discard(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    outgoing::discard(&service, &id).await?;
    Ok(Json(Success::default()))
}
