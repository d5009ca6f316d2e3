//! The WorldEngine, for one scene or for a stored group.

use crate::http::error::{ApiError, Reply};
use crate::http::extract::{Body, IdempotencyKey, Json, Path, Query, Raw};
use crate::http::routing::{Routes, route_list};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, extract::State};
use cuecard::api::{
    GroupAnswer, GroupChatQuery, GroupHistory, GroupMessage, Page, PlayAnswer, PlayEvent, PlayRequest, Success,
};
use cuecard::world::{Decision, Narration, Scene};
use cuecard::{make, model::Author};
use cuecard_service::groups::{self, Playing};
use cuecard_service::idempotency::answer_once;
use cuecard_service::{Caller, Service, json};
use futures::{Stream, StreamExt, stream};
use std::convert::Infallible;

pub fn routes() -> Routes {
    route_list![decide, narrate, post, history, clear, play]
}

fn check_cast(caller: &Caller, scene: &Scene) -> Result<(), cuecard_service::Error> {
    scene.character_ids.iter().try_for_each(|id| caller.check_character(id))
}

/// Pick the next speaker, and say whether to narrate
#[utoipa::path(post, path = "/api/world/decide", request_body = Scene, responses((status = 200, body = Decision)))]
async fn decide(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Body(scene): Body<Scene>,
) -> Reply<Decision> {
    check_cast(&caller, &scene)?;
    let once = key.of(&caller, &("decide", &scene));
    Ok(Json(answer_once(&service, once.as_ref(), &Author::default(), groups::decide(&service, scene)).await?))
}

/// Say whether the narrator should step in
#[utoipa::path(post, path = "/api/world/narrate", request_body = Scene, responses((status = 200, body = Narration)))]
async fn narrate(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Body(scene): Body<Scene>,
) -> Reply<Narration> {
    check_cast(&caller, &scene)?;
    let once = key.of(&caller, &("narrate", &scene));
    let narration = async { Ok(groups::narrate(&service, &scene).await) };
    Ok(Json(answer_once(&service, once.as_ref(), &Author::default(), narration).await?))
}

/// Record a line, and get the narrator's and the next speaker's parts
#[utoipa::path(post, path = "/api/groups/{id}/messages", request_body = GroupMessage, responses((status = 200, body = GroupAnswer)))]
async fn post(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Path(id): Path,
    body: Raw,
) -> Reply<GroupAnswer> {
    let message: GroupMessage = json::read_with("message", body.object()?)?;
    let once = key.of(&caller, &(&id, &message));
    Ok(Json(groups::post(&service, &caller, &id, message, once).await?))
}

/// Record a line, and have the narrator and the speakers answer it
#[utoipa::path(post, path = "/api/groups/{id}/play", request_body = PlayRequest,
    responses((status = 200, content((PlayAnswer = "application/json"), (PlayEvent = "text/event-stream")))))]
async fn play(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Path(id): Path,
    body: Raw,
) -> Result<Response, ApiError> {
    let request: PlayRequest = json::read_with("message", body.object()?)?;
    let (once, streams) = (key.of(&caller, &(&id, &request)), request.stream);
    let playing = groups::play(&service, &caller, &id, request, once).await?;
    if !streams {
        return Ok(Json(playing.answer().await?).into_response());
    }
    let events = as_it_happens(playing).map(|event| Ok::<_, Infallible>(Event::default().data(json::text(&event))));
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

fn as_it_happens(playing: Playing) -> impl Stream<Item = PlayEvent> {
    stream::unfold(Some(playing), |playing| async {
        let mut playing = playing?;
        if let Some(event) = playing.events.recv().await {
            return Some((event, Some(playing)));
        }
        let last = match playing.answer().await {
            Ok(answer) => make!(PlayEvent { done: Some(answer) }),
            Err(error) => make!(PlayEvent { error: Some(error.problems()) }),
        };
        Some((last, None))
    })
}

/// List a group's latest lines, oldest first
#[utoipa::path(get, path = "/api/groups/{id}/messages", params(GroupChatQuery, Page), responses((status = 200, body = GroupHistory)))]
async fn history(
    State(service): State<Service>,
    Path(id): Path,
    Query(chat): Query<GroupChatQuery>,
    Query(page): Query<Page>,
) -> Reply<GroupHistory> {
    Ok(Json(groups::history(&service, &id, &chat.conversation_id, &page).await?))
}

/// Start a group's chat afresh
#[utoipa::path(delete, path = "/api/groups/{id}/messages", params(GroupChatQuery), responses((status = 200, body = Success)))]
async fn clear(State(service): State<Service>, Path(id): Path, Query(chat): Query<GroupChatQuery>) -> Reply<Success> {
    groups::clear(&service, &id, &chat.conversation_id).await?;
    Ok(Json(Success::default()))
}
