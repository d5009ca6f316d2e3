//! The runs of hooks.

use super::events::wildcard_prefix;
use crate::column::{Json, Micros, json};
use crate::{Query, Statement};
use chrono::TimeDelta;
use cuecard::api::{Bucket, LogList, LogQuery, Page};
use cuecard::model::{ExecutionLog, Status, Time};
use cuecard::{catalog, make, text::clip, validate::MAX_ID_BYTES};
use postgres_from_row::FromRow;
use serde::Deserialize;

const FIGURES: &str =
    "COUNT(*) AS runs, COUNT(CASE WHEN status IN ('partial', 'failed', 'timeout') THEN 1 END) AS failures";

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    body: Json<ExecutionLog>,
}

/// A hook's real runs.
#[derive(Deserialize, FromRow)]
pub struct Tally {
    pub hook_id: String,
    pub runs: i64,
    pub failures: i64,
    latest: Micros,
}

impl Tally {
    pub fn last_run(&self) -> Time {
        self.latest.0
    }
}

/// `at` is what retention and the charts go by.
pub fn add(log: &ExecutionLog, channel: &str, at: Time) -> Statement {
    insert(log, channel, at, false)
}

/// A run that happened elsewhere, and is no news to listeners.
pub fn add_imported(log: &ExecutionLog) -> Statement {
    insert(log, "", log.created_at, true)
}

fn insert(log: &ExecutionLog, channel: &str, at: Time, imported: bool) -> Statement {
    sql!(
        "INSERT INTO logs (id, hook_id, event_id, event_type, status, character_id, user_id, conversation_id, channel, test,
            imported, at, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        &log.id,
        &log.hook_id,
        &log.event_id,
        &log.event_type,
        log.status.key(),
        &log.character_id,
        &log.user_id,
        &log.conversation_id,
        clip(channel, MAX_ID_BYTES),
        log.test,
        imported,
        at,
        json(log)
    )
}

pub fn list(query: &LogQuery, page: &Page) -> impl Query<Output = LogList> + use<> {
    let prefix = query.event_type.as_deref().and_then(wildcard_prefix);
    let exact = query.event_type.as_deref().filter(|_| prefix.is_none()).map(catalog::canonical_event);
    sql!("SELECT seq, body FROM logs WHERE 1 = 1")
        .and("SUBSTR(event_type, 1, LENGTH(?)) = ?", prefix)
        .and("event_type = ?", exact)
        .and("character_id = ?", query.character_id.as_ref())
        .and("user_id = ?", query.user_id.as_ref())
        .and("conversation_id = ?", query.conversation_id.as_ref())
        .and("hook_id = ?", query.hook_id.as_ref())
        .and("status = ?", query.status.map(Status::key))
        .page(page, 50, |row: &Row| row.seq, |row| row.body.0)
        .map(|rows| make!(LogList { total: rows.items.len() as u64, logs: rows.items, next_cursor: rows.next_cursor }))
}

pub fn of_event(event_id: &str) -> impl Query<Output = Vec<ExecutionLog>> + use<> {
    let rows = sql!("SELECT seq, body FROM logs WHERE event_id = ? ORDER BY seq", event_id).rows();
    rows.map(|rows: Vec<Row>| rows.into_iter().map(|row| row.body.0).collect())
}

pub fn ids() -> impl Query<Output = Vec<String>> {
    sql!("SELECT id AS text FROM logs").texts()
}

pub fn count() -> impl Query<Output = i64> {
    sql!("SELECT COUNT(*) AS number FROM logs").number()
}

pub fn count_ever() -> impl Query<Output = i64> {
    sql!("SELECT COALESCE(MAX(seq), 0) AS number FROM logs").number()
}

/// By the hook's id.
pub fn tallies(since: Time) -> impl Query<Output = Vec<Tally>> {
    let text = format!(
        "SELECT hook_id, {FIGURES}, MAX(at) AS latest FROM logs WHERE test = 0 AND at >= ? GROUP BY hook_id ORDER BY hook_id"
    );
    sql!(text, since).rows()
}

/// Real runs in `count` spans of time from `start`.
pub fn buckets(start: Time, span: TimeDelta, count: i32) -> impl Query<Output = Vec<Bucket>> {
    #[derive(Deserialize, FromRow)]
    struct Filled {
        place: i64,
        runs: i64,
        failures: i64,
    }
    let text = format!("SELECT (at - ?1) / ?2 AS place, {FIGURES} FROM logs WHERE test = 0 AND at >= ?1 GROUP BY 1");
    sql!(text, start, span.num_microseconds().unwrap_or(1)).rows().map(move |rows: Vec<Filled>| {
        let bucket = |place: i32| {
            let filled = rows.iter().find(|row| row.place == i64::from(place));
            let (runs, failures) = filled.map_or((0, 0), |row| (row.runs as u64, row.failures as u64));
            make!(Bucket { start: start + span * place, runs, failures })
        };
        (0..count).map(bucket).collect()
    })
}
