//! `/api/groups/{id}/messages`: a stored group chat, line by line.

use crate::{model::*, world::*};
use macro_rules_attribute::apply;
use serde_json::Value;

/// The body of `POST /api/groups/{id}/messages`. With no message, nothing is recorded and the next speaker is picked.
#[apply(wire!)]
pub struct GroupMessage {
    pub message: String,
    /// The user who wrote it, or in whose chat a member said it.
    pub user_id: String,
    /// The member who said it.
    pub speaker_id: String,
    /// The narrator's line: it is recorded, takes no turn and asks for no more narration.
    pub narrator: bool,
    pub channel: String,
    /// Also answer what the other strategies would have picked.
    pub compare: bool,
}

#[apply(wire!)]
pub struct GroupAnswer {
    pub decision: Decision,
    /// The narrator's and the next speaker's parts, in order.
    pub steps: Vec<Step>,
    /// The line that was recorded.
    pub line: Option<GroupLine>,
    pub turn_count: u64,
    pub logs: Vec<ExecutionLog>,
    pub effects: Effects,
    pub alternatives: Vec<Alternative>,
}

#[apply(wire!)]
pub struct Step {
    pub kind: StepKind,
    pub speaker_id: String,
    pub name: String,
    /// The whole prompt, for a bot that calls its own model.
    pub prompt: String,
    /// A body for `POST /v1/chat/completions`, which plays a speaker's part as a turn.
    pub request: Value,
}

#[apply(word!)]
pub enum StepKind {
    #[default]
    Speaker,
    Narrator,
}

#[apply(wire!)]
pub struct Alternative {
    pub strategy: Strategy,
    pub speaker_id: String,
}

/// The answer of `GET /api/groups/{id}/messages`: the latest lines, oldest first.
#[apply(wire!)]
pub struct GroupHistory {
    pub messages: Vec<GroupLine>,
    pub total: u64,
    pub next_cursor: Option<i64>,
}
