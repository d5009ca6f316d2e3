//! Tells a file's format by its content, and takes out what it holds as it was written.

use super::export_file::ExportFile;
use super::nekobot::{self, Feeling, Folder, Moved, Remembered};
use super::refusal::refusal;
use super::{card, container, pack};
use crate::editing::Stored;
use crate::error::Result;
use crate::json;
use crate::pictures::Picture;
use crate::transfer::pack::Pack;
use crate::transfer::terms::{FORMAT, MAX_FILE_BYTES};
use cuecard::api::ImportReport;
use cuecard::model::{Character, ExecutionLog, Group, Hook, LoreEntry, Workflow, WorldBook};
use cuecard::{Problem, lenient, say, text::stable_hash, validate};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A file up to this size is read whole, even an export, which gives the best account of a slip in it.
const SMALL_FILE_BYTES: u64 = 1 << 20;
const KINDS: [&str; 5] = [Hook::KIND, Character::KIND, WorldBook::KIND, Workflow::KIND, Group::KIND];

#[derive(Default)]
pub struct Source {
    /// Each thing's kind, its place in the file, and its JSON.
    pub(super) things: Vec<(&'static str, String, Value)>,
    pub(super) rest: Rest,
    pub(super) report: ImportReport,
}

/// What a file holds beside the things that users write.
#[derive(Default)]
pub struct Rest {
    /// It holds its own things too, which are read from it one at a time.
    pub export: Option<ExportFile>,
    pub logs: Vec<ExecutionLog>,
    /// A hook's id, and a conversation in which it has fired its once.
    pub marks: Vec<(String, String)>,
    /// The ids that came from another program's file, under which what is stored is kept.
    pub derived: HashSet<String>,
    /// Whether the file is one character card, which may be a new version of a stored character.
    pub is_card: bool,
    /// The rules in that card.
    pub pack: Option<Pack>,
    /// By the character's id.
    pub pictures: HashMap<String, Picture>,
    /// See [`Moved::readers`].
    pub readers: Vec<(String, Vec<String>)>,
    pub feelings: Vec<Feeling>,
    pub memories: Vec<Remembered>,
}

fn is_hook(value: &Value) -> bool {
    ["event", "actions", "conditions"].iter().any(|key| value.get(key).is_some())
}

/// The kind of a thing that is written as the API takes it: with an id, and with no key of another format.
fn bare_kind(value: &Value) -> Option<&'static str> {
    fn is<T: Default + Serialize + serde::de::DeserializeOwned>(value: &Value, telling: &[&str]) -> bool {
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
    pub fn read(bytes: &[u8], file_name: &str) -> Result<Self> {
        let mut source = Self::default();
        source.add(bytes, file_name).map(|()| source)
    }

    /// An export may be of any size, and is never in memory whole.
    pub fn add_file(&mut self, mut file: impl Read + Seek, file_name: &str) -> Result<()> {
        let size = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
        if size > SMALL_FILE_BYTES {
            file.rewind().map_err(unreadable)?;
            if self.add_export(&mut file)? {
                return Ok(());
            }
        }
        if size > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            let message = say!(
                "the file is over the limit of {limit} MiB, which only a Cuecard export may pass",
                "文件超过了 {limit} MiB 的上限，只有 Cuecard 导出文件不受此限"
            );
            return Err(Problem::new("", "too_large", message).into());
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(unreadable)?;
        self.add(&bytes, file_name)
    }

    /// Says whether the folder was NekoBot's, or a part of it.
    pub fn add_folder(&mut self, path: &Path) -> Result<bool> {
        let Some(folder) = Folder::from_disk(path)? else { return Ok(false) };
        self.add_nekobot(&folder).map(|()| true)
    }

    fn add_nekobot(&mut self, folder: &Folder) -> Result<()> {
        for path in nekobot::HOOK_FILES {
            if let Some(bytes) = folder.files.get(path) {
                let added = json::parse_file(bytes).and_then(|value| self.add_json(value, path));
                let format = added.map_err(|problem| nekobot::in_file(path, problem))?;
                self.report.formats.push(format.into());
            }
        }
        let moved = nekobot::read_folder(folder)?;
        if folder.files.keys().any(|path| !nekobot::HOOK_FILES.contains(&path.as_str())) {
            self.add_moved(moved);
        } else {
            self.report.warnings.extend(moved.warnings);
        }
        Ok(())
    }

    fn add_moved(&mut self, moved: Moved) {
        let lists = [
            (Character::KIND, json!(moved.characters)),
            (WorldBook::KIND, json!(moved.books)),
            (Workflow::KIND, json!(moved.workflows)),
            (Group::KIND, json!(moved.groups)),
        ];
        for (kind, list) in lists {
            for thing in list.as_array().into_iter().flatten() {
                self.rest.derived.extend(lenient::text(&thing["id"]));
                self.things.push((kind, String::new(), thing.clone()));
            }
        }
        let rest = &mut self.rest;
        (rest.pictures, rest.readers) = (moved.pictures, moved.readers);
        (rest.feelings, rest.memories) = (moved.feelings, moved.memories);
        self.report.warnings.extend(moved.warnings);
        self.report.formats.push("nekobot".into());
    }

    /// Says whether the file was an export.
    fn add_export(&mut self, file: impl Read) -> Result<bool> {
        let Some(export) = ExportFile::read(file)? else { return Ok(false) };
        self.rest.export = Some(export);
        self.report.formats.push(FORMAT.into());
        Ok(true)
    }

    fn add(&mut self, bytes: &[u8], file_name: &str) -> Result<()> {
        if bytes.trim_ascii().is_empty() {
            return Err(Problem::new("", "empty", say!("the file is empty", "文件是空的")).into());
        }
        if let Some(folder) = Folder::from_zip(bytes)?.or_else(|| Folder::from_file(bytes, file_name)) {
            return self.add_nekobot(&folder);
        }
        // What a container unpacks to is held to the stricter limit, since a few bytes can unpack to any number of values.
        let mut value = match container::unwrap(bytes)? {
            Some(card) => json::parse(&card)?,
            None => json::parse_file(bytes)
                .or_else(|problem| card::yaml::parse(bytes, file_name).unwrap_or(Err(problem)))?,
        };
        if value["format"] == FORMAT {
            // With these two in front, a fault anywhere else is reported as a fault of an export.
            let version = value["version"].take();
            let mut fields = json::object(json!({"format": FORMAT, "version": version}));
            fields.extend(json::object(value).into_iter().filter(|(key, _)| key != "version"));
            return self.add_export(json::text(&fields).as_bytes()).map(drop);
        }
        let is_ours = bare_kind(&value).is_some();
        if let Some(moved) = nekobot::read_json(&value) {
            self.add_moved(moved);
            return Ok(());
        }
        let picture = card::picture::take(bytes, &mut value, &mut self.report.warnings);
        self.rest.pack = pack::take(&mut value, &mut self.report.warnings);
        let format = match card::read(&value, file_name).filter(|_| !is_ours).transpose()? {
            Some(found) => {
                self.rest.is_card = !found.characters.is_empty();
                self.rest.pictures.extend(found.characters.iter().map(|it| it.id.clone()).zip(picture));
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

fn unreadable(cause: io::Error) -> Problem {
    Problem::new("", "unreadable", say!("the file cannot be read: {cause}", "无法读取文件：{cause}"))
}

/// The same for the same content, so that importing it again makes no copy.
pub(super) fn content_id(prefix: &str, json: &Value) -> String {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    format!("{prefix}_{:012x}", stable_hash(&[&sorted.to_string()]) >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transfer::{Bundle, tests::pointers};
    use cuecard::{Registry, api::ImportOutcome};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const FILES: [&str; 3] = [
        include_str!("../../../../../end2end/fixtures/nekobot/hooks.json"),
        include_str!("../../../../../end2end/fixtures/nekobot/hooks_logs.json"),
        include_str!("../../../../../end2end/fixtures/nekobot/hooks_trigger_state.json"),
    ];
    const ODD: [&str; 9] = ["null", "true", "-1", "1e308", "\"\"", "\"{{ 好\"", "[]", "[[7]]", "{\"a\": {}}"];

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
