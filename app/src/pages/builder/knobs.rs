//! The values that a preview can override, and which of them matter to a hook.

use crate::{
    prelude::*,
    rule::{self, Node, text},
    runs,
};
use cuecard::{
    catalog::{CHANNELS, MOODS, Thing, ValueKind, WEEKDAYS},
    lenient,
    model::Stat,
};

/// The control for one value that the preview can override.
#[derive(Clone, PartialEq)]
pub struct Knob {
    /// A pointer into the dry run's request. Those under `/before` hold the old value of a change.
    pub path: String,
    pub label: String,
    pub control: ValueKind,
    /// Whether the hook looks at it or changes it.
    pub relevant: bool,
}

/// Each condition's key and value, those of the hook first and then those of its `if` actions.
fn conditions(hook: &Value) -> Vec<(String, Value)> {
    let of = |owner: &Value| {
        let leaf = |leaf: &Node| (leaf.key.clone(), owner.pointer(&leaf.path).cloned().unwrap_or_default());
        Node::read(owner).leaves().into_iter().map(leaf).collect::<Vec<_>>()
    };
    [hook].into_iter().chain(rule::all_actions(hook)).flat_map(of).collect()
}

/// The value of the first condition with this key, or null.
pub fn wanted(hook: &Value, key: &str) -> Value {
    conditions(hook).into_iter().find(|(held, _)| held == key).unwrap_or_default().1
}

/// Each watched field, with a change that crosses its level: the old value and the new.
pub fn crossings(hook: &Value) -> Vec<(String, f64, f64)> {
    let mut found = Vec::new();
    for (key, levels) in conditions(hook).iter().filter(|(key, _)| key.starts_with("crosses_")) {
        for (field, level) in levels.as_object().into_iter().flatten() {
            let (level, step) = (
                lenient::number(level).unwrap_or_default(),
                Stat::from_key(field).map_or(1.0, |stat| stat.max() / 20.0),
            );
            found.push((field.clone(), if key == "crosses_above" { level - step } else { level + step }, level));
        }
    }
    found
}

pub fn state_path(field: &str) -> String {
    field.strip_prefix("vars.").map_or(rule::child("/state", field), |name| rule::child("/state/vars", name))
}

pub fn knobs(hook: &Value) -> Vec<Knob> {
    // Search the JSON as text, to also find names inside templates and expressions.
    let written = format!("{}{}{}", hook["conditions"], hook["actions"], hook["when_spent"]);
    let conditions = conditions(hook);
    let asks = |key: &str| conditions.iter().any(|(asked, _)| asked == key);
    let quotes = |name: &str| written.contains(&format!("{{ {name}")) || written.contains(&format!("{{{{{name}"));
    let knob = |path: &str, label: &str, control: ValueKind, relevant: bool| Knob {
        path: path.into(),
        label: label.into(),
        control,
        relevant,
    };
    let level = |field: &str| {
        Stat::from_key(field)
            .map_or(ValueKind::Number { min: f64::MIN, max: f64::MAX }, |stat| ValueKind::Slider { max: stat.max() })
    };
    let moody =
        asks("mood_is") || asks("mood_is_not") || written.contains("\"mood\"") || written.contains("state.mood ");
    let mut knobs = vec![knob("/state/mood", &runs::field_label("mood"), ValueKind::Suggest(MOODS), moody)];
    for (field, ..) in crossings(hook) {
        let name = runs::field_label(&field);
        knobs.push(knob(&rule::child("/before", &field), &trf!("{name} before", "之前的{name}"), level(&field), true));
        knobs.push(knob(&state_path(&field), &name, level(&field), true));
    }
    for field in Stat::ALL.iter().map(|stat| stat.key()) {
        if knobs.iter().all(|knob| knob.path != state_path(field)) {
            knobs.push(knob(&state_path(field), &runs::field_label(field), level(field), written.contains(field)));
        }
    }
    for (key, variables) in conditions.iter().filter(|(key, _)| key.starts_with("var_")) {
        for (name, _) in variables.as_object().into_iter().flatten() {
            let (path, control) =
                (rule::child("/state/vars", name), if key == "var_is" { ValueKind::Scalar } else { level("") });
            if knobs.iter().all(|knob| knob.path != path) {
                knobs.push(knob(&path, name, control, true));
            }
        }
    }
    let limited = hook["permissions"].as_object().is_some_and(|lists| lists.values().any(|list| *list != json!([])));
    let pattern = text(&hook["event"]);
    knobs.extend([
        knob(
            "/payload/message",
            tr("Message", "消息"),
            ValueKind::Line,
            ["command", "message_contains", "message_matches"].into_iter().any(asks)
                || quotes("message")
                || super::cost::asks_model(hook),
        ),
        knob("/payload/reply", tr("Reply", "回复"), ValueKind::Line, written.contains("reply_") || quotes("reply")),
        knob("/time", tr("Time", "时间"), ValueKind::TimeRange, asks("time_range")),
        knob("/weekday", tr("Day", "星期"), ValueKind::Choice(WEEKDAYS), asks("weekday_in")),
        knob(
            "/turn_count",
            tr("Turn number", "第几轮"),
            ValueKind::Integer { min: 0.0, max: 1e6 },
            asks("every_n_turns"),
        ),
        knob("/payload/channel", tr("Channel", "频道"), ValueKind::Suggest(CHANNELS), asks("channel") || limited),
        knob("/payload/tool_name", tr("Tool", "工具"), ValueKind::Line, asks("tool_name_in")),
        knob("/source", tr("Source", "事件来源"), ValueKind::Line, asks("event_source")),
        knob("/state/vars", tr("Variables", "变量"), ValueKind::Json, written.contains("vars.")),
        knob("/event_type", tr("Event", "事件"), ValueKind::Event, pattern.ends_with('*')),
        knob("/character_id", tr("Character", "角色"), ValueKind::Reference(Thing::Character), true),
        knob("/user_id", tr("User", "用户"), ValueKind::Reference(Thing::User), true),
        knob(
            "/conversation_id",
            tr("Conversation", "会话"),
            ValueKind::Reference(Thing::Conversation),
            hook["scope"] == "conversation",
        ),
    ]);
    knobs.retain(|knob| knob.relevant || !["/time", "/weekday", "/event_type"].contains(&knob.path.as_str()));
    knobs
}
