//! Leaderboards, mutes and the bundled game, and trying or undoing a hook in hindsight.

use crate::http::error::Reply;
use crate::http::extract::{About, Body, Json, Path};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use cuecard::Lang;
use cuecard::api::{Backtest, BacktestRequest, Leaderboard, LeaderboardQuery, RevertRequest, Reverted, Success, Who};
use cuecard_service::{Service, characters, game, history};
use serde::{Deserialize, Serialize};

pub fn routes() -> Routes {
    route_list![leaderboard, unmute, add_game, backtest, revert]
}

/// Rank a character's users by a number
#[utoipa::path(get, path = "/api/leaderboard", params(LeaderboardQuery), responses((status = 200, body = Leaderboard)))]
async fn leaderboard(State(service): State<Service>, About(query): About<LeaderboardQuery>) -> Reply<Leaderboard> {
    Ok(Json(cuecard_service::leaderboard::get(&service, query).await?))
}

/// End a user's mute
#[utoipa::path(delete, path = "/api/mute", params(Who), responses((status = 200, body = Success)))]
async fn unmute(State(service): State<Service>, About(who): About<Who>) -> Reply<Success> {
    characters::unmute(&service, who).await?;
    Ok(Json(Success::default()))
}

#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(default)]
struct GameRequest {
    /// If absent, the character's.
    language: Option<Lang>,
}

#[derive(Serialize, utoipa::ToSchema)]
struct GameAnswer {
    /// How many of the game's hooks the character did not have yet.
    added: u64,
}

/// Add the bundled affection game to a character
#[utoipa::path(post, path = "/api/characters/{id}/game", request_body = GameRequest, responses((status = 200, body = GameAnswer)))]
async fn add_game(
    State(service): State<Service>,
    Path(id): Path,
    Body(request): Body<GameRequest>,
) -> Reply<GameAnswer> {
    Ok(Json(GameAnswer { added: game::add(&service, &id, request.language).await? }))
}

/// Run a draft over the recorded events, and change nothing
#[utoipa::path(post, path = "/api/backtests", request_body = BacktestRequest, responses((status = 200, body = Backtest)))]
async fn backtest(State(service): State<Service>, Body(request): Body<BacktestRequest>) -> Reply<Backtest> {
    Ok(Json(history::backtest(&service, request).await?))
}

/// Undo a hook's changes for everyone, once
#[utoipa::path(post, path = "/api/ledger/revert", request_body = RevertRequest, responses((status = 200, body = Reverted)))]
async fn revert(State(service): State<Service>, Body(request): Body<RevertRequest>) -> Reply<Reverted> {
    Ok(Json(cuecard_service::revert::revert(&service, request).await?))
}
