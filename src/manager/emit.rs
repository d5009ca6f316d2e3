//! Runs an event and commits its outcome to the manager's memory.

use super::{Inner, Manager, snapshot};
use crate::Error;
use crate::api::{EventAnswer, EventRequest};
use crate::engine::custom::{Answers, Call};
use crate::engine::{Mode, Owners, Record, Rules, Run, Setup, Write, clock};
use crate::model::{Event, StatePatch, WorldBook};
use std::sync::Arc;

const LOGS: usize = 10_000;
const TURNS: usize = 1000;

/// An event's hold on its state while one of its custom actions runs.
struct Hold<'a> {
    manager: &'a Manager,
    keys: &'a [String],
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.manager.lock().held.retain(|key| !self.keys.contains(key));
        self.manager.released.notify_waiters();
    }
}

/// An event, and what must stay the same each time it is run again with another custom action's answer.
struct Given {
    event: Event,
    context: StatePatch,
    rules: Arc<Rules>,
    seed: u64,
    mode: Mode,
}

impl Manager {
    /// Runs the event's hooks. Concurrent events on the same state give the result of some serial order.
    pub async fn emit(&self, request: EventRequest) -> Result<EventAnswer, Error> {
        let mut given = self.given(request, Mode::Event)?;
        let keys = Owners::contended(&given.event.character_id, &given.event.user_id, &given.event.conversation_id);
        let (mut answers, mut hold) = (Answers::default(), None);
        loop {
            let released = self.released.notified();
            let step = {
                let mut inner = self.lock();
                let free = hold.is_some() || !keys.iter().any(|key| inner.held.contains(key));
                if hold.is_none() {
                    (given.rules, given.event.created_at) = (self.rules.load_full(), clock::now());
                }
                let step = free.then(|| self.step(&mut inner, &given, &answers));
                if matches!(step, Some(Err(_))) && hold.is_none() {
                    inner.held.extend(keys.iter().cloned());
                    hold = Some(Hold { manager: self, keys: &keys });
                }
                step
            };
            match step {
                None => released.await,
                Some(Err(call)) => self.registry.answer(*call, &mut answers).await,
                Some(Ok((answer, records))) => {
                    drop(hold);
                    records.into_iter().for_each(|record| _ = self.bus.emit(record.event));
                    return Ok(answer);
                }
            }
        }
    }

    /// A dry run: the same answer plus a trace, with nothing changed and no custom action called.
    pub fn test(&self, request: EventRequest) -> Result<EventAnswer, Error> {
        let given = self.given(request, Mode::Dry)?;
        Ok(self.step(&mut self.lock(), &given, &Answers::default()).map(|(answer, _)| answer).unwrap_or_default())
    }

    fn given(&self, request: EventRequest, mode: Mode) -> Result<Given, Error> {
        let (event, context) = request.into_event()?;
        Ok(Given { event, context, rules: self.rules.load_full(), seed: fastrand::u64(..), mode })
    }

    fn step(
        &self,
        inner: &mut Inner,
        given: &Given,
        answers: &Answers,
    ) -> Result<(EventAnswer, Vec<Record>), Box<Call>> {
        let &Given { ref event, ref context, ref rules, seed, mode } = given;
        let owners = Owners::of(&event.user_id, &event.conversation_id);
        let turn = (!event.turn_id.is_empty()).then(|| (owners.scene.clone(), event.turn_id.clone()));
        let known = turn.as_ref().and_then(|turn| inner.budgets.iter().rposition(|(held, _)| held == turn));
        let mut standing = inner.data.standing(&event.character_id, &owners);
        let turn_count = standing.count_posted(rules, &event.kind, turn.as_ref().map(|_| known.is_none()));
        let setup = Setup {
            rules,
            character: None,
            answers,
            now: event.created_at,
            zone: self.zone,
            seed,
            turn_count,
            mode,
            pretend: None,
        };
        let before = (mode == Mode::Dry).then(|| standing.state.clone());
        let mut host = &inner.data;
        let mut run = Run::new(setup, &mut host, standing);
        run.work.budget = known.map(|place| inner.budgets[place].1.clone()).unwrap_or_default();
        run.raise(event.clone(), Some(context), None)?;
        let answer = EventAnswer { state_before: before, ..run.answer() };
        let Run { mut standing, work, records, .. } = run;
        if mode == Mode::Dry {
            return Ok((answer, records));
        }

        standing.keep(&work, &[]);
        let data = &mut inner.data;
        data.save(&event.character_id, &owners, &standing);
        for claim in work.claims {
            let made = data.claims.entry(claim.hook_id.clone()).or_default().entry(claim.slot.clone()).or_default();
            made.retain(|old| old.expires.is_none_or(|end| end > claim.at));
            made.push(claim);
        }
        for write in work.writes {
            match write {
                Write::Memory(memory) => {
                    data.memories.entry(snapshot::key(&event.character_id, &owners.bond)).or_default().push(*memory)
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
        inner.logs.drain(..inner.logs.len().saturating_sub(LOGS));
        known.and_then(|place| inner.budgets.remove(place));
        inner.budgets.extend(turn.map(|turn| (turn, work.budget)));
        inner.budgets.drain(..inner.budgets.len().saturating_sub(TURNS));
        Ok((answer, records))
    }
}
