//! Leaderboards, backtests and reverts.

use super::Planned;
use crate::model::{Change, Time};
use macro_rules_attribute::apply;
use serde_json::Value;
use std::collections::BTreeMap;

/// The query of `GET /api/leaderboard`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct LeaderboardQuery {
    pub character_id: String,
    /// A relationship value, or `vars.NAME`.
    #[default = "affection"]
    pub field: String,
    /// At most 1,000.
    #[default = 10]
    pub limit: u32,
    /// Ranks only those who have taken part in this group.
    pub group_id: String,
    /// With `group_id`: only those of this one of its chats.
    pub conversation_id: String,
}

#[apply(wire!)]
pub struct Leaderboard {
    /// Highest first.
    pub rows: Vec<LeaderboardRow>,
}

#[apply(wire!)]
pub struct LeaderboardRow {
    /// From 1. Equal values share a rank.
    pub rank: u32,
    pub user_id: String,
    /// The last known name, or the id.
    pub user: String,
    pub value: f64,
}

/// The body of `POST /api/backtests`.
#[apply(wire!)]
pub struct BacktestRequest {
    /// A draft, written as for a save.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub hook: Value,
    /// How far back to look.
    #[default = 7.0]
    pub days: f64,
}

#[apply(wire!)]
pub struct Backtest {
    /// The recorded events that the draft listens to.
    pub events: u64,
    /// Those on which it would have fired.
    pub fired: u64,
    /// Those on which a mark, cooldown or daily limit would have held it back.
    pub held_back: u64,
    /// Those on which all else held, and a `judge` would have decided.
    pub undecided: u64,
    /// The runs in which an action would have failed.
    pub failed: u64,
    /// The users for whom it would have fired.
    pub users: u64,
    /// The sum of what it would have added to each number.
    pub totals: BTreeMap<String, f64>,
    /// The latest runs, newest first.
    pub samples: Vec<BacktestSample>,
    /// Set if the draft was so slow that the backtest stopped before the newest events.
    pub cut_short: bool,
}

/// An event on which a draft would have fired, and what it would have done.
#[apply(wire!)]
pub struct BacktestSample {
    pub event_id: String,
    pub event_type: String,
    pub character_id: String,
    pub user_id: String,
    pub user_name: String,
    pub conversation_id: String,
    pub message: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
    pub changes: Vec<Change>,
    /// A block's reply, and the words of `say` and `message`.
    pub said: Vec<String>,
    pub planned: Vec<Planned>,
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_zh: String,
}

/// The body of `POST /api/ledger/revert`.
#[apply(wire!)]
pub struct RevertRequest {
    pub hook_id: String,
    /// Leaves the changes from before this moment.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub since: Option<Time>,
    /// Count, and change nothing.
    pub dry_run: bool,
}

#[apply(wire!)]
pub struct Reverted {
    /// The rows of the ledger that were undone, or in a dry run would be.
    pub changes: u64,
    pub users: u64,
    /// The sum of what those rows had added to each number.
    pub totals: BTreeMap<String, f64>,
}

/// The query of `GET /api/ledger`, beside the ids.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct LedgerQuery {
    /// Only this hook's changes. An id that is left out then matches all.
    pub hook_id: String,
    /// Only the changes of this value, such as `affection` or `vars.coins`.
    pub field: String,
}
