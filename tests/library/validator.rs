//! What is refused, and what is saved with a warning.

use crate::support::*;
use cuecard::catalog::{ACTIONS, CONDITIONS, GROUP_KEYS, HOOK_FIELDS};
use cuecard::{Manager, Problem, model::Hook};
use proptest::{collection::vec, prelude::*, sample::select};

fn places(problems: &[Problem]) -> Vec<(&str, &str)> {
    problems.iter().map(|problem| (problem.path.as_str(), problem.code.as_str())).collect()
}

fn nested(key: &str, levels: usize) -> Value {
    (0..levels).fold(json!({"trust_gte": 1}), |inner, _| json!({key: inner}))
}

#[test]
fn a_fault_is_refused_with_its_place() {
    let action = |action: Value| json!({"actions": [say("fine"), action]});
    for (fields, path, code) in [
        (json!({"name": " "}), "/name", "required"),
        (json!({"id": "logs"}), "/id", "reserved_id"),
        (json!({"priority": "soon"}), "/priority", "wrong_type"),
        (json!({"timeout_ms": 60_001}), "/timeout_ms", "out_of_range"),
        (json!({"trigger_mode": "twice"}), "/trigger_mode", "unknown_value"),
        (json!({"event": "timer.cron", "cron": "61 * * * *"}), "/cron", "bad_cron"),
        (json!({"timezone": "Mars/Olympus"}), "/timezone", "bad_timezone"),
        (
            json!({"conditions": {"any": [{"time_range": ["8:00", "25:00"]}]}}),
            "/conditions/any/0/time_range/1",
            "wrong_type",
        ),
        (json!({"conditions": {"message_matches": "("}}), "/conditions/message_matches", "bad_regex"),
        (json!({"conditions": {"expr": "1 +"}}), "/conditions/expr", "bad_expr"),
        (json!({"conditions": nested("not", 17)}), &format!("/conditions{}", "/not".repeat(17)), "too_deep"),
        (json!({"notes": nested("a", 100)}), "", "too_deep"),
        (json!({"actions": vec![say("hi"); 65]}), "/actions", "too_many"),
        (action(json!({"type": "state_delta", "payload": {"a/b": 1}})), "/actions/1/payload/a~1b", "unknown_value"),
        (action(json!({"type": "webhook", "url": "ftp://example.com"})), "/actions/1/url", "bad_url"),
    ] {
        let refusal = Manager::new().add_hook(hook(fields)).unwrap_err();
        assert_eq!(places(&refusal.problems), [(path, code)]);
    }
}

#[test]
fn a_likely_mistake_is_saved_with_a_warning() {
    for (fields, path, code, words) in [
        (
            json!({"conditions": {"afection_lte": 1}}),
            "/conditions/afection_lte",
            "unknown_condition",
            "\"affection_lte\"",
        ),
        (json!({"conditions": {"trust_gte": "high"}}), "/conditions/trust_gte", "not_a_number", "counts as 0"),
        (
            json!({"conditions": {"trust_gte": 9, "all": [{"trust_lte": 1}]}}),
            "/conditions/all/0/trust_lte",
            "impossible_range",
            "9",
        ),
        (json!({"event": "model.befor_call"}), "/event", "unknown_event", "\"model.before_call\""),
        (json!({"scope": "user"}), "/user_id", "scope_without_id", "everyone"),
        (json!({"actions": [say("{{ usr_id }}")]}), "/actions/0/content", "unknown_name", "\"user_id\""),
        (json!({"actions": [say("{{ oops")]}), "/actions/0/content", "bad_template", "as written"),
        (
            json!({"actions": [{"type": "workflow", "workflow": "gone"}]}),
            "/actions/0/workflow",
            "missing_workflow",
            "gone",
        ),
    ] {
        let (_, warnings) = Manager::new().add_hook(hook(fields)).unwrap();
        assert_eq!(places(&warnings), [(path, code)]);
        assert!(warnings[0].message.contains(words), "{}", warnings[0]);
    }
}

#[test]
fn every_condition_and_action_of_the_catalog_is_read_as_itself() {
    for info in CONDITIONS {
        let starter: Value = serde_json::from_str(info.starter).unwrap();
        let conditions = json!({info.key: if starter == "" { json!("x") } else { starter }});
        let (hook, _) = Manager::new().add_hook(hook(json!({"conditions": conditions}))).unwrap();
        assert!(!matches!(hook.conditions[0].condition, cuecard::model::Condition::Unknown), "{}", info.key);
    }
    let kinds = ACTIONS.iter().map(|info| {
        let starter: Value = serde_json::from_str(&info.starter.replace("\"\"", "\"x\"")).unwrap();
        let action = with(starter, json!({"type": info.key, "url": "https://example.com"}));
        std::mem::discriminant(&Manager::new().add_hook(hook(json!({"actions": [action]}))).unwrap().0.actions[0])
    });
    // The two deltas share a variant.
    assert_eq!(kinds.collect::<std::collections::HashSet<_>>().len(), ACTIONS.len() - 1);
}

/// Any JSON, leaning toward the words that mean something somewhere in a hook.
fn any_json() -> impl Strategy<Value = Value> + Clone {
    let words = [
        "mood",
        "energy",
        "affection",
        "vars.x",
        "ping",
        "*",
        "mon",
        "８：００",
        "24:00",
        "true",
        "1e999",
        "user",
        "* * * * *",
    ];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-1..4).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        select(words.to_vec()).prop_map(Value::from),
        r#"(\{\{|\}\}|\{%|%\}|\$|1|好|"|\(|\)|/|~|,| |payload|\.){0,6}"#.prop_map(Value::from),
    ];
    let keys = CONDITIONS.iter().map(|info| info.key).chain(GROUP_KEYS.iter().copied()).chain(words);
    let key = select(keys.collect::<Vec<_>>());
    leaf.prop_recursive(2, 8, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((key.clone(), inner), 0..3).prop_map(Value::from_iter)
        ]
    })
}

/// A sound hook with any JSON in one place.
fn damaged_hook() -> impl Strategy<Value = Value> {
    let fields = HOOK_FIELDS.iter().map(|field| field.key);
    let fields = fields.chain(["id", "conditions", "actions", "permissions", "revision", "created_at"]);
    let conditions = CONDITIONS.iter().map(|info| info.key).chain(GROUP_KEYS.iter().copied());
    let params = ACTIONS.iter().flat_map(|info| info.params.iter().map(|param| (info.key, info.starter, param.key)));
    let json = any_json();
    let in_action = |((kind, starter, key), value): ((&str, &str, &str), Value)| {
        let starter = serde_json::from_str(&starter.replace("\"\"", "\"1\"")).unwrap();
        json!({"actions": [with(starter, json!({"type": kind, key: value}))]})
    };
    prop_oneof![
        (select(fields.collect::<Vec<_>>()), json.clone()).prop_map(|(key, value)| json!({key: value})),
        (select(conditions.collect::<Vec<_>>()), json.clone())
            .prop_map(|(key, value)| json!({"conditions": {key: value}})),
        (select(params.collect::<Vec<_>>()), json).prop_map(in_action),
    ]
    .prop_map(hook)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_json_is_refused_with_a_cause_or_runs_and_round_trips(json in damaged_hook(), value in any_json()) {
        let manager = Manager::new();
        match manager.add_hook(json) {
            Err(refusal) => {
                prop_assert!(!refusal.problems.is_empty());
                prop_assert!(refusal.problems.iter().all(|it| it.path.starts_with('/') && !it.message_zh.is_empty()));
            }
            Ok((hook, _)) => {
                prop_assert_eq!(&serde_json::from_str::<Hook>(&serde_json::to_string(&hook)?)?, &hook);
                let payload = json!({"message": value, "reply": "好1", "affection": value, "channel": value});
                let answer = manager.test(event(json!({"type": hook.event, "payload": payload})))?;
                prop_assert_eq!(answer.trace.unwrap()[0].fired, answer.logs.iter().any(|log| log.status.key() != "denied"));
            }
        }
    }
}
