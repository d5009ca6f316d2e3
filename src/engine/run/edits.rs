//! Changes to the state: applied with clamping and daily caps, written to the ledger, and taken back by a regenerate.

use super::{Run, Setup};
use crate::Message;
use crate::arithmetic::{amount, tidy};
use crate::catalog::{self, MAX_VARIABLES};
use crate::engine::{Edit, LoadedState, Operation, Owners, Undo};
use crate::model::{Change, ChangeSource, Character, Scale, Stat};
use crate::text::clip;
use crate::{clock, lenient, validate};
use serde_json::Value;

const MAX_VALUE_BYTES: usize = 16 * 1024;

/// The present value of a field, as the ledger writes it.
fn read(loaded: &LoadedState, field: &str) -> Value {
    let state = &loaded.state;
    match (Stat::from_key(field), field.strip_prefix("vars.")) {
        (Some(stat), _) => lenient::json_number(state.get(stat)),
        (_, Some(name)) => state.vars.get(name).cloned().unwrap_or_default(),
        _ if field == Change::MUTE => serde_json::json!(loaded.bond.mute),
        _ => state.mood.as_str().into(),
    }
}

impl Run<'_> {
    /// Applies an edit, and keeps it for the commit.
    pub fn edit(&mut self, edit: Edit) -> Result<(), Message> {
        self.apply(&edit)?;
        self.work.edits.push(edit);
        Ok(())
    }

    pub(super) fn apply(&mut self, edit: &Edit) -> Result<(), Message> {
        let undo = match &edit.operation {
            Operation::Set(value) => self.set(value.clone(), &edit.row)?,
            Operation::Add(delta) => {
                let room = self.gains(&edit.row.field).map_or(f64::MAX, |(cap, gained)| (cap - *gained).max(0.0));
                let undo = self.add(delta.min(room), &edit.row)?;
                undo.iter().for_each(|undo| self.count_gain(undo, 1.0));
                undo
            }
        };
        self.changes.extend(undo.iter().flat_map(Undo::shown));
        self.undo.extend(undo);
        Ok(())
    }

    fn set(&mut self, value: Value, row: &Change) -> Result<Option<Undo>, Message> {
        self.overshoot.remove(&row.field);
        let change = self.write(read(&self.loaded, &row.field), value, row)?;
        Ok(change.map(|change| Undo { change, additive: false, absorbed: 0.0 }))
    }

    fn add(&mut self, delta: f64, row: &Change) -> Result<Option<Undo>, Message> {
        let old = read(&self.loaded, &row.field);
        let base = amount(&old).ok_or_else(|| {
            let (field, held) = (&row.field, clip(&old.to_string(), 60));
            let name = field.trim_start_matches("vars.");
            say!("{field} holds {held}, which is no number", "“{name}”现在是 {held}，不是数字")
        })?;
        let overshoot = self.overshoot.remove(&row.field).unwrap_or(0.0);
        let wanted = tidy(base + overshoot + delta);
        let change = self.write(old.clone(), lenient::json_number(wanted), row)?;
        // The addition first makes up for an overshoot, which can shrink to 0 but never grow or change its sign.
        let mut absorbed = 0.0;
        if overshoot != 0.0 {
            let held = self.loaded.state.number(&row.field).unwrap_or(wanted);
            let left = (wanted - held).max(overshoot.min(0.0)).min(overshoot.max(0.0));
            self.overshoot.insert(row.field.clone(), left);
            absorbed = tidy(left - overshoot);
        }
        let unseen = || (absorbed != 0.0).then(|| Change { old: old.clone(), new: old.clone(), ..row.clone() });
        Ok(change.or_else(unseen).map(|change| Undo { change, additive: true, absorbed }))
    }

    /// Reverses a turn's changes, and leaves all other changes in place. Returns the new rows for the ledger.
    pub fn take_back(&mut self, undo: &[Undo]) -> Vec<Change> {
        let standing: Vec<&Undo> = undo.iter().filter(|undo| !self.is_reverted(&undo.change)).collect();
        self.undo_all(&standing, ChangeSource::Undo)
    }

    /// Reverses a hook's changes, which are given oldest first, as [`Self::take_back`] does a turn's. Returns the new
    /// rows for the ledger.
    pub(crate) fn revert(&mut self, standing: &[Change]) -> Vec<Change> {
        let undo = |change: &Change| Undo { additive: change.rise().is_some(), change: change.clone(), absorbed: 0.0 };
        let undo: Vec<Undo> = standing.iter().map(undo).collect();
        self.undo_all(&undo.iter().collect::<Vec<_>>(), ChangeSource::Revert)
    }

    fn is_reverted(&self, change: &Change) -> bool {
        let slot = if Owners::is_of_scene(&change.field) { &self.loaded.scene } else { &self.loaded.bond };
        slot.reverted
            .iter()
            .any(|(id, first, last)| *id == change.hook_id && (first..=last).contains(&&change.created_at))
    }

    fn undo_all(&mut self, undo: &[&Undo], source: ChangeSource) -> Vec<Change> {
        let mut rows = Vec::new();
        for undo in undo.iter().rev() {
            let (change, scale) = (&undo.change, Scale::of(&undo.change.field, self.setup.character));
            let current = read(&self.loaded, &change.field);
            let wanted = match (lenient::number(&current), scale) {
                (Some(current), Some(scale)) if undo.additive => {
                    let wanted = tidy(current + self.overshoot.remove(&change.field).unwrap_or(0.0) - undo.amount());
                    self.overshoot.insert(change.field.clone(), wanted - scale.hold(wanted));
                    lenient::json_number(wanted)
                }
                _ if current == change.new => change.old.clone(),
                (Some(current), None) if undo.additive => lenient::json_number(tidy(current - undo.amount())),
                _ => continue,
            };
            self.count_gain(undo, -1.0);
            let row = Change { source, created_at: self.setup.now, ..change.clone() };
            rows.extend(self.write(current, wanted, &row).ok().flatten());
        }
        rows
    }

    /// Applies the changes of a turn that was taken back once more. Returns them as they came out this time.
    pub fn put_back(&mut self, undo: &[Undo]) -> Vec<Undo> {
        let mut redone = Vec::new();
        for was in undo {
            if self.is_reverted(&was.change) {
                continue;
            }
            let result = if was.additive {
                self.add(was.amount(), &was.change)
            } else {
                self.set(was.change.new.clone(), &was.change)
            };
            // A change that no longer applies, such as an addition to what has since become text, falls away.
            if let Ok(Some(undo)) = result {
                self.count_gain(&undo, 1.0);
                redone.push(undo);
            }
        }
        redone
    }

    /// Stores a value, and gives the ledger row if it really changed.
    fn write(&mut self, old: Value, wanted: Value, row: &Change) -> Result<Option<Change>, Message> {
        let (field, state) = (row.field.as_str(), &mut self.loaded.state);
        if !wanted.is_number() && field.len() + wanted.to_string().len() > MAX_VALUE_BYTES {
            return Err(say!("a value is limited to {MAX_VALUE_BYTES} bytes", "一个值最多 {MAX_VALUE_BYTES} 字节"));
        }
        validate::shallow("", [&wanted])?;
        if let Some(stat) = Stat::from_key(field) {
            state.set(stat, lenient::number(&wanted).unwrap_or(state.get(stat)));
        } else if let Some(name) = field.strip_prefix("vars.") {
            if let Some(declared) = declared_value(self.setup.character, name, &wanted)? {
                state.vars.insert(name.into(), declared);
            } else if wanted.is_null() {
                state.vars.shift_remove(name);
                self.loaded.bond.values.vars.insert(name.into(), Value::Null);
            } else if old.is_null() && state.vars.len() >= MAX_VARIABLES {
                return Err(say!(
                    "the limit is {MAX_VARIABLES} variables for a character and a user",
                    "每个角色对每位用户最多 {MAX_VARIABLES} 个变量"
                ));
            } else {
                state.vars.insert(name.into(), wanted);
            }
        } else if field == Change::MUTE {
            self.loaded.bond.mute = serde_json::from_value(wanted).unwrap_or_default();
        } else if let Some(mood) = wanted.as_str().filter(|mood| !mood.is_empty())
            && catalog::canonical_mood(mood) != catalog::canonical_mood(&state.mood)
        {
            state.mood = mood.into();
        }
        let new = read(&self.loaded, field);
        Ok((new != old).then(|| Change { old, new, ..row.clone() }))
    }

    /// The field's daily cap and what it has gained today, if it has a cap.
    fn gains(&mut self, field: &str) -> Option<(f64, &mut f64)> {
        let cap = Scale::of(field, self.setup.character)?.daily_gain_cap?;
        let today = clock::start_of_day(self.setup.now, self.setup.zone);
        let entry = self.loaded.bond.gains.entry(field.into()).or_default();
        if entry.0 != today {
            *entry = (today, 0.0);
        }
        Some((cap, &mut entry.1))
    }

    /// Counts a rise that was made today toward the field's daily cap. With a `sign` of -1 the rise is taken off the
    /// count.
    fn count_gain(&mut self, undo: &Undo, sign: f64) {
        let Setup { now, zone, .. } = self.setup;
        if let Some((_, gained)) = self.gains(&undo.change.field)
            && undo.additive
            && undo.change.created_at >= clock::start_of_day(now, zone)
        {
            *gained = tidy(*gained + sign * undo.amount().max(0.0)).max(0.0);
        }
    }
}

/// The value to store in a variable that the character declares: the number held to its range, or the starting value in
/// place of null. `None` if the variable is not declared.
fn declared_value(character: Option<&Character>, name: &str, wanted: &Value) -> Result<Option<Value>, Message> {
    let Some((character, variable)) = character.and_then(|it| Some((it, it.variables.get(name)?))) else {
        return Ok(None);
    };
    match if wanted.is_null() { character.starting_value(name) } else { lenient::number(wanted) } {
        Some(number) => Ok(Some(lenient::json_number(tidy(variable.scale().hold(number))))),
        None => {
            let wanted = clip(&wanted.to_string(), 60);
            Err(say!(
                "vars.{name} is declared as a number, which {wanted} is not",
                "变量“{name}”只能是数字，而 {wanted} 不是"
            ))
        }
    }
}
