//! The one table of work that comes due later: webhooks, outbox messages, delayed steps, timers, and what
//! the server asks of a model by itself.

use crate::column::{Micros, Word, json, word};
use crate::{Error, Query, Result, Statement};
use chrono::TimeDelta;
use cuecard::model::{Event, Time};
use cuecard::{Message, Problem};
use postgres_from_row::FromRow;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const COLUMNS: &str = "seq, id, kind, status, hook_id, target, due, attempts, error, at, body";
/// The `lease` of a slow job that no node holds. A quick job has 0, and a held one the time at which its lease ends.
pub(crate) const UNLEASED: i64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Its body is a [`Webhook`].
    Webhook,
    /// An `OutboxMessage`.
    Message,
    /// The steps after a `delay`.
    Delay,
    /// The end of a chat's silence, as an `Event`.
    Idle,
    /// A hook's next cron time.
    Cron,
    /// Goes through the active chats a page at a time, and sets a timer for each.
    Sweep,
    /// A cron time in one chat, as an `Event`.
    Tick,
    /// What a timer had to say in the quiet hours, as a `Postponed`.
    Postponed,
    /// A turn in which the character speaks first, as a `Speak`.
    Speak,
    /// Memory upkeep for the chat of an `Event`.
    Upkeep,
    /// The running summary for the chat of an `Event`.
    Summary,
}

impl Kind {
    /// Returns the `lease` of a new job. One that is sure to call a model starts as a slow job.
    pub(crate) fn first_lease(self) -> i64 {
        if matches!(self, Self::Speak | Self::Upkeep | Self::Summary) { UNLEASED } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Done,
    Failed,
}

#[derive(Serialize, Deserialize)]
pub struct Webhook {
    pub url: String,
    /// A reference to a stored secret, or empty.
    pub secret: String,
    pub body: String,
}

pub struct NewJob<'a, T> {
    pub id: &'a str,
    pub kind: Kind,
    pub hook_id: &'a str,
    /// The key by which the job can be cancelled: the root of the turn that queued it or, for an idle timer's message,
    /// its chat's [`silence`].
    pub holder: &'a str,
    /// A webhook's URL.
    pub target: &'a str,
    /// Gives the job's character, user, conversation and channel.
    pub event: &'a Event,
    pub due: Time,
    pub body: &'a T,
}

#[derive(Clone, Deserialize, FromRow)]
pub struct Job {
    pub seq: i64,
    pub id: String,
    kind: Word<Kind>,
    status: Word<Status>,
    pub hook_id: String,
    pub target: String,
    due: Micros,
    pub attempts: i64,
    error: String,
    at: Micros,
    body: String,
}

impl Job {
    pub fn kind(&self) -> Kind {
        self.kind.0
    }

    pub fn status(&self) -> Status {
        self.status.0
    }

    pub fn due(&self) -> Time {
        self.due.0
    }

    pub fn created_at(&self) -> Time {
        self.at.0
    }

    /// Why its latest attempt failed. The first release stored that as English text, and left the Chinese empty.
    pub fn error(&self) -> Message {
        let in_english = |_| Problem::new("", "", Message { en: self.error.clone(), zh: String::new() });
        let Problem { message, message_zh, .. } = serde_json::from_str(&self.error).unwrap_or_else(in_english);
        Message { en: message, zh: message_zh }
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(Error::damaged)
    }
}

/// Returns a key that identifies a chat. Without a conversation id, a chat is a character with a user. A platform gives
/// a user's chats with two bots the same id, so there the connector is part of the key.
pub fn chat(character_id: &str, user_id: &str, conversation_id: &str, connector_id: &str) -> String {
    match (conversation_id, connector_id) {
        ("", _) => crate::digest(&[character_id, user_id]),
        (id, "") => crate::digest(&[id]),
        (id, connector_id) => crate::digest(&["", id, connector_id]),
    }
}

/// Returns the holder of the messages that idle timers queue in this chat, by which the user's next message cancels
/// them.
pub fn silence(chat: &str) -> String {
    format!("idle:{chat}")
}

impl<T: Serialize> NewJob<'_, T> {
    /// Queues the job, unless its id has been queued before. That is what keeps a regenerated turn from sending twice.
    pub fn queue(&self, now: Time) -> Statement {
        self.insert(now).then(sql!("ON CONFLICT (id) DO NOTHING"))
    }

    /// Takes the place of any job with its id.
    pub fn replace(&self, now: Time) -> Statement {
        self.insert(now).then(sql!(
            "ON CONFLICT (id) DO UPDATE SET status = excluded.status, character_id = excluded.character_id,
            user_id = excluded.user_id, channel = excluded.channel, due = excluded.due, attempts = 0, error = '',
            at = excluded.at, body = excluded.body"
        ))
    }

    /// [`Self::replace`], unless that job is due and so about to run.
    pub fn replace_unless_due(&self, now: Time) -> Statement {
        self.replace(now).then(sql!("WHERE jobs.due > ? OR jobs.status <> 'pending'", now))
    }

    fn insert(&self, now: Time) -> Statement {
        sql!(
            "INSERT INTO jobs (id, kind, status, hook_id, holder, target, character_id, user_id, conversation_id, channel,
                due, attempts, error, at, body, lease, connector_id)
            VALUES (?, ?, 'pending', ?, ?, ?, ?, ?, ?, ?, ?, 0, '', ?, ?, ?,",
            self.id,
            word(&self.kind),
            self.hook_id,
            self.holder,
            self.target,
            &self.event.character_id,
            &self.event.user_id,
            &self.event.conversation_id,
            &*self.event.channel(),
            self.due,
            now,
            json(self.body),
            self.kind.first_lease()
        )
        .then(self.sender())
        .then(sql!(")"))
    }

    /// The connector that is to send a message: its event's, or else the one through which the character last heard
    /// from that conversation.
    fn sender(&self) -> Statement {
        let Event { connector_id, conversation_id, character_id, .. } = self.event;
        match self.kind {
            Kind::Message if connector_id.is_empty() => sql!(
                "COALESCE((SELECT connector_id FROM participants WHERE conversation_id = ? AND character_id = ?
                    AND connector_id <> '' ORDER BY at DESC LIMIT 1), '')",
                conversation_id,
                character_id
            ),
            Kind::Message => sql!("?", connector_id),
            _ => sql!("''"),
        }
    }
}

/// Pending quick jobs of a kind whose time has come, the longest waiting first.
pub fn due(kind: Kind, now: Time, limit: u32) -> impl Query<Output = Vec<Job>> {
    let text = format!(
        "SELECT {COLUMNS} FROM jobs WHERE kind = ? AND status = 'pending' AND due <= ? AND lease = 0
        ORDER BY due, seq LIMIT ?"
    );
    sql!(text, word(&kind), now, limit).rows()
}

/// Whether the job still waits as it did when it was read, and has been neither run nor moved.
pub fn still_waits(job: &Job) -> impl Query<Output = bool> + use<> {
    let text = "SELECT COUNT(*) AS number FROM jobs WHERE id = ? AND status = 'pending' AND due = ?";
    sql!(text, &job.id, job.due()).number().map(|count| count > 0)
}

/// Whether the job has been neither run nor called off.
pub fn is_pending(id: &str) -> impl Query<Output = bool> + use<> {
    sql!("SELECT COUNT(*) AS number FROM jobs WHERE id = ? AND status = 'pending'", id).number().map(|count| count > 0)
}

pub fn settle(kind: Kind, id: &str, status: Status, error: Option<&Problem>, due: Time) -> Statement {
    sql!(
        "UPDATE jobs SET status = ?, error = ?, due = ? WHERE kind = ? AND id = ?",
        word(&status),
        error.map(json).unwrap_or_default(),
        due,
        word(&kind),
        id
    )
}

/// Leaves a job that has been moved to another time since it was read.
pub fn delete(job: &Job) -> Statement {
    sql!("DELETE FROM jobs WHERE id = ? AND due = ?", &job.id, job.due())
}

/// Leaves a job that has been moved to another time since it was read.
pub fn postpone(job: &Job, due: Time) -> Statement {
    sql!("UPDATE jobs SET due = ? WHERE id = ? AND due = ?", due, &job.id, job.due())
}

/// Forgets the attempts at a job that has more to do.
pub fn start_afresh(job: &Job) -> Statement {
    sql!("UPDATE jobs SET attempts = 0 WHERE id = ?", &job.id)
}

fn held_by(holder: &str) -> Statement {
    // The cast keeps SQLite from choosing the index of due jobs, which could be long.
    sql!("FROM jobs WHERE holder = ? AND holder <> '' AND CAST(status AS TEXT) = 'pending'", holder)
}

/// Drops the holder's pending jobs, but for its webhooks, which count as sent.
pub fn call_off(holder: &str) -> Statement {
    sql!("DELETE").then(held_by(holder)).then(sql!("AND kind <> 'webhook'"))
}

/// The ids of the holder's jobs that nobody has taken yet.
pub fn untouched(holder: &str) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT id AS text").then(held_by(holder)).then(sql!("AND attempts = 0")).texts()
}

/// Hides from their transcript the holder's messages that no bot has fetched. It must run before [`call_off`], which
/// deletes their jobs.
pub fn unlist_untouched(holder: &str) -> Statement {
    let update = sql!("UPDATE messages SET listed = 0 WHERE outbox_id <> '' AND outbox_id IN (SELECT id");
    update.then(held_by(holder)).then(sql!("AND attempts = 0)"))
}

pub fn cancel_timers(kind: Kind, hook_id: &str) -> Statement {
    sql!("DELETE FROM jobs WHERE kind = ? AND hook_id = ?", word(&kind), hook_id)
}

pub fn shift_timers(kind: Kind, hook_id: &str, by: TimeDelta) -> Statement {
    let micros = by.num_microseconds().unwrap_or_default();
    sql!("UPDATE jobs SET due = due + ? WHERE kind = ? AND hook_id = ?", micros, word(&kind), hook_id)
}
