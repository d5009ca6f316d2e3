//! The jobs that leave the server: messages that bots fetch, and webhooks with their paused receivers.

use super::jobs::{COLUMNS, Job};
use crate::column::Micros;
use crate::query::given;
use crate::{Paged, Query, Statement};
use chrono::TimeDelta;
use cuecard::api::{Page, PausedReceiver};
use cuecard::{make, model::Time};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// How long a message waits in the outbox.
pub const MESSAGE_LIFE: TimeDelta = TimeDelta::days(1);

/// The condition of the index `jobs_by_target`. Only webhooks have a target.
const UNSENT: &str = "status = 'pending' AND target <> ''";

/// Which messages a bot asks for. An empty field matches all.
#[derive(Default)]
pub struct MessageFilter {
    pub character_id: String,
    pub channel: String,
    /// The limits of the bot's key.
    pub allowed_characters: Vec<String>,
    pub allowed_channels: Vec<String>,
}

impl MessageFilter {
    fn waiting(&self, now: Time) -> Statement {
        let mut condition =
            sql!("kind = 'message' AND status = 'pending' AND due <= ? AND at > ?", now, now - MESSAGE_LIFE)
                .then(sql!("AND connector_id = ''"))
                .and("character_id = ?", given(&self.character_id))
                .and("channel = ?", given(&self.channel));
        for (column, allowed) in [("character_id", &self.allowed_characters), ("channel", &self.allowed_channels)] {
            if !allowed.is_empty() {
                condition = condition.then(sql!(format!("AND {column} IN"))).list(allowed);
            }
        }
        condition
    }
}

pub fn has_message(filter: &MessageFilter, now: Time) -> impl Query<Output = bool> + use<> {
    let first = sql!("SELECT seq AS number FROM jobs WHERE").then(filter.waiting(now)).then(sql!("LIMIT 1"));
    first.number().map(|seq| seq > 0)
}

pub fn take_messages(
    filter: &MessageFilter,
    limit: u32,
    now: Time,
    until: Time,
) -> impl Query<Output = Vec<Job>> + use<> {
    take(filter.waiting(now), limit, now, until)
}

pub fn take_webhooks(url: &str, limit: u32, now: Time, until: Time) -> impl Query<Output = Vec<Job>> + use<> {
    take(sql!(format!("{UNSENT} AND target = ? AND due <= ?"), url, now), limit, now, until)
}

/// Takes the jobs that have waited longest. It counts an attempt at each, and makes it due at `until` so that nobody
/// else takes it before then.
fn take(condition: Statement, limit: u32, now: Time, until: Time) -> impl Query<Output = Vec<Job>> {
    // PostgreSQL checks the outer condition again once it has waited for a row, so two nodes never take the same job.
    // It is written so that no index fits it, which leaves the rows to be found by their keys.
    let unchanged = sql!(format!("AND status || '' = 'pending' AND due + 0 <= ? RETURNING {COLUMNS}"), now);
    sql!("UPDATE jobs SET due = ?, attempts = attempts + 1 WHERE seq IN (SELECT seq FROM jobs WHERE", until)
        .then(condition)
        .then(sql!("ORDER BY due, seq LIMIT ?)", limit))
        .then(unchanged)
        .rows()
        .map(|mut jobs: Vec<Job>| {
            jobs.sort_by_key(|job| job.seq);
            jobs
        })
}

/// Where a message is to go.
#[derive(Deserialize, FromRow)]
pub struct Addressee {
    pub character_id: String,
    pub channel: String,
}

pub fn addressee(message_id: &str) -> impl Query<Output = Option<Addressee>> + use<> {
    let text = "SELECT character_id, channel FROM jobs WHERE id = ? AND kind = 'message' AND connector_id = ''";
    sql!(text, message_id).first()
}

/// The URLs that have a webhook due and are not paused, the one that has waited longest first.
pub fn due_receivers(now: Time) -> impl Query<Output = Vec<String>> {
    // It steps through the index from one URL to the next, so a long backlog costs no more than a short one.
    let text = format!(
        "WITH RECURSIVE receivers (url) AS (
            SELECT MIN(target) FROM jobs WHERE {UNSENT}
            UNION ALL SELECT (SELECT MIN(target) FROM jobs WHERE {UNSENT} AND target > url) FROM receivers WHERE url IS NOT NULL
        )
        SELECT url AS text FROM (
            SELECT url, (SELECT MIN(due) FROM jobs WHERE {UNSENT} AND target = url) AS due FROM receivers
        ) AS waiting WHERE due <= ? AND url NOT IN (SELECT url FROM paused_receivers) ORDER BY due"
    );
    sql!(text, now).texts()
}

/// Newest first.
pub fn webhooks(page: &Page) -> impl Query<Output = Paged<Job>> + use<> {
    sql!(format!("SELECT {COLUMNS} FROM jobs WHERE kind = 'webhook'")).page(page, 50, |job: &Job| job.seq, |job| job)
}

pub fn count_webhooks() -> impl Query<Output = i64> {
    sql!("SELECT COUNT(*) AS number FROM jobs WHERE kind = 'webhook'").number()
}

pub fn paused() -> impl Query<Output = Vec<PausedReceiver>> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        url: String,
        at: Micros,
    }
    let receiver = |Row { url, at }| make!(PausedReceiver { url, paused_at: at.0 });
    sql!("SELECT url, at FROM paused_receivers ORDER BY at").each(receiver)
}

pub fn pause(url: &str, now: Time) -> Statement {
    sql!("INSERT INTO paused_receivers VALUES (?, ?) ON CONFLICT (url) DO NOTHING", url, now)
}

/// Resumes a URL. Changes no row if it was not paused.
pub fn resume(url: &str) -> Statement {
    sql!("DELETE FROM paused_receivers WHERE url = ?", url)
}

/// Resumes the URL that this webhook goes to.
pub fn resume_receiver_of(id: &str) -> Statement {
    sql!("DELETE FROM paused_receivers WHERE url IN (SELECT target FROM jobs WHERE id = ?)", id)
}
