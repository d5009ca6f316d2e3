//! Past events and the logs of the runs they caused.

use super::Filter;
use crate::{json, prelude::*};
use cuecard::{catalog, engine::Record};
use std::collections::BTreeMap;

/// An event that takes more than this is kept with its long texts clipped.
const MAX_EVENT_BYTES: usize = 32 * 1024;
const CLIPPED_TO: usize = 4000;
const FAILURES: &str = "COUNT(CASE WHEN status IN ('partial', 'failed', 'timeout') THEN 1 END)";

impl Tx<'_> {
    pub fn add_event(&self, record: &Record) -> Result<()> {
        let mut body = json::text(record);
        if body.len() > MAX_EVENT_BYTES {
            let mut record = record.clone();
            record.event.payload.values_mut().chain(record.event.metadata.values_mut()).for_each(shorten);
            body = json::text(&record);
        }
        let sql = "INSERT INTO events (id, event_type, character_id, user_id, conversation_id, turn_id, fired, test, at, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let Event { id, kind, character_id, user_id, conversation_id, turn_id, .. } = &record.event;
        self.tally.borrow_mut().events += 1;
        self.db
            .execute(
                sql,
                args![
                    id,
                    kind,
                    character_id,
                    user_id,
                    conversation_id,
                    turn_id,
                    record.runs > 0,
                    record.test,
                    self.now,
                    body
                ],
            )
            .map(drop)
    }

    /// `at` is what retention and the charts go by.
    pub fn add_log(&self, log: &ExecutionLog, at: Time) -> Result<()> {
        let sql = "INSERT INTO logs (id, hook_id, event_id, event_type, status, character_id, user_id, conversation_id, test, at, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let ExecutionLog { id, hook_id, event_id, event_type, status, character_id, user_id, conversation_id, .. } =
            log;
        self.count_run(*status);
        let row = args![
            id,
            hook_id,
            event_id,
            event_type,
            status.key(),
            character_id,
            user_id,
            conversation_id,
            log.test,
            at,
            json::text(log)
        ];
        self.db.execute(sql, row).map(drop)
    }

    pub fn events(&self, query: &EventQuery, page: &Page) -> Result<EventList> {
        let filter = about(&query.event_type, &query.character_id, &query.user_id, &query.conversation_id)
            .and("turn_id = ?", query.turn_id.as_ref())
            .and("fired = ?", query.fired);
        let (records, next_cursor) = self.page::<Record>("events", filter, page, 50)?;
        Ok(make!(EventList {
            total: records.len() as u64,
            events: records.into_iter().map(Into::into).collect(),
            next_cursor
        }))
    }

    pub fn event(&self, id: &str) -> Result<EventDetail> {
        let rows = self.db.query("SELECT body, at FROM events WHERE id = ? ORDER BY seq DESC LIMIT 1", args![id])?;
        let row = rows.first().ok_or_else(|| Failure::missing("Event", "事件"))?;
        let record: Record = row.json(0)?;
        let trace = cuecard::engine::explain(&self.rules_at(row.time(1))?, &record);
        let logs = self.db.bodies("SELECT body FROM logs WHERE event_id = ? ORDER BY seq", args![id])?;
        Ok(make!(EventDetail { event: record.into(), logs, trace }))
    }

    pub fn logs(&self, query: &LogQuery, page: &Page) -> Result<LogList> {
        let filter = about(&query.event_type, &query.character_id, &query.user_id, &query.conversation_id)
            .and("hook_id = ?", query.hook_id.as_ref())
            .and("status = ?", query.status.map(Status::key));
        let (logs, next_cursor) = self.page::<ExecutionLog>("logs", filter, page, 50)?;
        Ok(make!(LogList { total: logs.len() as u64, logs, next_cursor }))
    }

    /// Up to `limit` of the successful runs after a row, each with its row. Imported logs are old, and so left out.
    pub fn runs_after(&self, seq: i64, since: Time, limit: u32) -> Result<Vec<(i64, ExecutionLog)>> {
        let sql = "SELECT seq, body FROM logs WHERE seq > ? AND status = 'success' AND at > ? ORDER BY seq LIMIT ?";
        self.db.query(sql, args![seq, since, limit])?.iter().map(|row| Ok((row.int(0), row.json(1)?))).collect()
    }

    /// By hook: its real runs since a moment, and the time of the last.
    pub fn tallies(&self, since: Time) -> Result<BTreeMap<String, (HookTally, Time)>> {
        let sql = format!(
            "SELECT hook_id, COUNT(*), {FAILURES}, MAX(at) FROM logs WHERE test = 0 AND at >= ? GROUP BY hook_id"
        );
        let library = self.library();
        let tally = |row: &super::db::Row| {
            let (hook_id, runs, failures) = (row.text(0).to_owned(), row.int(1) as u64, row.int(2) as u64);
            let hook_name = library.hook(&hook_id).map(|hook| hook.name.clone()).unwrap_or_default();
            (hook_id.clone(), (make!(HookTally { hook_id, hook_name, runs, failures }), row.time(3)))
        };
        Ok(self.db.query(&sql, args![since])?.iter().map(tally).collect())
    }

    /// Real runs in `count` spans of time from `start`.
    pub fn buckets(&self, start: Time, span: TimeDelta, count: i32) -> Result<Vec<Bucket>> {
        let mut buckets: Vec<_> = (0..count).map(|index| make!(Bucket { start: start + span * index })).collect();
        let sql =
            format!("SELECT (at - ?1) / ?2, COUNT(*), {FAILURES} FROM logs WHERE test = 0 AND at >= ?1 GROUP BY 1");
        for row in self.db.query(&sql, args![start, span.num_microseconds().unwrap_or(1)])? {
            if let Some(bucket) = buckets.get_mut(row.int(0) as usize) {
                (bucket.runs, bucket.failures) = (row.int(1) as u64, row.int(2) as u64);
            }
        }
        Ok(buckets)
    }
}

fn about<'a>(
    event: &'a Option<String>,
    character: &'a Option<String>,
    user: &'a Option<String>,
    conversation: &'a Option<String>,
) -> Filter<'a> {
    let prefix = event
        .as_deref()
        .and_then(|name| name.strip_suffix('*'))
        .filter(|prefix| prefix.is_empty() || prefix.ends_with('.'));
    Filter::any()
        .and("SUBSTR(event_type, 1, LENGTH(?)) = ?", prefix)
        .and("event_type = ?", event.as_deref().filter(|_| prefix.is_none()).map(catalog::canonical_event))
        .and("character_id = ?", character.as_ref())
        .and("user_id = ?", user.as_ref())
        .and("conversation_id = ?", conversation.as_ref())
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(text, CLIPPED_TO),
        Value::Array(items) => {
            items.truncate(100);
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}
