//! The files of a NekoBot folder, from a disk or from a zip, by their paths below the folder's root.

use crate::pictures;
use cuecard::{Problem, say};
use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::Path;
use zip::ZipArchive;

pub const HOOK_FILES: [&str; 3] =
    ["data/web/hooks.json", "data/web/hooks_logs.json", "data/web/hooks_trigger_state.json"];
pub const ACTIVE_CARD: &str = "resources/prompts/personality.json";
pub const PRESETS: &str = "data/web/custom_personality_presets.json";
pub const PROFILES: &str = "data/character/profiles.json";
pub const BOOKS: &str = "data/world_books.json";
pub const RELATIONSHIPS: &str = "data/character/relationships.json";
pub const STATES: &str = "data/character/states.json";
pub const MEMORIES: [&str; 2] = ["data/memories.json", "data/web/memories.json"];
pub const MEMORY_FILES: &str = "data/web/memory_fs.json";
pub const WORKFLOWS: &str = "data/web/workflows.json";
pub const GROUPS: &str = "data/web/groups.json";
/// The card in an export of characters. Its portrait lies beside it.
pub const EXPORTED_CARD: &str = "character.json";
pub const PORTRAITS: &str = "nbot/web/static/uploads/portraits/";

const OTHER_FILES: [&str; 9] =
    [ACTIVE_CARD, PRESETS, PROFILES, BOOKS, RELATIONSHIPS, STATES, MEMORY_FILES, WORKFLOWS, GROUPS];
/// What may be missing from the front of a path, when someone has packed or copied only a part of the folder.
const PARTS: [&str; 3] = ["", "data/", "data/web/"];
const DATA_FOLDERS: [&str; 3] = ["data/", "data/web/", "data/character/"];
/// The most that the files which are read may add up to.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub struct Folder {
    pub files: BTreeMap<String, Vec<u8>>,
    /// The data files that are not read.
    pub unread: Vec<String>,
    size: u64,
}

fn known_files() -> impl Iterator<Item = &'static str> {
    HOOK_FILES.into_iter().chain(MEMORIES).chain(OTHER_FILES)
}

/// Returns the files by which a folder is recognised as this part. `data/memories.json` is not one, since `data/web`
/// has a file of that name too.
fn telling_files(part: &'static str) -> impl Iterator<Item = &'static str> {
    known_files()
        .filter_map(move |file| file.strip_prefix(part))
        .filter(move |file| part != "data/" || *file != "memories.json")
}

/// Splits a path into its folder, with the last slash, and its file name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn unreadable(path: &str, cause: impl std::fmt::Display) -> Problem {
    Problem::new("", "broken_file", say!("{path} cannot be read: {cause}", "无法读取 {path}：{cause}"))
}

impl Folder {
    /// NekoBot's folder, its `data` or its `data/web`. Returns `None` if it holds none of NekoBot's files.
    pub fn from_disk(path: &Path) -> Result<Option<Self>, Problem> {
        let path = path.canonicalize().map_err(|cause| unreadable(&path.to_string_lossy(), cause))?;
        // Most of NekoBot's data lies outside `data/web`.
        let levels_up = PARTS.iter().rposition(|part| !part.is_empty() && path.ends_with(part)).unwrap_or(0);
        let root = path.ancestors().nth(levels_up).unwrap_or(&path);
        let holds = |part: &&'static str| telling_files(part).any(|file| root.join(file).is_file());
        let Some(part) = PARTS.into_iter().find(holds) else { return Ok(None) };

        let mut folder = Self::default();
        for inner in DATA_FOLDERS.into_iter().chain([split(ACTIVE_CARD).0, PORTRAITS]) {
            let Some(Ok(entries)) = inner.strip_prefix(part).map(|inner| root.join(inner).read_dir()) else { continue };
            for entry in entries.flatten().filter(|entry| entry.path().is_file()) {
                folder.add(format!("{inner}{}", entry.file_name().to_string_lossy()), || {
                    std::fs::File::open(entry.path())
                })?;
            }
        }
        Ok(Some(folder))
    }

    /// A zip of the folder at any depth, or an export of characters. Returns `None` for any other file.
    pub fn from_zip(bytes: &[u8]) -> Result<Option<Self>, Problem> {
        let archive = bytes.starts_with(b"PK").then(|| ZipArchive::new(Cursor::new(bytes)).ok()).flatten();
        let Some(mut archive) = archive.filter(|archive| archive.index_for_name("card.json").is_none()) else {
            return Ok(None);
        };
        // Windows has written backslashes and names in its own code page, and macOS adds a folder of its own.
        let names = archive.file_names_raw().map(|name| String::from_utf8_lossy(name).replace('\\', "/"));
        let names: Vec<(usize, String)> =
            names.enumerate().filter(|(_, name)| !name.starts_with("__MACOSX/")).collect();
        let is_export = names.iter().any(|(_, name)| split(name).1 == EXPORTED_CARD)
            && !names.iter().any(|(_, name)| name == "manifest.json");
        let Some((prefix, part)) = root_among(&names).or(is_export.then_some(("", ""))) else { return Ok(None) };

        let mut folder = Self::default();
        for (index, name) in &names {
            if let Some(inner) = name.strip_prefix(prefix) {
                folder.add(format!("{part}{inner}"), || archive.by_index(*index).map_err(io::Error::other))?;
            }
        }
        Ok(Some(folder))
    }

    /// One of the files of state or memories, which are known by their names.
    pub fn from_file(bytes: &[u8], file_name: &str) -> Option<Self> {
        let name = file_name.rsplit(['/', '\\']).next()?;
        let path = [RELATIONSHIPS, STATES, MEMORIES[0], MEMORY_FILES].into_iter().find(|path| split(path).1 == name)?;
        Some(Self { files: [(path.into(), bytes.into())].into(), ..Self::default() })
    }

    fn add<R: Read>(&mut self, path: String, open: impl FnOnce() -> io::Result<R>) -> Result<(), Problem> {
        let (parent, name) = split(&path);
        let is_in_export = parent.matches('/').count() <= 2 && !DATA_FOLDERS.contains(&parent);
        let is_picture = parent == PORTRAITS && !name.is_empty() || is_in_export && name.starts_with("portrait.");
        let is_known = known_files().any(|known| known == path) || is_in_export && name == EXPORTED_CARD;
        if !is_picture && !is_known {
            let is_data = DATA_FOLDERS.contains(&parent) && !name.is_empty() && !name.starts_with('.');
            self.unread.extend(is_data.then_some(path));
            return Ok(());
        }
        // One byte past a limit shows that the file is over it.
        let limit = if is_picture { pictures::MAX_BYTES as u64 } else { MAX_BYTES - self.size } + 1;
        let mut bytes = Vec::new();
        open().and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(|cause| unreadable(&path, cause))?;
        self.size += bytes.len() as u64;
        if self.size > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            let message = say!(
                "with {path}, NekoBot's files are over the limit of {limit} MiB",
                "算上 {path}，NekoBot 的文件超过了 {limit} MiB 的上限"
            );
            return Err(Problem::new("", "too_large", message));
        }
        self.files.insert(path, bytes);
        Ok(())
    }
}

/// Finds NekoBot's root among a zip's names. Returns the prefix to take off each name, and the one of [`PARTS`] to put
/// in its place. The shortest prefix wins, so a backup inside the folder is passed over.
fn root_among(names: &[(usize, String)]) -> Option<(&str, &'static str)> {
    let roots = PARTS.into_iter().filter_map(|part| {
        let prefixes =
            telling_files(part).flat_map(|file| names.iter().filter_map(move |(_, name)| name.strip_suffix(file)));
        let prefix =
            prefixes.filter(|prefix| prefix.is_empty() || prefix.ends_with('/')).min_by_key(|prefix| prefix.len())?;
        Some((prefix, part))
    });
    roots.min_by_key(|(prefix, _)| prefix.len())
}
