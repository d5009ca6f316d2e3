//! What one run of one hook keeps track of while its actions run.

use crate::Message;
use crate::engine::calls::Call;
use crate::engine::{Delayed, Link, Rule};
use crate::model::{Action, ActionResult, Asked, Object, State, Written};
use crate::record::Record;
use crate::template::Names;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How many `let`s and `if`s a run's log shows.
const MAX_RESULTS: usize = 50;

/// Which of a hook's actions a run starts with.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Actions,
    Spent { actions: &'a Written<Vec<Action>>, wait_s: Option<f64> },
    Delayed(&'a Delayed),
}

/// A list of actions, and the index at which to start. `parent` is the prefix of the actions' paths.
#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub actions: &'a Written<Vec<Action>>,
    pub from: usize,
    pub parent: &'a str,
}

pub(super) struct Firing<'a> {
    pub rule: &'a Rule,
    pub record: &'a Record,
    pub link: &'a Link,
    /// How often the hook has already run for this kind of event, in this turn or chain.
    pub number: usize,
    pub display_message: Option<String>,
    /// The values that actions such as `ask` and `let` have named, for later templates to use.
    pub values: Object,
    pub asked: Vec<Asked>,
    /// Whether the conditions of each `if` held, by its path.
    pub branches: BTreeMap<String, bool>,
    pub results: Vec<ActionResult>,
    /// The paths, such as `2` and `2.0`, of the actions that have worked.
    pub done: BTreeSet<String>,
    /// How often each custom action has been called.
    pub calls: BTreeMap<String, usize>,
    pub workflows: Vec<String>,
    pub attempt: Attempt,
}

impl<'a> Firing<'a> {
    pub fn new(rule: &'a Rule, record: &'a Record, link: &'a Link, number: usize) -> Self {
        Self {
            rule,
            record,
            link,
            number,
            display_message: None,
            values: Object::new(),
            asked: Vec::new(),
            branches: BTreeMap::new(),
            results: Vec::new(),
            done: BTreeSet::new(),
            calls: BTreeMap::new(),
            workflows: Vec::new(),
            attempt: Attempt::new(),
        }
    }

    pub fn names<'b>(&'b self, state: &'b State, path: &'b str) -> Names<'b> {
        Names::new(self.record, state).in_hook(&self.rule.hook, self.rule.zone, path).in_run(self.number, &self.values)
    }

    pub fn note(&mut self, result: ActionResult) {
        self.results.extend((self.results.len() < MAX_RESULTS).then_some(result));
    }

    pub fn time_left(&self) -> Duration {
        Duration::from_millis(self.rule.hook.timeout_ms.into()).saturating_sub(self.attempt.elapsed())
    }
}

/// One pass over a hook's actions. A retry starts a new one.
pub(super) struct Attempt {
    began: Instant,
    /// The time that custom actions took, which passed outside the engine.
    pub outside: Duration,
    pub steps: u32,
    pub timed_out: bool,
    /// Set when an `ask` gave no value, which the later actions may depend on.
    pub abandoned: bool,
    pub errors: Vec<Message>,
}

impl Attempt {
    pub fn new() -> Self {
        Self {
            began: Instant::now(),
            outside: Duration::ZERO,
            steps: 0,
            timed_out: false,
            abandoned: false,
            errors: Vec::new(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed() + self.outside
    }
}

/// Why an action did not work.
pub(super) enum StepError {
    Failed(Message),
    /// The action timed out, or steps of its workflow failed. The cause is already recorded.
    Incomplete,
    /// The host must make a call first.
    Call(Box<Call>),
}

impl From<Message> for StepError {
    fn from(cause: Message) -> Self {
        Self::Failed(cause)
    }
}
