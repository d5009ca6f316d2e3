//! Changes to the state: applied with clamping and daily caps, written to the ledger, and taken back by a regenerate.

use super::{Run, clock};
use crate::model::{Change, ChangeSource, Stat, State, StatePatch, tidy};
use crate::{catalog, lenient, validate};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_VARIABLES: usize = 256;
const MAX_VALUE_BYTES: usize = 16 * 1024;

/// A change as it was asked for. A turn keeps these and applies them again, to the values stored at its commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub operation: Operation,
    /// The ledger row, but for its old and new value.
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

/// A change as it came out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    change: Change,
    additive: bool,
}

fn read(state: &State, field: &str) -> Value {
    match (Stat::from_key(field), field.strip_prefix("vars.")) {
        (Some(stat), _) => lenient::json_number(state.get(stat)),
        (_, Some(name)) => state.vars.get(name).cloned().unwrap_or_default(),
        _ => state.mood.as_str().into(),
    }
}

impl Run<'_> {
    /// Applies an edit, and keeps it for the commit.
    pub fn edit(&mut self, edit: Edit) -> Result<(), String> {
        self.apply(&edit)?;
        self.work.edits.push(edit);
        Ok(())
    }

    pub(super) fn apply(&mut self, edit: &Edit) -> Result<(), String> {
        let field = edit.row.field.as_str();
        let old = read(&self.standing.state, field);
        let wanted = match &edit.operation {
            Operation::Set(value) => value.clone(),
            Operation::Add(delta) => {
                let base = if old.is_null() { Some(0.0) } else { lenient::number(&old) };
                let base = base.ok_or_else(|| {
                    format!("{field} holds {}, which is no number", crate::text::clip(&old.to_string(), 60))
                })?;
                let room = self.gains(field).map_or(f64::MAX, |(cap, gained)| (cap - *gained).max(0.0));
                lenient::json_number(tidy(base + delta.min(room)))
            }
        };
        let additive = matches!(edit.operation, Operation::Add(_));
        if let Some(change) = self.write(old, wanted, &edit.row)? {
            if additive {
                self.count_gain(&change, 1.0);
            }
            self.undo.push(Undo { change: change.clone(), additive });
            self.changes.push(change);
        }
        Ok(())
    }

    /// Takes back a turn's changes as they were applied, and leaves everyone else's.
    pub fn take_back(&mut self, undo: &[Undo]) -> Vec<Change> {
        let mut rows = Vec::new();
        for Undo { change, additive } in undo.iter().rev() {
            let current = read(&self.standing.state, &change.field);
            let wanted = match lenient::number(&current) {
                _ if current == change.new => change.old.clone(),
                Some(current) if *additive => lenient::json_number(tidy(current - rise(change))),
                _ => continue,
            };
            if *additive && change.created_at >= clock::start_of_day(self.setup.now, self.setup.zone) {
                self.count_gain(change, -1.0);
            }
            let row = Change { source: ChangeSource::Undo, created_at: self.setup.now, ..change.clone() };
            rows.extend(self.write(current, wanted, &row).ok().flatten());
        }
        rows
    }

    /// Stores a value, and gives the ledger row if it really changed.
    fn write(&mut self, old: Value, wanted: Value, row: &Change) -> Result<Option<Change>, String> {
        let (field, state) = (row.field.as_str(), &mut self.standing.state);
        if !wanted.is_number() && field.len() + wanted.to_string().len() > MAX_VALUE_BYTES {
            return Err(format!("a value is limited to {MAX_VALUE_BYTES} bytes"));
        }
        validate::shallow("", [&wanted]).map_err(|problem| problem.message)?;
        if let Some(stat) = Stat::from_key(field) {
            state.set(stat, lenient::number(&wanted).unwrap_or(state.get(stat)));
        } else if let Some(name) = field.strip_prefix("vars.") {
            if wanted.is_null() {
                state.vars.shift_remove(name);
                self.standing.bond.values.vars.insert(name.into(), Value::Null);
            } else if old.is_null() && state.vars.len() >= MAX_VARIABLES {
                return Err(format!("the limit is {MAX_VARIABLES} variables for a character and a user"));
            } else {
                state.vars.insert(name.into(), wanted);
            }
        } else if let Some(mood) = wanted.as_str().filter(|mood| !mood.is_empty())
            && catalog::canonical_mood(mood) != catalog::canonical_mood(&state.mood)
        {
            state.mood = mood.into();
        }
        let new = read(state, field);
        Ok((new != old).then(|| Change { old, new, ..row.clone() }))
    }

    /// The field's daily cap and what it has gained today, if it has a cap.
    fn gains(&mut self, field: &str) -> Option<(f64, &mut f64)> {
        let stat = Stat::from_key(field)?;
        let cap = *self.setup.character?.daily_gain_cap.get(&stat)?;
        let today = clock::start_of_day(self.setup.now, self.setup.zone);
        let entry = self.standing.bond.gains.entry(stat).or_default();
        if entry.0 != today {
            *entry = (today, 0.0);
        }
        Some((cap, &mut entry.1))
    }

    fn count_gain(&mut self, change: &Change, sign: f64) {
        if let Some((_, gained)) = self.gains(&change.field) {
            *gained = tidy(*gained + sign * rise(change).max(0.0)).max(0.0);
        }
    }
}

fn rise(change: &Change) -> f64 {
    lenient::number(&change.new).unwrap_or(0.0) - lenient::number(&change.old).unwrap_or(0.0)
}
