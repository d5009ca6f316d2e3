//! The turn pipeline. A turn is stored between its steps, so any node can take the next, and changes nothing until its
//! last step commits.

mod begin;
pub mod card_text;
pub mod cue;
mod finish;
pub mod lore;
mod parts;
mod play;
mod queue;
mod recall;

pub use begin::{Opening, begin};
pub use parts::PROFILE;

use crate::prelude::*;
use cuecard::engine::{Record, Work, custom::Answers};

const OPEN_LIFE: TimeDelta = TimeDelta::minutes(10);
/// How long a turn's timeline can be read, and its finish repeated.
const RECORD_LIFE: TimeDelta = TimeDelta::days(1);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// What its checkpoints share: the ids, and in the payload the channel and the message.
    event: Event,
    /// The same for a turn and all its regenerates.
    root: String,
    /// The root of the turn that was the latest when this one began.
    after: String,
    fingerprint: String,
    status: TurnStatus,
    regenerated: bool,
    streamed: bool,
    expires: Time,
    number: u64,
    /// A digest of each tool exchange that a request has brought.
    heard: Vec<String>,
    work: Work,
    answers: Answers,
    /// The events raised so far. The commit moves them to history.
    records: Vec<Record>,
    /// The keys of the injections that waited for this turn.
    used: Vec<String>,
    pub prompt: Vec<Injection>,
    pub sent: Option<Value>,
    state_before: State,
    /// As far as the turn has come.
    pub end: TurnEnd,
    error: String,
}

impl Tx<'_> {
    pub fn turn(&self, id: &str) -> Result<Turn> {
        let mut turn: Turn =
            self.record(&format!("turn:{id}"))?.ok_or_else(|| Failure::missing("Turn", "这一轮对话"))?;
        let message = turn.event.payload.get("message").cloned().unwrap_or_default();
        turn.records
            .iter_mut()
            .for_each(|record| _ = record.event.payload.entry("message").or_insert_with(|| message.clone()));
        if turn.status == TurnStatus::Open && turn.expires <= self.now {
            turn.status = TurnStatus::Expired;
        }
        Ok(turn)
    }
}

impl Turn {
    pub fn id(&self) -> &str {
        self.event.turn_id.as_str()
    }

    pub fn is_open(&self) -> bool {
        self.status == TurnStatus::Open
    }

    /// Stores the message once, and not with each checkpoint.
    fn save(&mut self, tx: &Tx) -> Result<()> {
        let message = self.event.payload.get("message");
        for record in self.records.iter_mut().filter(|record| record.event.payload.get("message") == message) {
            record.event.payload.shift_remove("message");
        }
        tx.set_record(&format!("turn:{}", self.id()), &self.event.user_id, RECORD_LIFE, self)
    }

    pub fn start(self) -> TurnStart {
        make!(TurnStart {
            turn_id: self.event.turn_id,
            prompt_text: render(&self.prompt),
            prompt: self.prompt,
            effects: self.end.effects
        })
    }

    /// Gives back what an open turn has reserved. Says whether the turn is without effect, as only a finished one is not.
    pub fn abandon(mut self, tx: &Tx, cause: &str) -> Result<bool> {
        if self.is_open() {
            (self.status, self.error) = (TurnStatus::Failed, cause.into());
            tx.release_claims(&self.root, self.id())?;
            queue::Queue::of(tx, &self.event)?.leave(tx, &self)?;
            let latest = play::Latest::of(tx, &self.event)?;
            if !self.regenerated && !latest.root.is_empty() && latest.root == self.after {
                play::Latest { is_passed: true, ..latest }.save(tx, &self.event)?;
            }
            tx.count_turn("failed");
            self.save(tx)?;
        }
        Ok(self.status != TurnStatus::Finished)
    }

    pub fn timeline(self, tx: &Tx) -> Result<Timeline> {
        let mut events: Vec<PastEvent> = self.records.into_iter().map(Into::into).collect();
        if self.status == TurnStatus::Finished {
            let query = make!(EventQuery { turn_id: Some(self.event.turn_id.clone()) });
            events.extend(tx.events(&query, &make!(Page { limit: Some(1000) }))?.events.into_iter().rev());
        }
        Ok(make!(Timeline {
            turn_id: self.event.turn_id,
            status: self.status,
            regenerated: self.regenerated,
            events,
            logs: self.work.logs,
            prompt: self.prompt,
            sent: self.sent,
            reply: self.end.reply,
            effects: self.end.effects,
            state_before: self.state_before,
            state_after: self.end.state,
            error: self.error,
        }))
    }
}

pub fn render<'a>(parts: impl IntoIterator<Item = &'a Injection>) -> String {
    parts.into_iter().map(|part| part.content.as_str()).collect::<Vec<_>>().join("\n\n")
}
