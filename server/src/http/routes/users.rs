//! Erasing a person.

use crate::http::error::Reply;
use crate::http::extract::{Json, Path, Query};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use cuecard::{api::Removed, make, model::Author};
use cuecard_service::{Service, erasure};
use serde::Deserialize;

pub fn routes() -> Routes {
    route_list![erase_user, erase_unnamed]
}

/// Erase all that is stored about a user, and their words wherever hooks have put them
#[utoipa::path(delete, path = "/api/users/{id}", responses((status = 200, body = Removed)))]
async fn erase_user(State(service): State<Service>, Path(id): Path) -> Reply<Removed> {
    Ok(Json(make!(Removed { removed: erasure::erase(&service, Author::of(&id, "")).await? })))
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct Unnamed {
    conversation_id: String,
}

/// Erase someone who has no user id, by the id of their conversation
#[utoipa::path(delete, path = "/api/users", params(Unnamed), responses((status = 200, body = Removed)))]
async fn erase_unnamed(State(service): State<Service>, Query(query): Query<Unnamed>) -> Reply<Removed> {
    Ok(Json(make!(Removed { removed: erasure::erase(&service, Author::of("", &query.conversation_id)).await? })))
}
