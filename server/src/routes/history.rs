//! Logs, past events, and the figures drawn from them.

use super::prelude::*;
use crate::store::Filter;
use chrono::DurationRound;

pub fn routes() -> Routes {
    route_list![logs, events, event, stats, overview]
}

/// List hook runs, newest first
#[utoipa::path(get, path = "/api/hooks/logs", params(LogQuery, Page), responses((status = 200, body = LogList)))]
async fn logs(app: App, Query(query): Query<LogQuery>, Query(page): Query<Page>) -> Reply<LogList> {
    app.store.read(move |tx| tx.logs(&query, &page)).await.map(Json)
}

/// List past events, newest first
#[utoipa::path(get, path = "/api/hooks/events", params(EventQuery, Page), responses((status = 200, body = EventList)))]
async fn events(app: App, Query(query): Query<EventQuery>, Query(page): Query<Page>) -> Reply<EventList> {
    app.store.read(move |tx| tx.events(&query, &page)).await.map(Json)
}

/// Read a past event, with why each hook did or did not fire
#[utoipa::path(get, path = "/api/hooks/events/{id}", responses((status = 200, body = EventDetail)))]
async fn event(app: App, Path(id): Path) -> Reply<EventDetail> {
    app.store.read(move |tx| tx.event(&id)).await.map(Json)
}

/// Count hooks, runs and events
#[utoipa::path(get, path = "/api/hooks/stats", responses((status = 200, body = Stats)))]
async fn stats(app: App) -> Reply<Stats> {
    let count = |tx: &Tx| {
        let library = tx.library();
        let patterns = library.rules.patterns();
        let enabled_hooks = patterns.values().sum();
        let latest = tx.events(&EventQuery::default(), &make!(Page { limit: Some(1) }))?.events.pop();
        let event_bus = make!(BusStats {
            patterns_registered: patterns.len() as u64,
            total_subscribers: enabled_hooks,
            total_published: tx.head("events")? as u64,
            total_delivered: tx.head("logs")? as u64,
            history_size: tx.count("events", &Filter::any())?,
            history_max: library.settings.retention_rows.into(),
            patterns,
        });
        Ok(make!(Stats {
            total_hooks: library.rules.len() as u64,
            enabled_hooks,
            total_executions: tx.count("logs", &Filter::any())?,
            turn_hooks_executed: latest.map_or(0, |event| event.hooks_triggered),
            event_bus,
        }))
    };
    app.store.read(count).await.map(Json)
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Span {
    /// How far back to look; 24 if absent.
    hours: Option<u32>,
}

/// Tally the runs of the last hours
#[utoipa::path(get, path = "/api/overview", params(Span), responses((status = 200, body = Overview)))]
async fn overview(app: App, Query(span): Query<Span>) -> Reply<Overview> {
    const MOST_BUCKETS: i64 = 60;
    let minutes = i64::from(span.hours.unwrap_or(24).clamp(1, 24 * 366)) * 60;
    let width = [2, 15, 60, 360, 1440].into_iter().find(|width| minutes / width <= MOST_BUCKETS).unwrap_or(7 * 1440);
    let (count, width) = (((minutes + width - 1) / width) as i32, TimeDelta::minutes(width));
    let tally = move |tx: &Tx| {
        let start = tx.now.duration_trunc(width).unwrap_or(tx.now) - width * (count - 1);
        let (library, buckets) = (tx.library(), tx.buckets(start, width, count)?);
        let (tallies, patterns) = (tx.tallies(start)?, library.rules.patterns());
        let top = |by: fn(&HookTally) -> u64| {
            let mut ranked: Vec<_> = tallies.values().map(|(tally, _)| tally).filter(|tally| by(tally) > 0).collect();
            ranked.sort_by_key(|tally| std::cmp::Reverse(by(tally)));
            ranked.into_iter().take(5).cloned().collect()
        };
        Ok(make!(Overview {
            total_hooks: library.rules.len() as u64,
            enabled_hooks: patterns.values().sum(),
            events: tx.count("events", &Filter::new("test = 0 AND at >= ?", args![start]))?,
            runs: buckets.iter().map(|bucket| bucket.runs).sum(),
            failures: buckets.iter().map(|bucket| bucket.failures).sum(),
            bucket_seconds: width.num_seconds() as u64,
            busiest: top(|tally| tally.runs),
            failing: top(|tally| tally.failures),
            buckets,
            patterns,
        }))
    };
    app.store.read(tally).await.map(Json)
}
