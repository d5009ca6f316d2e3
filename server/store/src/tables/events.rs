//! Past events. A row holds all that were committed together, such as the checkpoints of a turn.

use crate::column::{Micros, Word, word};
use crate::digest::quotes;
use crate::formats::Texts;
use crate::formats::events::{Packed, pack, trace_of_id, traces_of, unpack};
use crate::query::containing;
use crate::{Query, Result, Statement};
use cuecard::api::EventQuery;
use cuecard::model::{Author, Time};
use cuecard::{catalog, engine::Record};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const SELECT: &str = "SELECT seq, turn_id, origin, at, body, rest FROM events";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A posted event, a timer or a dry run. Every row of format 1 says this.
    #[default]
    Event,
    Turn,
    /// A turn that never committed, so nothing that its hooks did took effect.
    FailedTurn,
}

#[derive(Deserialize, FromRow)]
pub struct EventRow {
    pub seq: i64,
    pub turn_id: String,
    origin: Word<Origin>,
    at: Micros,
    body: String,
    rest: String,
}

impl EventRow {
    pub fn origin(&self) -> Origin {
        self.origin.0
    }

    pub fn committed_at(&self) -> Time {
        self.at.0
    }

    /// Oldest first. `texts` are those of its turn, if a turn is its origin.
    pub fn records(self, texts: &Texts) -> Result<Vec<Record>> {
        unpack(&Packed { body: self.body, rest: self.rest }, texts)
    }
}

/// Stores events as one row, or returns `None` if there are none. `quoted` are the people besides the events' user
/// whose words they hold.
pub fn add(records: &[Record], origin: Origin, texts: &Texts, quoted: &[Author], at: Time) -> Option<Statement> {
    insert(records, origin, texts, quotes(quoted), at)
}

pub(crate) fn insert(records: &[Record], origin: Origin, texts: &Texts, quotes: String, at: Time) -> Option<Statement> {
    let Record { event, test, .. } = records.first()?;
    let Packed { body, rest } = pack(records, texts);
    Some(sql!(
        "INSERT INTO events (id, event_type, character_id, user_id, conversation_id, turn_id, fired, test, at, body,
            rest, size, origin, quotes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        &event.id,
        &event.kind,
        &event.character_id,
        &event.user_id,
        &event.conversation_id,
        &event.turn_id,
        records.iter().any(|record| record.runs > 0),
        *test,
        at,
        body,
        rest,
        records.len() as u64,
        word(&origin),
        quotes
    ))
}

/// The rows that may hold a matching event, newest first, from the row `from` down.
pub fn search(
    query: &EventQuery,
    with_failed: bool,
    from: Option<i64>,
    limit: u32,
) -> impl Query<Output = Vec<EventRow>> + use<> {
    let mut statement = sql!(SELECT)
        .then(sql!("WHERE 1 = 1"))
        .and("seq <= ?", from)
        .and("origin <> ?", (!with_failed).then(|| word(&Origin::FailedTurn)))
        .and("character_id = ?", query.character_id.as_ref())
        .and("user_id = ?", query.user_id.as_ref())
        .and("conversation_id = ?", query.conversation_id.as_ref())
        .and("turn_id = ? AND turn_id <> ''", query.turn_id.as_ref());
    statement = match query.fired {
        Some(true) => statement.then(sql!("AND fired = 1")),
        Some(false) => statement.then(sql!("AND (fired = 0 OR size > 1)")),
        None => statement,
    };
    if let Some(pattern) = &query.event_type {
        statement = may_hold(statement, pattern);
    }
    statement.then(sql!("ORDER BY seq DESC LIMIT ?", limit)).rows()
}

/// Keeps to the rows that may hold an event which a name, an alias or a wildcard matches.
fn may_hold(statement: Statement, pattern: &str) -> Statement {
    if let Some(prefix) = wildcard_prefix(pattern) {
        return statement.and("(SUBSTR(event_type, 1, LENGTH(?)) = ? OR size > 1)", Some(prefix));
    }
    let kind = catalog::canonical_event(pattern);
    let [usual, other] = traces_of(kind).map(|trace| containing(&trace));
    statement.then(sql!("AND (event_type = ? OR rest LIKE ? ESCAPE '!' OR rest LIKE ? ESCAPE '!')", kind, usual, other))
}

/// The key of the newest row.
pub fn newest() -> impl Query<Output = i64> {
    sql!("SELECT COALESCE(MAX(seq), 0) AS number FROM events").number()
}

/// The rows that may hold a matching event which really happened: no dry run, and no turn that failed or was taken
/// back. Oldest first, from after the row `keys.start` up to and with the row `keys.end`.
pub fn standing(
    pattern: &str,
    since: Time,
    keys: Range<i64>,
    limit: u32,
) -> impl Query<Output = Vec<EventRow>> + use<> {
    let real = sql!(
        "WHERE seq > ? AND seq <= ? AND at >= ? AND test = 0 AND (origin = 'event' OR origin = 'turn'
            AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = events.turn_id AND turns.taken_back = 1))",
        keys.start,
        keys.end,
        since
    );
    may_hold(sql!(SELECT).then(real), pattern).then(sql!("ORDER BY seq LIMIT ?", limit)).rows()
}

/// What the types that `*` or `prefix.*` matches start with.
pub fn wildcard_prefix(pattern: &str) -> Option<&str> {
    pattern.strip_suffix('*').filter(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// The newest rows that may hold the event.
pub fn holding(event_id: &str) -> impl Query<Output = Vec<EventRow>> + use<> {
    let trace = containing(&trace_of_id(event_id));
    let matching = sql!("WHERE id = ? OR rest LIKE ? ESCAPE '!' ORDER BY seq DESC LIMIT 4", event_id, trace);
    sql!(SELECT).then(matching).rows()
}

/// Oldest first.
pub fn of_turn(turn_id: &str) -> impl Query<Output = Vec<EventRow>> + use<> {
    sql!(SELECT).then(sql!("WHERE turn_id = ? AND turn_id <> '' ORDER BY seq LIMIT 1000", turn_id)).rows()
}

/// The events that are kept or, from a moment on, the real ones among them.
pub fn count(real_since: Option<Time>) -> impl Query<Output = i64> {
    sql!("SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) AS number FROM events WHERE origin <> 'failed_turn'")
        .and("test = 0 AND at >= ?", real_since)
        .number()
}

/// The events ever stored. A row that retention has removed counts as one.
pub fn count_ever() -> impl Query<Output = i64> {
    sql!(
        "SELECT CAST(COALESCE(MAX(seq) + SUM(CASE WHEN origin = 'failed_turn' THEN -1 ELSE size - 1 END), 0) AS BIGINT)
        AS number FROM events"
    )
    .number()
}
