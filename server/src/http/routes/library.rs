//! What depends on a stored thing, and the things that were deleted.

use crate::http::error::Reply;
use crate::http::extract::{Body, Json, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use cuecard::api::{DeletedList, DependantList, Success, ThingQuery, Validation};
use cuecard::model::Workflow;
use cuecard_service::{Service, editing, trash};

pub fn routes() -> Routes {
    route_list![dependants, check_workflow, deleted, restore, discard]
}

/// List what uses a workflow, a world book, a character, a group or a model
#[utoipa::path(get, path = "/api/dependants", params(ThingQuery), responses((status = 200, body = DependantList)))]
async fn dependants(State(service): State<Service>, Query(thing): Query<ThingQuery>) -> Reply<DependantList> {
    Ok(Json(editing::dependants::list(&*service.refresh().await?, &thing)))
}

/// Check a workflow without saving it
#[utoipa::path(post, path = "/api/workflows/validate", request_body = Workflow, responses((status = 200, body = Validation)))]
async fn check_workflow(State(service): State<Service>, body: Raw) -> Reply<Validation> {
    Ok(Json(editing::validate::<Workflow>(&service, &body.object()?)))
}

/// List what was deleted and can still be brought back
#[utoipa::path(get, path = "/api/deleted", responses((status = 200, body = DeletedList)))]
async fn deleted(State(service): State<Service>) -> Reply<DeletedList> {
    Ok(Json(trash::list(&*service.refresh().await?)))
}

/// Bring back something that was deleted
#[utoipa::path(post, path = "/api/deleted/restore", request_body = ThingQuery, responses((status = 200, body = Success)))]
async fn restore(State(service): State<Service>, Body(thing): Body<ThingQuery>) -> Reply<Success> {
    trash::restore(&service, &thing).await?;
    Ok(Json(Success::default()))
}

/// Make a deletion final
#[utoipa::path(delete, path = "/api/deleted", params(ThingQuery), responses((status = 200, body = Success)))]
async fn discard(State(service): State<Service>, Query(thing): Query<ThingQuery>) -> Reply<Success> {
    trash::discard(&service, &thing).await?;
    Ok(Json(Success::default()))
}
