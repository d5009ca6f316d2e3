//! What comes with a card beside its texts: its picture, its greetings, a trial of its lore, and sharing it.

use crate::http::error::{ApiError, Reply};
use crate::http::extract::{Body, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use axum::{Extension, extract::State};
use cuecard::api::{AvatarList, GreetingList, GreetingQuery, LoreTest, LoreTestAnswer, Success};
use cuecard_service::{Caller, Service, cards, pictures, transfer::share};
use serde::Deserialize;

pub fn routes() -> Routes {
    route_list![avatars, avatar, set_avatar, remove_avatar, greetings, try_lore, card]
}

/// List the characters that have a picture, each with the picture's digest
#[utoipa::path(get, path = "/api/avatars", responses((status = 200, body = AvatarList)))]
async fn avatars(State(service): State<Service>) -> Reply<AvatarList> {
    Ok(Json(pictures::list(&service).await?))
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct Version {
    /// With the picture's digest here, a browser may keep the answer.
    v: String,
}

/// Read a character's picture
#[utoipa::path(get, path = "/api/characters/{id}/avatar", params(Version),
    responses((status = 200, body = String, content_type = "image/*")))]
async fn avatar(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Path(id): Path,
    Query(version): Query<Version>,
) -> Result<Response, ApiError> {
    let file = pictures::get(&service, &caller, &id).await?;
    let caching = if version.v == file.digest { "private, max-age=31536000, immutable" } else { "no-store" };
    let headers = [(CONTENT_TYPE, &*file.media_type), (CACHE_CONTROL, caching), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, file.bytes).into_response())
}

/// Set a character's picture
#[utoipa::path(put, path = "/api/characters/{id}/avatar", responses((status = 200, body = Success)),
    request_body(content = String, content_type = "application/octet-stream", description = "A PNG, JPEG, WebP or GIF file"))]
async fn set_avatar(State(service): State<Service>, Path(id): Path, Raw(file): Raw) -> Reply<Success> {
    pictures::set(&service, &id, Some(pictures::read(&file)?)).await?;
    Ok(Json(Success::default()))
}

/// Remove a character's picture
#[utoipa::path(delete, path = "/api/characters/{id}/avatar", responses((status = 200, body = Success)))]
async fn remove_avatar(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    pictures::set(&service, &id, None).await?;
    Ok(Json(Success::default()))
}

/// List a character's greetings, with their macros filled in
#[utoipa::path(get, path = "/api/characters/{id}/greetings", params(GreetingQuery), responses((status = 200, body = GreetingList)))]
async fn greetings(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Path(id): Path,
    Query(query): Query<GreetingQuery>,
) -> Reply<GreetingList> {
    Ok(Json(cards::greetings(&service, &caller, &id, &query).await?))
}

/// Try a message on a world book, and get what matches, what is left out and why
#[utoipa::path(post, path = "/api/world-books/{id}/test", request_body = LoreTest, responses((status = 200, body = LoreTestAnswer)))]
async fn try_lore(State(service): State<Service>, Path(id): Path, Body(test): Body<LoreTest>) -> Reply<LoreTestAnswer> {
    Ok(Json(cards::try_lore(&service, &id, &test).await?))
}

#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
enum CardFormat {
    #[default]
    Json,
    Png,
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct CardQuery {
    #[param(inline)]
    format: CardFormat,
}

/// Write a character as a V3 card, with its rules inside and nothing private
#[utoipa::path(get, path = "/api/characters/{id}/card", params(CardQuery),
    responses((status = 200, content((Object = "application/json"), (String = "image/png")))))]
async fn card(
    State(service): State<Service>,
    Path(id): Path,
    Query(query): Query<CardQuery>,
) -> Result<Response, ApiError> {
    Ok(match query.format {
        CardFormat::Json => Json(share::card(&service, &id).await?).into_response(),
        CardFormat::Png => {
            let headers = [(CONTENT_TYPE, "image/png"), (CONTENT_DISPOSITION, "attachment")];
            (headers, share::card_in_png(&service, &id).await?).into_response()
        }
    })
}
