//! Seeded property tests: going between the visual view and JSON loses nothing.

use super::{
    Node,
    draft::{read_param, write_param},
    editor::parse,
};
use cuecard::catalog::{ACTIONS, CONDITIONS, HOOK_FIELDS, Param};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "[a-c开心\"\\\\/~\n{} ]{0,6}".prop_map(Value::from),
    ];
    scalar.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![vec(inner.clone(), 0..3).prop_map(Value::from), vec(("[x~/]{0,2}", inner), 0..3).prop_map(object)]
    })
}

fn object(entries: Vec<(String, Value)>) -> Value {
    entries.into_iter().collect()
}

/// Condition objects in every way of writing them, with unknown keys and malformed groups.
fn conditions() -> impl Strategy<Value = Value> {
    let known = select(CONDITIONS.iter().take(4).map(|info| info.key.to_owned()).collect::<Vec<_>>());
    let malformed = (select(vec!["all", "any", "not"]), any::<i8>()).prop_map(|(key, n)| (key.to_owned(), json!(n)));
    let leaf = prop_oneof![6 => (known, value()), 2 => ("none|[q~/]{0,3}", value()), 1 => malformed];
    let entry = leaf.prop_recursive(4, 24, 4, |entry| {
        let member = vec(entry, 0..3).prop_map(object);
        prop_oneof![("all|any", vec(member.clone(), 0..4).prop_map(Value::from)), ("all|any|not", member)]
    });
    vec(entry, 0..4).prop_map(object)
}

fn params(known: &'static [Param]) -> impl Strategy<Value = Value> {
    let keys: Vec<String> = known.iter().flat_map(Param::spellings).chain(["x", "a/b"]).map(String::from).collect();
    vec((select(keys), value()), 0..6).prop_map(object)
}

fn hook() -> impl Strategy<Value = Value> {
    let action = select(ACTIONS.iter().collect::<Vec<_>>()).prop_flat_map(|info| {
        params(info.params).prop_map(|mut action| {
            action["type"] = info.key.into();
            action
        })
    });
    (params(HOOK_FIELDS), conditions(), "and|or", vec(action, 0..4)).prop_map(
        |(mut hook, conditions, logic, actions)| {
            hook["conditions"] = conditions;
            hook["condition_logic"] = logic.into();
            hook["actions"] = actions.into();
            hook
        },
    )
}

/// What the user sees of a tree: its rows in order, each with its value.
fn seen(node: &Node, hook: &Value) -> Value {
    match &node.members {
        Some(members) => json!([node.key, members.iter().map(|member| seen(member, hook)).collect::<Vec<_>>()]),
        None => json!({ &node.key: hook.pointer(&node.path).unwrap() }),
    }
}

/// The meaning of a condition object, read straight from the JSON, in a world where each condition is a coin toss.
fn holds(conditions: &Value, any: bool, world: u64) -> bool {
    let entry = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("all", Value::Array(items)) => items.iter().all(|item| holds(item, false, world)),
        ("any", Value::Array(items)) => items.iter().any(|item| holds(item, false, world)),
        ("all" | "any", Value::Object(_)) => holds(value, key == "any", world),
        ("not", Value::Object(_)) => !holds(value, false, world),
        _ => cuecard::text::roll(world, key, &value.to_string()) < 0.6,
    };
    let mut entries = conditions.as_object().unwrap().iter().map(entry);
    if any { entries.any(|held| held) } else { entries.all(|held| held) }
}

fn without_conditions(mut hook: Value) -> Value {
    hook["conditions"].take();
    hook
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_json_view_reads_back_what_it_shows(hook in hook()) {
        prop_assert_eq!(parse(&format!("{hook:#}")).unwrap().to_string(), hook.to_string());
    }

    #[test]
    fn rewriting_conditions_keeps_every_row_and_the_meaning(hook in hook()) {
        let (tree, mut written) = (Node::read(&hook), hook.clone());
        tree.write(&mut written);
        prop_assert_eq!(seen(&Node::read(&written), &written), seen(&tree, &hook));
        let any = hook["condition_logic"] == "or";
        for world in 0..16 {
            prop_assert_eq!(holds(&written["conditions"], any, world), holds(&hook["conditions"], any, world));
        }
        prop_assert_eq!(without_conditions(written), without_conditions(hook));
    }

    #[test]
    fn any_edit_of_the_rows_reads_back_as_made(hook in hook(), at in vec(0..2_usize, 0..3), kind in "all|any|not|none") {
        let mut tree = Node::read(&hook);
        if let Some(Node { key, members: Some(members), .. }) = tree.at(&at) {
            // A copy of the first row makes two with one key, and a lone group looks like a wrapper.
            members.extend(members.first().cloned());
            members.push(Node::group(&kind, "", members.clone()));
            members.drain(..at.len().min(members.len() - 1));
            if !at.is_empty() || kind.starts_with('a') {
                *key = kind;
            }
        }
        let mut written = hook.clone();
        tree.write(&mut written);
        prop_assert_eq!(seen(&Node::read(&written), &written), seen(&tree, &hook));
    }

    #[test]
    fn a_control_changes_its_own_place_and_no_other(hook in hook(), typed in "[a-z]{7}") {
        let actions = hook["actions"].as_array().unwrap().iter().enumerate().map(|(at, action)| {
            (format!("/actions/{at}"), ACTIONS.iter().find(|info| action["type"] == info.key).unwrap().params)
        });
        for (path, params) in actions.chain([(String::new(), HOOK_FIELDS)]) {
            for param in params {
                let (old, mut edited) = (read_param(&hook, &path, param), hook.clone());
                write_param(&mut edited, &path, param, typed.as_str().into());
                prop_assert_eq!(read_param(&edited, &path, param), typed.as_str());
                let mut expected = hook.clone();
                if old.is_null() {
                    write_param(&mut expected, &path, param, Value::Null);
                }
                write_param(&mut edited, &path, param, old);
                prop_assert_eq!(edited.to_string(), expected.to_string());
            }
        }
    }
}
