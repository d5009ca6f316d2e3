//! Tells a file's format by its content, and takes out what it holds as it was written.

use super::{card, container};
use crate::store::{Credential, Overrides, Secret, tables::Dump};
use crate::{export, json, prelude::*, stored::Stored};
use cuecard::text::stable_hash;
use std::collections::{BTreeMap, HashSet};

const KINDS: [&str; 5] = [Hook::KIND, Character::KIND, WorldBook::KIND, Workflow::KIND, Group::KIND];

#[derive(Default)]
pub struct Source {
    /// Each thing's kind, its place in the file, and its JSON.
    pub(super) things: Vec<(&'static str, String, Value)>,
    pub(super) rest: Rest,
    pub(super) report: ImportReport,
}

/// What a file holds beside the things that users write.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rest {
    pub secrets: Vec<Secret>,
    pub keys: Vec<Credential>,
    pub settings: Option<Overrides>,
    pub tables: BTreeMap<String, Dump>,
    #[serde(skip)]
    pub logs: Vec<ExecutionLog>,
    /// A hook's id, and a conversation in which it has fired its once.
    #[serde(skip)]
    pub marks: Vec<(String, String)>,
    /// The ids that were derived from a card or a lorebook.
    #[serde(skip)]
    pub derived: HashSet<String>,
}

fn is_hook(value: &Value) -> bool {
    ["event", "actions", "conditions"].iter().any(|key| value.get(key).is_some())
}

/// The kind of a thing that is written as the API takes it: with an id, and with no key of another format.
fn bare_kind(value: &Value) -> Option<&'static str> {
    fn is<T: Default + Serialize>(value: &Value, telling: &[&str]) -> bool {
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
    pub fn read(bytes: &[u8], file_name: &str) -> Result<Self, Problem> {
        let mut source = Self::default();
        source.add(bytes, file_name).map(|()| source)
    }

    pub fn add(&mut self, bytes: &[u8], file_name: &str) -> Result<(), Problem> {
        if bytes.trim_ascii().is_empty() {
            return Err(Problem::new("", "empty", say!("the file is empty", "文件是空的")));
        }
        let value = json::parse(container::unwrap(bytes)?.as_deref().unwrap_or(bytes))?;
        let is_ours = value["format"] == export::FORMAT || bare_kind(&value).is_some();
        let format = match card::read(&value, file_name).filter(|_| !is_ours).transpose()? {
            Some(found) => {
                let ids = found.characters.iter().map(|it| &it.id).chain(found.books.iter().map(|it| &it.id));
                self.rest.derived.extend(ids.cloned());
                self.things.extend(
                    found.characters.iter().map(|character| (Character::KIND, String::new(), json!(character))),
                );
                self.things.extend(found.books.iter().map(|book| (WorldBook::KIND, String::new(), json!(book))));
                self.report.warnings.extend(found.warnings);
                found.format
            }
            None => self.add_json(value, file_name)?,
        };
        self.report.formats.push(format.into());
        Ok(())
    }

    fn add_json(&mut self, mut value: Value, file_name: &str) -> Result<&'static str, Problem> {
        let is_list_of = |test: fn(&Value) -> bool| value.as_array().is_some_and(|items| items.iter().any(test));
        let is_envelope = KINDS.iter().any(|kind| value[kind].is_object() || value[format!("{kind}s")].is_array())
            || value["logs"].is_array();
        let is_marks = value.as_object().is_some_and(|marks| {
            marks.values().all(|ids| ids.as_array().is_some_and(|ids| ids.iter().all(|id| lenient::text(id).is_some())))
                && (!marks.is_empty() || file_name.ends_with(export::nekobot::FILES[2]))
        });
        if value["format"] == export::FORMAT {
            let version = lenient::number(&value["version"]).unwrap_or(1.0);
            if version > export::VERSION.into() {
                let message = say!(
                    "this export has format version {version}, from a newer Cuecard",
                    "该导出文件的格式版本为 {version}，来自更新的 Cuecard"
                );
                return Err(Problem::new("/version", "newer_format", message));
            }
            self.add_envelope(&mut value);
            let damaged = |cause| {
                Problem::new("", "broken_file", say!("this export is damaged: {cause}", "导出文件已损坏：{cause}"))
            };
            self.rest = serde_json::from_value(value).map_err(damaged)?;
            Ok(export::FORMAT)
        } else if let Some(kind) = bare_kind(&value) {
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

/// The same for the same content, so that importing it again makes no copy.
pub(super) fn content_id(prefix: &str, json: &Value) -> String {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    format!("{prefix}_{:012x}", stable_hash(&[&sorted.to_string()]) >> 16)
}

pub(super) fn refusal(label: &str, Problem { path, message, message_zh, .. }: Problem) -> Problem {
    Problem::new(&path, "refused", say!("\"{label}\" was not imported: {message}", "“{label}”未导入：{message_zh}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::Bundle;
    use cuecard::Registry;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const FILES: [&str; 3] = [
        include_str!("../../../end2end/fixtures/nekobot/hooks.json"),
        include_str!("../../../end2end/fixtures/nekobot/hooks_logs.json"),
        include_str!("../../../end2end/fixtures/nekobot/hooks_trigger_state.json"),
    ];
    const ODD: [&str; 9] = ["null", "true", "-1", "1e308", "\"\"", "\"{{ 好\"", "[]", "[[7]]", "{\"a\": {}}"];

    fn pointers(value: &Value, path: String) -> Vec<String> {
        let inner: Vec<(String, &Value)> = match value {
            Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), item)).collect(),
            _ => Vec::new(),
        };
        inner
            .into_iter()
            .flat_map(|(key, item)| pointers(item, format!("{path}/{key}")))
            .chain([path.clone()])
            .collect()
    }

    /// Whatever is left out has to be reported.
    fn accounts_for_all(bytes: &[u8]) -> bool {
        let Ok(source) = Source::read(bytes, "") else { return true };
        let things = source.things.len();
        let Bundle { hooks, report, .. } = source.check(&Registry::new(), None).unwrap();
        let refused = report.items.iter().filter(|item| item.outcome == ImportOutcome::Refused).count();
        hooks.len() + refused == things && report.warnings.len() >= refused
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn odd_values_are_taken_or_reported(
            file in prop::sample::select(&FILES[..]),
            edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&ODD[..])), 1..8),
        ) {
            let mut value: Value = serde_json::from_str(file).unwrap();
            for (place, odd) in edits {
                let path = place.get(&pointers(&value, String::new())).clone();
                *value.pointer_mut(&path).unwrap() = serde_json::from_str(odd).unwrap();
            }
            prop_assert!(accounts_for_all(value.to_string().as_bytes()));
        }

        #[test]
        fn a_damaged_byte_is_taken_or_reported_and_a_cut_is_refused(
            file in prop::sample::select(&FILES[..]),
            place in any::<prop::sample::Index>(),
            byte in any::<u8>(),
        ) {
            let mut bytes = file.trim_end().as_bytes().to_vec();
            let place = place.index(bytes.len());
            prop_assert!(Source::read(&bytes[..place], "").is_err());
            bytes[place] = byte;
            prop_assert!(accounts_for_all(&bytes));
        }
    }
}
