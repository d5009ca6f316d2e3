//! `/api/hooks` and what lies below it.

use crate::{Problem, model::*};
use macro_rules_attribute::apply;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The query of `GET /api/hooks`. Without `limit`, all hooks are listed.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct HookQuery {
    pub scope: Option<Scope>,
    pub enabled: Option<bool>,
    /// A concrete event: lists the hooks whose pattern matches it.
    pub event: Option<String>,
    /// Words to find, all of them: in what the hook holds, or in what the admin calls its parts in either language.
    pub q: Option<String>,
    pub limit: Option<u32>,
    pub offset: u32,
    /// Also answer `details`.
    pub details: bool,
}

#[apply(wire!)]
pub struct HookList {
    /// By priority, then by creation.
    pub hooks: Vec<Hook>,
    /// All that match, whatever the page.
    pub total: u64,
    /// By hook id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<String, HookDetails>,
}

#[apply(wire!)]
pub struct HookDetails {
    /// Real runs within the history that is kept.
    pub runs: u64,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub last_run: Option<Time>,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct HookAnswer {
    pub hook: Hook,
    #[serde(default)]
    pub warnings: Vec<Problem>,
}

impl HookAnswer {
    pub fn new(hook: Hook, warnings: Vec<Problem>) -> Self {
        Self { hook, warnings }
    }
}

/// The query of a save.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct SaveQuery {
    /// Treat warnings as errors.
    pub strict: bool,
    /// The hook revision that this edit started from. If a newer one is stored, the save is refused with 409.
    pub revision: Option<u32>,
    /// On `PUT`: drop the stored fields that the body leaves out.
    pub replace: bool,
}

#[apply(wire!)]
pub struct Toggle {
    /// Absent flips the switch.
    pub enabled: Option<bool>,
}

/// The answer of `POST /api/hooks/validate`, which saves nothing.
#[apply(wire!)]
pub struct Validation {
    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

/// The answer of `GET /api/hooks/{id}/revisions`: the hook as it was at each save, newest first.
#[apply(wire!)]
pub struct RevisionList {
    pub revisions: Vec<Hook>,
    pub total: u64,
}

/// The query of `GET /api/hooks/logs`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct LogQuery {
    pub hook_id: Option<String>,
    pub status: Option<Status>,
    pub event_type: Option<String>,
    pub character_id: Option<String>,
    pub user_id: Option<String>,
    pub conversation_id: Option<String>,
}

#[apply(wire!)]
pub struct LogList {
    pub logs: Vec<ExecutionLog>,
    /// The rows in this answer.
    pub total: u64,
    pub next_cursor: Option<i64>,
}

#[apply(wire!)]
pub struct Stats {
    pub total_hooks: u64,
    pub enabled_hooks: u64,
    /// Runs within the history that is kept.
    pub total_executions: u64,
    /// Runs for the latest event.
    pub turn_hooks_executed: u64,
    pub event_bus: BusStats,
}

#[apply(wire!)]
pub struct BusStats {
    pub patterns_registered: u64,
    pub total_subscribers: u64,
    pub total_published: u64,
    pub total_delivered: u64,
    pub history_size: u64,
    pub history_max: u64,
    /// The number of listeners, by pattern.
    pub patterns: BTreeMap<String, u64>,
}

/// The Socket.IO event `hook_notification`, sent for each successful run.
#[apply(wire!)]
pub struct Notification {
    pub hook_id: String,
    pub hook_name: String,
    pub event_type: String,
    pub conversation_id: String,
    pub status: Status,
    pub display_message: String,
    pub event_id: String,
    pub test: bool,
}
