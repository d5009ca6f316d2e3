//! What a hook does when it fires. Text in an action is a template.

use super::{Injection, LoreEntry, Memory, Object, Pattern, Stat};
use macro_rules_attribute::apply;
use serde_json::Value;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Action {
    /// An empty `key` stands for the hook's id and the action's index.
    PromptInject(Injection),
    /// `state_delta` and `relationship_delta`.
    #[non_exhaustive]
    Delta {
        mood: Option<String>,
        deltas: Vec<(Stat, f64)>,
    },
    MemoryWrite(Box<Memory>),
    #[non_exhaustive]
    Log {
        message: String,
        level: LogLevel,
    },
    #[non_exhaustive]
    Message {
        content: String,
    },
    /// Runs the workflow with this id or name.
    #[non_exhaustive]
    Workflow {
        workflow: String,
    },
    #[non_exhaustive]
    WorldBookAdd {
        book_id: String,
        entry: Box<LoreEntry>,
    },
    #[non_exhaustive]
    VarSet {
        name: String,
        value: Value,
    },
    #[non_exhaustive]
    VarAdd {
        name: String,
        delta: f64,
    },
    #[non_exhaustive]
    EmitEvent {
        event: String,
        payload: Value,
    },
    #[non_exhaustive]
    Webhook {
        url: String,
        secret: String,
        body: Value,
    },
    #[non_exhaustive]
    ReplyReplace {
        pattern: Pattern,
        with: String,
    },
    #[non_exhaustive]
    Block {
        reply: String,
    },
    /// The actions after this one run later, as a job.
    #[non_exhaustive]
    Delay {
        seconds: f64,
    },
    Ask(Box<Ask>),
    /// The character says something in its own words, as a job.
    #[non_exhaustive]
    Speak {
        instruction: String,
    },
    /// Fixed words for the user.
    #[non_exhaustive]
    Say {
        content: String,
    },
    /// An action with amounts that are templates. It has an entry in `formulas` for each of its amounts, in order.
    #[non_exhaustive]
    Computed {
        action: Box<Action>,
        formulas: Vec<Option<String>>,
    },
    /// An action that the host program registered.
    #[non_exhaustive]
    Custom {
        name: String,
        params: Object,
    },
}

impl Action {
    /// The type of an action that has become built in since custom actions could first be registered.
    #[cfg(feature = "engine")]
    pub(crate) fn newer_type(&self) -> Option<&'static str> {
        match self {
            Self::Ask(_) => Some("ask"),
            Self::Speak { .. } => Some("speak"),
            Self::Say { .. } => Some("say"),
            _ => None,
        }
    }
}

/// A question for the helper model, whose answer the run's later actions can use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ask {
    pub name: String,
    pub prompt: String,
    pub answer: AnswerKind,
    /// Stands in when there is no usable answer. Null ends the run instead.
    pub default: Value,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AnswerKind {
    Text,
    Number { min: Option<f64>, max: Option<f64> },
    YesNo,
    Choice(Vec<String>),
}

#[apply(word!)]
pub enum LogLevel {
    Debug,
    #[default]
    Info,
    #[serde(alias = "warn")]
    Warning,
    Error,
}
