//! The rest of a run that a `delay` has put off, in the form in which a job stores it.

use super::Link;
use crate::model::{Action, Event, Object, Written};
use crate::validate;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// The values that the run had named before the delay.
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
