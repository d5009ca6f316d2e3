//! Turns, for a bot that calls its own model.

use crate::http::error::Reply;
use crate::http::extract::{Body, IdempotencyKey, Json, Path, Raw};
use crate::http::routing::{Routes, route_list};
use axum::{Extension, extract::State};
use cuecard::api::{FinishRequest, Success, Timeline, ToolStep, TurnEnd, TurnRequest, TurnStart};
use cuecard::{Problem, say};
use cuecard_service::turns::{self, Closing, NewTurn};
use cuecard_service::{Caller, Service, json};

pub fn routes() -> Routes {
    route_list![begin, tool_step, finish, abandon, timeline]
}

/// Begin a turn, and get its prompt
#[utoipa::path(post, path = "/api/turns", request_body = TurnRequest, responses((status = 200, body = TurnStart)))]
async fn begin(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Body(request): Body<TurnRequest>,
) -> Reply<TurnStart> {
    let once = key.of(&caller, &request);
    Ok(Json(turns::begin(&service, &caller, NewTurn::from_bot(request, once)).await?.into()))
}

/// Report a tool call or its result, and get the turn's effects so far
#[utoipa::path(post, path = "/api/turns/{id}/tools", request_body = ToolStep, responses((status = 200, body = TurnStart)))]
async fn tool_step(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Path(id): Path,
    Body(step): Body<ToolStep>,
) -> Reply<TurnStart> {
    if step.tool_name.trim().is_empty() {
        return Err(Problem::new("/tool_name", "required", say!("tool_name is required", "请填写 tool_name")).into());
    }
    let closing = Closing { once: key.of(&caller, &(&id, &step)), ..Closing::default() };
    let turn = turns::find(&service, &caller, &id).await?;
    Ok(Json(turns::use_tools(&service, &turn, vec![step], closing).await?.into()))
}

/// Finish a turn with the model's reply; a repeat gets the same answer
#[utoipa::path(post, path = "/api/turns/{id}/finish", request_body = FinishRequest, responses((status = 200, body = TurnEnd)))]
async fn finish(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    key: IdempotencyKey,
    Path(id): Path,
    body: Raw,
) -> Reply<TurnEnd> {
    let request: FinishRequest = json::read_with("reply", body.object()?)?;
    let closing = Closing { once: key.of(&caller, &(&id, &request)), ..Closing::default() };
    let turn = turns::find(&service, &caller, &id).await?;
    Ok(Json(turns::finish(&service, &turn, request.reply, closing).await?.end))
}

/// Give up an open turn, which then changes nothing
#[utoipa::path(delete, path = "/api/turns/{id}", responses((status = 200, body = Success)))]
async fn abandon(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    Path(id): Path,
) -> Reply<Success> {
    let turn = turns::find(&service, &caller, &id).await?;
    turns::abandon(&service, &turn, say!("the bot gave it up", "机器人放弃了这一轮"), Closing::default()).await?;
    Ok(Json(Success::default()))
}

/// Read a turn's timeline
#[utoipa::path(get, path = "/api/turns/{id}", responses((status = 200, body = Timeline)))]
async fn timeline(State(service): State<Service>, Path(id): Path) -> Reply<Timeline> {
    Ok(Json(turns::timeline(&service, &id).await?))
}
