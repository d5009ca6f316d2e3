//! What is stored about characters and their users: state, its ledger, memories and marks.

use crate::http::error::{Created, Reply};
use crate::http::extract::{About, Body, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::{Extension, extract::State, http::StatusCode};
use cuecard::api::{
    ConversationList, ConversationQuery, Ledger, LedgerQuery, MarkQuery, MemoryList, MemoryQuery, Page, Removed,
    StateAnswer, Success, Who,
};
use cuecard::model::{self, Memory, StatePatch};
use cuecard::{lenient, make};
use cuecard_service::{Caller, Service, characters, json, memory::by_hand};
use serde::Serialize;

pub fn routes() -> Routes {
    route_list![state, set_state, ledger, memories, remember, edit_memory, forget, conversations, reset_marks]
}

/// Read a character's state with a user in a conversation
#[utoipa::path(get, path = "/api/state", params(Who), responses((status = 200, body = StateAnswer)))]
async fn state(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    About(who): About<Who>,
) -> Reply<StateAnswer> {
    Ok(Json(characters::state(&service, &caller, &who).await?))
}

/// Set the values given, and run no hook
#[utoipa::path(patch, path = "/api/state", params(Who), request_body = StatePatch, responses((status = 200, body = StateAnswer)))]
async fn set_state(State(service): State<Service>, About(who): About<Who>, body: Raw) -> Reply<StateAnswer> {
    // Ids put in the body by mistake would otherwise set somebody else's values.
    let body = body.object()?;
    let unknown = json::unknown_keys(&body, &model::State::default());
    if !unknown.is_empty() {
        return Err(cuecard::Error::from(unknown).into());
    }
    let state = characters::set_state(&service, who, lenient::read::<StatePatch>(body)?).await?;
    Ok(Json(make!(StateAnswer { state })))
}

/// List who moved which value, newest first
#[utoipa::path(get, path = "/api/ledger", params(Who, LedgerQuery, Page), responses((status = 200, body = Ledger)))]
async fn ledger(
    State(service): State<Service>,
    About(who): About<Who>,
    Query(query): Query<LedgerQuery>,
    Query(page): Query<Page>,
) -> Reply<Ledger> {
    Ok(Json(characters::ledger(&service, &who, &query, &page).await?))
}

/// List what a character remembers about a user, newest first or ranked for a message
#[utoipa::path(get, path = "/api/memories", params(Who, MemoryQuery, Page), responses((status = 200, body = MemoryList)))]
async fn memories(
    State(service): State<Service>,
    About(who): About<Who>,
    Query(query): Query<MemoryQuery>,
    Query(page): Query<Page>,
) -> Reply<MemoryList> {
    Ok(Json(by_hand::list(&service, &who, &query, &page).await?))
}

#[derive(Serialize, utoipa::ToSchema)]
struct MemoryAnswer {
    memory: Memory,
}

/// Add a memory
#[utoipa::path(post, path = "/api/memories", params(Who), request_body = Memory, responses((status = 201, body = MemoryAnswer)))]
async fn remember(
    State(service): State<Service>,
    About(who): About<Who>,
    Body(memory): Body<Memory>,
) -> Created<MemoryAnswer> {
    Ok((StatusCode::CREATED, Json(MemoryAnswer { memory: by_hand::add(&service, who, memory).await? })))
}

/// Change the fields of a memory that are given
#[utoipa::path(put, path = "/api/memories/{id}", request_body = Memory, responses((status = 200, body = MemoryAnswer)))]
async fn edit_memory(State(service): State<Service>, Path(id): Path, body: Raw) -> Reply<MemoryAnswer> {
    Ok(Json(MemoryAnswer { memory: by_hand::edit(&service, &id, body.object()?).await? }))
}

/// Delete a memory
#[utoipa::path(delete, path = "/api/memories/{id}", responses((status = 200, body = Success)))]
async fn forget(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
    by_hand::forget(&service, &id).await?;
    Ok(Json(Success::default()))
}

/// List who has talked with whom, most recent first
#[utoipa::path(get, path = "/api/conversations", params(ConversationQuery), responses((status = 200, body = ConversationList)))]
async fn conversations(
    State(service): State<Service>,
    About(query): About<ConversationQuery>,
) -> Reply<ConversationList> {
    Ok(Json(characters::participants(&service, &query).await?))
}

/// Reset once-marks, cooldowns and daily counts
#[utoipa::path(delete, path = "/api/marks", params(MarkQuery), responses((status = 200, body = Removed)))]
async fn reset_marks(State(service): State<Service>, About(query): About<MarkQuery>) -> Reply<Removed> {
    Ok(Json(make!(Removed { removed: characters::reset_marks(&service, &query).await? })))
}
