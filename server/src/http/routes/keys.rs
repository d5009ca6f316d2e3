//! Access keys.

use crate::http::error::{Created, Reply};
use crate::http::extract::{Body, Json, Path, Raw};
use crate::http::routing::{Routes, route_list};
use axum::{extract::State, http::StatusCode};
use cuecard::api::{Key, KeyAnswer, KeyList, NewKey, Success};
use cuecard::make;
use cuecard_service::{Service, keys};

pub fn routes() -> Routes {
    route_list![list, create, read, change, revoke]
}

/// List the keys, without their tokens
#[utoipa::path(get, path = "/api/keys", responses((status = 200, body = KeyList)))]
async fn list(State(service): State<Service>) -> Json<KeyList> {
    Json(keys::list(&service))
}

/// Make a key; its token is shown this once
#[utoipa::path(post, path = "/api/keys", request_body = Key, responses((status = 201, body = NewKey)))]
async fn create(State(service): State<Service>, Body(key): Body<Key>) -> Created<NewKey> {
    Ok((StatusCode::CREATED, Json(keys::create(&service, key).await?)))
}

/// Read a key, without its token
#[utoipa::path(get, path = "/api/keys/{id}", responses((status = 200, body = KeyAnswer)))]
async fn read(State(service): State<Service>, Path(id): Path) -> Reply<KeyAnswer> {
    Ok(Json(make!(KeyAnswer { key: keys::get(&service, &id)? })))
}

/// Change the fields given; the token stays
#[utoipa::path(put, path = "/api/keys/{id}", request_body = Key, responses((status = 200, body = KeyAnswer)))]
async fn change(State(service): State<Service>, Path(id): Path, body: Raw) -> Reply<KeyAnswer> {
    let key = keys::change(&service, &id, &body.object()?).await?;
    Ok(Json(make!(KeyAnswer { key })))
}

/// Revoke a key
#[utoipa::path(delete, path = "/api/keys/{id}", responses((status = 200, body = Success)))]
async fn revoke(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    keys::revoke(&service, &id).await?;
    Ok(Json(Success::default()))
}
