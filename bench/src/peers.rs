//! The same rules in quamina and in zen-engine. Each must find, for every event, the very hooks that Cuecard found.

use crate::{matching::Times, report::micros, rules::Spec};
use quamina::MatcherBuildMode;
use serde_json::{Value, json};
use std::panic::{AssertUnwindSafe, catch_unwind};
use zen_engine::{Decision, Variable, model::GraphContent};

/// The attributes that a hook pins to one value, by their path in the event.
fn pinned(spec: &Spec) -> [(&'static str, Option<&str>); 5] {
    [
        ("event.type", Some(spec.event)),
        ("event.character_id", spec.character.as_deref()),
        ("event.user_id", spec.user.as_deref()),
        ("event.payload.channel", spec.channel),
        ("state.mood", spec.mood),
    ]
}

fn agree(engine: &str, texts: &[String], expected: &[Vec<usize>], find: impl Fn(&String) -> Vec<usize>) {
    for (text, expected) in texts.iter().zip(expected) {
        let mut found = find(text);
        found.sort_unstable();
        assert_eq!(&found, expected, "{engine} and Cuecard disagree on {text}");
    }
}

/// The faster of its two modes. Nothing if both panic, as they can when an automaton outgrows its tables.
pub fn quamina(specs: &[Spec], texts: &[String], expected: &[Vec<usize>]) -> Option<Times> {
    let modes = [MatcherBuildMode::BuiltForSpeed, MatcherBuildMode::BuiltForComfort];
    let times = modes.into_iter().filter_map(|mode| quamina_in(mode, specs, texts, expected));
    times.min_by(|one, other| one.from_json.total_cmp(&other.from_json))
}

fn quamina_in(mode: MatcherBuildMode, specs: &[Spec], texts: &[String], expected: &[Vec<usize>]) -> Option<Times> {
    let mut matcher = quamina::QuaminaBuilder::<usize>::new().with_arena_byte_budget(1 << 32).build().unwrap();
    matcher.set_matcher_build_mode(mode);
    for (index, spec) in specs.iter().enumerate() {
        let (stat, at_least, level) = spec.threshold;
        let mut pattern = json!({"state": {stat: [{"numeric": [if at_least { ">=" } else { "<=" }, level]}]}});
        for (path, value) in pinned(spec) {
            let Some(value) = value else { continue };
            let test = value.strip_suffix('*').map_or(json!([value]), |prefix| json!([{"prefix": prefix}]));
            *path.split('.').fold(&mut pattern, |place, key| &mut place[key]) = test;
        }
        matcher.add_pattern(index, &pattern.to_string()).unwrap();
    }
    let find = |text: &String| matcher.matches_for_event(text.as_bytes()).unwrap();
    // The first match freezes the automaton.
    catch_unwind(AssertUnwindSafe(|| find(&texts[0]))).ok()?;
    agree("quamina", texts, expected, find);
    let from_json = micros(texts, find);
    // It takes only JSON, so the time of its own parser is taken off.
    Some(Times { parsed: from_json - micros(texts, |text| matcher.flatten_only(text.as_bytes()).unwrap()), from_json })
}

/// One compiled decision table that collects every hit, with a column for each attribute, which lets ZEN index it.
pub fn zen(specs: &[Spec], texts: &[String], expected: &[Vec<usize>]) -> Times {
    let columns =
        pinned(&specs[0]).map(|(path, _)| path).into_iter().chain(["state.affection", "state.trust", "state.energy"]);
    let inputs: Vec<Value> = columns.map(|path| json!({"id": path, "name": path, "field": path})).collect();
    let row = |(index, spec): (usize, &Spec)| {
        let (stat, at_least, level) = spec.threshold;
        let mut row = json!({"hook": index.to_string()});
        row[format!("state.{stat}")] = format!("{} {level}", if at_least { ">=" } else { "<=" }).into();
        for (path, value) in pinned(spec) {
            let Some(value) = value else { continue };
            row[path] = value
                .strip_suffix('*')
                .map_or(format!("'{value}'"), |prefix| format!("startsWith($, '{prefix}')"))
                .into();
        }
        row
    };
    let table = json!({
        "hitPolicy": "collect", "inputs": inputs, "outputs": [{"id": "hook", "name": "hook", "field": "hook"}],
        "rules": specs.iter().enumerate().map(row).collect::<Vec<_>>(),
    });
    let graph = json!({
        "nodes": [
            {"id": "in", "name": "in", "type": "inputNode", "content": {}},
            {"id": "table", "name": "table", "type": "decisionTableNode", "content": table},
            {"id": "out", "name": "out", "type": "outputNode", "content": {}},
        ],
        "edges": [{"id": "a", "sourceId": "in", "targetId": "table"}, {"id": "b", "sourceId": "table", "targetId": "out"}],
    });
    let mut decision = Decision::from(serde_json::from_value::<GraphContent>(graph).unwrap());
    decision.compile();

    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let parse = |text: &String| serde_json::from_str::<Variable>(text).unwrap();
    let evaluate = |event: Variable| runtime.block_on(decision.evaluate(event)).unwrap().result;
    agree("zen-engine", texts, expected, |text| {
        let hits = evaluate(parse(text)).to_value();
        hits.as_array().unwrap().iter().map(|hit| hit["hook"].as_f64().unwrap() as usize).collect()
    });
    let events: Vec<Variable> = texts.iter().map(parse).collect();
    Times {
        parsed: micros(&events, |event| evaluate(event.clone())),
        from_json: micros(texts, |text| evaluate(parse(text))),
    }
}
