//! What a run has decided so far. An open turn is stored in this form, so that any node can go on with it.

use super::{Claim, Edit, Link, Operation};
use crate::api::{ChatMessage, Planned};
use crate::model::{
    Action, Author, Blocked, Event, ExecutionLog, Injection, LogLevel, LoreEntry, Memory, Object, Written,
};
use crate::{text::clip, validate};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The key in the metadata of a turn that has no user message, and of every event that follows from it.
pub const SPEAKS_FIRST: &str = "speaks_first";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub budget: Budget,
    pub logs: Vec<ExecutionLog>,
    pub edits: Vec<Edit>,
    pub claims: Vec<Claim>,
    pub writes: Vec<Write>,
    /// In the order made, removals included.
    pub injections: Vec<Injection>,
    /// Those made once `prompt_sent` was set, which wait for the next turn.
    pub late_injections: Vec<Injection>,
    pub prompt_sent: bool,
    pub messages: Vec<String>,
    pub blocked: Option<Blocked>,
    pub reply: Option<String>,
    /// Patterns and replacements that wait for a reply to apply to.
    pub rewrites: Vec<(String, String)>,
    pub reply_sent: bool,
    /// The timers that the prompt's lore starts.
    pub lore_timers: Vec<String>,
    /// The greeting that the request named.
    pub greeting: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub said: Vec<String>,
    /// The lines before the message, which the helper model is shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<ChatMessage>,
    /// The other users whom a leaderboard has named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranked: Vec<Author>,
}

/// How much of a turn's safety limits is used up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub hooks: Vec<String>,
    /// The once-a-turn hooks that have had their run.
    pub spent: Vec<String>,
    pub runs: u32,
    pub emitted: u32,
    /// The keys of the questions that have been put to the helper model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<String>,
}

/// Something for the host to store or send when it commits. A `key` is the same when a turn is run again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Write {
    Memory(Box<Memory>),
    Lore {
        book_id: String,
        entry: Box<LoreEntry>,
    },
    Log {
        hook_id: String,
        level: LogLevel,
        message: String,
    },
    Webhook {
        key: String,
        hook_id: String,
        url: String,
        secret: String,
        body: String,
    },
    Delay {
        key: String,
        seconds: f64,
        rest: Box<Delayed>,
    },
    Speak {
        key: String,
        speech: Box<Speech>,
    },
    /// What a `say` has for the owner.
    ToOwner {
        key: String,
        content: String,
    },
    /// An `ask` that a dry run left out.
    Unasked {
        question: String,
    },
    /// A custom action that a dry run left out.
    LeftOut {
        name: String,
    },
}

/// What a `speak` action asks of the character.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Speech {
    pub hook_id: String,
    pub instruction: String,
}

/// The steps after a `delay`, with all that they need to run later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delayed {
    pub hook_id: String,
    pub event: Event,
    pub(super) link: Link,
    /// The whole list as written, and the index to go on from.
    pub(super) steps: Value,
    pub(super) from: usize,
    pub(super) path: String,
    pub(super) workflows: Vec<String>,
    /// The answers that the run had been given.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub(super) values: Object,
    /// Where the `delay` stood in an `if`, the lists around it, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) outer: Vec<DelayedList>,
}

/// A whole list of actions as written, and the index to go on from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct DelayedList {
    pub steps: Value,
    pub from: usize,
    pub path: String,
}

impl Delayed {
    /// Each list that is left to run, innermost first, with the index to go on from and its path.
    pub(super) fn lists(&self) -> Vec<(Written<Vec<Action>>, usize, &str)> {
        let outer = self.outer.iter().map(|list| (&list.steps, list.from, list.path.as_str()));
        let read = |(steps, from, path)| {
            let workflow = serde_json::json!({"name": "delayed", "steps": steps});
            Some((validate::workflow(&workflow, &validate::Context::STORED).value?.steps, from, path))
        };
        [(&self.steps, self.from, self.path.as_str())].into_iter().chain(outer).map_while(read).collect()
    }
}

impl Write {
    pub fn planned(&self) -> Planned {
        let (action, text) = match self {
            Self::Memory(memory) => ("memory_write", memory.content.clone()),
            Self::Lore { entry, .. } => ("world_book_add", entry.content.clone()),
            Self::Log { message, .. } => ("log", message.clone()),
            Self::Webhook { url, .. } => ("webhook", url.clone()),
            Self::Delay { seconds, .. } => ("delay", seconds.to_string()),
            Self::Speak { speech, .. } => ("speak", speech.instruction.clone()),
            Self::ToOwner { content, .. } => ("say", content.clone()),
            Self::Unasked { question } => ("ask", question.clone()),
            Self::LeftOut { name } => (name.as_str(), String::new()),
        };
        Planned { action: action.into(), text }
    }
}

impl Work {
    /// What it takes from variables, by name. While its turn is open, no other work may spend that.
    pub fn spending(&self) -> impl Iterator<Item = (&str, f64)> {
        self.edits.iter().filter_map(|edit| match edit.operation {
            Operation::Add(delta) if delta < 0.0 => Some((edit.row.field.strip_prefix("vars.")?, -delta)),
            _ => None,
        })
    }

    /// Keeps the end of a chat for the helper model.
    pub fn show_lines(&mut self, history: &[ChatMessage]) {
        let shortened =
            |line: &ChatMessage| make!(ChatMessage { role: line.role.clone(), content: clip(&line.content, 1000) });
        self.lines = history.iter().skip(history.len().saturating_sub(6)).map(shortened).collect();
    }

    /// Takes the model's reply, and applies the rewrites that waited for it.
    pub fn set_reply(&mut self, reply: String) {
        let rewrite = |reply: String, (pattern, with): (String, String)| match regex::Regex::new(&pattern) {
            Ok(regex) => super::actions::replace(&regex, &reply, &with).unwrap_or(reply),
            Err(_) => reply,
        };
        self.reply = Some(std::mem::take(&mut self.rewrites).into_iter().fold(reply, rewrite));
    }
}
