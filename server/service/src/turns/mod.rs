//! Turns. A turn is stored between its steps, so any node can take the next, and changes nothing until its last step
//! commits. `cuecard::turn` decides each step; this module loads for it and stores what comes of it.

mod begin;
mod carried;
mod ending;
pub(crate) mod kept_history;
mod later_steps;
mod past;
mod placing;
mod rewinding;
mod sources;
mod step;
mod timeline;

pub use begin::begin;
pub use carried::{Carried, PlayedPart, Said};
pub use later_steps::{abandon, expire, find, finish, keep_alive, use_tools};
pub use timeline::timeline;

use crate::idempotency::Idempotency;
use cuecard::api::{ChatMessage, ToolStep, TurnEnd, TurnRequest, TurnStart, Who};
use cuecard::model::{Injection, Why};
use cuecard::{Lang, make, prompt::render, say};
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::open_turns::Head;
use cuecard_store::{Commit, formats::turn::SpeakJob};
use serde::{Deserialize, Serialize};

/// How long an open turn lives after its last sign of life.
const OPEN_LIFE: chrono::TimeDelta = chrono::TimeDelta::minutes(10);

#[derive(Default)]
pub struct NewTurn {
    /// Set if the caller stores its answer only after the turn's commit. A retry in between then counts as a regenerate.
    pub retry_fingerprint: String,
    /// Its `message` is what hooks see, and its `history` holds the lines before that, as the client sent them.
    pub request: TurnRequest,
    /// The assistant's lines after the message.
    pub trailing: Vec<String>,
    /// Whether Cuecard supplies the card. If not, the client has it, and its lore too.
    pub with_card: bool,
    /// Every tool step since the message.
    pub tools: Vec<ToolStep>,
    /// The latest tool results. If an open turn waits for them, that turn goes on and no new one begins.
    pub results: Vec<ToolStep>,
    /// Set for a part of a group's play, with why its speaker was picked. The line that it answers is already in the
    /// transcript.
    pub part: Option<Why>,
    /// Set when the character speaks first, and there is no message.
    pub unasked: Option<Unasked>,
    pub carried: Option<Carried>,
    pub once: Option<Idempotency>,
}

pub struct Unasked {
    /// Empty unless a connector is known to carry the chat.
    pub connector_id: String,
    pub errand: SpeakJob,
    /// What the `speak` action asks of the character.
    pub instruction: String,
}

impl NewTurn {
    /// Empty unless a connector carries the chat.
    fn connector_id(&self) -> &str {
        let carrier = self.carried.as_ref().map(|carried| &carried.connector_id);
        carrier.or(self.unasked.as_ref().map(|unasked| &unasked.connector_id)).map_or("", String::as_str)
    }

    /// Makes a turn from the request of a bot that calls its own model. To continue the reply that its history ends
    /// with, such a bot sends the type `continue` and no message.
    pub fn from_bot(mut request: TurnRequest, once: Option<Idempotency>) -> Self {
        let mut trailing = Vec::new();
        if let Some(history) =
            request.history.as_mut().filter(|_| request.generation_type == "continue" && request.message.is_empty())
            && let Some(asked) = history.iter().rposition(|line| line.role == "user")
        {
            trailing = history.drain(asked + 1..).map(|line| line.content).collect();
            request.message = history.pop().unwrap_or_default().content;
        }
        Self { request, trailing, with_card: true, once, ..Self::default() }
    }
}

/// Names a turn, with what it takes to load its next step in one read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TurnHandle {
    pub id: String,
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
    pub group_id: String,
    pub channel: String,
    /// The earlier turns that it repeats, continues, takes back or puts back.
    earlier_ids: Vec<String>,
    continues: Option<String>,
    known_until: i64,
    /// The `speak` job that the turn runs for, if any.
    pub job_id: Option<String>,
}

impl TurnHandle {
    fn of(head: &Head) -> Self {
        let Head { id, who, plan, .. } = head;
        Self {
            id: id.clone(),
            character_id: who.character_id.clone(),
            user_id: who.user_id.clone(),
            conversation_id: who.conversation_id.clone(),
            group_id: plan.group_id.clone(),
            channel: plan.channel.clone(),
            earlier_ids: plan
                .repeats
                .iter()
                .chain(&plan.continues)
                .chain(&plan.take_back)
                .chain(&plan.put_back)
                .cloned()
                .collect(),
            continues: plan.continues.clone(),
            known_until: plan.known_until,
            job_id: plan.errand.as_ref().map(|errand| errand.job_id.clone()),
        }
    }

    pub fn who(&self) -> Who {
        let Self { character_id, user_id, conversation_id, .. } = self;
        make!(Who {
            character_id: character_id.clone(),
            user_id: user_id.clone(),
            conversation_id: conversation_id.clone()
        })
    }

    fn transcript(&self) -> TranscriptId {
        TranscriptId::of(&self.who(), &self.group_id)
    }
}

/// A turn as far as it has come.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub turn: TurnHandle,
    pub prompt: Vec<Injection>,
    /// The lines before the message, where Cuecard keeps the history.
    pub history: Option<Vec<ChatMessage>>,
    /// In a group's kept history, the name that goes in front of the message.
    pub speaker_name: Option<String>,
    /// What stands in for the message when the character speaks first.
    pub instruction: Option<String>,
    /// The language of the prompt's parts that Cuecard writes itself.
    pub lang: Lang,
    pub end: TurnEnd,
    /// Whether the turn waits for another step. If not, it has committed, and its reply is what goes out.
    pub is_open: bool,
    /// Whether a hook could yet rewrite or block the reply.
    pub holds_reply: bool,
    pub is_continuation: bool,
}

impl From<Progress> for TurnStart {
    fn from(Progress { turn, mut prompt, history, speaker_name, lang, end, .. }: Progress) -> Self {
        // The bot has the message, so the prompt is the only place where its author can be named.
        prompt.extend(speaker_name.map(|name| {
            let content = say!("The latest message is from {name}.", "最新这条消息来自{name}。").pick(lang);
            make!(Injection { key: "cuecard.speaker".into(), content, priority: 100 })
        }));
        make!(TurnStart { turn_id: turn.id, prompt_text: render(&prompt), prompt, history, effects: end.effects })
    }
}

/// What comes with a step after the model's call.
#[derive(Default)]
pub struct Closing {
    /// The first piece of a streamed answer.
    pub chunk: Option<String>,
    /// The messages that the model was sent, as JSON.
    pub sent: Option<String>,
    /// More to commit with the step, such as the usage of its calls.
    pub also: Commit,
    pub carried: Option<Carried>,
    pub once: Option<Idempotency>,
}

#[cfg(test)]
mod tests;
