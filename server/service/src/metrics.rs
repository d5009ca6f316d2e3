//! This node's counters, in Prometheus's format.

use cuecard_store::Counters;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use prometheus_client::{encoding::text, registry::Registry};
use std::sync::atomic::{AtomicU64, Ordering};

type Labelled = Family<[(&'static str, &'static str); 1], Counter>;

#[derive(Default)]
pub struct Metrics {
    pub events: Counter,
    pub runs: Labelled,
    pub overloads: Counter,
    pub turns: Labelled,
    pub webhooks: Labelled,
    pub waiting_writes: Gauge,
    pub hooks: Gauge,
}

impl Metrics {
    /// Writes out all the metrics. The counts of transactions come from the store.
    pub fn encode(&self, store: &Counters) -> String {
        let reading = |counter: &AtomicU64| ConstCounter::new(counter.load(Ordering::Relaxed));
        let mut registry = Registry::with_prefix("cuecard");
        registry.register("events", "Events raised, checkpoints included", self.events.clone());
        registry.register("hook_runs", "Hook runs, by status", self.runs.clone());
        registry.register("commits", "Transactions committed", reading(&store.commits));
        registry.register("commit_failures", "Transactions that the database refused", reading(&store.failed_commits));
        registry.register("overloads", "Writes refused because too many were waiting", self.overloads.clone());
        registry.register("turns", "Turns, by outcome", self.turns.clone());
        registry.register("webhook_attempts", "Webhook attempts, by outcome", self.webhooks.clone());
        registry.register("waiting_writes", "Writes in the queue", self.waiting_writes.clone());
        registry.register("hooks", "Hooks stored", self.hooks.clone());
        let mut out = String::new();
        text::encode(&mut out, &registry).map(|()| out).unwrap_or_default()
    }
}
