//! One character with one user in one conversation: opened from the store, played by the engine, and committed.

use super::Attempt;
use crate::store::jobs::{self, NewJob, Webhook};
use crate::{prelude::*, store::Library, token};
use cuecard::engine::custom::Answers;
use cuecard::engine::{Claim, Host, Mode, Owners, Pretend, Record, Run, Setup, Slot, Standing, Undo, Work, Write};

pub fn who(event: &Event) -> Who {
    make!(Who {
        character_id: event.character_id.clone(),
        user_id: event.user_id.clone(),
        conversation_id: event.conversation_id.clone()
    })
}

pub struct Stage<'a> {
    pub tx: &'a Tx<'a>,
    pub library: Arc<Library>,
    pub who: Who,
    pub character: Option<Arc<Character>>,
    pub standing: Standing,
    /// The turn, the same across its regenerates. Empty outside turns.
    pub holder: String,
    pub seed: u64,
    pub turn_count: u64,
    pub mode: Mode,
    pub pretend: Option<Pretend>,
    now: Time,
    owners: Owners,
    opened: [Slot; 3],
}

/// What the engine decided.
pub struct Outcome {
    pub work: Work,
    pub records: Vec<Record>,
    pub changes: Vec<Change>,
    pub undo: Vec<Undo>,
}

struct Lookup<'a> {
    tx: &'a Tx<'a>,
    holder: &'a str,
    failure: Option<Failure>,
}

impl Host for Lookup<'_> {
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>> {
        self.tx.library().workflow(key).cloned()
    }

    fn claims(&mut self, claim: &Claim) -> u64 {
        self.tx
            .count_claims(claim, self.holder)
            .map_err(|failure| self.failure = Some(failure))
            .unwrap_or(u32::MAX.into())
    }

    fn has_jobs(&self) -> bool {
        true
    }
}

impl<'a> Stage<'a> {
    /// For work that will be committed.
    pub fn enter(tx: &'a Tx<'a>, attempt: &mut Attempt, who: Who) -> Result<Self> {
        attempt.enter(tx, &who)?;
        Self::open(tx, who, tx.now)
    }

    /// The state as it stands at `now`.
    pub fn open(tx: &'a Tx<'a>, who: Who, now: Time) -> Result<Self> {
        let (library, owners) = (tx.library(), Owners::of(&who.user_id, &who.conversation_id));
        let character = library.characters.get(&who.character_id).cloned();
        let standing = Standing::open(tx.slots(&who.character_id, &owners)?, character.as_deref(), now);
        let (opened, turn_count, seed) = (standing.slots(), standing.scene.turns, fastrand::u64(..));
        let (holder, mode, pretend) = Default::default();
        Ok(Self { tx, library, who, character, standing, holder, seed, turn_count, mode, pretend, now, owners, opened })
    }

    /// Lets `play` drive the engine. Nothing is written; `standing` becomes what the engine made of it.
    pub fn play<T>(&mut self, answers: &Answers, play: impl FnOnce(&mut Run) -> Result<T>) -> Result<(T, Outcome)> {
        let standing = std::mem::take(&mut self.standing);
        let Self { library, now, seed, turn_count, mode, pretend, .. } = &*self;
        let setup = Setup {
            rules: &library.rules,
            character: self.character.as_deref(),
            answers,
            now: *now,
            zone: library.zone,
            seed: *seed,
            turn_count: *turn_count,
            mode: *mode,
            pretend: *pretend,
        };
        let mut host = Lookup { tx: self.tx, holder: &self.holder, failure: None };
        let mut run = Run::new(setup, &mut host, standing);
        let played = play(&mut run);
        let Run { standing, work, records, changes, undo, .. } = run;
        self.standing = standing;
        host.failure.map_or(played, Err).map(|played| (played, Outcome { work, records, changes, undo }))
    }

    /// [`Self::commit`], for work outside a turn.
    pub fn conclude(&mut self, outcome: &Outcome, event: &Event) -> Result<()> {
        self.standing.keep(&outcome.work, &[]);
        self.commit(outcome, event).map(drop)
    }

    /// Stores the standing and all that was decided. Answers the book and the id of each lore entry that it added.
    pub fn commit(&self, outcome: &Outcome, event: &Event) -> Result<Vec<(String, String)>> {
        let Self { tx, who, holder, .. } = self;
        for ((slot, opened), owner) in self.standing.slots().iter().zip(&self.opened).zip(self.owners.all()) {
            if slot != opened {
                tx.set_slot(&who.character_id, owner, slot)?;
            }
        }
        outcome.changes.iter().try_for_each(|change| tx.add_change(who, &self.owners, change))?;
        outcome.records.iter().try_for_each(|record| tx.add_event(record))?;
        outcome.work.logs.iter().try_for_each(|log| tx.add_log(log, tx.now))?;
        tx.add_claims(&outcome.work.claims, who, holder, None)?;
        let job_id = |prefix: &str, key: &str| match holder.as_str() {
            "" => clock::new_id(prefix),
            holder => format!("{prefix}_{}", token::digest(&[holder, key])),
        };
        let mut lore = Vec::new();
        for write in &outcome.work.writes {
            match write {
                Write::Memory(memory) => tx.add_memory(who, holder, memory)?,
                Write::Lore { book_id, entry } => {
                    lore.extend(self.add_lore(book_id, entry)?.then(|| (book_id.clone(), entry.id.clone())))
                }
                Write::Log { hook_id, level, message } => log(hook_id, *level, message),
                Write::Webhook { key, hook_id, url, secret, body } => {
                    let body = &Webhook { url: url.clone(), secret: secret.clone(), body: body.clone() };
                    tx.queue(&NewJob {
                        id: &job_id("msg", key),
                        kind: jobs::WEBHOOK,
                        hook_id,
                        holder,
                        event,
                        due: tx.now,
                        body,
                    })?;
                }
                Write::Delay { key, seconds, rest } => {
                    let (hook_id, due) = (&rest.hook_id, tx.now + clock::seconds(*seconds));
                    tx.queue(&NewJob {
                        id: &job_id("job", key),
                        kind: jobs::DELAY,
                        hook_id,
                        holder,
                        event,
                        due,
                        body: rest,
                    })?;
                }
                Write::LeftOut { .. } => {}
            }
        }
        Ok(lore)
    }

    /// Says whether the entry is new. A book that has to be made is attached to the character.
    fn add_lore(&self, book_id: &str, entry: &LoreEntry) -> Result<bool> {
        let (tx, id) = (self.tx, &self.who.character_id);
        let held = tx.get::<WorldBook>(book_id);
        if held.as_ref().is_some_and(|book| book.has(entry)) {
            return Ok(false);
        }
        if held.is_none() && !id.is_empty() {
            let mut character =
                tx.get(id).map_or_else(|| make!(Character { id: id.clone(), name: id.clone() }), Arc::unwrap_or_clone);
            if !character.world_book_ids.iter().any(|attached| attached == book_id) {
                character.world_book_ids.push(book_id.into());
                tx.put(&character)?;
            }
        }
        let mut book = held.map_or_else(|| WorldBook::named(book_id), Arc::unwrap_or_clone);
        book.entries.push(entry.clone());
        tx.put(&book).map(|()| true)
    }
}

/// The text is a quoted field, so that a user's line breaks cannot forge a line of the log.
fn log(hook: &str, level: LogLevel, text: &str) {
    match level {
        LogLevel::Debug => tracing::debug!(target: "hook", hook, text),
        LogLevel::Warning => tracing::warn!(target: "hook", hook, text),
        LogLevel::Error => tracing::error!(target: "hook", hook, text),
        _ => tracing::info!(target: "hook", hook, text),
    }
}
