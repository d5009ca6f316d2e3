//! The conversation event bus: subscribe by pattern, emit, and look back.

use crate::{api::BusStats, catalog, engine::clock, model::Event};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const HISTORY: usize = 1000;

/// Names a subscription, to end it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubscriptionId(u64);

/// Tells the parts of one program about events. It keeps the latest 1,000.
#[derive(Default)]
pub struct EventBus(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    subscriptions: Vec<Subscription>,
    subscribed: u64,
    history: VecDeque<Event>,
    published: u64,
    delivered: u64,
}

struct Subscription {
    id: SubscriptionId,
    pattern: String,
    callback: Arc<dyn Fn(&Event) + Send + Sync>,
}

impl EventBus {
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls back for each event that `*`, `prefix.*`, a name or an alias matches.
    pub fn subscribe(&self, pattern: &str, callback: impl Fn(&Event) + Send + Sync + 'static) -> SubscriptionId {
        let mut inner = self.lock();
        inner.subscribed += 1;
        let id = SubscriptionId(inner.subscribed);
        inner.subscriptions.push(Subscription {
            id,
            pattern: catalog::canonical_event(pattern).into(),
            callback: Arc::new(callback),
        });
        id
    }

    /// Says whether there was such a subscription.
    pub fn unsubscribe(&self, id: SubscriptionId) -> bool {
        let subscriptions = &mut self.lock().subscriptions;
        subscriptions
            .iter()
            .position(|subscription| subscription.id == id)
            .map(|place| subscriptions.remove(place))
            .is_some()
    }

    /// Delivers the event and says to how many. A callback may use the bus, and one that panics harms no other.
    pub fn emit(&self, mut event: Event) -> usize {
        event.kind = catalog::canonical_event(&event.kind).into();
        if event.id.is_empty() {
            (event.id, event.created_at) = (clock::new_id("evt"), clock::now());
        }
        let callbacks: Vec<_> = {
            let mut inner = self.lock();
            inner.published += 1;
            if inner.history.len() == HISTORY {
                inner.history.pop_front();
            }
            inner.history.push_back(event.clone());
            let listening =
                inner.subscriptions.iter().filter(|held| catalog::pattern_matches(&held.pattern, &event.kind));
            listening.map(|subscription| subscription.callback.clone()).collect()
        };
        let delivered =
            callbacks.iter().filter(|callback| catch_unwind(AssertUnwindSafe(|| callback(&event))).is_ok()).count();
        self.lock().delivered += delivered as u64;
        delivered
    }

    /// The latest events that a pattern matches, newest first.
    pub fn history(&self, pattern: &str, limit: usize) -> Vec<Event> {
        self.lock()
            .history
            .iter()
            .rev()
            .filter(|event| catalog::pattern_matches(pattern, &event.kind))
            .take(limit)
            .cloned()
            .collect()
    }

    pub fn stats(&self) -> BusStats {
        let inner = self.lock();
        let mut stats = BusStats {
            total_subscribers: inner.subscriptions.len() as u64,
            total_published: inner.published,
            total_delivered: inner.delivered,
            history_size: inner.history.len() as u64,
            history_max: HISTORY as u64,
            ..BusStats::default()
        };
        inner.subscriptions.iter().for_each(|held| *stats.patterns.entry(held.pattern.clone()).or_default() += 1);
        stats.patterns_registered = stats.patterns.len() as u64;
        stats
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
