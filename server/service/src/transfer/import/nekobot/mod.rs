//! Converts all that NekoBot keeps beside its hooks. Things keep the ids that those hooks use, so a character's id is
//! its name.

mod books;
mod cards;
mod folder;
mod groups;
mod ids;
mod memories;
mod save;
mod states;
mod times;

pub use folder::{Folder, HOOK_FILES};
pub use ids::conversation_id;
pub use memories::ImportedMemory;
pub use save::{save_feelings, save_memories};
pub use states::Feeling;

use super::refusal::refusal;
use crate::json;
use crate::pictures::Picture;
use cuecard::model::{Character, Group, Workflow, WorldBook};
use cuecard::text::clip;
use cuecard::{Message, Problem, lenient, say};
use serde_json::Value;
use std::collections::HashMap;

#[derive(Default)]
pub struct Converted {
    pub characters: Vec<Character>,
    /// By the character's id.
    pub pictures: HashMap<String, Picture>,
    pub books: Vec<WorldBook>,
    /// Who knows each book that is switched on, by the book's id. An empty list is everyone.
    pub readers: Vec<(String, Vec<String>)>,
    pub workflows: Vec<Workflow>,
    pub groups: Vec<Group>,
    pub feelings: Vec<Feeling>,
    pub memories: Vec<ImportedMemory>,
    pub warnings: Vec<Problem>,
    /// Each character's id by its preset's UUID, which books and groups may use for it.
    names: HashMap<String, String>,
}

/// One file of cards or of world books. Returns `None` for any other JSON.
pub fn read_json(value: &Value) -> Option<Converted> {
    let mut converted = Converted::default();
    if cards::is_card(value) {
        converted.add_card("", value, &Folder::default());
    } else if items(value).any(|(_, item)| cards::is_card(item)) && value.get("data").is_none() {
        items(value).for_each(|(key, card)| converted.add_card(&format!("/{key}"), card, &Folder::default()));
    } else if value.get("_export_version").is_some() && value.get("entries").is_some() {
        converted.add_book("", value);
    } else if value["world_books"].is_object() || value["_type"] == "world_books_bundle" {
        items(&value["world_books"]).for_each(|(key, book)| converted.add_book(&format!("/world_books/{key}"), book));
    } else {
        return None;
    }
    Some(converted)
}

/// Converts a whole folder. One file that is not JSON refuses it all, since the others would otherwise be imported
/// under the wrong ids.
pub fn read_folder(folder: &Folder) -> Result<Converted, Problem> {
    let mut converted = Converted::default();
    let file = |path: &str| match folder.files.get(path).filter(|bytes| !bytes.trim_ascii().is_empty()) {
        Some(bytes) => json::parse_file(bytes).map_err(|problem| in_file(path, problem)),
        None => Ok(Value::Null),
    };
    // Of the copies of a card, the first counts: the one that the bot was playing.
    let exported =
        folder.files.keys().map(String::as_str).filter(|path| folder::split(path).1 == folder::EXPORTED_CARD);
    for path in [folder::ACTIVE_CARD].into_iter().chain(exported) {
        converted.add_card(path, &file(path)?, folder);
    }
    let active = converted.characters.first().map(|character| character.id.clone());
    for path in [folder::PRESETS, folder::PROFILES] {
        items(&file(path)?).for_each(|(key, card)| converted.add_card(&format!("{path}/{key}"), card, folder));
    }
    for (key, book) in items(&file(folder::BOOKS)?["world_books"]) {
        converted.add_book(&format!("{}/world_books/{key}", folder::BOOKS), book);
    }
    converted.attach_books();
    converted.add_workflows(&file(folder::WORKFLOWS)?);
    converted.add_groups(&file(folder::GROUPS)?);
    converted.add_relationships(&file(folder::RELATIONSHIPS)?);
    converted.add_states(&file(folder::STATES)?);
    let lists = [file(folder::MEMORIES[0])?, file(folder::MEMORIES[1])?];
    converted.add_memories(&lists, &file(folder::MEMORY_FILES)?, active);

    let empty = folder.files.iter().filter(|(_, bytes)| bytes.trim_ascii().is_empty()).map(|(path, _)| path);
    let mut unread: Vec<&str> = folder.unread.iter().chain(empty).map(String::as_str).collect();
    unread.sort_unstable();
    let names = clip(&unread.join(", "), 1000);
    converted.warn_left_behind(
        unread.len(),
        "",
        say!("files that are empty or have no place here: {names}", "空的或在这里没有对应内容的文件：{names}"),
    );
    Ok(converted)
}

/// The same problem, with the name of its file.
pub fn in_file(file: &str, Problem { path, code, message, message_zh, .. }: Problem) -> Problem {
    Problem::new(&path, &code, say!("{file}: {message}", "{file}：{message_zh}"))
}

/// The items of a list or of an object, since NekoBot's versions differ in which they write.
fn items(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    let listed = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let keyed = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
    listed.chain(keyed).filter(|(_, item)| !item.is_null())
}

fn text(value: &Value) -> String {
    lenient::text(value).unwrap_or_default().trim().replace("\r\n", "\n")
}

impl Converted {
    fn character_id(&self, written: &Value) -> String {
        let written = text(written);
        self.names.get(&written).cloned().unwrap_or(written)
    }

    /// Warns that `count` things were not imported, unless that is 0.
    fn warn_left_behind(&mut self, count: usize, path: &str, Message { en, zh }: Message) {
        if count > 0 {
            self.warnings.push(Problem::new(path, "not_moved", say!("did not move: {en}", "没有迁移：{zh}")));
        }
    }

    /// Returns what was read. If it could not be, warns of that and returns `None`, so that the other things still go
    /// in.
    fn or_refuse<T>(&mut self, label: &str, read: Result<T, Problem>) -> Option<T> {
        read.map_err(|problem| self.warnings.push(refusal(&clip(label, 60), problem))).ok()
    }
}

#[cfg(test)]
mod tests;
