//! Counts of hooks, events and runs.

use super::events::events as list_events;
use crate::error::Result;
use crate::service::Service;
use chrono::{DurationRound, TimeDelta};
use cuecard::api::{BusStats, EventQuery, HookTally, Overview, Page, Stats};
use cuecard::{engine::clock, make};
use cuecard_store::tables::events;
use cuecard_store::tables::logs::{self, Tally};

const MOST_BUCKETS: i64 = 60;
/// In minutes. The narrowest is taken that gives no more buckets than that.
const BUCKET_WIDTHS: [i64; 5] = [2, 15, 60, 360, 1440];
const WEEK: i64 = 7 * 1440;

pub async fn stats(service: &Service) -> Result<Stats> {
    let latest = list_events(service, &EventQuery::default(), &make!(Page { limit: Some(1) })).await?.events.pop();
    let counts = (events::count_ever(), events::count(None), logs::count_ever(), logs::count());
    let (published, kept_events, delivered, kept_runs) = service.store.read(counts).await?;
    let library = service.library();
    let patterns = library.rules.patterns();
    let enabled_hooks = patterns.values().sum();
    let event_bus = make!(BusStats {
        patterns_registered: patterns.len() as u64,
        total_subscribers: enabled_hooks,
        total_published: published as u64,
        total_delivered: delivered as u64,
        history_size: kept_events as u64,
        history_max: library.settings.retention_rows.into(),
        patterns,
    });
    Ok(make!(Stats {
        total_hooks: library.rules.len() as u64,
        enabled_hooks,
        total_executions: kept_runs as u64,
        turn_hooks_executed: latest.map_or(0, |event| event.hooks_triggered),
        event_bus,
    }))
}

/// The real runs of the last hours. Buckets start at whole hours and days on a clock this far ahead of UTC.
pub async fn overview(service: &Service, hours: u32, utc_offset_minutes: i16) -> Result<Overview> {
    let minutes = i64::from(hours.clamp(1, 24 * 366)) * 60;
    let width = BUCKET_WIDTHS.into_iter().find(|width| minutes / width <= MOST_BUCKETS).unwrap_or(WEEK);
    let (count, width, now) = (((minutes + width - 1) / width) as i32, TimeDelta::minutes(width), clock::now());
    let offset = TimeDelta::minutes(utc_offset_minutes.into());
    let start = (now + offset).duration_trunc(width).map_or(now, |local| local - offset) - width * (count - 1);
    let query = (logs::buckets(start, width, count), logs::tallies(start), events::count(Some(start)));
    let (buckets, tallies, events) = service.store.read(query).await?;

    let library = service.library();
    let top = |by: fn(&Tally) -> i64| {
        let mut ranked: Vec<&Tally> = tallies.iter().filter(|tally| by(tally) > 0).collect();
        ranked.sort_by_key(|tally| std::cmp::Reverse(by(tally)));
        let named = |tally: &Tally| {
            let hook_name = library.hook(&tally.hook_id).map(|hook| hook.name.clone()).unwrap_or_default();
            make!(HookTally {
                hook_id: tally.hook_id.clone(),
                hook_name,
                runs: tally.runs as u64,
                failures: tally.failures as u64
            })
        };
        ranked.into_iter().take(5).map(named).collect()
    };
    let patterns = library.rules.patterns();
    Ok(make!(Overview {
        total_hooks: library.rules.len() as u64,
        enabled_hooks: patterns.values().sum(),
        events: events as u64,
        runs: buckets.iter().map(|bucket| bucket.runs).sum(),
        failures: buckets.iter().map(|bucket| bucket.failures).sum(),
        bucket_seconds: width.num_seconds() as u64,
        busiest: top(|tally| tally.runs),
        failing: top(|tally| tally.failures),
        buckets,
        patterns,
    }))
}
