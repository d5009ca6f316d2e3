//! What is stored of a turn: its work while it is open, and its effects and timeline once it has ended.

use cuecard::api::TurnEnd;
use cuecard::engine::custom::Answers;
use cuecard::engine::injections::Displaced;
use cuecard::engine::{Claim, Undo, Work, Write};
use cuecard::model::{Author, Event, ExecutionLog, Injection, Memory, State, Why};
use cuecard::prompt::lore::timers::Started;
use cuecard::turn::TurnEffects;
use serde::{Deserialize, Serialize};

/// The column `turns.effects`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEffects {
    pub number: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undo: Vec<Undo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub displaced: Vec<Displaced>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lore_timers: Vec<Started>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Write>,
    pub answers: Answers,
    /// The text of each memory that the turn wrote.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memories: Vec<String>,
}

impl StoredEffects {
    pub fn new(effects: TurnEffects, memories: Vec<String>) -> Self {
        let TurnEffects { number, undo, displaced, lore_timers, claims, writes, answers } = effects;
        Self { number, undo, displaced, lore_timers, claims, writes, answers, memories }
    }

    pub fn to_effects(&self) -> TurnEffects {
        let Self { number, undo, displaced, lore_timers, claims, writes, answers, .. } = self.clone();
        TurnEffects { number, undo, displaced, lore_timers, claims, writes, answers }
    }
}

/// The column `timelines.body`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredTimeline {
    /// Without the text of the profile, which is long and the same in every turn. That is in [`Sent`].
    pub prompt: Vec<Injection>,
    /// The start of each memory in the prompt, with its score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recalled: Vec<Memory>,
    pub logs: Vec<ExecutionLog>,
    pub state_before: State,
    pub end: TurnEnd,
}

/// The column `timelines.sent`, which is emptied after a day.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sent {
    pub profile: String,
    pub messages: Option<serde_json::Value>,
}

/// The column `open_turns.body`, but for the events so far. The turn's message is in a column of its own.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredOpenTurn {
    pub event: Event,
    pub work: Work,
    pub answers: Answers,
    pub prompt: Vec<Injection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recalled: Vec<Memory>,
    pub used: Vec<String>,
    pub streamed: bool,
    pub quoted: Vec<Author>,
    pub state_before: State,
    pub end: TurnEnd,
    pub heard: Vec<String>,
    pub events: super::events::Packed,
}

/// The column `open_turns.plan`: what was settled when the turn began, and stays the same through its steps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnPlan {
    pub group_id: String,
    pub channel: String,
    pub user_name: String,
    pub message_id: String,
    /// See [`cuecard::turn::follow::Placement`].
    pub parent_id: String,
    pub repeats: Option<String>,
    pub continues: Option<String>,
    pub take_back: Vec<String>,
    pub put_back: Vec<String>,
    /// The `seq` of the chat's newest turn when this one began.
    pub known_until: i64,
    /// The position of the chat's latest turn that was not taken back, when this one began.
    pub after_position: i64,
    /// See [`cuecard::turn::follow::Marks`].
    pub history: i64,
    pub message: i64,
    pub opening: i64,
    /// The assistant's line that the request ended with, which a client joins to the reply.
    pub prefill: String,
    /// Whether the client shows a continuation as a line of its own, as after an empty Send.
    pub starts_a_line: bool,
    pub keeps_history: bool,
    /// Whether the transcript shows the message, and the reply.
    pub lists_message: bool,
    pub lists_reply: bool,
    /// Set when the turn is a part of a group's play.
    pub why: Option<Why>,
    /// Someone whom its prompt quoted has since been erased, so what the model was sent is not to be stored.
    pub omits_sent: bool,
    /// Set when the character speaks first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errand: Option<SpeakJob>,
}

/// The `speak` job for which a turn without a user's message runs. The turn's reply goes to the outbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SpeakJob {
    pub job_id: String,
    pub hook_id: String,
    /// The holder of the outbox message, by which it can be cancelled.
    pub holder: String,
}
