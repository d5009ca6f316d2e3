//! NekoBot's world books. They keep their ids, which hooks name.

use super::super::lorebook;
use super::super::lorebook::fields::{Fields, id_for};
use super::{Converted, items, text};
use cuecard::imported::{Dialect, FOREVER};
use cuecard::model::{LoreEntry, WorldBook};
use cuecard::{Problem, lenient, make, say};
use serde_json::Value;

/// How many messages NekoBot searches for an entry that listens to more than the user's latest.
const HISTORY_DEPTH: u32 = 6;

impl Converted {
    pub(super) fn add_book(&mut self, path: &str, value: &Value) {
        let mut warnings = Vec::new();
        let read = read(path, value, &mut warnings);
        let Some((book, is_enabled)) = self.or_refuse(&text(&value["name"]), read) else { return };
        self.warnings.extend(warnings);
        let name = &book.name;
        if is_enabled {
            let readers = items(&value["character_ids"]).map(|(_, id)| self.character_id(id)).collect();
            self.readers.push((book.id.clone(), readers));
        } else {
            let message = say!(
                "\"{name}\" was switched off, so it is attached to no character",
                "“{name}”原本已停用，因此没有关联到任何角色"
            );
            self.warnings.push(Problem::new(path, "not_attached", message));
        }
        self.books.push(book);
    }

    pub(super) fn attach_books(&mut self) {
        for character in &mut self.characters {
            let known =
                self.readers.iter().filter(|(_, readers)| readers.is_empty() || readers.contains(&character.id));
            character.world_book_ids = known.map(|(book_id, _)| book_id.clone()).collect();
        }
    }
}

/// The book, and whether it is switched on.
fn read(path: &str, value: &Value, warnings: &mut Vec<Problem>) -> Result<(WorldBook, bool), Problem> {
    let mut fields = Fields::new(path, value.clone())?;
    let is_enabled = fields.take(&["enabled"])?.unwrap_or(true);
    fields.rest.retain(|key, _| !["entries", "character_ids"].contains(&key.as_str()) && !key.starts_with('_'));
    let mut book = make!(WorldBook {
        id: fields.text(&["id"])?,
        name: fields.text(&["name"])?,
        description: fields.text(&["description"])?,
        scan_depth: 1,
    });
    for (key, written) in items(&value["entries"]) {
        book.entries.push(entry(Fields::new(&format!("{path}/entries/{key}"), written.clone())?, warnings)?);
    }
    if book.id.is_empty() {
        book.id = id_for(&book.name, &[&value["entries"].to_string()]);
    }
    book.budget = lorebook::budget(&book, None);
    let extensions = fields.child("extensions")?;
    book.kept = fields.kept(extensions, warnings);
    warnings.extend(lorebook::adopt(path, &mut book, Dialect::NekoBot));
    Ok((book, is_enabled))
}

fn entry(mut fields: Fields, warnings: &mut Vec<Problem>) -> Result<LoreEntry, Problem> {
    let mut number = |key: &str| fields.take::<f64>(&[key]);
    let priority = number("priority")?.unwrap_or(0.0) + number("weight")?.unwrap_or(0.0);
    let (percent, resting_turns) = (number("probability")?.unwrap_or(100.0), number("cooldown_turns")?.unwrap_or(0.0));
    let always_on = fields.take(&["always_on"])?.unwrap_or(false);
    let is_once = fields.rest.get("max_injections_per_session").and_then(lenient::number) == Some(1.0);
    if is_once {
        fields.rest.shift_remove("max_injections_per_session");
    }
    let cooldown = match resting_turns as u32 {
        // NekoBot holds a constant entry to neither limit, nor to its chance.
        _ if always_on => 0,
        _ if is_once => FOREVER,
        0 => 0,
        turns => turns.saturating_add(1).saturating_mul(2),
    };
    let sources = fields.words(&["trigger_sources"])?;
    let reads_history = sources.iter().any(|source| source == "history" || source == "assistant_recent");
    let extensions = fields.child("extensions")?;
    Ok(make!(LoreEntry {
        id: fields.text(&["id"])?,
        name: fields.text(&["name"])?,
        content: fields.text(&["content"])?,
        keywords: fields.words(&["keywords"])?,
        tags: fields.words(&["tags"])?,
        entry_type: fields.take(&["entry_type"])?.unwrap_or_else(|| "lore".into()),
        enabled: fields.take(&["enabled"])?.unwrap_or(true),
        always_on,
        cooldown,
        priority: priority as i32,
        probability: if always_on { 1.0 } else { (percent / 100.0).clamp(0.0, 1.0) },
        scan_depth: reads_history.then_some(HISTORY_DEPTH),
        kept: fields.kept(extensions, warnings),
    }))
}
