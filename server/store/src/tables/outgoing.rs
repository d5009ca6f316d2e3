//! The jobs that are messages, as connectors send them and as the owner sees them.

use super::deliveries::MESSAGE_LIFE;
use super::jobs::Status;
use crate::column::{Micros, Word, json, word};
use crate::{Error, Paged, Query, Result, Statement};
use cuecard::Problem;
use cuecard::api::{OutboxMessage, Page};
use cuecard::model::Time;
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

const SELECT: &str =
    "SELECT seq, id, status, connector_id, conversation_id, due, attempts, progress, error, body FROM jobs WHERE";
/// The condition of the index `jobs_by_connector`. Only messages have a connector.
const UNSENT: &str = "status = 'pending' AND connector_id <> ''";
const NOT_DELIVERED: &str = "kind = 'message' AND status IN ('pending', 'failed')";

/// The body of a message's job. One that a timer queued has only the fields of `message`.
#[derive(Serialize, Deserialize)]
pub struct Body {
    #[serde(flatten)]
    pub message: OutboxMessage,
    /// The platform's id of the message that it answers, if it is to quote that.
    #[serde(default)]
    pub reply_to: String,
    /// The name to send it under, empty for none. If absent, a cast's member goes under its own.
    #[serde(default)]
    pub name: Option<String>,
}

#[derive(Deserialize, FromRow)]
pub struct Outgoing {
    seq: i64,
    pub id: String,
    status: Word<Status>,
    pub connector_id: String,
    /// Where it goes, which differs from the body's once a chat has moved.
    pub conversation_id: String,
    due: Micros,
    /// The attempts that have failed since a part last went out.
    pub attempts: i64,
    /// How many bytes of the content have gone out.
    pub progress: i64,
    error: String,
    body: String,
}

impl Outgoing {
    pub fn has_failed(&self) -> bool {
        self.status.0 == Status::Failed
    }

    pub fn due(&self) -> Time {
        self.due.0
    }

    pub fn error(&self) -> Option<Problem> {
        serde_json::from_str(&self.error).ok()
    }

    pub fn body(&self) -> Result<Body> {
        serde_json::from_str(&self.body).map_err(Error::damaged)
    }
}

/// The condition for a connector's messages that are next in their chats. One that waits for a retry keeps its place,
/// but one that is not due yet holds up nothing.
fn ready(connector_id: &str, now: Time) -> Statement {
    let text = format!("{UNSENT} AND connector_id = ? AND (due + 0 <= ? OR attempts > 0) AND at > ?");
    sql!(text, connector_id, now, now - MESSAGE_LIFE)
}

/// The conversations in which a message waits to go out.
pub fn busy_chats(connector_id: &str, now: Time) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT DISTINCT conversation_id AS text FROM jobs WHERE").then(ready(connector_id, now)).texts()
}

pub fn next(connector_id: &str, conversation_id: &str, now: Time) -> impl Query<Output = Option<Outgoing>> + use<> {
    let first = sql!("AND conversation_id = ? ORDER BY seq LIMIT 1", conversation_id);
    sql!(SELECT).then(ready(connector_id, now)).then(first).first()
}

/// Notes that the content has gone out up to a byte.
pub fn advance(id: &str, progress: u64, status: Status, error: Option<&Problem>) -> Statement {
    let text = "UPDATE jobs SET progress = ?, status = ?, attempts = 0, error = ? WHERE id = ?";
    sql!(text, progress, word(&status), error.map(json).unwrap_or_default(), id)
}

pub fn postpone(id: &str, until: Time, error: &Problem) -> Statement {
    sql!("UPDATE jobs SET due = ?, attempts = attempts + 1, error = ? WHERE id = ?", until, json(error), id)
}

pub fn fail(id: &str, error: &Problem) -> Statement {
    sql!("UPDATE jobs SET status = 'failed', error = ? WHERE id = ?", json(error), id)
}

/// Queues a failed message again, from the part that failed or else from the start. Changes no row if the message had
/// not failed.
pub fn resend(id: &str, from_the_start: bool, now: Time) -> Statement {
    let progress = if from_the_start { "0" } else { "progress" };
    let text = format!(
        "UPDATE jobs SET status = 'pending', attempts = 0, error = '', due = ?, progress = {progress}
        WHERE id = ? AND kind = 'message' AND status = 'failed'"
    );
    sql!(text, now, id)
}

/// Marks an undelivered message as done, and changes no row for any other. The row stays, so that the message is not
/// queued again.
pub fn discard(id: &str) -> Statement {
    sql!(format!("UPDATE jobs SET status = 'done' WHERE id = ? AND {NOT_DELIVERED}"), id)
}

pub fn get(id: &str) -> impl Query<Output = Option<Outgoing>> + use<> {
    sql!(format!("{SELECT} id = ? AND kind = 'message'"), id).first()
}

/// Newest first.
pub fn undelivered(page: &Page) -> impl Query<Output = Paged<Outgoing>> + use<> {
    sql!(format!("{SELECT} {NOT_DELIVERED}")).page(page, 50, |row: &Outgoing| row.seq, |row| row)
}

pub fn count_undelivered() -> impl Query<Output = i64> {
    sql!(format!("SELECT COUNT(*) AS number FROM jobs WHERE {NOT_DELIVERED}")).number()
}
