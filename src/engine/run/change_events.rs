//! Raises `state.changed`, `relationship.changed` and `tier.changed` for what a run has changed.

use super::Run;
use crate::arithmetic::amount;
use crate::catalog::{RELATIONSHIP_CHANGED, STATE_CHANGED, TIER_CHANGED};
use crate::engine::Link;
use crate::engine::chain::child_event;
use crate::model::{Change, Event, Object, Stat, Tiers};
use serde_json::{Value, json};

/// An event that is yet to be queued.
struct Pending {
    kind: &'static str,
    payload: Object,
    link: Link,
}

impl Run<'_> {
    /// Queues the events for the net changes from index `from` of `self.changes` on.
    ///
    /// The relationship values share one `relationship.changed`, and every other value gets its own `state.changed`.
    /// After those comes a `tier.changed` for each value that has left its tier.
    pub(super) fn queue_changes(&mut self, from: usize, parent: &Event, link: &Link) {
        let changes = self.changes.get(from..).unwrap_or_default();
        let (mut events, mut tier_events) = (Vec::<Pending>::new(), Vec::new());
        for (index, first) in changes.iter().enumerate().filter(|(_, change)| change.field != Change::MUTE) {
            let (field, old) = (&first.field, &first.old);
            let of_field = || changes.iter().filter(|change| change.field == *field);
            let new = of_field().next_back().map_or(&first.new, |last| &last.new);
            if changes[..index].iter().any(|earlier| earlier.field == *field) || new == old {
                continue;
            }
            let hook_ids = || of_field().map(|change| change.hook_id.clone());
            let pending = |kind, payload| Pending { kind, payload, link: link.next(hook_ids(), false) };
            if let Some(payload) = self.setup.character.and_then(|it| tier_jump(&it.tiers, field, old, new)) {
                tier_events.push(pending(TIER_CHANGED, payload));
            }
            if !Stat::from_key(field).is_some_and(Stat::is_relationship) {
                let payload = object([("field", json!(field)), ("old", old.clone()), ("new", new.clone())]);
                events.push(pending(STATE_CHANGED, payload));
                continue;
            }
            let moved = json!({"old": old, "new": new});
            match events.iter_mut().find(|event| event.kind == RELATIONSHIP_CHANGED) {
                Some(event) => {
                    event.payload.insert(field.clone(), moved);
                    event.link.chain.extend(hook_ids());
                }
                None => events.push(pending(RELATIONSHIP_CHANGED, object([(field.as_str(), moved)]))),
            }
        }
        for Pending { kind, payload, link } in events.into_iter().chain(tier_events) {
            self.queue.push_back((child_event(parent, kind, "character_runtime", payload), link));
        }
    }
}

/// The payload of a `tier.changed`, if the two values lie in different tiers.
fn tier_jump(tiers: &Tiers, field: &str, old: &Value, new: &Value) -> Option<Object> {
    let (old, new) = (amount(old)?, amount(new)?);
    let [was, is] = [old, new].map(|value| tiers.at(field, value).map(|tier| &tier.name));
    (was != is).then(|| {
        object([("field", json!(field)), ("old", json!(was)), ("new", json!(is)), ("rising", json!(new > old))])
    })
}

fn object<const N: usize>(fields: [(&str, Value); N]) -> Object {
    fields.into_iter().map(|(key, value)| (key.into(), value)).collect()
}
