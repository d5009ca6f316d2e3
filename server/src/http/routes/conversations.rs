//! Transcripts, and the list of chats.

use crate::http::error::Reply;
use crate::http::extract::{About, Json, Query};
use crate::http::routing::{Routes, route_list};
use axum::{Extension, extract::State};
use cuecard::api::{ChatList, ChatQuery, Page, Success, Transcript, TranscriptQuery};
use cuecard_service::{Caller, Service, transcripts};

pub fn routes() -> Routes {
    route_list![chats, read, clear]
}

/// List the chats that have a transcript, most recent first
#[utoipa::path(get, path = "/api/chats", params(ChatQuery), responses((status = 200, body = ChatList)))]
async fn chats(State(service): State<Service>, About(query): About<ChatQuery>) -> Reply<ChatList> {
    Ok(Json(transcripts::chats(&service, &query).await?))
}

/// Read the latest page of a transcript, oldest first
#[utoipa::path(get, path = "/api/messages", params(TranscriptQuery, Page), responses((status = 200, body = Transcript)))]
async fn read(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<TranscriptQuery>,
    Query(page): Query<Page>,
) -> Reply<Transcript> {
    Ok(Json(transcripts::read(&service, &caller, &query, &page).await?))
}

/// Clear a transcript; state and memories stay
#[utoipa::path(delete, path = "/api/messages", params(TranscriptQuery), responses((status = 200, body = Success)))]
async fn clear(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<TranscriptQuery>,
) -> Reply<Success> {
    transcripts::clear(&service, &caller, &query).await?;
    Ok(Json(Success::default()))
}
