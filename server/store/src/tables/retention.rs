//! The rows that have outlived their use. A reader finds them, since that can take a scan of a whole table, and the
//! write that follows goes by their keys.

use super::deliveries::MESSAGE_LIFE;
use super::jobs::Kind;
use super::memories::LATER;
use crate::column::word;
use crate::query::containing;
use crate::{Query, Statement};
use chrono::TimeDelta;
use cuecard::model::Time;

/// The most keys that one write takes, so that other writes are not kept waiting.
const STEP: usize = 2000;
/// Long enough to compare a month's usage with the same month of the year before.
const USAGE_LIFE: TimeDelta = TimeDelta::days(400);
const SENT_LIFE: TimeDelta = TimeDelta::days(1);
/// Telegram repeats an update for a day at most, and a daily limit counts the replies since midnight.
const INBOX_LIFE: TimeDelta = TimeDelta::days(3);
const KNOCK_LIFE: TimeDelta = TimeDelta::days(30);
const SETTLED: &str = "status IN ('done', 'failed')";
const SEQ: &str = "seq";

/// Some rows of a table that are to go.
pub struct Sweep {
    table: &'static str,
    /// An indexed column.
    key: &'static str,
    condition: Statement,
    /// The one column to empty, if the rows themselves stay.
    emptied: Option<&'static str>,
}

/// The next keys of a [`Sweep`].
pub struct Found(Vec<String>);

impl Found {
    pub fn may_be_more(&self) -> bool {
        self.0.len() == STEP
    }
}

impl Sweep {
    fn of(table: &'static str, key: &'static str, condition: Statement) -> Self {
        Self { table, key, condition, emptied: None }
    }

    pub fn find(&self) -> impl Query<Output = Found> + use<> {
        let Self { table, key, condition, .. } = self;
        let rows = sql!(format!("SELECT CAST({key} AS TEXT) AS text FROM {table} WHERE")).then(condition.clone());
        rows.then(sql!("LIMIT ?", STEP as u32)).texts().map(Found)
    }

    /// Checks the condition again, since a row may have changed. Nothing if nothing was found.
    pub fn remove(&self, Found(keys): &Found) -> Option<Statement> {
        let Self { table, key, condition, emptied } = self;
        keys.first()?;
        let action = match emptied {
            Some(column) => sql!(format!("UPDATE {table} SET {column} = '' WHERE {key} IN")),
            None => sql!(format!("DELETE FROM {table} WHERE {key} IN")),
        };
        let action = match *key {
            SEQ => action.list(keys.iter().filter_map(|key| key.parse::<i64>().ok())),
            _ => action.list(keys),
        };
        Some(action.then(sql!("AND")).then(condition.clone()))
    }
}

/// All but the newest `kept` rows of each table of history.
pub fn surplus_history(kept: u32) -> Vec<Sweep> {
    let surplus = |table| Sweep::of(table, SEQ, sql!(format!("seq <= (SELECT MAX(seq) FROM {table}) - ?"), kept));
    ["events", "logs", "ledger"].map(surplus).into()
}

/// All but the newest `kept` settled jobs of each kind, so that no kind pushes another out.
pub fn surplus_jobs(kept: u32) -> impl Query<Output = Vec<Sweep>> {
    let surplus = |kind: Kind| {
        let settled = sql!(format!("kind = ? AND {SETTLED}"), word(&kind));
        let newest_to_go = sql!("SELECT seq AS number FROM jobs WHERE")
            .then(settled.clone())
            .then(sql!("ORDER BY seq DESC LIMIT 1 OFFSET ?", kept));
        newest_to_go.number().map(move |seq| Sweep::of("jobs", SEQ, sql!("seq <= ? AND", seq).then(settled.clone())))
    };
    let kinds = [
        Kind::Webhook,
        Kind::Message,
        Kind::Delay,
        Kind::Idle,
        Kind::Cron,
        Kind::Sweep,
        Kind::Tick,
        Kind::Postponed,
        Kind::Speak,
        Kind::Upkeep,
        Kind::Summary,
    ];
    Vec::from(kinds.map(surplus))
}

/// History from before `limit`, and all that has an expiry of its own.
pub fn old_history(limit: Time, now: Time) -> Vec<Sweep> {
    let given_up = format!("at < ? AND ({SETTLED} OR target IN (SELECT url FROM paused_receivers))");
    // A turn that only continued a reply has no events, and lasts as long as the turns around it.
    let without_events = "at < COALESCE((SELECT at FROM events ORDER BY seq LIMIT 1), ?)
        AND NOT EXISTS (SELECT 1 FROM events WHERE events.turn_id = timelines.turn_id AND events.turn_id <> '')";
    vec![
        Sweep::of("events", SEQ, sql!("at < ?", limit)),
        Sweep::of("logs", SEQ, sql!("at < ?", limit)),
        Sweep::of("ledger", SEQ, sql!("at < ?", limit)),
        Sweep::of("jobs", SEQ, sql!(given_up, limit)),
        Sweep::of("jobs", SEQ, sql!("kind = 'message' AND at < ?", now - MESSAGE_LIFE)),
        Sweep::of("timelines", "turn_id", sql!(without_events, limit)),
        Sweep {
            emptied: Some("sent"),
            ..Sweep::of("timelines", "turn_id", sql!("at < ? AND sent <> ''", now - SENT_LIFE))
        },
        Sweep::of("idempotency_keys", "key", sql!("expires < ?", now)),
        Sweep::of("records", "key", sql!("expires < ?", now)),
        Sweep::of("claims", "slot", sql!("expires < ?", now)),
        Sweep::of("memories", SEQ, sql!("expires < ?", now)),
        Sweep::of("model_calls", SEQ, sql!("at < ?", now - USAGE_LIFE)),
        Sweep::of("inbox", SEQ, sql!("at < ? AND status <> 'waiting'", now - INBOX_LIFE)),
        Sweep::of("knocks", "connector_id", sql!("at < ?", now - KNOCK_LIFE)),
    ]
}

/// Lines and turns from before `limit`, and then what only they kept alive.
pub fn old_transcripts(limit: Time) -> Vec<Sweep> {
    // A cleared chat keeps its row while it has turns, so that none of their positions is given out again.
    let empty = "active_at < ? AND (active_at > 0 OR group_id = '')
        AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation_key = conversations.key)
        AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.character_id = conversations.character_id
            AND turns.user_id = conversations.user_id AND turns.conversation_id = conversations.conversation_id)";
    let without_chat = "NOT EXISTS (SELECT 1 FROM conversations WHERE key = conversation_key)";
    // Once its turn is gone, a version of a memory can be neither taken back nor put back.
    let is_final =
        |row| format!("NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = REPLACE({row}.turn_id, 'upkeep:', ''))");
    let beyond_return = format!("taken_back = 1 AND {}", is_final("memories"));
    let replaced = format!("EXISTS ({LATER} AND {})", is_final("later"));
    let removed = "removed = 1 AND NOT EXISTS (SELECT 1 FROM memories AS earlier
        WHERE earlier.id = memories.id AND earlier.seq < memories.seq)";
    vec![
        Sweep::of("messages", SEQ, sql!("at < ? AND never_expires = 0", limit)),
        Sweep::of("inbox", SEQ, sql!("at < ? AND status = 'waiting'", limit)),
        Sweep::of("turns", SEQ, sql!("at < ?", limit)),
        Sweep::of("conversations", "key", sql!(empty, limit)),
        Sweep::of("history_windows", "conversation_key", sql!(without_chat)),
        Sweep::of("memories", SEQ, sql!(beyond_return)),
        Sweep::of("memories", SEQ, sql!(replaced)),
        Sweep::of("memories", SEQ, sql!(removed)),
    ]
}

/// Whether a webhook's secret is named by work that is yet to be done, by a deleted hook that could be restored, or
/// by a stored hook or workflow, readable or not.
pub fn needs_secret(reference: &str) -> impl Query<Output = bool> + use<> {
    let text = "SELECT COUNT(*) AS number FROM meta WHERE key = 'schema_version' AND (
        EXISTS (SELECT 1 FROM jobs WHERE kind IN ('webhook', 'delay') AND status = 'pending' AND body LIKE ?1 ESCAPE '!')
        OR EXISTS (SELECT 1 FROM open_turns WHERE body LIKE ?1 ESCAPE '!')
        OR EXISTS (SELECT 1 FROM revisions WHERE body LIKE ?1 ESCAPE '!'
            AND revision = (SELECT MAX(revision) FROM revisions AS others WHERE others.hook_id = revisions.hook_id))
        OR EXISTS (SELECT 1 FROM documents WHERE kind IN ('hook', 'workflow', 'deleted') AND body LIKE ?1 ESCAPE '!'))";
    sql!(text, containing(reference)).number().map(|count| count > 0)
}
