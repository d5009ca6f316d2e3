//! What a hook does when it fires. Text in an action is a template.

use super::{Clause, Condition, Injection, LoreEntry, Memory, Object, Pattern, Stat, Written};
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
    /// A `delay` up to a local time or date.
    #[non_exhaustive]
    DelayUntil {
        until: String,
    },
    /// Names a value for the rest of the run.
    #[non_exhaustive]
    Let {
        name: String,
        value: Value,
    },
    If(Box<Branch>),
    /// No later hook hears this event.
    Stop,
    /// Blocks the user's turns for a while.
    #[non_exhaustive]
    Mute {
        seconds: f64,
        reply: String,
    },
    /// Names the users with the highest values of a number, for the rest of the run.
    #[non_exhaustive]
    Leaderboard {
        name: String,
        field: String,
        limit: u32,
    },
    Ask(Box<Ask>),
    /// The character says something in its own words, as a job.
    #[non_exhaustive]
    Speak {
        instruction: String,
    },
    /// Fixed words for the user or, in a connector's `owner_chat`, for the owner.
    #[non_exhaustive]
    Say {
        content: String,
        to_owner: bool,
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
    /// The action's `type`, if it became built in after the first release. A program may have registered a custom
    /// action of that name, which then wins.
    #[doc(hidden)]
    pub fn newer_type(&self) -> Option<&'static str> {
        match self {
            Self::Ask(_) => Some("ask"),
            Self::Speak { .. } => Some("speak"),
            Self::Say { .. } => Some("say"),
            Self::Let { .. } => Some("let"),
            Self::If(_) => Some("if"),
            Self::Stop => Some("stop"),
            Self::Mute { .. } => Some("mute"),
            Self::Leaderboard { .. } => Some("leaderboard"),
            Self::Computed { action, .. } => action.newer_type(),
            _ => None,
        }
    }

    /// Whether it puts a question to the helper model itself, as an `ask` or as an `if` with a `judge`.
    #[doc(hidden)]
    pub fn asks_model(&self) -> bool {
        match self {
            Self::If(branch) => Clause::find(&branch.conditions, &|it| matches!(it, Condition::Judge(_))).is_some(),
            other => matches!(other, Self::Ask(_)),
        }
    }

    /// These actions and those in their branches, in the order written. Workflows are not followed.
    #[doc(hidden)]
    pub fn flatten(actions: &[Self]) -> impl Iterator<Item = &Self> {
        let (mut current, mut waiting) = (actions.iter(), Vec::new());
        std::iter::from_fn(move || {
            loop {
                let Some(action) = current.next() else {
                    current = waiting.pop()?;
                    continue;
                };
                if let Self::If(branch) = action {
                    waiting.extend([std::mem::replace(&mut current, branch.then.iter()), branch.otherwise.iter()]);
                }
                return Some(action);
            }
        })
    }
}

/// An `if`. Its conditions see what the run has changed so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Branch {
    pub conditions: Written<Vec<Clause>>,
    pub then: Written<Vec<Action>>,
    pub otherwise: Written<Vec<Action>>,
}

impl Branch {
    /// The actions that run if the conditions hold, or if they do not.
    pub fn side(&self, holds: bool) -> &Written<Vec<Action>> {
        if holds { &self.then } else { &self.otherwise }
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
