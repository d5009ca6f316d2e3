//! What a run has decided so far. An open turn is stored in this form, so that any node can go on with it.

use super::{Claim, Edit, Link};
use crate::api::Planned;
use crate::model::{Blocked, Event, ExecutionLog, Injection, LogLevel, LoreEntry, Memory};
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// A custom action that a dry run left out.
    LeftOut {
        name: String,
    },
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
}

impl Write {
    pub fn planned(&self) -> Planned {
        let (action, text) = match self {
            Self::Memory(memory) => ("memory_write", memory.content.clone()),
            Self::Lore { entry, .. } => ("world_book_add", entry.content.clone()),
            Self::Log { message, .. } => ("log", message.clone()),
            Self::Webhook { url, .. } => ("webhook", url.clone()),
            Self::Delay { seconds, .. } => ("delay", seconds.to_string()),
            Self::LeftOut { name } => (name.as_str(), String::new()),
        };
        Planned { action: action.into(), text }
    }
}

impl Work {
    /// Takes the model's reply, and applies the rewrites that waited for it.
    pub fn set_reply(&mut self, reply: String) {
        let rewrite = |reply: String, (pattern, with): (String, String)| match regex::Regex::new(&pattern) {
            Ok(regex) => super::actions::replace(&regex, &reply, &with).unwrap_or(reply),
            Err(_) => reply,
        };
        self.reply = Some(std::mem::take(&mut self.rewrites).into_iter().fold(reply, rewrite));
    }
}
