//! Hooks and their revisions.

use crate::http::error::{Created, Reply};
use crate::http::extract::{Body, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::{extract::State, http::StatusCode};
use cuecard::api::{HookAnswer, HookList, HookQuery, RevisionList, SaveQuery, Success, ThingKind, Toggle, Validation};
use cuecard::{make, model::Hook};
use cuecard_service::editing::{self, Saved, hooks};
use cuecard_service::{Service, trash};

pub fn routes() -> Routes {
    route_list![list, create, fetch, update, delete, toggle, check, revisions, restore]
}

fn answer(saved: Saved<Hook>) -> Json<HookAnswer> {
    Json(HookAnswer::new(saved.thing, saved.warnings))
}

/// List hooks, in the order in which they run
#[utoipa::path(get, path = "/api/hooks", params(HookQuery), responses((status = 200, body = HookList)))]
async fn list(State(service): State<Service>, Query(query): Query<HookQuery>) -> Reply<HookList> {
    Ok(Json(hooks::list(&service, &query).await?))
}

/// Create a hook
#[utoipa::path(post, path = "/api/hooks", params(SaveQuery), request_body = Hook, responses((status = 201, body = HookAnswer)))]
async fn create(State(service): State<Service>, Query(query): Query<SaveQuery>, body: Raw) -> Created<HookAnswer> {
    Ok((StatusCode::CREATED, answer(hooks::create(&service, body.object()?, query.strict).await?)))
}

/// Read a hook
#[utoipa::path(get, path = "/api/hooks/{id}", responses((status = 200, body = HookAnswer)))]
async fn fetch(State(service): State<Service>, Path(id): Path) -> Reply<HookAnswer> {
    Ok(answer(editing::fetch(&service, &id).await?))
}

/// Change the fields given
#[utoipa::path(put, path = "/api/hooks/{id}", params(SaveQuery), request_body = Hook, responses((status = 200, body = HookAnswer)))]
async fn update(
    State(service): State<Service>,
    Path(id): Path,
    Query(query): Query<SaveQuery>,
    body: Raw,
) -> Reply<HookAnswer> {
    Ok(answer(hooks::update(&service, &id, body.object()?, &query).await?))
}

/// Delete a hook; its logs and revisions stay
#[utoipa::path(delete, path = "/api/hooks/{id}", responses((status = 200, body = Success)))]
async fn delete(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    trash::delete(&service, ThingKind::Hook, &id).await?;
    Ok(Json(Success::default()))
}

/// Switch a hook on or off
#[utoipa::path(post, path = "/api/hooks/{id}/toggle", request_body = Toggle, responses((status = 200, body = HookAnswer)))]
async fn toggle(State(service): State<Service>, Path(id): Path, Body(toggle): Body<Toggle>) -> Reply<HookAnswer> {
    Ok(answer(hooks::toggle(&service, &id, toggle.enabled).await?))
}

/// Check a hook without saving it
#[utoipa::path(post, path = "/api/hooks/validate", request_body = Hook, responses((status = 200, body = Validation)))]
async fn check(State(service): State<Service>, body: Raw) -> Reply<Validation> {
    Ok(Json(editing::validate::<Hook>(&service, &body.object()?)))
}

/// List a hook's saves, also after it was deleted
#[utoipa::path(get, path = "/api/hooks/{id}/revisions", responses((status = 200, body = RevisionList)))]
async fn revisions(State(service): State<Service>, Path(id): Path) -> Reply<RevisionList> {
    let revisions = hooks::revisions(&service, &id).await?;
    Ok(Json(make!(RevisionList { total: revisions.len() as u64, revisions })))
}

/// Save an earlier revision as the newest, leaving the hook on or off as it is
#[utoipa::path(post, path = "/api/hooks/{id}/revisions/{revision}/restore", responses((status = 200, body = HookAnswer)))]
async fn restore(State(service): State<Service>, Path((id, revision)): Path<(String, u32)>) -> Reply<HookAnswer> {
    Ok(answer(hooks::restore(&service, &id, revision).await?))
}
