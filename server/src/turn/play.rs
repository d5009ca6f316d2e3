//! One step of a turn: the engine takes up the turn's work on the current state, and the turn is stored or committed.

use super::{OPEN_LIFE, Turn, queue::Queue};
use crate::runtime::{Attempt, Outcome, Stage, who};
use crate::store::{Filter, jobs};
use crate::{json, prelude::*, token};
use cuecard::engine::{Mode, Run, Undo, custom::Answers, prompt::Displaced};

/// How long the latest turn can be regenerated.
const UNDO_LIFE: TimeDelta = TimeDelta::days(30);

/// The latest committed turn of a character, a user and a conversation. Each new root is derived from the one before,
/// so this is kept for good: no root may come twice.
#[derive(Default, Serialize, Deserialize)]
pub struct Latest {
    pub root: String,
    pub fingerprint: String,
    /// Whether a newer turn has failed since, so that a swipe means that one.
    #[serde(default)]
    pub is_passed: bool,
}

impl Latest {
    pub fn of(tx: &Tx, event: &Event) -> Result<Self> {
        Ok(tx.record(&key("latest", event, ""))?.unwrap_or_default())
    }

    pub fn save(&self, tx: &Tx, event: &Event) -> Result<()> {
        tx.set_record(&key("latest", event, ""), &event.user_id, TimeDelta::days(36_500), self)
    }
}

/// What it takes to undo a committed turn.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Done {
    number: u64,
    undo: Vec<Undo>,
    displaced: Vec<Displaced>,
    /// The book and the id of each entry that it added.
    pub lore: Vec<(String, String)>,
    answers: Answers,
}

/// The key of a record about the event's character, user and conversation.
pub fn key(kind: &str, event: &Event, more: &str) -> String {
    format!("{kind}:{}", token::digest(&[&event.character_id, &event.user_id, &event.conversation_id, more]))
}

pub fn done_key(root: &str) -> String {
    format!("done:{root}")
}

pub struct Play<'a, 'r> {
    pub tx: &'a Tx<'a>,
    pub run: &'a mut Run<'r>,
    pub turn: &'a mut Turn,
    /// The earlier attempt that this one replaces, or an empty one.
    pub replaced: &'a Done,
}

impl Play<'_, '_> {
    /// Raises a checkpoint with more fields in its payload. After a block, none is raised until the reply is out.
    pub fn raise(&mut self, kind: &str, more: Value) -> Result<()> {
        if self.run.work.blocked.is_some() && !self.run.work.reply_sent {
            return Ok(());
        }
        let mut event = self.turn.event.clone();
        let is_characters = kind.starts_with("character.") || kind.starts_with("memory.");
        (event.kind, event.source) =
            (kind.into(), if is_characters { "character_runtime" } else { "ai_pipeline" }.into());
        event.payload.extend(self.run.work.reply.clone().map(|reply| ("reply".into(), reply.into())));
        event.payload.extend(json::object(more));
        Ok(self.run.raise(event, None, None)?)
    }

    pub fn pass(&mut self, kinds: &[&str]) -> Result<()> {
        kinds.iter().try_for_each(|kind| self.raise(kind, Value::Null))
    }

    /// Settles the reply, which a block replaces.
    pub fn send(&mut self) {
        let work = &mut self.run.work;
        work.reply = work.blocked.as_ref().map(|blocked| blocked.reply.clone()).or(work.reply.take());
        work.reply_sent = true;
    }
}

impl Turn {
    /// Takes a step. The turn commits if that sends its reply, or if a hook has blocked it.
    pub(super) fn advance(
        mut self,
        tx: &Tx,
        attempt: &mut Attempt,
        step: impl FnOnce(&mut Play) -> Result<()>,
    ) -> Result<Self> {
        self.check_open()?;
        let mut stage = Stage::enter(tx, attempt, who(&self.event))?;
        let earlier: Option<Done> = tx.record(&done_key(&self.root))?;
        self.regenerated = earlier.is_some();
        let queue = Queue::of(tx, &self.event)?;
        if self.number == 0 {
            let committed = stage.standing.scene.turns;
            self.number =
                earlier.as_ref().map_or_else(|| queue.number(&self.root, committed), |earlier| earlier.number);
        }
        stage.standing.scene.turns += u64::from(!self.regenerated);
        let replaced = &earlier.unwrap_or_default();
        stage.standing.restore(&replaced.displaced);
        attempt.answers.inherit(&replaced.answers);
        stage.seed = cuecard::text::stable_hash(&[&self.root]);
        (stage.holder, stage.turn_count, stage.mode) = (self.root.clone(), self.number, Mode::Turn);

        let (undone, mut outcome) = stage.play(&attempt.answers, |run| {
            let undone = run.take_back(&replaced.undo);
            run.resume(std::mem::take(&mut self.work));
            let mut play = Play { tx, run, turn: &mut self, replaced };
            step(&mut play)?;
            if play.run.work.reply_sent || play.run.work.blocked.is_some() {
                play.send();
                let last = run.records.last().map_or(&self.event, |record| &record.event).clone();
                run.raise_changes(&last)?;
            }
            let reply = run.work.reply.clone().unwrap_or_default();
            self.end = make!(TurnEnd { reply, effects: run.effects(), state: run.standing.state.clone() });
            Ok(undone)
        })?;
        self.answers.inherit(&attempt.answers);
        self.records.append(&mut outcome.records);
        tx.release_claims(&self.root, self.id())?;
        tx.touch(&self.event)?;
        if outcome.work.reply_sent {
            outcome.changes.splice(..0, undone);
            queue.commit(tx, &self, stage.standing.scene.turns)?;
            self.commit(&mut stage, outcome, replaced)?;
        } else {
            queue.join(tx, &self)?;
            tx.add_claims(&outcome.work.claims, &stage.who, &self.root, Some((self.id(), self.expires)))?;
            self.work = outcome.work;
        }
        self.save(tx).map(|()| self)
    }

    fn check_open(&self) -> Result<()> {
        let (status, code, message) = match self.status {
            TurnStatus::Open => return Ok(()),
            TurnStatus::Finished => {
                (StatusCode::CONFLICT, "turn_finished", say!("this turn is already finished", "这一轮已经结束"))
            }
            TurnStatus::Expired => (
                StatusCode::GONE,
                "turn_expired",
                say!("this turn expired after ten minutes", "这一轮超过十分钟，已经过期"),
            ),
            _ => (StatusCode::GONE, "turn_failed", say!("this turn was given up", "这一轮已被放弃")),
        };
        Err(Failure::new(status, code, message))
    }

    fn commit(&mut self, stage: &mut Stage, mut outcome: Outcome, replaced: &Done) -> Result<()> {
        let (tx, user_id) = (stage.tx, &self.event.user_id);
        if self.regenerated {
            self.erase(stage, replaced)?;
        }
        outcome.records = std::mem::take(&mut self.records);
        let displaced = stage.standing.keep(&outcome.work, &self.used);
        let lore = stage.commit(&outcome, &self.event)?;
        let done = Done {
            number: self.number,
            undo: outcome.undo,
            displaced,
            lore,
            answers: std::mem::take(&mut self.answers),
        };
        tx.set_record(&done_key(&self.root), user_id, UNDO_LIFE, &done)?;

        let (this, before) = (self.root.clone(), Latest::of(tx, &self.event)?.root);
        // A regenerate that a newer turn has overtaken does not become the latest again.
        let is_overtaken = self.regenerated && before != this;
        if before != this {
            // Only an attempt that is still open can replace the older turn now.
            tx.expire_record(&done_key(if is_overtaken { &this } else { &before }), OPEN_LIFE)?;
        }
        if !is_overtaken {
            Latest { root: this, fingerprint: self.fingerprint.clone(), is_passed: false }.save(tx, &self.event)?;
        }
        (self.status, self.work.logs) = (TurnStatus::Finished, outcome.work.logs);
        tx.count_turn(if self.regenerated { "regenerated" } else { "finished" });
        Ok(())
    }

    /// Removes what the earlier attempt stored beside the state. What it has sent out stays sent.
    fn erase(&self, stage: &Stage, replaced: &Done) -> Result<()> {
        let tx = stage.tx;
        tx.release_claims(&self.root, "")?;
        tx.forget_turn(&stage.who, &self.root)?;
        tx.delete(
            "jobs",
            &Filter::any().equal(&[("kind", jobs::DELAY), ("status", jobs::PENDING), ("holder", &self.root)]),
        )?;
        for (book_id, entry_id) in &replaced.lore {
            if let Some(mut book) = tx.get::<WorldBook>(book_id).map(Arc::unwrap_or_clone) {
                book.entries.retain(|entry| entry.id != *entry_id);
                tx.put(&book)?;
            }
        }
        Ok(())
    }
}
