//! Turns, for a bot that calls its own model.

use super::prelude::*;
use crate::turn::{self, Opening};

pub fn routes() -> Routes {
    route_list![begin, tool_step, finish, abandon, timeline]
}

/// Begin a turn, and get its prompt
#[utoipa::path(post, path = "/api/turns", request_body = TurnRequest, responses((status = 200, body = TurnStart)))]
async fn begin(app: App, Extension(caller): Extension<Caller>, Body(request): Body<TurnRequest>) -> Reply<TurnStart> {
    let opening = Opening::new(request, &caller, true)?;
    app.transact(move |tx, attempt| Ok(turn::begin(tx, attempt, &opening, &[])?.start())).await.map(Json)
}

/// Report a tool call or its result, and get the turn's effects so far
#[utoipa::path(post, path = "/api/turns/{id}/tools", request_body = ToolStep, responses((status = 200, body = TurnStart)))]
async fn tool_step(app: App, Path(id): Path, Body(step): Body<ToolStep>) -> Reply<TurnStart> {
    if step.tool_name.trim().is_empty() {
        return Err(Problem::new("/tool_name", "required", say!("tool_name is required", "请填写 tool_name")).into());
    }
    let steps = [step];
    app.transact(move |tx, attempt| Ok(tx.turn(&id)?.use_tools(tx, attempt, None, &steps)?.start())).await.map(Json)
}

/// Finish a turn with the model's reply; a repeat gets the same answer
#[utoipa::path(post, path = "/api/turns/{id}/finish", request_body = FinishRequest, responses((status = 200, body = TurnEnd)))]
async fn finish(app: App, Path(id): Path, body: Raw) -> Reply<TurnEnd> {
    let request: FinishRequest = crate::json::read_with("reply", body.object()?)?;
    app.transact(move |tx, attempt| tx.turn(&id)?.finish(tx, attempt, None, &request.reply)).await.map(Json)
}

/// Give up an open turn, which then changes nothing
#[utoipa::path(delete, path = "/api/turns/{id}", responses((status = 200, body = Success)))]
async fn abandon(app: App, Path(id): Path) -> Reply<Success> {
    if app.store.write(move |tx| tx.turn(&id)?.abandon(tx, "the bot gave it up")).await? {
        return Ok(Json(Success::default()));
    }
    Err(Failure::new(StatusCode::CONFLICT, "turn_finished", say!("this turn is already finished", "这一轮已经结束")))
}

/// Read the timeline of a turn of the last day
#[utoipa::path(get, path = "/api/turns/{id}", responses((status = 200, body = Timeline)))]
async fn timeline(app: App, Path(id): Path) -> Reply<Timeline> {
    app.store.read(move |tx| tx.turn(&id)?.timeline(tx)).await.map(Json)
}
