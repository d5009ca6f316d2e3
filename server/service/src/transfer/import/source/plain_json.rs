//! Recognises JSON that names no format by its keys: hooks, logs and once-marks as NekoBot keeps them, and what
//! Cuecard's API returns.

use super::{Source, content_id};
use crate::editing::Stored;
use crate::error::Result;
use crate::json;
use crate::transfer::import::refusal::refusal;
use cuecard::model::{Character, ExecutionLog, Group, Hook, LoreEntry, Workflow, WorldBook};
use cuecard::{Problem, lenient, say, validate};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const KINDS: [&str; 5] = [Hook::KIND, Character::KIND, WorldBook::KIND, Workflow::KIND, Group::KIND];

fn is_hook(value: &Value) -> bool {
    ["event", "actions", "conditions"].iter().any(|key| value.get(key).is_some())
}

/// The kind of a thing that is written as the API takes it: with an id, and with no key of another format.
pub(super) fn bare_kind(value: &Value) -> Option<&'static str> {
    fn is<T: Default + Serialize + DeserializeOwned>(value: &Value, telling: &[&str]) -> bool {
        telling.iter().any(|key| value.get(key).is_some()) && json::unknown_keys(value, &T::default()).is_empty()
    }
    value.get("id").and_then(lenient::text)?;
    let has_our_entries =
        || value["entries"].as_array().is_some_and(|all| all.iter().all(|one| is::<LoreEntry>(one, &["content"])));
    let kinds = [
        (Workflow::KIND, is::<Workflow>(value, &["steps"])),
        (Group::KIND, is::<Group>(value, &["character_ids"])),
        (WorldBook::KIND, is::<WorldBook>(value, &["entries"]) && has_our_entries()),
        (Character::KIND, is::<Character>(value, &["personality", "scenario", "first_message", "initial_state"])),
    ];
    kinds.into_iter().find_map(|(kind, fits)| fits.then_some(kind))
}

fn is_log(value: &Value) -> bool {
    ["hook_id", "status"].iter().all(|key| value.get(key).is_some())
}

impl Source {
    /// Returns the name of the format that the JSON was taken for.
    pub(super) fn add_json(&mut self, mut value: Value, file_name: &str) -> Result<&'static str, Problem> {
        let is_list_of = |test: fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().any(test));
        let is_envelope = KINDS.iter().any(|kind| value[kind].is_object() || value[format!("{kind}s")].is_array())
            || value["logs"].is_array();
        let is_marks = value.as_object().is_some_and(|marks| {
            marks.values().all(|ids| ids.as_array().is_some_and(|ids| ids.iter().all(|id| lenient::text(id).is_some())))
                && (!marks.is_empty() || file_name.ends_with("hooks_trigger_state.json"))
        });
        if let Some(kind) = bare_kind(&value) {
            self.things.push((kind, String::new(), value));
            Ok("api_answer")
        } else if is_hook(&value) {
            self.things.push((Hook::KIND, String::new(), value));
            Ok("hooks")
        } else if is_envelope {
            self.add_envelope(&mut value);
            Ok("api_answer")
        } else if is_list_of(is_log) {
            self.add_logs("", value);
            Ok("logs")
        } else if is_list_of(is_hook) || value == json!([]) {
            self.add_list(Hook::KIND, "", value);
            Ok("hooks")
        } else if is_marks {
            for (hook_id, conversations) in lenient::read::<BTreeMap<String, Vec<String>>>(value)? {
                conversations.iter().chain([&hook_id]).try_for_each(|id| validate::id("", id))?;
                self.rest
                    .marks
                    .extend(conversations.into_iter().filter(|id| !id.is_empty()).map(|id| (hook_id.clone(), id)));
            }
            Ok("marks")
        } else {
            let message = say!(
                "this file's format was not recognised: it holds no hooks, character card, lorebook or Cuecard export",
                "无法识别文件格式：里面没有钩子、角色卡、世界书或 Cuecard 导出数据"
            );
            Err(Problem::new("", "unknown_format", message))
        }
    }

    fn add_envelope(&mut self, envelope: &mut Value) {
        let mut take = |key: &str| envelope.get_mut(key).map(Value::take).unwrap_or_default();
        for kind in KINDS {
            self.things.extend(Some((kind, format!("/{kind}"), take(kind))).filter(|(.., one)| one.is_object()));
            self.add_list(kind, &format!("/{kind}s"), take(&format!("{kind}s")));
        }
        self.add_logs("/logs", take("logs"));
    }

    fn add_list(&mut self, kind: &'static str, path: &str, list: Value) {
        match list {
            Value::Null => {}
            Value::Array(items) => {
                self.things
                    .extend(items.into_iter().enumerate().map(|(index, item)| (kind, format!("{path}/{index}"), item)));
            }
            _ => {
                let problem = Problem::new(path, "wrong_type", say!("expected a list", "应为列表"));
                self.report.warnings.push(refusal(&format!("{kind}s"), problem));
            }
        }
    }

    fn add_logs(&mut self, path: &str, list: Value) {
        let Value::Array(items) = list else { return };
        for (index, item) in items.into_iter().enumerate() {
            let id = content_id("log", &item);
            match lenient::read::<ExecutionLog>(item) {
                Ok(mut log) => {
                    log.id = if log.id.is_empty() { id } else { log.id };
                    self.rest.logs.push(log);
                }
                Err(problem) => self
                    .report
                    .warnings
                    .push(refusal(&format!("log {}", index + 1), problem.under(&format!("{path}/{index}")))),
            }
        }
    }
}
