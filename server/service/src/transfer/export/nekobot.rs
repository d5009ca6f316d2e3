//! Writes hooks, logs and once-marks as the three files in which NekoBot keeps them.

use crate::error::Result;
use crate::json;
use crate::library::Library;
use crate::service::Service;
use cuecard::api::{LogQuery, Page};
use cuecard::model::{Action, Condition, Hook, TriggerMode};
use cuecard::{catalog, engine::template::is_template, lenient, make};
use cuecard_store::tables::{claims, logs};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const FILES: [&str; 3] = ["hooks.json", "hooks_logs.json", "hooks_trigger_state.json"];
const HOOK_FIELDS: &str = "id name description enabled scope event priority conditions condition_logic actions permissions timeout_ms \
    max_retries trigger_mode character_id conversation_id user_id created_at updated_at";
const LOG_FIELDS: &str =
    "id hook_id event_id status actions_executed error duration_ms conversation_id event_type created_at";
/// How many logs are written, which is as many as NekoBot keeps.
const LOGS: u32 = 500;

fn only(fields: &str, thing: &impl Serialize) -> Value {
    json::object(json!(thing)).into_iter().filter(|(key, _)| fields.split(' ').any(|field| field == key)).collect()
}

fn has_template(value: &Value) -> bool {
    match value {
        Value::String(text) => is_template(text),
        Value::Array(items) => items.iter().any(has_template),
        Value::Object(fields) => fields.values().any(has_template),
        _ => false,
    }
}

fn can_run(hook: &Hook) -> bool {
    use {Action::*, Condition::*};
    let is_original = |action: &Action| {
        matches!(
            action,
            PromptInject(_)
                | Delta { .. }
                | MemoryWrite(_)
                | Log { .. }
                | Message { .. }
                | Workflow { .. }
                | WorldBookAdd { .. }
        )
    };
    hook.conditions
        .iter()
        .all(|clause| matches!(clause.condition, Is(..) | MoodIsNot(_) | AtLeast(..) | AtMost(..) | TimeRange(..)))
        && hook.actions.iter().all(is_original)
        && !has_template(&hook.actions.to_json())
        && matches!(
            hook.trigger_mode,
            TriggerMode::Always | TriggerMode::OncePerTurn | TriggerMode::OncePerConversation
        )
        && hook.cooldown_s.is_none_or(|seconds| seconds == 0.0)
        && hook.daily_limit.is_none()
        && hook.when_spent.is_none()
        && (hook.timezone.is_none() || !hook.conditions.iter().any(|clause| matches!(clause.condition, TimeRange(..))))
        && ![catalog::IDLE, catalog::CRON].contains(&hook.event.as_str())
}

/// The content of `hooks.json`, and the names of the hooks that had to be disabled.
pub fn hooks(library: &Library) -> (Value, Vec<String>) {
    let (mut hooks, mut disabled) = (library.hooks(), Vec::new());
    for hook in &mut hooks {
        if hook.enabled && !can_run(hook) {
            hook.enabled = false;
            disabled.push(hook.name.clone());
        }
        // NekoBot runs no hook twice in a turn.
        if hook.trigger_mode == TriggerMode::OncePerTurn {
            hook.trigger_mode = TriggerMode::Always;
        }
    }
    (hooks.iter().map(plainly).collect(), disabled)
}

/// NekoBot reads values as they are typed, so those that only Cuecard would understand are put in their plain form.
fn plainly(hook: &Hook) -> Value {
    let mut json = only(HOOK_FIELDS, hook);
    let as_number = |value: &mut Value| {
        if let Some(number) = lenient::number(value).filter(|_| value.is_string()) {
            *value = lenient::json_number(number);
        }
    };
    if let Some(conditions) = json["conditions"].as_object_mut() {
        conditions.retain(|key, value| !value.is_null() || key.ends_with("_gte") || key.ends_with("_lte"));
    }
    for clause in hook.conditions.iter() {
        let Some(value) = json["conditions"].pointer_mut(&clause.path) else { continue };
        match &clause.condition {
            Condition::Is(_, text) if value.is_number() => *value = json!(text),
            Condition::TimeRange(from, to) => {
                *value = json!([from, to].map(|at| format!("{:02}:{:02}", at / 60, at % 60)))
            }
            _ => {}
        }
    }
    for action in json["actions"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        if let Some(delta) = action.get("value").filter(|_| action.contains_key("field")).cloned() {
            action.entry("delta").or_insert(delta);
        }
        for (key, value) in action {
            match (key.as_str(), value) {
                ("delta" | "priority" | "importance", value) => as_number(value),
                ("payload", Value::Object(amounts)) => amounts.values_mut().for_each(as_number),
                ("keywords" | "tags", Value::String(words)) => *words = words.replace(['，', '、'], ","),
                _ => {}
            }
        }
    }
    json
}

/// The contents of [`FILES`], and the names of the hooks that had to be disabled.
pub async fn files(service: &Service) -> Result<([String; 3], Vec<String>)> {
    let (hooks, disabled) = hooks(&*service.refresh().await?);
    let latest = logs::list(&LogQuery::default(), &make!(Page { limit: Some(LOGS) }));
    let (latest, spent) = service.store.read((latest, claims::conversation_marks())).await?;
    let logs = latest.logs.iter().rev().filter(|log| !log.test).map(|log| only(LOG_FIELDS, log)).collect();
    let mut marks = BTreeMap::<_, Vec<_>>::new();
    spent.into_iter().for_each(|(hook_id, conversation_id)| marks.entry(hook_id).or_default().push(conversation_id));
    Ok(([hooks, logs, json!(marks)].map(|content| format!("{content:#}\n")), disabled))
}
