//! The situation that the preview tries: a user's stored state, with the values that were overridden.

use super::knobs::{Knob, crossings, knobs, state_path, wanted};
use crate::{
    form::{same_value, unescape_key},
    prelude::*,
    rule::{self, Draft, Names, text},
};
use cuecard::{
    api::PastEvent,
    catalog::{self, EVENTS, ValueKind},
    lenient,
    model::ConditionTrace,
};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Scenario {
    /// Only what the user has set. The rest follows the hook and the stored state.
    set: Draft,
    hook: Draft,
    /// The ids of the character, the user and the conversation, once they are known.
    who: Memo<Option<[String; 3]>>,
    stored: Load<Value>,
}

/// Merges `over` into `base` recursively.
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
        let set = Draft::new(json!({}));
        // An id that was set in the preview, even to nothing, wins over the hook's own.
        let chosen = move |path: &str| match set.get(path) {
            Value::Null => Some(hook.text(path)).filter(|id| !id.is_empty()),
            id => Some(text(&id)),
        };
        let pair = Memo::new(move |_| {
            let character = chosen("/character_id").or_else(|| names.first_character()).unwrap_or("character".into());
            (character, chosen("/user_id").unwrap_or("guest".into()))
        });
        let chats = load::<Value>(move || {
            let (character, user) = pair.get();
            api::url("/api/conversations?limit=1", &[("character_id", &character), ("user_id", &user)])
        });
        let who = Memo::new(move |_| {
            let (character, user) = pair.get();
            let latest = chats.current()?.map(|list| list["conversations"][0].clone()).unwrap_or_default();
            // Mood and energy belong to a conversation, so someone who has none gets their own.
            let own =
                || if latest["user_id"] == user { text(&latest["conversation_id"]) } else { format!("try-{user}") };
            let conversation = chosen("/conversation_id").unwrap_or_else(own);
            Some([character, user, conversation])
        });
        // While the next answer is on its way the last one stays, so that the controls do not blink.
        let who = Memo::new(move |last: Option<&Option<[String; 3]>>| who.get().or(last.cloned().flatten()));
        let stored = load(move || {
            let Some([character, user, conversation]) = who.get() else { return String::new() };
            api::url(
                "/api/state",
                &[("character_id", &character), ("user_id", &user), ("conversation_id", &conversation)],
            )
        });
        Self { set, hook, who, stored: stored.polled() }
    }

    /// Whether it is known yet whom the preview is about. Reactive.
    pub fn is_ready(self) -> bool {
        self.who.read().is_some()
    }

    /// What is stored for the user, under `state`. Reactive.
    pub fn stored(self) -> Arc<Value> {
        self.stored.get().unwrap_or_default()
    }

    /// The body of a dry run. Reactive.
    pub fn request(self) -> Value {
        let (hook, set) = (self.hook.json.read(), self.set.json.read());
        let [character_id, user_id, conversation_id] = self.who.get().unwrap_or_default();
        let pattern = text(&hook["event"]);
        let covered = EVENTS.iter().map(|event| event.name).find(|name| catalog::pattern_matches(&pattern, name));
        let event = covered.map_or(pattern.replace('*', "example"), String::from);
        let mut request = json!({
            "event_type": event,
            "character_id": character_id,
            "user_id": user_id,
            "conversation_id": conversation_id,
            "source": "api_test",
            "payload": { "channel": "web", "message": tr("Hello!", "你好！") },
            "state": {},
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
        // The sliders now supply the old and new values, so the event's own `field` must not override them.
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
        let path = StoredValue::new(path);
        // Only the server knows the real time and the number of the turn.
        let real = move || {
            let path = path.get_value();
            let key = match path.as_str() {
                "/time" => "time_range",
                "/weekday" => "weekday_in",
                "/turn_count" => "every_n_turns",
                _ => return self.stored().pointer(&path).cloned(),
            };
            verdicts.read().iter().find(|row| row.key == key).map(|row| row.actual.clone())
        };
        let given = move || {
            let path = path.get_value();
            let own = self.set.json.read().pointer(&path).filter(|_| path == "/state/vars").cloned();
            own.or_else(|| request.read().pointer(&path).cloned())
        };
        let value = Bind::new(
            move || given().or_else(real).unwrap_or_default(),
            move |value| self.set.set(&path.get_value(), value),
        );
        let input = match control {
            ValueKind::TimeRange => rule::time_box(label.clone(), rule::textual(value)),
            _ => rule::control(&label, "", control, value, true),
        };
        let is_pretended = move || match path.get_value().as_str() {
            "/time" | "/weekday" | "/turn_count" => given().is_some(),
            place if place.starts_with("/state/") => {
                given().is_some_and(|given| !same_value(&given, &real().unwrap_or_default()))
            }
            _ => false,
        };
        let name = label.clone();
        let mark = move || self.override_note(path.get_value(), &name);
        view! { <span class="label" aria-hidden="true">{label}</span>{input}{when(is_pretended, mark)} }.into_any()
    }

    /// Marks the value at this path as overridden, with a button that restores the real one.
    fn override_note(self, path: String, label: &str) -> AnyView {
        let field = path.strip_prefix("/state/").filter(|field| *field != "vars").map(String::from);
        let place = path.clone();
        let words = move || match &field {
            Some(field) => {
                let stored = crate::runs::value_text(field, self.stored().pointer(&place).unwrap_or(&Value::Null));
                trf!("Pretended. Stored: {stored}", "假设值。实际保存的是 {stored}")
            }
            None => tr("Pretended", "假设值").into(),
        };
        let (parent, key) =
            path.rsplit_once('/').map(|(parent, key)| (parent.to_owned(), unescape_key(key))).unwrap_or_default();
        let undo = move || {
            self.set.edit(|set| {
                _ = set.pointer_mut(&parent).and_then(Value::as_object_mut).map(|set| set.shift_remove(&key))
            });
        };
        let label = trf!("Use the real value of {label}", "{label}改用实际值");
        let undo = move || {
            view! { <Button class="ghost square small" icon=icons::REFRESH label=label.clone() on_click=undo.clone() /> }.into_any()
        };
        view! { <p class="pretended"><span>{words}</span>{when(move || !self.set.get(&path).is_null(), undo)}</p> }
            .into_any()
    }
}
