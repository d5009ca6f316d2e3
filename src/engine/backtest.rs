//! Runs a draft over recorded events, each with the state of its time. What the draft would have changed is added up
//! and never applied, but its own marks, cooldowns and daily limits count from one event to the next.

use super::calls::{Answers, Call};
use super::custom::Registry;
use super::{Claim, Host, Link, Mode, Owners, Rule, Rules, Run, Setup, Slots, Spent, Work, Write};
use crate::api::{Backtest, BacktestSample};
use crate::model::{Author, Change, Character, Event, Gate, Hook, Status, Workflow};
use crate::record::Record;
use crate::text::clip;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

const SAMPLES: usize = 20;

pub struct Backtester {
    rules: Rules,
    rule: Arc<Rule>,
    /// The draft's claims so far, by slot.
    claims: HashMap<String, Vec<Claim>>,
    /// The turns in which a draft that fires once a turn has fired.
    spent_turns: HashSet<String>,
    /// The events that were posted without a turn, by name, character and scene. They were counted only if a hook asked.
    posted: HashMap<[String; 3], u64>,
    users: HashSet<Author>,
    samples: VecDeque<BacktestSample>,
    tally: Backtest,
}

/// A host that has the server's workflows, but counts the draft's claims in place of the stored ones.
struct BacktestHost<'a> {
    server: &'a dyn Host,
    claims: &'a HashMap<String, Vec<Claim>>,
}

impl Host for BacktestHost<'_> {
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>> {
        self.server.workflow(key)
    }

    fn claims(&self, claim: &Claim) -> Spent {
        Spent::by(self.claims.get(&claim.slot).into_iter().flatten(), claim)
    }

    fn has_jobs(&self) -> bool {
        true
    }
}

/// What the draft made of one event.
struct Replayed {
    gate: Gate,
    work: Work,
    changes: Vec<Change>,
}

impl Backtester {
    /// The draft is tried even if it is switched off.
    pub fn new(hook: Hook) -> Self {
        let hook = Hook { enabled: true, ..hook };
        let (mut rules, rule) = (Rules::default(), Arc::new(Rule::new(hook.clone(), 0)));
        rules.insert(Rule::new(hook, 0));
        let (claims, spent_turns, posted, users, samples, tally) = Default::default();
        Self { rules, rule, claims, spent_turns, posted, users, samples, tally }
    }

    /// Events must come oldest first.
    pub fn hear(&mut self, mut record: Record, character: Option<&Character>, server: &dyn Host, actions: &Registry) {
        if record.test || !self.rule.listens_to(&record.event.kind) {
            return;
        }
        self.tally.events += 1;
        record.tiers = character.map(|character| character.tiers.clone()).unwrap_or_default();
        record.judged.clear();
        if self.rule.counts_turns && record.event.turn_id.is_empty() {
            let Event { kind, character_id, user_id, conversation_id, .. } = &record.event;
            let key = [kind.clone(), character_id.clone(), Owners::of(user_id, conversation_id).scene];
            record.turn_count = *self.posted.entry(key).and_modify(|count| *count += 1).or_insert(1);
        }
        if record.muted || !self.rule.matches(&record) {
            return;
        }
        let Replayed { gate, work, changes } = self.replay(&record, character, server, actions);
        match gate {
            Gate::Fired => self.count(&record, work, changes),
            Gate::NotAsked => self.tally.undecided += 1,
            gate => self.tally.held_back += u64::from(gate.is_allowance()),
        }
    }

    fn replay(
        &self,
        record: &Record,
        character: Option<&Character>,
        server: &dyn Host,
        actions: &Registry,
    ) -> Replayed {
        let (host, mut answers) = (BacktestHost { server, claims: &self.claims }, Answers::default());
        loop {
            let setup = Setup {
                rules: &self.rules,
                character,
                host: &host,
                slots: &Slots::default(),
                answers: &answers,
                custom_actions: actions,
                now: record.event.created_at,
                zone: record.zone,
                seed: record.seed,
            };
            let mut run = Run::new(setup, Mode::Dry);
            run.loaded.state.patch(&(&record.state).into());
            run.work
                .budget
                .spent
                .extend(self.spent_turns.contains(&record.event.turn_id).then(|| self.rule.hook.id.clone()));
            match run.consider(&self.rule, &mut record.clone(), &Link::default(), false).map_err(|call| *call) {
                Ok(gate) => return Replayed { gate, work: run.work, changes: run.changes },
                // Past rankings are not stored, so a leaderboard comes out empty.
                Err(Call::Leaderboard(query)) => answers.note_leaderboard(query, Vec::new()),
                Err(_) => return Replayed { gate: Gate::NotAsked, work: run.work, changes: Vec::new() },
            }
        }
    }

    fn count(&mut self, record: &Record, work: Work, changes: Vec<Change>) {
        let event = &record.event;
        self.tally.fired += 1;
        self.tally.failed += u64::from(work.logs.iter().any(|log| log.status != Status::Success));
        self.users.insert(Author::of(&event.user_id, &event.conversation_id));
        changes.iter().for_each(|change| change.add_to(&mut self.tally.totals));
        if !work.budget.spent.is_empty() && !event.turn_id.is_empty() {
            self.spent_turns.insert(event.turn_id.clone());
        }
        for claim in work.claims {
            let made = self.claims.entry(claim.slot.clone()).or_default();
            made.retain(|old| old.at >= claim.since);
            made.push(claim);
        }

        let said = work.blocked.map(|blocked| blocked.reply).into_iter().chain(work.said).chain(work.messages);
        self.samples.truncate(SAMPLES - 1);
        self.samples.push_front(BacktestSample {
            event_id: event.id.clone(),
            event_type: event.kind.clone(),
            character_id: event.character_id.clone(),
            user_id: event.user_id.clone(),
            user_name: event.text("user_name").into(),
            conversation_id: event.conversation_id.clone(),
            message: clip(&event.text("message"), 500),
            created_at: event.created_at,
            changes,
            said: said.filter(|text| !text.is_empty()).map(|text| clip(&text, 500)).collect(),
            planned: work.writes.iter().map(Write::planned).collect(),
            error: work.logs.iter().map(|log| log.error.as_str()).collect(),
            error_zh: work.logs.iter().map(|log| log.error_zh.as_str()).collect(),
        });
    }

    pub fn finish(self) -> Backtest {
        Backtest { users: self.users.len() as u64, samples: self.samples.into(), ..self.tally }
    }
}
