//! Reads a whole hook or workflow.

use super::{Checked, Context, NAME_AND_EVENT, Report};
use crate::catalog::{self, EVENTS, HOOK_FIELDS, NEWER_FIELDS, PERMISSION_FIELDS, Text, ValueKind};
use crate::model::{
    Action, Condition, Hook, Logic, Object, Permissions, Scope, Stat, Time, TriggerMode, Workflow, Written,
};
use crate::{Lang, Message, lenient};
use serde_json::Value;

/// The keys of a hook that the catalog's fields do not describe.
const STRUCTURE: &[&str] = &["id", "conditions", "actions", "permissions", "revision", "created_at", "updated_at"];

/// An absent id stays empty, and absent times stay at the epoch, for whoever stores the hook to fill in.
pub fn hook(json: &Value, context: &Context) -> Checked<Hook> {
    let mut report = Report::new(context);
    let hook = report.object(json).map(|object| report.hook(object));
    let checked = report.finish(json, hook);
    let is_at = |key: &&str| checked.problems.iter().any(|problem| problem.path.split('/').nth(1) == Some(key));
    match NEWER_FIELDS.iter().copied().find(is_at).filter(|_| !context.thorough) {
        Some(key) => with_own_key(json, key, context),
        None => checked,
    }
}

/// Reads a stored hook that holds something of its own under a key which has since become a field.
fn with_own_key(json: &Value, key: &str, context: &Context) -> Checked<Hook> {
    let mut rest = json.clone();
    let own = rest.as_object_mut().and_then(|fields| fields.shift_remove_entry(key));
    let mut checked = hook(&rest, context);
    checked.value.iter_mut().for_each(|hook| hook.extra.extend(own.clone()));
    checked
}

pub fn workflow(json: &Value, context: &Context) -> Checked<Workflow> {
    let mut report = Report::new(context);
    let workflow = report.object(json).map(|object| {
        let id = report.id(object);
        let name = Some(report.line(object, "name")).filter(|name| !name.trim().is_empty()).unwrap_or(id.clone());
        if name.is_empty() {
            report.refuse("/name", "required", say!("name is required", "请填写名称"));
        }
        Workflow {
            id,
            name,
            description: report.line(object, "description"),
            steps: report.actions("/steps", object.get("steps")),
        }
    });
    report.finish(json, workflow)
}

impl Report<'_> {
    fn object<'v>(&mut self, json: &'v Value) -> Option<&'v Object> {
        self.take("", json.as_object().ok_or_else(|| lenient::mismatch(json, "an object", "对象")))
    }

    fn line(&mut self, object: &Object, key: &str) -> String {
        let value = object.get(key).filter(|value| !value.is_null());
        let text = value.and_then(|value| self.value(&format!("/{key}"), value, ValueKind::Line));
        text.as_ref().and_then(lenient::text).unwrap_or_default()
    }

    fn id(&mut self, object: &Object) -> String {
        let id = self.line(object, "id").trim().to_owned();
        self.take("", super::stored_id(&id));
        id
    }

    fn hook(&mut self, object: &Object) -> Hook {
        let mut p = self.params("", object, HOOK_FIELDS, STRUCTURE);
        for problem in self.problems.iter_mut().filter(|problem| problem.code == "required") {
            problem.message = NAME_AND_EVENT.into();
        }
        let none = Value::Object(Object::new());
        let given = |key: &str| object.get(key).filter(|value| !value.is_null()).unwrap_or(&none);
        let mut permissions = self.permissions(given("permissions"));
        let known = |key: &String| STRUCTURE.contains(&key.as_str()) || catalog::hook_field(key).is_some();
        let hook = Hook {
            id: self.id(object),
            name: p.get("name"),
            description: p.get("description"),
            enabled: p.get("enabled"),
            scope: p.get("scope"),
            event: p.get("event"),
            priority: p.get("priority"),
            conditions: Written::new(given("conditions"), self.clauses("/conditions", given("conditions"), 0)),
            condition_logic: p.get("condition_logic"),
            actions: self.actions("/actions", object.get("actions")),
            when_spent: self.when_spent(object.get("when_spent")),
            permissions: Permissions {
                channels: permissions.get("channels"),
                deny_channels: permissions.get("deny_channels"),
            },
            timeout_ms: p.get("timeout_ms"),
            max_retries: p.get("max_retries"),
            trigger_mode: p.get("trigger_mode"),
            character_id: p.get("character_id"),
            conversation_id: p.get("conversation_id"),
            user_id: p.get("user_id"),
            cooldown_s: p.get("cooldown_s"),
            daily_limit: p.get("daily_limit"),
            idle_s: p.get("idle_s"),
            cron: p.get("cron"),
            cron_per: p.get("cron_per"),
            active_within_days: p.get("active_within_days"),
            timezone: p.get("timezone"),
            revision: lenient::read(given("revision").clone()).unwrap_or(1),
            created_at: time(given("created_at")),
            updated_at: time(given("updated_at")),
            extra: object
                .iter()
                .filter(|(key, _)| !known(key))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        };
        if self.context.thorough {
            self.advise(&hook);
        }
        hook
    }

    fn when_spent(&mut self, value: Option<&Value>) -> Option<Written<Vec<Action>>> {
        // It runs in place of the actions, and so has none of their names.
        self.answer_names.clear();
        value.filter(|value| !value.is_null()).map(|value| self.actions("/when_spent", Some(value)))
    }

    fn permissions(&mut self, value: &Value) -> super::params::Params {
        let object = self.take("/permissions", lenient::read::<Object>(value.clone())).unwrap_or_default();
        self.params("/permissions", &object, PERMISSION_FIELDS, &[])
    }

    /// Warns of what is allowed but is probably not what was meant.
    fn advise(&mut self, hook: &Hook) {
        if hook.condition_logic == Logic::And {
            self.ranges(&hook.conditions);
        }
        self.event_name(&hook.event);
        let scoped = match hook.scope {
            Scope::Character => Some(("character_id", &hook.character_id)),
            Scope::Conversation => Some(("conversation_id", &hook.conversation_id)),
            Scope::User => Some(("user_id", &hook.user_id)),
            Scope::Global => None,
        };
        if let Some((key, _)) = scoped.filter(|(_, id)| id.is_empty()) {
            let Text { en, zh } = field_label(key);
            let message =
                say!("\"{en}\" is empty, so this hook applies to everyone", "没有指定{zh}，这个钩子会对所有人生效");
            self.warn(&format!("/{key}"), "scope_without_id", message.naming(key));
        }
        let listens = |event: &str| catalog::pattern_matches(&hook.event, event);
        for (event, key, set) in
            [(catalog::IDLE, "idle_s", hook.idle_s.is_some()), (catalog::CRON, "cron", hook.cron.is_some())]
        {
            let Text { en, zh } = field_label(key);
            if hook.event == event && !set {
                self.warn(
                    &format!("/{key}"),
                    "no_timer",
                    say!("\"{en}\" is empty, so this timer never goes off", "没有填写“{zh}”，定时不会触发").naming(key),
                );
            } else if set && !listens(event) {
                let Text { en: when, zh: when_zh } = event_label(event);
                self.warn(
                    &format!("/{key}"),
                    "unused",
                    say!("\"{en}\" works only with the event \"{when}\"", "“{zh}”只对“{when_zh}”事件有效")
                        .naming(event),
                );
            }
        }
        if hook.cron_per.is_some() && !listens(catalog::CRON) {
            let Text { en, zh } = field_label("cron_per");
            self.warn("/cron_per", "unused", say!("\"{en}\" works only with a schedule", "“{zh}”只对定时有效"));
        }
        let has_allowance = matches!(hook.trigger_mode, TriggerMode::OncePerConversation | TriggerMode::OncePerUser)
            || hook.cooldown_s.is_some_and(|seconds| seconds > 0.0)
            || hook.daily_limit.is_some_and(|limit| limit > 0);
        if !has_allowance && hook.when_spent.as_ref().is_some_and(|actions| !actions.is_empty()) {
            let message = say!(
                "these never run, since the hook has no once-mark, cooldown or daily limit",
                "钩子没有设置只触发一次、冷却或每日上限，这些动作永远不会执行"
            );
            self.warn("/when_spent", "unused", message);
        }
        for clause in hook.conditions.iter() {
            if let Condition::CrossesAbove(levels) | Condition::CrossesBelow(levels) = &clause.condition {
                let path = format!("/conditions{}", clause.path);
                levels.iter().for_each(|(field, level)| self.crossing(&path, &hook.event, field, *level));
            }
        }
    }

    fn crossing(&mut self, path: &str, pattern: &str, field: &str, level: f64) {
        let stat = Stat::from_key(field);
        let event = if stat.is_some_and(Stat::is_relationship) {
            catalog::RELATIONSHIP_CHANGED
        } else {
            catalog::STATE_CHANGED
        };
        let (field, Text { en, zh }) = (catalog::label(catalog::FIELDS, field, Lang::En), event_label(event));
        if !catalog::pattern_matches(pattern, event) {
            let message =
                say!("a crossing of {field} is seen only by the event \"{en}\"", "只有“{zh}”事件能判断这个数值越线");
            self.warn(path, "wrong_event", message.naming(event));
        } else if let Some(max) = stat.map(Stat::max).filter(|max| !(0.0..=*max).contains(&level)) {
            let message =
                say!("{field} runs from 0 to {max}, so this never holds", "范围是 0 到 {max}，条件永远不成立");
            self.warn(path, "impossible_range", message);
        }
    }

    fn event_name(&mut self, pattern: &str) {
        if pattern.is_empty() || EVENTS.iter().any(|event| catalog::pattern_matches(pattern, event.name)) {
            return;
        }
        let names = EVENTS.iter().flat_map(|event| event.aliases.iter().copied().chain([event.name]));
        let wildcards: Vec<String> =
            EVENTS.iter().filter_map(|event| Some(format!("{}.*", event.name.rsplit_once('.')?.0))).collect();
        let close = |name: &&str| strsim::osa_distance(&pattern.to_lowercase(), name) <= (name.len() / 6).clamp(1, 3);
        let Message { en, zh } = super::hint(pattern, names.chain(wildcards.iter().map(String::as_str)).filter(close));
        if !en.is_empty() {
            let message = say!("Cuecard never raises \"{pattern}\"{en}", "Cuecard 不会发出事件“{pattern}”{zh}");
            self.warn("/event", "unknown_event", message);
        } else if pattern.strip_suffix(".*").unwrap_or(pattern).contains('*') {
            let message =
                say!("a star is a wildcard only in \"*\" and \"prefix.*\"", "星号只有写成“*”或“前缀.*”时才是通配符");
            self.warn("/event", "unknown_event", message);
        }
    }
}

fn field_label(key: &'static str) -> Text {
    catalog::hook_field(key).map_or(catalog::t(key, key), |field| field.label)
}

fn event_label(name: &'static str) -> Text {
    catalog::event_info(name).map_or(catalog::t(name, name), |event| event.label)
}

/// RFC 3339, or the same without a zone, taken as UTC.
fn time(value: &Value) -> Time {
    let text = value.as_str().unwrap_or_default();
    text.parse().or_else(|_| format!("{text}Z").parse()).unwrap_or_default()
}
