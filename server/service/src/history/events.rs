//! Lists past events, and explains one.

use super::{open_summary, summaries};
use crate::error::{Error, Result};
use crate::service::Service;
use cuecard::api::{Activity, ActivityList, EventDetail, EventList, EventQuery, LogList, LogQuery, Page};
use cuecard::engine::{Record, Rule, Rules, clock, explain};
use cuecard::model::{ExecutionLog, Time};
use cuecard::{catalog, make};
use cuecard_store::tables::events::{self, EventRow, Origin, wildcard_prefix};
use cuecard_store::tables::{logs, messages, open_turns, revisions, timelines};
use std::collections::BTreeSet;

const ROWS_AT_ONCE: u32 = 200;
const MAX_PAGE: u32 = 10_000;
/// An event's cursor is its row's key times this, plus its place in the row.
const ROW: i64 = 1 << 16;

/// The events of one commit.
struct Batch {
    seq: i64,
    /// Set if a turn is their origin.
    turn_id: Option<String>,
    origin: Origin,
    at: Time,
    records: Vec<Record>,
}

async fn unpack(service: &Service, rows: Vec<EventRow>) -> Result<Vec<Batch>> {
    let turn_id = |row: &EventRow| (row.origin() != Origin::Event).then(|| row.turn_id.clone());
    let ids: Vec<String> = rows.iter().filter_map(turn_id).collect();
    let mut texts = service.store.read((!ids.is_empty()).then(|| messages::of_turns(&ids))).await?.unwrap_or_default();
    let batch = |row: EventRow| {
        let (seq, turn_id, origin, at) = (row.seq, turn_id(&row), row.origin(), row.committed_at());
        let records = row.records(&turn_id.as_ref().and_then(|id| texts.remove(id)).unwrap_or_default())?;
        Ok(Batch { seq, turn_id, origin, at, records })
    };
    rows.into_iter().map(batch).collect()
}

/// The store has filtered by what a commit's events share. This is the rest.
fn matches(query: &EventQuery, record: &Record) -> bool {
    let is_of_type = |pattern: &String| match wildcard_prefix(pattern) {
        Some(prefix) => record.event.kind.starts_with(prefix),
        None => record.event.kind == catalog::canonical_event(pattern),
    };
    query.event_type.as_ref().is_none_or(is_of_type) && query.fired.is_none_or(|fired| fired == (record.runs > 0))
}

/// Hands each commit from the row `from` down to `take`, until that has had enough. `wanted` is a guess at how many.
async fn scan(
    service: &Service,
    query: &EventQuery,
    with_failed: bool,
    mut from: Option<i64>,
    wanted: usize,
    mut take: impl FnMut(Batch) -> bool,
) -> Result<()> {
    let mut at_once = (wanted as u32).clamp(2, ROWS_AT_ONCE);
    loop {
        let rows = service.store.read(events::search(query, with_failed, from, at_once)).await?;
        from = rows.last().filter(|_| rows.len() == at_once as usize).map(|last| last.seq - 1);
        if !unpack(service, rows).await?.into_iter().all(&mut take) || from.is_none() {
            return Ok(());
        }
        at_once = ROWS_AT_ONCE;
    }
}

/// Newest first. The events of a failed turn are listed only when that turn is asked for.
pub async fn events(service: &Service, query: &EventQuery, page: &Page) -> Result<EventList> {
    let (limit, before) = (page.limit.unwrap_or(50).min(MAX_PAGE) as usize, page.cursor.unwrap_or(i64::MAX));
    let mut found: Vec<(i64, Record)> = Vec::new();
    let take = |batch: Batch| {
        let placed =
            batch.records.into_iter().enumerate().rev().map(|(place, record)| (batch.seq * ROW + place as i64, record));
        found.extend(placed.filter(|(cursor, record)| *cursor < before && matches(query, record)));
        found.len() <= limit
    };
    scan(service, query, query.turn_id.is_some(), page.cursor.map(|cursor| cursor / ROW), limit + 1, take).await?;
    let has_more = found.len() > limit;
    found.truncate(limit);
    let next_cursor = found.last().filter(|_| has_more).map(|(cursor, _)| *cursor);
    Ok(make!(EventList {
        total: found.len() as u64,
        events: found.into_iter().map(|(_, record)| record.into()).collect(),
        next_cursor
    }))
}

/// One row for each turn, failed ones too, and one for each other event with its chain. Newest first.
pub async fn activity(service: &Service, query: &EventQuery, page: &Page) -> Result<ActivityList> {
    let limit = page.limit.unwrap_or(50).min(ROWS_AT_ONCE * 5) as usize;
    let mut found: Vec<Batch> = Vec::new();
    let take = |mut batch: Batch| {
        batch.records.retain(|record| matches(query, record));
        found.extend((!batch.records.is_empty()).then_some(batch));
        found.len() <= limit
    };
    scan(service, query, true, page.cursor.map(|cursor| cursor.saturating_sub(1)), limit + 1, take).await?;
    let has_more = found.len() > limit;
    found.truncate(limit);
    let next_cursor = found.last().filter(|_| has_more).map(|batch| batch.seq);

    let ids: Vec<String> = found.iter().filter_map(|batch| batch.turn_id.clone()).collect();
    let mut turns = service.store.read(summaries(&ids)).await?;
    let row = |Batch { turn_id, records, .. }| {
        make!(Activity {
            events: records.into_iter().map(Into::into).collect(),
            turn: turn_id.and_then(|id| turns.remove(&id))
        })
    };
    Ok(make!(ActivityList { rows: found.into_iter().map(row).collect(), next_cursor }))
}

/// With why each hook did or did not fire.
pub async fn event(service: &Service, id: &str) -> Result<EventDetail> {
    let find = |records: Vec<Record>| {
        records.into_iter().find(|record| record.event.id == id).ok_or(Error::NotFound("Event", "事件"))
    };
    let own = |logs: Vec<ExecutionLog>| logs.into_iter().filter(|log| log.event_id == id).collect();
    let rows = service.store.read(events::holding(id)).await?;
    let holds_it = |batch: &Batch| batch.records.iter().any(|record| record.event.id == id);
    let (mut record, at, logs, turn) = match unpack(service, rows).await?.into_iter().find(holds_it) {
        Some(Batch { turn_id: None, records, at, .. }) => {
            (find(records)?, at, service.store.read(logs::of_event(id)).await?, None)
        }
        Some(Batch { turn_id: Some(turn_id), records, origin, .. }) => {
            let ids = [turn_id.clone()];
            let query = (summaries(&ids), timelines::get(&turn_id), messages::of_turns(&ids));
            let (mut turns, timeline, mut texts) = service.store.read(query).await?;
            let logs = match timeline {
                Some(row) => own(row.read(&texts.remove(&turn_id).unwrap_or_default())?.stored.logs),
                None if origin == Origin::Turn => service.store.read(logs::of_event(id)).await?,
                None => Vec::new(),
            };
            let record = find(records)?;
            let at = record.event.created_at;
            (record, at, logs, turns.remove(&turn_id))
        }
        None => {
            let open = service.store.read(open_turns::holding(id)).await?.unwrap_or_default();
            let turn = Some(open_summary(&open));
            let record = find(open.turn.records)?;
            let at = record.event.created_at.min(clock::now());
            (record, at, own(open.turn.work.logs), turn)
        }
    };
    record.tiers =
        service.library().characters.get(&record.event.character_id).map(|it| it.tiers.clone()).unwrap_or_default();
    let trace = explain(&rules_at(service, at).await?, &record);
    Ok(make!(EventDetail { event: record.into(), logs, trace, turn }))
}

/// The hook set as it was at a past moment.
async fn rules_at(service: &Service, then: Time) -> Result<Rules> {
    let mut rules = service.refresh().await?.rules.clone();
    let (saved, ended) = service.store.read((revisions::saved_since(then), revisions::ended_since(then))).await?;
    saved.iter().for_each(|id| _ = rules.remove(id));
    ended.into_iter().for_each(|hook| rules.insert(Rule::new(hook, 0)));
    Ok(rules)
}

pub async fn logs(service: &Service, query: &LogQuery, page: &Page) -> Result<LogList> {
    let mut list = service.store.read(logs::list(query, page)).await?;
    let turn_ids: BTreeSet<&String> = list.logs.iter().map(|log| &log.turn_id).filter(|id| !id.is_empty()).collect();
    let turn_ids: Vec<String> = turn_ids.into_iter().cloned().collect();
    let turns = service.store.read(summaries(&turn_ids)).await?;
    for log in &mut list.logs {
        log.taken_back = turns.get(&log.turn_id).is_some_and(|turn| turn.taken_back);
    }
    Ok(list)
}
