//! Subscriptions, patterns and history of the event bus.

use crate::support::*;
use cuecard::{EventBus, make, model::Event};
use std::sync::{Arc, mpsc};

fn named(kind: &str) -> Event {
    make!(Event { kind: kind.into() })
}

#[test]
fn a_subscriber_hears_what_its_pattern_matches_until_it_leaves() {
    for (pattern, kind, heard) in [
        ("*", "anything", 1),
        ("character.*", "character.before_turn.started", 1),
        ("character.*", "character", 0),
        ("char*", "character", 0),
        ("pipeline.before_model_call", "model.before_call", 1),
        ("model.*", "pipeline.before_model_call", 1),
        ("pipeline.*", "pipeline.before_model_call", 0),
        ("Ping", "ping", 0),
    ] {
        let (bus, (sender, inbox)) = (EventBus::new(), mpsc::channel());
        let id = bus.subscribe(pattern, move |_| sender.send(()).unwrap());
        assert_eq!(bus.emit(named(kind)), heard, "{pattern} and {kind}");
        assert_eq!([bus.unsubscribe(id), bus.unsubscribe(id)], [true, false]);
        assert_eq!((bus.emit(named(kind)), inbox.try_iter().count()), (0, heard));
    }
}

#[test]
fn a_callback_may_use_the_bus_and_one_that_panics_harms_no_other() {
    let bus = Arc::new(EventBus::new());
    let same = Arc::downgrade(&bus);
    bus.subscribe("ping", |_| panic!("on purpose"));
    bus.subscribe("ping", move |_| _ = same.upgrade().unwrap().emit(named("pong")));
    assert_eq!(bus.emit(named("ping")), 1);
    let stats = bus.stats();
    assert_eq!(
        [stats.total_published, stats.total_delivered, stats.total_subscribers, stats.patterns_registered],
        [2, 1, 2, 1]
    );
}

#[test]
fn history_keeps_the_latest_thousand_newest_first() {
    let bus = EventBus::new();
    (0..1005).for_each(|number| _ = bus.emit(named(&format!("tick.{number}"))));
    let kinds = |pattern, limit| bus.history(pattern, limit).into_iter().map(|event| event.kind).collect::<Vec<_>>();
    assert_eq!(kinds("tick.*", 2), ["tick.1004", "tick.1003"]);
    assert_eq!([kinds("tick.4", 9).len(), kinds("tick.5", 9).len(), kinds("*", 9999).len()], [0, 1, 1000]);
}

#[tokio::test]
async fn a_managers_events_go_out_once_they_are_committed() {
    let (manager, (sender, inbox)) = (Arc::new(manager([json!({"actions": [warm(5)]})])), mpsc::channel());
    let same = Arc::downgrade(&manager);
    let affection = move || same.upgrade().unwrap().state(&who()).affection;
    manager.bus().subscribe("*", move |event| sender.send((event.kind.clone(), affection())).unwrap());
    ping(&manager).await;
    assert_eq!(inbox.try_iter().collect::<Vec<_>>(), [("ping".into(), 55.0), ("relationship.changed".into(), 55.0)]);
}
