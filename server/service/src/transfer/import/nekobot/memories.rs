//! NekoBot's memories: its list, and the paragraphs of its memory files.

use super::times::WrittenTime;
use super::{Converted, ids, items, text};
use cuecard::api::Who;
use cuecard::model::Memory;
use cuecard::text::stable_hash;
use cuecard::{lenient, make, say, validate};
use serde_json::Value;
use std::collections::HashSet;

pub struct ImportedMemory {
    pub who: Who,
    /// Its `created_at` is set when it is saved, since that needs the server's time zone.
    pub memory: Memory,
    pub created_at: Option<WrittenTime>,
}

impl Converted {
    /// A memory that names no character goes to the `active` one, or else to the only one.
    pub(super) fn add_memories(&mut self, lists: &[Value], files: &Value, active: Option<String>) {
        let only = self.characters.first().filter(|_| self.characters.len() == 1).map(|only| only.id.clone());
        let usual = active.or(only).unwrap_or_default();
        let listed = lists.iter().flat_map(items).map(|(_, written)| self.listed(written));
        let filed = items(files).flat_map(|(path, written)| self.paragraphs(&path, written));
        let all: Vec<ImportedMemory> = listed.chain(filed).filter(|it| !it.memory.content.is_empty()).collect();

        let users: HashSet<&str> = self.feelings.iter().map(|feeling| feeling.who.user_id.as_str()).collect();
        let chats = self.feelings.iter().filter_map(|feeling| feeling.who.conversation_id.strip_prefix("qq:group:"));
        let groups: HashSet<&str> = chats.filter(|number| !users.contains(number)).collect();
        let (mut seen, mut ownerless, mut memories) = (HashSet::new(), 0, Vec::new());
        for mut remembered in all {
            let ImportedMemory { who, memory, .. } = &mut remembered;
            if who.character_id.is_empty() {
                who.character_id.clone_from(&usual);
            }
            // NekoBot's own ids are times, which repeat. This one is the same for each copy and in each import.
            memory.id =
                format!("mem_{:016x}", stable_hash(&[&who.character_id, &who.user_id, &memory.title, &memory.content]));
            let is_id = |id: &String| !id.is_empty() && validate::id("", id).is_ok();
            let has_owner = is_id(&who.character_id) && is_id(&who.user_id) && !groups.contains(who.user_id.as_str());
            match (seen.insert(memory.id.clone()), has_owner) {
                (false, _) => {}
                (true, false) => ownerless += 1,
                (true, true) => memories.push(remembered),
            }
        }
        memories.sort_by_key(|remembered| remembered.created_at);
        let undated = memories.iter().filter(|remembered| remembered.created_at.is_none()).count();
        let message = say!(
            "the time of {undated} memories, which is missing or not written as 2026-05-01T20:00:00; they are dated today",
            "{undated} 条记忆的时间（缺失，或不是 2026-05-01T20:00:00 这样的写法），已记为今天"
        );
        self.warn_left_behind(undated, "", message);
        self.memories = memories;
        let message = say!(
            "{ownerless} memories that belong to a whole group, to no user or to no character",
            "{ownerless} 条属于整个群、或不属于任何用户或角色的记忆"
        );
        self.warn_left_behind(ownerless, "", message);
    }

    fn who(&self, character: &Value, target: &Value) -> Who {
        make!(Who { character_id: self.character_id(character), user_id: ids::user_id(&text(target)) })
    }

    /// Reads an item of the list of memories. NekoBot's oldest versions wrote `key` and `value` for the title and the
    /// content.
    fn listed(&self, written: &Value) -> ImportedMemory {
        let first = |keys: &[&str]| keys.iter().map(|key| text(&written[key])).find(|text| !text.is_empty());
        let memory = make!(Memory {
            title: first(&["title", "key"]).unwrap_or_default(),
            content: first(&["content", "value", "summary", "title"]).unwrap_or_default(),
            summary: text(&written["summary"]),
            memory_type: first(&["type"]).map_or_else(|| "long".into(), |kind| kind.to_lowercase()),
        });
        let who = self.who(&written["character_name"], &written["target_id"]);
        ImportedMemory { who, memory, created_at: WrittenTime::read(&written["created_at"]) }
    }

    /// Makes a memory of each paragraph of a memory file, whose path is such as
    /// `characters/{id}/users/{user}/user_persona.md`.
    fn paragraphs(&self, path: &str, written: &Value) -> Vec<ImportedMemory> {
        let id = |field: &str, folder: &str| {
            let in_path = path.split('/').skip_while(|part| *part != folder).nth(1).unwrap_or_default();
            Value::from(Some(text(&written[field])).filter(|id| !id.is_empty()).unwrap_or_else(|| in_path.into()))
        };
        let who = self.who(&id("character_id", "characters"), &id("target_id", "users"));
        let remembered = |paragraph: &str| {
            let mut memory = make!(Memory { title: text(&written["title"]), content: paragraph.trim().into() });
            memory.importance =
                lenient::number(&written["importance"]).map_or(memory.importance, |it| it.clamp(0.0, 1.0));
            ImportedMemory { who: who.clone(), memory, created_at: WrittenTime::read(&written["updated_at"]) }
        };
        let says_something = |paragraph: &&str| {
            paragraph.lines().any(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric))
        };
        text(&written["content"]).split("\n\n").filter(says_something).map(remembered).collect()
    }
}
