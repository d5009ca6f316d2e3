//! The index against a plain scan, which reads the hooks' JSON and shares no code with the engine.

use crate::support::*;
use cuecard::engine::{Record, Rule, Rules};
use proptest::{collection::vec, prelude::*, sample::select};
use std::collections::BTreeMap;

const PATTERNS: &[&str] = &["*", "a", "a.*", "a.b", "a.b.*", "a*", "pipeline.before_model_call", "model.*"];
const KINDS: &[&str] = &["a", "a.b", "a.b.c", "a*", "a.*", "model.before_call"];
const IDS: &[&str] = &["", "x", "x", "y"];
const MESSAGES: &[&str] = &["", "go", "go on", "stop it", "gone"];
const MOODS: &[&str] = &["happy", "开心", "sad"];

fn conditions() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        3 => (select(&["character_id", "user_id", "channel", "event_source"][..]), select(IDS).prop_map(Value::from)),
        1 => (select(&["mood_is", "mood_is_not"][..]), select(MOODS).prop_map(Value::from)),
        2 => (Just("command"), vec(select(&["go", "/GO", "stop", "go on"][..]), 0..3).prop_map(Value::from)),
        1 => (select(&["trust_gte", "trust_lte"][..]), (0..3).prop_map(Value::from)),
    ];
    let entry = leaf.prop_recursive(2, 6, 2, |entry| {
        let object = vec(entry, 1..3).prop_map(Value::from_iter);
        prop_oneof![
            (Just("not"), object.clone()),
            (select(&["all", "any"][..]), vec(object, 0..3).prop_map(Value::from)),
        ]
    });
    vec(entry, 0..3).prop_map(Value::from_iter)
}

prop_compose! {
    fn any_hook()(
        event in select(PATTERNS), scope in select(&["global", "character", "user", "conversation"][..]),
        ids in vec(select(IDS), 3), conditions in conditions(), logic in select(&["and", "and", "or"][..]),
        priority in 0..3, enabled in prop::bool::weighted(0.9),
    ) -> Value {
        hook(json!({
            "event": event, "scope": scope, "character_id": ids[0], "user_id": ids[1], "conversation_id": ids[2],
            "conditions": conditions, "condition_logic": logic, "priority": priority, "enabled": enabled,
        }))
    }
}

prop_compose! {
    fn any_record()(kind in select(KINDS), ids in vec(select(IDS), 5), mood in select(MOODS), trust in 0..3, message in select(MESSAGES)) -> Value {
        let event = json!({
            "type": kind, "character_id": ids[0], "user_id": ids[1], "conversation_id": ids[2], "source": ids[3],
            "payload": {"channel": ids[4], "message": message},
        });
        json!({"event": event, "state": {"mood": mood, "trust": trust}})
    }
}

fn holds(key: &str, value: &Value, record: &Value) -> bool {
    let (event, state) = (&record["event"], &record["state"]);
    let all = |object: &Value| object.as_object().unwrap().iter().all(|(key, value)| holds(key, value, record));
    match key {
        "all" => value.as_array().unwrap().iter().all(all),
        "any" => value.as_array().unwrap().iter().any(all),
        "not" => !all(value),
        "mood_is" => (value == "sad") == (state["mood"] == "sad"),
        "mood_is_not" => !holds("mood_is", value, record),
        "trust_gte" => state["trust"].as_i64() >= value.as_i64(),
        "trust_lte" => state["trust"].as_i64() <= value.as_i64(),
        "command" => value.as_array().unwrap().iter().any(|command| {
            let command = command.as_str().unwrap().trim_start_matches('/').to_lowercase();
            format!("{} ", event["payload"]["message"].as_str().unwrap()).starts_with(&format!("{command} "))
        }),
        "channel" => event["payload"]["channel"] == *value,
        "event_source" => event["source"] == *value,
        id => event[id] == *value,
    }
}

fn fires(hook: &Value, record: &Value) -> bool {
    let kind = record["event"]["type"].as_str().unwrap();
    let listens = match hook["event"].as_str().unwrap() {
        "*" => true,
        "pipeline.before_model_call" => kind == "model.before_call",
        pattern if pattern.ends_with(".*") => kind.starts_with(pattern.trim_end_matches('*')),
        name => kind == name,
    };
    let id = format!("{}_id", hook["scope"].as_str().unwrap());
    let in_scope = hook["scope"] == "global" || hook[&id] == "" || hook[&id] == record["event"][&id];
    let results: Vec<_> =
        hook["conditions"].as_object().unwrap().iter().map(|(key, value)| holds(key, value, record)).collect();
    let met = !results.contains(&false) || (hook["condition_logic"] == "or" && results.contains(&true));
    hook["enabled"] == true && listens && in_scope && met
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn the_index_finds_what_a_plain_scan_finds(
        edits in vec((0..25i64, prop::option::weighted(0.85, any_hook())), 0..60),
        records in vec(any_record(), 20),
    ) {
        let (mut rules, mut plain, mut versions) = (Rules::default(), BTreeMap::new(), Vec::new());
        for (step, (id, hook)) in edits.into_iter().enumerate() {
            if step == 20 {
                // A reader that still holds an earlier set must not see the edits after it.
                versions.push((rules.clone(), plain.clone()));
            }
            if let Some(hook) = hook {
                rules.insert(Rule::new(serde_json::from_value(with(hook.clone(), json!({"id": id}))).unwrap(), id));
                plain.insert(id, hook);
            } else {
                prop_assert_eq!(rules.remove(&id.to_string()).is_some(), plain.remove(&id).is_some());
            }
        }
        versions.push((rules, plain));
        for (rules, plain) in &versions {
            for record in &records {
                let mut expected: Vec<i64> = plain.keys().copied().filter(|id| fires(&plain[id], record)).collect();
                expected.sort_by_key(|id| plain[id]["priority"].as_i64());
                let parsed: Record = serde_json::from_value(record.clone()).unwrap();
                let found: Vec<i64> = rules.matching(&parsed).iter().map(|rule| rule.order).collect();
                prop_assert_eq!(found, expected, "{}", record);
                let listeners = rules.select(|rule| rule.hook.enabled && rule.listens_to(&parsed.event.kind));
                prop_assert_eq!(rules.listening(&parsed.event.kind).count(), listeners.len());
            }
        }
    }
}
