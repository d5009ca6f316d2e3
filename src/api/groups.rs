//! `/api/groups/{id}/messages`: a stored group chat, line by line.

use crate::{model::*, world::*};
use macro_rules_attribute::apply;
use serde_json::Value;

pub use crate::model::Alternative;

/// The body of `POST /api/groups/{id}/messages`. With no message, nothing is recorded and the next speaker is picked.
#[apply(wire!)]
pub struct GroupMessage {
    pub message: String,
    /// The user who wrote it, or in whose chat a member said it.
    pub user_id: String,
    pub user_name: String,
    /// One cast can play in many chats. The group's id if absent.
    pub conversation_id: String,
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

/// The answer of `GET /api/groups/{id}/messages`: the latest lines, oldest first.
#[apply(wire!)]
pub struct GroupHistory {
    pub messages: Vec<GroupLine>,
    pub total: u64,
    pub next_cursor: Option<i64>,
    /// The parts that a play has left open.
    pub waiting: Vec<Part>,
}

/// The query of `GET` and `DELETE /api/groups/{id}/messages`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct GroupChatQuery {
    /// The group's id if absent.
    pub conversation_id: String,
}

/// The body of `POST /api/groups/{id}/play`. A message is recorded, and drops the parts that were open. Without one,
/// the open parts are played or, if there are none, the next speaker is picked.
#[apply(wire!)]
pub struct PlayRequest {
    pub message: String,
    pub user_id: String,
    pub user_name: String,
    /// The group's id if absent.
    pub conversation_id: String,
    pub channel: String,
    /// How many members speak, at most 20. Everyone who was mentioned does, whatever this says. 0 only records the line.
    #[default = 1]
    pub max_replies: u32,
    /// Answer with server-sent [`PlayEvent`]s.
    pub stream: bool,
    /// Call no model: the parts stay open, and are answered as `waiting`.
    pub by_hand: bool,
    /// The words for the first open part, in place of the model's. A member's go through a turn.
    pub line: Option<String>,
    /// Drop the first open part.
    pub skip: bool,
    /// Also keep what the other strategies would have picked.
    pub compare: bool,
}

#[apply(wire!)]
pub struct PlayAnswer {
    /// The lines that this call recorded, the user's first.
    pub lines: Vec<GroupLine>,
    /// The parts that are still open.
    pub waiting: Vec<Part>,
    /// The words of `say` actions in hooks on the group's own events. Those of a member's turn are in their line.
    pub said: Vec<String>,
    /// Set when a hook stopped the play.
    pub blocked: Option<Blocked>,
    /// The runs on the user's line, if nobody answers it. Otherwise they are in the first answer's `why`.
    pub logs: Vec<ExecutionLog>,
}

/// A member's or the narrator's line that is yet to be said.
#[apply(wire!)]
pub struct Part {
    pub kind: StepKind,
    pub speaker_id: String,
    pub name: String,
    pub why: Why,
}

/// The `data` of one event of a streamed play. Exactly one field is set, and `done` or `error` comes last.
#[apply(wire!)]
pub struct PlayEvent {
    /// The model has begun this part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// More of that part's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A line has been recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<GroupLine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<PlayAnswer>,
    /// The part that failed stays open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<crate::Error>,
}
