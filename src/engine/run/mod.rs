//! A run raises an event and the chain of events that follows from it, and collects what their hooks do.
//!
//! This file takes an event to its hooks. The modules below add the rest of [`Run`]'s methods, one job each.

mod actions;
mod asking;
mod branch;
mod change_events;
mod delay;
mod edits;
mod firing;
mod formulas;
mod gates;
mod leaderboard;
mod steps;

use super::calls::{Answers, Call};
use super::custom::Registry;
use super::injections::{self, Displaced};
use super::{Edit, Host, Link, LoadedState, Mute, Operation, Rule, Rules, Slot, Slots, Undo, Work, Write, trace};
use crate::Message;
use crate::api::EventAnswer;
use crate::arithmetic::{amount, tidy};
use crate::catalog::{self, MESSAGE_ARRIVES};
use crate::model::{
    Author, Blocked, Change, Character, Effects, Event, ExecutionLog, Gate, Hook, Stat, State, StatePatch, Status,
    Time, TriggerMode,
};
use crate::record::{Pretend, Record};
use crate::text::clip;
use crate::{clock, lenient};
use chrono_tz::Tz;
use firing::Start;
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Event,
    /// A step of a turn. Events about changed values are held back until [`Run::raise_changes`].
    Turn,
    Dry,
    /// A dry run in which every listener of the first event fires.
    Forced,
}

/// All that a run is given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub rules: &'a Rules,
    pub character: Option<&'a Character>,
    pub host: &'a dyn Host,
    pub slots: &'a Slots,
    pub answers: &'a Answers,
    pub custom_actions: &'a Registry,
    pub now: Time,
    pub zone: Tz,
    pub seed: u64,
}

/// What a run has decided, for its host to store.
#[derive(Default)]
pub struct Outcome {
    /// The slots that changed. The others are `None`.
    pub slots: Slots,
    pub state: State,
    pub work: Work,
    pub records: Vec<Record>,
    pub changes: Vec<Change>,
    pub undo: Vec<Undo>,
    pub displaced: Vec<Displaced>,
}

pub struct Run<'a> {
    pub setup: Setup<'a>,
    pub loaded: LoadedState,
    pub turn_count: u64,
    pub work: Work,
    /// Each event raised, in order.
    pub records: Vec<Record>,
    /// What the work's edits did to this state.
    pub changes: Vec<Change>,
    pub(super) undo: Vec<Undo>,
    pub(super) mode: Mode,
    pub(super) pretend: Option<Pretend>,
    pub(super) dry_run_asks: bool,
    pub(super) queue: VecDeque<(Event, Link)>,
    /// By field, how far past the end of its range taking a turn back would have moved the value. Later additions in
    /// this run make up for that first, so that a regenerated turn which makes the same change leaves the value where
    /// it was.
    pub(super) overshoot: BTreeMap<String, f64>,
    /// Whether a hook has run `stop` for the event at hand.
    pub(super) is_stopped: bool,
    /// The slots as they stood before anything ran.
    opened: [Slot; 3],
}

impl<'a> Run<'a> {
    pub fn new(setup: Setup<'a>, mode: Mode) -> Self {
        let loaded = LoadedState::open(setup.slots.clone(), setup.character, setup.now);
        Self {
            setup,
            opened: loaded.slots(),
            turn_count: loaded.scene.turns,
            loaded,
            work: Work::default(),
            records: Vec::new(),
            changes: Vec::new(),
            undo: Vec::new(),
            mode,
            pretend: None,
            dry_run_asks: false,
            queue: VecDeque::new(),
            overshoot: BTreeMap::new(),
            is_stopped: false,
        }
    }

    /// Ends the run. Injections that outlive it are stored under `author`, and the waiting ones whose keys are in
    /// `used` are dropped.
    pub fn conclude(mut self, author: &Author, used: &[String]) -> Outcome {
        let displaced = self.loaded.keep(&self.work, author, used);
        let mut slots = self.loaded.slots().map(Some);
        for (slot, opened) in slots.iter_mut().zip(&self.opened) {
            slot.take_if(|slot| slot == opened);
        }
        let Self { loaded, work, records, changes, undo, .. } = self;
        Outcome { slots, state: loaded.state, work, records, changes, undo, displaced }
    }

    /// Goes on with earlier work, whose edits now apply to the current values.
    pub fn resume(&mut self, work: Work) {
        // An edit that no longer applies, such as an addition to what has since become text, falls away.
        work.edits.iter().for_each(|edit| _ = self.apply(edit));
        self.work = work;
    }

    pub(super) fn is_dry(&self) -> bool {
        matches!(self.mode, Mode::Dry | Mode::Forced)
    }

    /// Runs the event's hooks, and those of the events that they cause. For the first event only, `context` replaces
    /// stored values in conditions, and `timer_of` names the one hook that hears it.
    pub fn raise(
        &mut self,
        event: Event,
        context: Option<&StatePatch>,
        timer_of: Option<&str>,
    ) -> Result<(), Box<Call>> {
        let mut record = self.record(event);
        record.timer_of = timer_of.map(Into::into);
        context.into_iter().for_each(|context| record.state.patch(context));
        record.muted = record.event.kind == MESSAGE_ARRIVES && self.mode != Mode::Forced && self.block_if_muted();
        if record.muted {
            self.records.push(record);
            return Ok(());
        }
        self.dispatch(record, &Link::default())?;
        self.drain()
    }

    /// Blocks the turn if its user is muted, and says whether they are.
    pub(crate) fn block_if_muted(&mut self) -> bool {
        let pending = self.pending_mute().filter(|mute| mute.until > self.setup.now);
        let Some(mute) = self.loaded.mute(self.setup.now).or(pending.as_ref()) else { return false };
        self.work.blocked.get_or_insert_with(|| Blocked { reply: mute.reply.clone(), is_mute: true });
        true
    }

    /// Ends a turn: raises the change events of all its edits, as children of `parent`.
    pub fn raise_changes(&mut self, parent: &Event) -> Result<(), Box<Call>> {
        self.mode = Mode::Event;
        self.queue_changes(0, parent, &Link::default());
        self.drain()
    }

    pub fn effects(&self) -> Effects {
        let kept = self.loaded.kept(self.setup.rules, false);
        Effects {
            prompt: injections::stack(kept.chain(&self.work.injections).chain(&self.work.late_injections)),
            messages: self.work.messages.clone(),
            said: self.work.said.clone(),
            changes: self.changes.clone(),
            blocked: self.work.blocked.clone(),
            reply: None,
        }
    }

    /// The API's answer for the event that started the run.
    pub fn answer(&self) -> EventAnswer {
        let event = self.records.first().map(|record| record.event.clone()).unwrap_or_default();
        let reply = self.work.reply.clone().filter(|reply| *reply != event.text("reply"));
        let mut answer = EventAnswer {
            hooks_triggered: self.work.logs.len() as u64,
            logs: self.work.logs.clone(),
            effects: Effects { reply, ..self.effects() },
            state: self.loaded.state.clone(),
            event,
            ..EventAnswer::default()
        };
        if self.is_dry() {
            answer.trace =
                Some(self.records.iter().flat_map(|record| trace::explain(self.setup.rules, record)).collect());
            answer.planned = self.work.writes.iter().map(Write::planned).collect();
        }
        answer
    }

    pub(crate) fn record(&self, mut event: Event) -> Record {
        if let Some(info) = catalog::event_info(&event.kind).filter(|info| info.name != event.kind) {
            event.kind = info.name.into();
        }
        if event.id.is_empty() {
            event.id = clock::new_id("evt");
        }
        event.created_at = self.setup.now;
        Record {
            event,
            state: self.state_for_conditions(),
            tiers: self.setup.character.map(|character| character.tiers.clone()).unwrap_or_default(),
            turn_count: self.turn_count,
            seed: self.setup.seed,
            zone: self.setup.zone,
            character_name: self.setup.character.map(|character| character.name.clone()).unwrap_or_default(),
            name_is_shared: self.setup.character.is_some_and(|it| self.setup.host.unique_name(&it.id).is_none()),
            pretend: self.pretend,
            test: self.is_dry(),
            ..Record::default()
        }
    }

    pub(super) fn drain(&mut self) -> Result<(), Box<Call>> {
        while let Some((event, link)) = self.queue.pop_front() {
            self.dispatch(self.record(event), &link)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, mut record: Record, link: &Link) -> Result<(), Box<Call>> {
        let (logs, changes) = (self.work.logs.len(), self.changes.len());
        let forced = self.mode == Mode::Forced && link.depth == 0;
        let rules = self.setup.rules;
        let mut matching =
            if forced { rules.select(|rule| rule.listens_to(&record.event.kind)) } else { rules.matching(&record) };
        matching.retain(|rule| record.timer_of.as_ref().is_none_or(|id| *id == rule.hook.id));
        if let Some((rule, error)) = record.runaway.take().and_then(|(id, error)| Some((rules.get(&id)?, error))) {
            let Message { en: error, zh: error_zh } = error;
            self.work.logs.push(ExecutionLog {
                status: Status::Skipped,
                error,
                error_zh,
                ..blank_log(&rule.hook, &record)
            });
        }
        self.is_stopped = false;
        for rule in matching {
            let gate = if self.is_stopped && !forced {
                Gate::Stopped
            } else {
                self.consider(rule, &mut record, link, forced)?
            };
            record.verdicts.push((rule.hook.id.clone(), gate));
        }
        record.runs = (self.work.logs.len() - logs) as u64;
        if self.mode != Mode::Turn {
            self.queue_changes(changes, &record.event, link);
        }
        self.records.push(record);
        Ok(())
    }

    /// Takes a hook whose conditions hold through its other gates, and runs its actions or its `when_spent`.
    pub(super) fn consider(
        &mut self,
        rule: &Rule,
        record: &mut Record,
        link: &Link,
        forced: bool,
    ) -> Result<Gate, Box<Call>> {
        let mut admission = if forced { Ok(Vec::new()) } else { self.admit(rule, record, link) };
        let is_held_back = |admission: &Result<_, Gate>| admission.as_ref().is_err_and(|gate| gate.is_allowance());
        let when_spent = rule.hook.when_spent.as_ref().filter(|actions| !actions.is_empty());
        if when_spent.is_some() && is_held_back(&admission) {
            admission = self.permit(rule, record, link).and(admission);
        }
        // The model is asked last, since it alone costs money.
        if rule.has_judge && !forced && (admission.is_ok() || when_spent.is_some() && is_held_back(&admission)) {
            admission = self.judge(rule, record)?.map_or(admission, Err);
        }
        let is_once_a_turn = rule.hook.trigger_mode == TriggerMode::OncePerTurn;
        let (gate, has_run) = match (admission, when_spent) {
            (Ok(claims), _) => {
                let has_run = self.fire(rule, record, link, Start::Actions)?;
                self.work.claims.extend(claims.into_iter().filter(|_| has_run));
                (Gate::Fired, has_run)
            }
            (Err(gate), Some(actions)) if gate.is_allowance() => {
                (gate, self.fire(rule, record, link, Start::Spent { actions, wait_s: self.wait(rule, record) })?)
            }
            (Err(gate), _) => {
                self.refuse(rule, record, link, gate);
                (gate, false)
            }
        };
        self.work.budget.spent.extend((has_run && is_once_a_turn).then(|| rule.hook.id.clone()));
        Ok(gate)
    }

    /// The state that conditions see. It has what other open turns have spent or set, so that nothing can be spent
    /// twice and no guard passed twice.
    pub(super) fn state_for_conditions(&self) -> State {
        let mut state = self.loaded.state.clone();
        for Edit { operation, row } in self.setup.host.pending_edits() {
            let is_set_here = || self.work.edits.iter().any(|own| own.row.field == row.field);
            match (operation, row.field.strip_prefix("vars."), Stat::from_key(&row.field)) {
                (Operation::Add(delta), Some(name), _) => {
                    if let Some(value) = amount(state.vars.get(name).unwrap_or(&Value::Null)) {
                        state.vars.insert(name.into(), lenient::json_number(tidy(value + delta)));
                    }
                }
                (Operation::Add(delta), _, Some(stat)) => state.set(stat, state.get(stat) + delta),
                (Operation::Set(value), Some(name), _) if !is_set_here() => {
                    state.vars.insert(name.into(), value.clone());
                    state.vars.retain(|_, value| !value.is_null());
                }
                _ => {}
            }
        }
        state
    }

    /// A mute that another of the user's turns has set, and has yet to commit.
    fn pending_mute(&self) -> Option<Mute> {
        self.setup.host.pending_edits().into_iter().find_map(|Edit { operation, row }| match operation {
            Operation::Set(mute) if row.field == Change::MUTE => serde_json::from_value(mute.clone()).ok(),
            _ => None,
        })
    }

    /// Logs a denial or a safety limit. Marks and cooldowns are everyday outcomes, and show in the trace only.
    fn refuse(&mut self, rule: &Rule, record: &Record, link: &Link, gate: Gate) {
        let status = match gate {
            Gate::Channel => Status::Denied,
            Gate::HooksPerTurn | Gate::RunsPerTurn | Gate::ChainDepth => Status::Skipped,
            // A hook that hears its own change is ordinary; one that hears its own emit_event is a loop to report.
            Gate::OwnChain if link.emitted => Status::Skipped,
            _ => return,
        };
        let Message { en: error, zh: error_zh } = trace::reason(gate, &rule.hook, record);
        self.work.logs.push(ExecutionLog { status, error, error_zh, ..blank_log(&rule.hook, record) });
    }
}

/// A log for this hook and event, with no results in it yet.
fn blank_log(hook: &Hook, record: &Record) -> ExecutionLog {
    let event = &record.event;
    ExecutionLog {
        id: clock::new_id("log"),
        hook_id: hook.id.clone(),
        event_id: event.id.clone(),
        conversation_id: event.conversation_id.clone(),
        event_type: event.kind.clone(),
        created_at: event.created_at,
        hook_name: hook.name.clone(),
        character_id: event.character_id.clone(),
        user_id: event.user_id.clone(),
        user_name: clip(&event.text("user_name"), 200),
        display_message: hook.name.clone(),
        test: record.test,
        turn_id: event.turn_id.clone(),
        ..ExecutionLog::default()
    }
}
