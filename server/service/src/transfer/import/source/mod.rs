//! Tells a file's format by its content, and takes out what it holds as it was written.

mod plain_json;

use super::export_file::ExportFile;
use super::nekobot::{self, Converted, Feeling, Folder, ImportedMemory};
use super::{card, container, pack};
use crate::editing::Stored;
use crate::error::Result;
use crate::json;
use crate::pictures::Picture;
use crate::transfer::pack::Pack;
use crate::transfer::terms::{FORMAT, MAX_FILE_BYTES};
use cuecard::api::ImportReport;
use cuecard::model::{Character, ExecutionLog, Group, Workflow, WorldBook};
use cuecard::{Problem, lenient, say, text::stable_hash};
use plain_json::bare_kind;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// A file up to this size is read whole, even an export, because that gives the best message for a mistake in its JSON.
const SMALL_FILE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Source {
    /// Each thing's kind, its place in the file, and its JSON.
    pub(super) things: Vec<(&'static str, String, Value)>,
    pub(super) rest: Rest,
    pub(super) report: ImportReport,
}

/// What a file holds beside hooks, characters, books, workflows and groups.
#[derive(Default)]
pub struct Rest {
    /// Set if the file is an export. Its hooks, characters and so on are not in `things`, but are read from it one at a
    /// time.
    pub export: Option<ExportFile>,
    pub logs: Vec<ExecutionLog>,
    /// Once-marks: a hook's id, and a conversation in which it has already fired.
    pub marks: Vec<(String, String)>,
    /// The ids of things from another program's file. A stored thing with one of these ids is kept, and not replaced.
    pub derived: HashSet<String>,
    /// Whether the file is one character card, which may be a new version of a stored character.
    pub is_card: bool,
    /// Whether it is NekoBot's folder, whose hooks replace none that is here.
    pub is_nekobot_folder: bool,
    /// The rules in that card.
    pub pack: Option<Pack>,
    /// By the character's id.
    pub pictures: HashMap<String, Picture>,
    /// See [`Converted::readers`].
    pub readers: Vec<(String, Vec<String>)>,
    pub feelings: Vec<Feeling>,
    pub memories: Vec<ImportedMemory>,
}

impl Source {
    pub fn read(bytes: &[u8], file_name: &str) -> Result<Self> {
        let mut source = Self::default();
        source.add(bytes, file_name).map(|()| source)
    }

    /// Reads a file. A large export is streamed, so it may be of any size.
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

    /// Reads NekoBot's folder, or a part of it. Returns false for any other folder.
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
        let converted = nekobot::read_folder(folder)?;
        if folder.files.keys().any(|path| !nekobot::HOOK_FILES.contains(&path.as_str())) {
            self.rest.is_nekobot_folder = true;
            self.add_converted(converted);
        } else {
            self.report.warnings.extend(converted.warnings);
        }
        Ok(())
    }

    fn add_converted(&mut self, converted: Converted) {
        let lists = [
            (Character::KIND, json!(converted.characters)),
            (WorldBook::KIND, json!(converted.books)),
            (Workflow::KIND, json!(converted.workflows)),
            (Group::KIND, json!(converted.groups)),
        ];
        for (kind, list) in lists {
            for thing in list.as_array().into_iter().flatten() {
                self.rest.derived.extend(lenient::text(&thing["id"]));
                self.things.push((kind, String::new(), thing.clone()));
            }
        }
        let rest = &mut self.rest;
        (rest.pictures, rest.readers) = (converted.pictures, converted.readers);
        (rest.feelings, rest.memories) = (converted.feelings, converted.memories);
        self.report.warnings.extend(converted.warnings);
        self.report.formats.push("nekobot".into());
    }

    /// Reads an export. Returns false for any other file.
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
        // What a container unpacks to is held to the stricter limit, since a few bytes can unpack to any number of
        // values.
        let mut value = match container::unwrap(bytes)? {
            Some(card) => json::parse(&card)?,
            None => json::parse_file(bytes)
                .or_else(|problem| card::yaml::parse(bytes, file_name).unwrap_or(Err(problem)))?,
        };
        if value["format"] == FORMAT {
            // `format` and `version` are moved to the front, so that the file is known to be an export before any fault
            // in it is met.
            let version = value["version"].take();
            let mut fields = json::object(json!({"format": FORMAT, "version": version}));
            fields.extend(json::object(value).into_iter().filter(|(key, _)| key != "version"));
            return self.add_export(json::text(&fields).as_bytes()).map(drop);
        }
        let is_ours = bare_kind(&value).is_some();
        if let Some(converted) = nekobot::read_json(&value) {
            self.add_converted(converted);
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
}

fn unreadable(cause: io::Error) -> Problem {
    Problem::new("", "unreadable", say!("the file cannot be read: {cause}", "无法读取文件：{cause}"))
}

/// Makes an id from the content, so that importing the same thing again makes no copy.
pub(super) fn content_id(prefix: &str, json: &Value) -> String {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    format!("{prefix}_{:012x}", stable_hash(&[&sorted.to_string()]) >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{damaged, seeded};
    use crate::transfer::Bundle;
    use cuecard::{Registry, api::ImportOutcome};
    use proptest::prelude::*;
    use proptest::strategy::Union;

    const FILES: [&str; 3] = [
        include_str!("../../../../../../end2end/fixtures/nekobot/hooks.json"),
        include_str!("../../../../../../end2end/fixtures/nekobot/hooks_logs.json"),
        include_str!("../../../../../../end2end/fixtures/nekobot/hooks_trigger_state.json"),
    ];

    /// Whatever is left out has to be reported.
    fn accounts_for_all(bytes: &[u8]) -> bool {
        let Ok(source) = Source::read(bytes, "") else { return true };
        let things = source.things.len();
        let Bundle { hooks, report, .. } = source.check(&Registry::new(), None).unwrap();
        let refused = report.items.iter().filter(|item| item.outcome == ImportOutcome::Refused).count();
        hooks.len() + refused == things && report.warnings.len() >= refused
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn odd_values_are_taken_or_reported(
            value in Union::new(FILES.map(|file| damaged(serde_json::from_str(file).unwrap()))),
        ) {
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
