//! A change to the state: as it was asked for, and as it came out.

use crate::lenient;
use crate::model::{Change, Stat, StatePatch};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A change as it was asked for. A turn keeps these and applies them again, to the values stored at its commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub operation: Operation,
    /// The row for the ledger. Its old and new value are filled in when the edit is applied.
    pub row: Change,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operation {
    Add(f64),
    Set(Value),
}

impl Edit {
    pub fn new(field: &str, operation: Operation, cause: &Change) -> Self {
        Self { operation, row: Change { field: field.into(), ..cause.clone() } }
    }

    /// The edits that set the patch's values.
    pub fn setting(patch: &StatePatch, cause: &Change) -> Vec<Self> {
        let mood = patch.mood.iter().map(|mood| ("mood".to_owned(), mood.trim().into()));
        let stats = Stat::ALL.iter().filter_map(|&stat| Some((stat.key().to_owned(), patch.get(stat)?.into())));
        let vars = patch.vars.iter().map(|(name, value)| (format!("vars.{name}"), value.clone()));
        mood.chain(stats).chain(vars).map(|(field, value)| Self::new(&field, Operation::Set(value), cause)).collect()
    }
}

/// A change as it was applied, with what is needed to take it back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    pub change: Change,
    pub additive: bool,
    /// The part of an addition that is missing from `change`, because it went to make up for an overshoot: taking an
    /// earlier turn back had pushed the value past the end of its range.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub absorbed: f64,
}

impl Undo {
    /// The ledger's row, if the value really moved.
    pub fn shown(&self) -> Option<Change> {
        (self.change.old != self.change.new).then(|| self.change.clone())
    }

    /// How much was added, with the part that was absorbed.
    pub(super) fn amount(&self) -> f64 {
        let number = |value: &Value| lenient::number(value).unwrap_or(0.0);
        number(&self.change.new) - number(&self.change.old) + self.absorbed
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}
