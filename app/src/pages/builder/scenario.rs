//! The situation that the preview pretends, with a control for each thing that the hook looks at.

use crate::{
    prelude::*,
    rule::{self, Draft, Names, Node, text},
    runs,
};
use cuecard::{
    api::PastEvent,
    catalog::{self, CHANNELS, EVENTS, MOODS, Thing, ValueKind, WEEKDAYS},
    lenient,
    model::{ConditionTrace, Stat, State},
};

/// One thing that can be pretended.
#[derive(Clone, PartialEq)]
struct Knob {
    /// Its place in the request or, under `/before`, the value that a change came from.
    path: String,
    label: String,
    control: ValueKind,
    /// Whether the hook looks at it or changes it.
    relevant: bool,
}

/// Holds only what the user has set. The rest follows the hook.
#[derive(Clone, Copy)]
pub struct Scenario {
    set: Draft,
    hook: Draft,
    names: Names,
}

/// Each condition's key and value, those of the hook first and then those of its `if` actions.
fn conditions(hook: &Value) -> Vec<(String, Value)> {
    let of = |owner: &Value| {
        let leaf = |leaf: &Node| (leaf.key.clone(), owner.pointer(&leaf.path).cloned().unwrap_or_default());
        Node::read(owner).leaves().into_iter().map(leaf).collect::<Vec<_>>()
    };
    let actions = hook["actions"].as_array().into_iter().flatten().flat_map(rule::with_branches);
    [hook].into_iter().chain(actions).flat_map(of).collect()
}

/// The value of the first condition with this key, or null.
fn wanted(hook: &Value, key: &str) -> Value {
    conditions(hook).into_iter().find(|(held, _)| held == key).unwrap_or_default().1
}

/// Each watched field, with a change that crosses its level: the old value and the new.
fn crossings(hook: &Value) -> Vec<(String, f64, f64)> {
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

fn state_path(field: &str) -> String {
    field.strip_prefix("vars.").map_or(rule::child("/state", field), |name| rule::child("/state/vars", name))
}

fn knobs(hook: &Value) -> Vec<Knob> {
    // Names in templates and expressions count too, so the search is in the text.
    let (conditions, written) = (conditions(hook), format!("{}{}", hook["conditions"], hook["actions"]));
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

/// Lays `over` on `base`, object by object.
fn overlay(base: &mut Value, over: &Value) {
    match (base.as_object_mut(), over.as_object()) {
        (Some(base), Some(over)) => {
            over.iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value))
        }
        // Half-typed JSON must not take the place of an object.
        (Some(_), None) => {}
        _ => *base = over.clone(),
    }
}

impl Scenario {
    pub fn new(hook: Draft, names: Names) -> Self {
        Self { set: Draft::new(json!({})), hook, names }
    }

    /// The body of a dry run. Reactive.
    pub fn request(self) -> Value {
        let (hook, set) = (self.hook.json.read(), self.set.json.read());
        let or = |key: &str, otherwise: String| Some(text(&hook[key])).filter(|id| !id.is_empty()).unwrap_or(otherwise);
        let pattern = text(&hook["event"]);
        let covered = EVENTS.iter().map(|event| event.name).find(|name| catalog::pattern_matches(&pattern, name));
        let event = covered.map_or(pattern.replace('*', "example"), String::from);
        let mut request = json!({
            "event_type": event,
            "character_id": or("character_id", self.names.first_character().unwrap_or("character".into())),
            "user_id": or("user_id", "guest".into()),
            "source": "api_test",
            "payload": { "channel": "web", "message": tr("Hello!", "你好！") },
            "state": State::default(),
            "turn_count": 1,
            "seed": 1,
        });
        if pattern == catalog::MODEL_FAILED {
            request["payload"] =
                json!({ "channel": "web", "error": "the model did not answer", "error_zh": "模型没有回答" });
        }
        if pattern == catalog::TIER_CHANGED {
            let tier = wanted(&hook, "tier_is").as_object().and_then(|tiers| tiers.clone().into_iter().next());
            let (field, new) = tier.unwrap_or(("affection".into(), tr("Friend", "朋友").into()));
            overlay(&mut request["payload"], &json!({ "field": field, "new": new, "rising": true }));
        }
        let command = wanted(&hook, "command");
        if let Some(word) = command[0].as_str().or(command.as_str()) {
            request["payload"]["message"] = word.into();
        }
        // A conversation of each user's own, or trying another user would share the first one's mood.
        request["conversation_id"] =
            or("conversation_id", format!("try-{}", text(set.get("user_id").unwrap_or(&request["user_id"])))).into();
        let crossings = crossings(&hook);
        for (field, old, new) in &crossings {
            rule::put(&mut request, &rule::child("/before", field), lenient::json_number(*old));
            rule::put(&mut request, &state_path(field), lenient::json_number(*new));
        }
        overlay(&mut request, &set);
        if !catalog::pattern_matches(&pattern, &text(&request["event_type"])) {
            request["event_type"] = event.into();
        }
        for (field, ..) in &crossings {
            request["payload"][field] =
                json!({ "old": request["before"][field], "new": request.pointer(&state_path(field)) });
        }
        request
    }

    pub fn take(self, past: &PastEvent) {
        let mut set = json!(past.event);
        (set["event_type"], set["now"]) = (set["type"].take(), set["created_at"].take());
        (set["state"], set["turn_count"]) = (json!(past.state), past.turn_count.into());
        let payload = &past.event.payload;
        let single = payload.get("field").zip(payload.get("old")).map(|(field, old)| (text(field), old.clone()));
        let moved = payload.iter().filter_map(|(field, change)| Some((field.clone(), change.get("old")?.clone())));
        let unmoved = crossings(&self.hook.json.read_untracked()).into_iter().map(|(field, ..)| {
            let now = set.pointer(&state_path(&field)).cloned().unwrap_or_default();
            (field, now)
        });
        set["before"] = unmoved.chain(single).chain(moved).collect();
        // The sliders stand for the change from here on.
        if set["before"].get(text(&set["payload"]["field"])).is_some()
            && !crossings(&self.hook.json.read_untracked()).is_empty()
        {
            set["payload"]["field"].take();
        }
        for key in ["channel", "message"] {
            set["payload"][key] = if key == "channel" { past.event.channel() } else { past.event.text(key) }.into();
        }
        _ = set
            .as_object_mut()
            .map(|set| set.retain(|key, value| !(value.is_null() || key == "id" || key == "turn_id")));
        self.set.json.set(set);
    }

    pub fn reset(self) {
        self.set.json.set(json!({}));
    }

    pub fn roll(self) {
        self.set.set("/seed", ((js_sys::Math::random() * 1e9) as u32).into());
    }

    /// The controls that matter to the hook, and the rest folded away.
    pub fn view(self, verdicts: Signal<Vec<ConditionTrace>>) -> AnyView {
        let request = Memo::new(move |_| self.request());
        let knobs = Memo::new(move |_| knobs(&self.hook.json.read()));
        let draw = move |relevant: bool| {
            let knobs = knobs.get();
            let drawn = || {
                knobs
                    .into_iter()
                    .filter(|knob| knob.relevant == relevant)
                    .map(|knob| self.knob(knob, request, verdicts))
                    .collect_view()
            };
            view! { <div class="knobs">{untrack(drawn)}</div> }.into_any()
        };
        let rest =
            fold(tr("Everything else", "其他数值"), RwSignal::new(false), move || dynamic(move || draw(false)));
        [dynamic(move || draw(true)), rest].into_any()
    }

    fn knob(self, knob: Knob, request: Memo<Value>, verdicts: Signal<Vec<ConditionTrace>>) -> AnyView {
        let Knob { path, label, control, .. } = knob;
        let (from, to) = (path.clone(), path);
        let get = move || {
            // Until they are set, the time and the day are the real ones, which only the server knows.
            let real = |key: &str| verdicts.read().iter().find(|row| row.key == key).map(|row| row.actual.clone());
            let own = self.set.json.read().pointer(&from).filter(|_| from == "/state/vars").cloned();
            let value = own.or_else(|| request.read().pointer(&from).cloned());
            value
                .or_else(|| {
                    real(if from == "/time" { "time_range" } else { "weekday_in" })
                        .filter(|_| ["/time", "/weekday"].contains(&from.as_str()))
                })
                .unwrap_or_default()
        };
        let value = Bind::new(get, move |value| self.set.set(&to, value));
        let input = match control {
            ValueKind::TimeRange => rule::time_box(label.clone(), rule::textual(value)),
            _ => rule::control(&label, "", control, value, true),
        };
        view! { <span class="label" aria-hidden="true">{label}</span>{input} }.into_any()
    }
}
