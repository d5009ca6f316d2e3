//! `/api/turns`: the pipeline for a bot that calls its own model.

use super::Usage;
use crate::model::*;
#[cfg(feature = "engine")]
use crate::record::Record;
use macro_rules_attribute::apply;
use serde_json::Value;

/// The body of `POST /api/turns`, and the `cuecard` object in a gateway request.
#[apply(wire!)]
pub struct TurnRequest {
    /// A character's id or name.
    pub character_id: String,
    pub user_id: String,
    /// What `{{user}}` stands for.
    pub user_name: String,
    pub conversation_id: String,
    pub group_id: String,
    pub channel: String,
    pub message: String,
    /// Repeating the latest turn's id regenerates that turn.
    pub message_id: String,
    /// The lines before `message`, oldest first. Lore keywords are sought in them, and where there is no `message_id`,
    /// repeating the latest turn's history and message regenerates that turn.
    pub history: Option<Vec<ChatMessage>>,
    pub attachments: Vec<Attachment>,
    /// Passages that the bot retrieved, for the prompt.
    #[serde(deserialize_with = "one_or_many")]
    pub knowledge: Vec<Value>,
    /// SillyTavern's: `swipe` and `regenerate` repeat the latest turn.
    pub generation_type: String,
    /// Have Cuecard supply the history from the transcript. Only a repeated `message_id` then regenerates.
    pub keep_history: Option<bool>,
    /// `false` leaves the turn's lines out of the transcript, as for a group's step, whose lines the group route records.
    pub transcript: Option<bool>,
    /// The number of the greeting that opened the chat, where the history does not show it. It is remembered.
    pub greeting: Option<u32>,
}

/// One text is one passage, whatever commas it holds.
fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Value>, D::Error> {
    serde::Deserialize::deserialize(deserializer).map(|given| match given {
        Value::Array(many) => many,
        one => vec![one],
    })
}

#[apply(wire!)]
pub struct ChatMessage {
    pub role: String,
    pub content: String,
}

#[apply(wire!)]
pub struct Attachment {
    /// Such as `image` or `file`.
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub url: String,
}

#[apply(wire!)]
pub struct TurnStart {
    pub turn_id: String,
    /// The whole prompt stack in order: the pipeline's own parts and the hooks'.
    pub prompt: Vec<Injection>,
    pub prompt_text: String,
    /// With `keep_history`: the lines before this message, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<ChatMessage>>,
    /// If `blocked` is set, the turn is already finished.
    pub effects: Effects,
}

/// The body of `POST /api/turns/{id}/tools`: a call that the model asked for or, with `tool_result`, its outcome.
#[apply(wire!)]
pub struct ToolStep {
    pub tool_name: String,
    pub tool_args: Value,
    pub tool_result: Option<Value>,
}

#[apply(wire!)]
pub struct FinishRequest {
    /// The model's reply as it came, hidden tag included.
    pub reply: String,
}

#[apply(wire!)]
pub struct TurnEnd {
    /// The reply to send.
    pub reply: String,
    /// Those of the whole turn.
    pub effects: Effects,
    pub state: State,
}

/// The answer of `GET /api/turns/{id}`. The gateway names its turn in the `X-Cuecard-Turn` header.
#[apply(wire!)]
pub struct Timeline {
    pub turn_id: String,
    pub status: TurnStatus,
    pub regenerated: bool,
    /// The checkpoints and the events they raised, oldest first.
    pub events: Vec<PastEvent>,
    pub logs: Vec<ExecutionLog>,
    pub prompt: Vec<Injection>,
    /// Those in the prompt, each with its score and the start of its content.
    pub memories: Vec<Memory>,
    /// The messages exactly as the model got them. Kept for the admin's own turns only.
    pub sent: Option<Value>,
    pub reply: String,
    pub effects: Effects,
    pub state_before: State,
    pub state_after: State,
    /// Why a failed turn failed.
    pub error: String,
    pub error_zh: String,
    /// Whether a regenerate, an edit or a delete has taken the turn back.
    pub taken_back: bool,
    pub usage: Option<Usage>,
}

/// An event in history.
#[apply(wire!)]
pub struct PastEvent {
    #[serde(flatten)]
    pub event: Event,
    /// The state as this event's conditions saw it.
    pub state: State,
    pub turn_count: u64,
    pub hooks_triggered: u64,
    pub test: bool,
}

#[cfg(feature = "engine")]
impl From<Record> for PastEvent {
    fn from(record: Record) -> Self {
        let Record { event, state, turn_count, runs, test, .. } = record;
        Self { event, state, turn_count, hooks_triggered: runs, test }
    }
}

/// A turn in a list.
#[apply(wire!)]
pub struct TurnSummary {
    pub turn_id: String,
    /// The turn at which this one's history ended, if that is known.
    pub parent_id: String,
    /// As the client gave it. Sending it again regenerates the latest turn.
    pub message_id: String,
    pub status: TurnStatus,
    pub regenerated: bool,
    pub taken_back: bool,
    pub changes: Vec<Change>,
    /// The text of each memory that it wrote.
    pub memories: Vec<String>,
    pub hooks_triggered: u64,
    /// Why a failed turn failed.
    pub error: String,
    pub error_zh: String,
    /// Its calls to the model, if Cuecard made them.
    pub usage: Option<Usage>,
}

#[apply(word!)]
pub enum TurnStatus {
    #[default]
    Open,
    Finished,
    Failed,
    Expired,
}
