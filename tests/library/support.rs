//! Short ways to write hooks, events and property tests.

use cuecard::api::{EventAnswer, EventRequest, Who};
use cuecard::{Manager, make, model::Status};
use proptest::test_runner::{Config, RngSeed};
pub use serde_json::{Value, json};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// `base` with the top-level fields of `fields` in place of its own.
pub fn with(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

/// A hook on `ping` that says "hi", but for the fields given.
pub fn hook(fields: Value) -> Value {
    with(json!({"name": "Test", "event": "ping", "actions": [say("hi")]}), fields)
}

pub fn say(content: &str) -> Value {
    json!({"type": "message", "content": content})
}

pub fn warm(delta: i32) -> Value {
    json!({"type": "relationship_delta", "field": "affection", "delta": delta})
}

/// Adds a [`hook`], and gives its id.
pub fn add(manager: &Manager, fields: Value) -> String {
    manager.add_hook(hook(fields)).unwrap().0.id
}

pub fn manager(hooks: impl IntoIterator<Item = Value>) -> Manager {
    let manager = Manager::new();
    hooks.into_iter().for_each(|fields| _ = add(&manager, fields));
    manager
}

/// A `ping` for the ids of [`who`], but for the fields given.
pub fn event(fields: Value) -> EventRequest {
    let ping = json!({"type": "ping", "character_id": "mira", "user_id": "lin", "conversation_id": "chat"});
    serde_json::from_value(with(ping, fields)).unwrap()
}

pub fn who() -> Who {
    make!(Who { character_id: "mira".into(), user_id: "lin".into(), conversation_id: "chat".into() })
}

pub async fn emit(manager: &Manager, fields: Value) -> EventAnswer {
    manager.emit(event(fields)).await.unwrap()
}

pub async fn ping(manager: &Manager) -> EventAnswer {
    emit(manager, json!({})).await
}

pub fn statuses(answer: &EventAnswer) -> Vec<Status> {
    answer.logs.iter().map(|log| log.status).collect()
}
