//! The decisions outside a turn, each as a pure function from what was loaded to what is to be committed.

use super::calls::Call;
use super::{Budget, Delayed, Edit, LoadedState, Mode, Operation, Outcome, Owners, Run, Setup, Write};
use crate::api::{AfterWait, ChatMessage, EventAnswer, Who};
use crate::model::{Author, Change, ChangeSource, Event, Stat, StatePatch};
use crate::record::Pretend;
use crate::{Problem, clock};
use serde_json::Value;
use std::collections::HashMap;

/// How many reverts of hooks one slot of state remembers.
const REVERTS_KEPT: usize = 50;
/// How many waits a dry run looks past.
const WAITS_FOLLOWED: usize = 10;

/// Runs a posted event. `used` is how much of the safety limits earlier events with the same `turn_id` have used, if
/// there were any.
pub fn event(
    setup: Setup,
    event: &Event,
    context: Option<&StatePatch>,
    used: Option<&Budget>,
) -> Result<(EventAnswer, Outcome), Box<Call>> {
    let mut run = Run::new(setup, Mode::Event);
    run.count_posted(event, used);
    run.raise(event.clone(), context, None)?;
    Ok((run.answer(), run.conclude(&author(event), &[])))
}

/// What a dry run pretends.
#[derive(Default)]
pub struct DryRun<'a> {
    pub state: StatePatch,
    pub turn_count: Option<u64>,
    pub time: Option<Pretend>,
    /// Fires every listener of the first event, whatever its gates say.
    pub force: bool,
    pub ask_model: bool,
    pub used: Option<&'a Budget>,
}

/// Like [`event`], with a trace. No custom action is called, and the outcome must be stored as history only.
pub fn dry_run(
    setup: Setup,
    event: &Event,
    context: &StatePatch,
    dry: &DryRun,
) -> Result<(EventAnswer, Outcome), Box<Call>> {
    let mut run = Run::new(setup, if dry.force { Mode::Forced } else { Mode::Dry });
    run.loaded.state.patch(&dry.state);
    run.count_posted(event, dry.used);
    run.turn_count = dry.turn_count.unwrap_or(run.turn_count);
    run.pretend = dry.time;
    run.dry_run_asks = dry.ask_model;
    let state_before = Some(run.loaded.state.clone());
    run.raise(event.clone(), Some(context), None)?;
    let after_waits = after_waits(&run)?;
    Ok((EventAnswer { state_before, after_waits, ..run.answer() }, run.conclude(&author(event), &[])))
}

/// Runs what a dry run has put off, soonest first, each part on the state that the one before it left.
fn after_waits(first: &Run) -> Result<Vec<AfterWait>, Box<Call>> {
    let put_off = |run: &Run, since: f64| -> Vec<(f64, Delayed)> {
        let delay = |write: &Write| match write {
            Write::Delay { seconds, rest, .. } => Some((since + seconds, Delayed::clone(rest))),
            _ => None,
        };
        run.work.writes.iter().filter_map(delay).collect()
    };
    let (mut waiting, mut state, mut found) = (put_off(first, 0.0), first.loaded.state.clone(), Vec::new());
    while !waiting.is_empty() && found.len() < WAITS_FOLLOWED {
        waiting.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (seconds, rest) = waiting.remove(0);
        let mut run = Run::new(Setup { now: first.setup.now + clock::seconds(seconds), ..first.setup }, Mode::Dry);
        (run.loaded.state, run.dry_run_asks, run.work.prompt_sent) = (state, first.dry_run_asks, true);
        run.resume_delayed(&rest)?;
        waiting.extend(put_off(&run, seconds));
        let planned = run.work.writes.iter().map(Write::planned).collect();
        found.push(AfterWait { seconds, effects: run.effects(), planned, logs: run.work.logs });
        state = run.loaded.state;
    }
    Ok(found)
}

/// Runs an idle or cron event, which only the hook that set the timer hears. `lines` are the latest lines of the chat.
pub fn timer(setup: Setup, event: &Event, hook_id: &str, lines: &[ChatMessage]) -> Result<Outcome, Box<Call>> {
    let mut run = between_turns(setup);
    run.work.show_lines(lines);
    run.count_posted(event, None);
    run.raise(event.clone(), None, Some(hook_id))?;
    Ok(run.conclude(&author(event), &[]))
}

/// Runs the steps that a `delay` put off.
pub fn delayed(setup: Setup, delayed: &Delayed) -> Result<Outcome, Box<Call>> {
    let mut run = between_turns(setup);
    run.resume_delayed(delayed)?;
    Ok(run.conclude(&author(&delayed.event), &[]))
}

/// Sets the patch's values, and runs no hook. Mood and energy that are set for a user with no conversation are also
/// where that user's new conversations start.
pub fn edit(setup: Setup, who: &Who, patch: &StatePatch) -> Result<Outcome, Problem> {
    let mut run = Run::new(setup, Mode::Event);
    let cause = Change { source: ChangeSource::Admin, created_at: setup.now, ..Change::default() };
    for edit in Edit::setting(patch, &cause) {
        let path = format!("/{}", edit.row.field.replacen('.', "/", 1));
        run.edit(edit).map_err(|cause| Problem::new(&path, "limit", cause))?;
    }
    if who.conversation_id.is_empty() && !who.user_id.is_empty() {
        let LoadedState { state, bond, .. } = &mut run.loaded;
        if patch.mood.is_some() {
            bond.scene_start.get_or_insert_default().mood = Some(state.mood.clone());
        }
        for &stat in Stat::ALL.iter().filter(|stat| !stat.is_relationship() && patch.get(**stat).is_some()) {
            bond.scene_start.get_or_insert_default().set(stat, Some(state.get(stat)));
        }
    }
    Ok(run.conclude(&Author::default(), &[]))
}

/// Ends the user's mute, and runs no hook.
pub fn unmute(setup: Setup) -> Outcome {
    let mut run = Run::new(setup, Mode::Event);
    let cause = Change { source: ChangeSource::Admin, created_at: setup.now, ..Change::default() };
    // An edit fails only on a bad value, and null is always accepted.
    _ = run.edit(Edit::new(Change::MUTE, Operation::Set(Value::Null), &cause));
    run.conclude(&Author::default(), &[])
}

/// Undoes one hook's changes to one slot, without running any hook. `rows` are its rows of the ledger, oldest first.
pub fn revert(setup: Setup, rows: &[Change]) -> Outcome {
    let mut run = Run::new(setup, Mode::Event);
    run.changes = run.revert(&standing(rows));
    let made = || rows.iter().filter(|row| row.source == ChangeSource::Hook);
    let times = || made().map(|row| row.created_at);
    if let (Some(row), Some(first), Some(last)) = (made().next(), times().min(), times().max()) {
        let slot = if Owners::is_of_scene(&row.field) { &mut run.loaded.scene } else { &mut run.loaded.bond };
        slot.reverted.drain(..slot.reverted.len().saturating_sub(REVERTS_KEPT - 1));
        slot.reverted.push((row.hook_id.clone(), first, last));
    }
    run.conclude(&Author::default(), &[])
}

/// The changes that are still in effect among one hook's rows of the ledger, oldest first. Those of turns that were
/// taken back are left out.
pub fn standing(rows: &[Change]) -> Vec<Change> {
    let (mut standing, mut undone) = (Vec::new(), HashMap::<_, u32>::new());
    for row in rows.iter().rev() {
        let waiting = undone.entry((&row.event_id, &row.field)).or_default();
        match row.source {
            ChangeSource::Undo => *waiting += 1,
            ChangeSource::Hook if *waiting > 0 => *waiting -= 1,
            ChangeSource::Hook => standing.push(row.clone()),
            _ => {}
        }
    }
    standing.reverse();
    standing
}

/// A run outside any turn. No prompt is being built, so what hooks inject is kept for the next turn.
fn between_turns(setup: Setup) -> Run {
    let mut run = Run::new(setup, Mode::Event);
    run.work.prompt_sent = true;
    run
}

fn author(event: &Event) -> Author {
    Author::of(&event.user_id, &event.conversation_id)
}

impl Run<'_> {
    /// Counts a posted event toward `every_n_turns`. Events with the same turn id count as one turn of the
    /// conversation, and share its safety limits. An event without one is counted among the events of its name.
    fn count_posted(&mut self, event: &Event, used: Option<&Budget>) {
        let scene = &mut self.loaded.scene;
        self.work.budget = used.cloned().unwrap_or_default();
        if !event.turn_id.is_empty() {
            scene.turns += u64::from(used.is_none());
            self.turn_count = scene.turns;
        } else if self.setup.rules.counts_turns(&event.kind) {
            let count = scene.posted.entry(event.kind.clone()).or_default();
            *count += 1;
            self.turn_count = *count;
        }
    }
}
