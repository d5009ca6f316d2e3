//! The models that Cuecard calls, their test, and what they have cost.

use crate::http::error::{Created, Reply};
use crate::http::extract::{About, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use axum::http::StatusCode;
use cuecard::api::{Model, ModelAnswer, ModelList, ModelTest, SaveQuery, Success, ThingKind, UsageList, UsageQuery};
use cuecard_service::models::{self, editing};
use cuecard_service::{Service, trash};

pub fn routes() -> Routes {
    route_list![list, create, fetch, update, delete, test, test_default, usage]
}

/// List the models, without their keys
#[utoipa::path(get, path = "/api/models", responses((status = 200, body = ModelList)))]
async fn list(State(service): State<Service>) -> Json<ModelList> {
    Json(editing::list(&service.library()))
}

/// Add a model
#[utoipa::path(post, path = "/api/models", params(SaveQuery), request_body = Model, responses((status = 201, body = ModelAnswer)))]
async fn create(State(service): State<Service>, Query(query): Query<SaveQuery>, body: Raw) -> Created<ModelAnswer> {
    Ok((StatusCode::CREATED, Json(editing::create(&service, &body.object()?, &query).await?)))
}

/// Read one
#[utoipa::path(get, path = "/api/models/{id}", responses((status = 200, body = ModelAnswer)))]
async fn fetch(State(service): State<Service>, Path(id): Path) -> Reply<ModelAnswer> {
    Ok(Json(editing::fetch(&service, &id).await?))
}

/// Change the fields given
#[utoipa::path(put, path = "/api/models/{id}", params(SaveQuery), request_body = Model, responses((status = 200, body = ModelAnswer)))]
async fn update(
    State(service): State<Service>,
    Path(id): Path,
    Query(query): Query<SaveQuery>,
    body: Raw,
) -> Reply<ModelAnswer> {
    Ok(Json(editing::update(&service, &id, &body.object()?, &query).await?))
}

/// Delete one
#[utoipa::path(delete, path = "/api/models/{id}", responses((status = 200, body = Success)))]
async fn delete(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    trash::delete(&service, ThingKind::Model, &id).await?;
    Ok(Json(Success::default()))
}

/// Ask a model for one word, as a stream
#[utoipa::path(post, path = "/api/models/{id}/test", responses((status = 200, body = ModelTest)))]
async fn test(State(service): State<Service>, Path(id): Path) -> Reply<ModelTest> {
    editing::fetch(&service, &id).await?;
    Ok(Json(models::test(&service, &id).await))
}

/// Ask the default model for one word
#[utoipa::path(post, path = "/api/settings/test-model", responses((status = 200, body = ModelTest)))]
async fn test_default(State(service): State<Service>) -> Json<ModelTest> {
    Json(models::test(&service, models::DEFAULT).await)
}

/// Tokens and cost, by character, user, model or day
#[utoipa::path(get, path = "/api/usage", params(UsageQuery), responses((status = 200, body = UsageList)))]
async fn usage(State(service): State<Service>, About(query): About<UsageQuery>) -> Reply<UsageList> {
    Ok(Json(models::usage(&service, &query).await?))
}
