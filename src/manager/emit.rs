//! Runs an event on the manager's memory, by the same path as the server takes.

use super::{Manager, data};
use crate::Error;
use crate::api::{EventAnswer, EventRequest, LeaderboardQuery, LeaderboardRow};
use crate::engine::custom::{Answers, Call};
use crate::engine::decide::{self, DryRun};
use crate::engine::{Budget, Outcome, Owners, Record, Rules, Setup, Slots, Write, clock};
use crate::facts;
use crate::model::{Event, StatePatch, Time, WorldBook};
use crate::transaction::{self, Halt, Transaction};
use std::{sync::Arc, time::Duration};

const LOGS_KEPT: usize = 10_000;
const BUDGETS_KEPT: usize = 1000;

struct Emit<'a> {
    manager: &'a Manager,
    event: Event,
    context: StatePatch,
    owners: Owners,
    is_dry: bool,
}

/// What stays the same each time the event is decided again with another custom action's answer. The state is read
/// afresh, since `set_state` and the other conversations of a character do not wait for the action.
struct Loaded {
    rules: Arc<Rules>,
    budget: Option<Budget>,
    now: Time,
    seed: u64,
}

impl Manager {
    /// Runs the event's hooks. Concurrent events on the same state give the result of some serial order.
    pub async fn emit(&self, request: EventRequest) -> Result<EventAnswer, Error> {
        let emit = Emit::new(self, request, false)?;
        let keys = Owners::contended(&emit.event.character_id, &emit.event.user_id, &emit.event.conversation_id);
        let mut held = self.locks.lock(keys.into()).await;
        let (answer, records) = transaction::run(emit, &self.registry, &mut held).await?;
        drop(held);
        for record in records {
            self.bus.emit(record.event);
        }
        Ok(answer)
    }

    /// A dry run: the same answer plus a trace, with nothing changed and no custom action called.
    pub fn test(&self, request: EventRequest) -> Result<EventAnswer, Error> {
        let emit = Emit::new(self, request, true)?;
        let (loaded, mut answers) = (emit.read(), Answers::default());
        loop {
            match emit.decide(&loaded, &answers) {
                Ok(decided) => return Ok(decided.answer),
                Err(Halt::Refused(error)) => return Err(error),
                Err(Halt::Call(call)) => {
                    // A leaderboard is the only call that a dry run makes.
                    let Call::Leaderboard(query) = *call else { return Ok(EventAnswer::default()) };
                    let rows = self.lock().data.rank(&query);
                    answers.note_leaderboard(query, rows);
                }
            }
        }
    }
}

impl<'a> Emit<'a> {
    fn new(manager: &'a Manager, request: EventRequest, is_dry: bool) -> Result<Self, Error> {
        let (event, context) = request.into_event()?;
        let owners = Owners::of(&event.user_id, &event.conversation_id);
        Ok(Self { manager, event, context, owners, is_dry })
    }

    /// The scene and the turn id, if the event has one. Events with the same pair share the safety limits of one turn.
    fn turn(&self) -> Option<(String, String)> {
        (!self.event.turn_id.is_empty()).then(|| (self.owners.scene.clone(), self.event.turn_id.clone()))
    }

    fn read(&self) -> Loaded {
        let budget = self.turn().and_then(|turn| {
            let inner = self.manager.lock();
            inner.budgets.iter().rfind(|(held, _)| *held == turn).map(|(_, budget)| budget.clone())
        });
        Loaded { rules: self.manager.rules.load_full(), budget, now: clock::now(), seed: fastrand::u64(..) }
    }
}

struct Decided {
    answer: EventAnswer,
    outcome: Outcome,
    /// The state that it was decided on.
    slots: Slots,
}

impl Transaction for Emit<'_> {
    type Loaded = Loaded;
    type Decided = Decided;
    type Answer = (EventAnswer, Vec<Record>);
    type Error = Error;

    async fn load(&mut self) -> Result<Loaded, Error> {
        Ok(self.read())
    }

    fn decide(&self, loaded: &Loaded, answers: &Answers) -> Result<Decided, Halt<Error>> {
        let inner = self.manager.lock();
        let slots = inner.data.slots(&self.event.character_id, &self.owners);
        let setup = Setup {
            rules: &loaded.rules,
            character: inner.data.characters.get(&self.event.character_id),
            host: &inner.data,
            slots: &slots,
            answers,
            custom_actions: &self.manager.registry,
            now: loaded.now,
            zone: self.manager.zone,
            seed: loaded.seed,
        };
        let used = loaded.budget.as_ref();
        let (answer, outcome) = if self.is_dry {
            decide::dry_run(setup, &self.event, &self.context, &DryRun { used, ..DryRun::default() })?
        } else {
            decide::event(setup, &self.event, Some(&self.context), used)?
        };
        Ok(Decided { answer, outcome, slots })
    }

    async fn reserve(&mut self, _: &mut Loaded, _: Duration) -> Result<bool, Error> {
        Ok(true)
    }

    async fn rank(&mut self, query: &LeaderboardQuery) -> Result<Vec<LeaderboardRow>, Error> {
        Ok(self.manager.lock().data.rank(query))
    }

    async fn commit(&mut self, _: Loaded, decided: Decided) -> Result<Option<Self::Answer>, Error> {
        let Decided { answer, outcome: Outcome { slots: changed, work, records, .. }, slots } = decided;
        let (inner, character_id) = (&mut *self.manager.lock(), &self.event.character_id);
        let data = &mut inner.data;
        if data.slots(character_id, &self.owners) != slots {
            return Ok(None);
        }
        data.save(character_id, &self.owners, changed);
        data.note_person(&self.event);
        for claim in work.claims {
            let made = data.claims.entry(claim.hook_id.clone()).or_default().entry(claim.slot.clone()).or_default();
            made.retain(|old| old.expires.is_none_or(|end| end > claim.at));
            made.push(claim);
        }
        for write in work.writes {
            match write {
                Write::Memory(memory) => {
                    let known = data.memories.entry(data::key(character_id, &self.owners.bond)).or_default();
                    let fact = facts::key(&memory.content);
                    match known.iter_mut().find(|known| facts::key(&known.content) == fact) {
                        Some(known) => *known = facts::retold(known, &memory),
                        None => known.push(*memory),
                    }
                }
                Write::Lore { book_id, entry } => {
                    let book = data.world_books.entry(book_id).or_insert_with_key(|id| WorldBook::named(id));
                    book.entries.extend((!book.has(&entry)).then_some(*entry));
                }
                // A log action's text reaches the host as the run's `display_message`.
                _ => {}
            }
        }
        inner.latest_runs = work.logs.len() as u64;
        inner.executions += inner.latest_runs;
        inner.logs.extend(work.logs);
        inner.logs.drain(..inner.logs.len().saturating_sub(LOGS_KEPT));
        if let Some(turn) = self.turn() {
            inner.budgets.retain(|(held, _)| *held != turn);
            inner.budgets.push_back((turn, work.budget));
            inner.budgets.drain(..inner.budgets.len().saturating_sub(BUDGETS_KEPT));
        }
        Ok(Some((answer, records)))
    }
}
