//! What a run has decided so far. An open turn is stored in this form, so that any node can go on with it.

use super::{Claim, Delayed, Edit, Operation, rewrite};
use crate::api::{ChatMessage, Planned};
use crate::model::{Author, Blocked, Change, ExecutionLog, Injection, LogLevel, LoreEntry, Memory, Stat};
use crate::text::clip;
use serde::{Deserialize, Serialize};

/// The key in the metadata of a turn that has no user message, and of every event that follows from it.
pub const SPEAKS_FIRST: &str = "speaks_first";

/// How many earlier lines the helper model is shown, and how many characters of each.
const SHOWN_LINES: usize = 6;
const MAX_SHOWN_CHARS: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub budget: Budget,
    pub logs: Vec<ExecutionLog>,
    pub edits: Vec<Edit>,
    pub claims: Vec<Claim>,
    pub writes: Vec<Write>,
    /// The injections in the order in which they were made. One with empty content removes its key.
    pub injections: Vec<Injection>,
    /// The injections made after the prompt was sent, which wait for the next turn.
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
    /// The edits that the user's other work must reckon with while this turn is open: what it takes from a variable or
    /// a relationship, what it sets a variable to, and a mute. What it adds may yet fail to come, and so is left out.
    pub fn binding_edits(self) -> impl Iterator<Item = Edit> {
        self.edits.into_iter().filter(|Edit { operation, row }| {
            let is_variable = row.field.starts_with("vars.");
            match operation {
                Operation::Add(delta) => {
                    *delta < 0.0 && (is_variable || Stat::from_key(&row.field).is_some_and(Stat::is_relationship))
                }
                Operation::Set(_) => is_variable || row.field == Change::MUTE,
            }
        })
    }

    /// Keeps the end of a chat for the helper model.
    pub fn show_lines(&mut self, history: &[ChatMessage]) {
        let shortened = |line: &ChatMessage| {
            make!(ChatMessage { role: line.role.clone(), content: clip(&line.content, MAX_SHOWN_CHARS) })
        };
        self.lines = history.iter().skip(history.len().saturating_sub(SHOWN_LINES)).map(shortened).collect();
    }

    /// Takes the model's reply, and applies the rewrites that waited for it.
    pub fn set_reply(&mut self, reply: String) {
        let apply = |reply: String, (pattern, with): (String, String)| match regex::Regex::new(&pattern) {
            Ok(regex) => rewrite::replace(&regex, &reply, &with).unwrap_or(reply),
            Err(_) => reply,
        };
        self.reply = Some(std::mem::take(&mut self.rewrites).into_iter().fold(reply, apply));
    }
}
