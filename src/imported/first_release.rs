//! Gives the first release's characters and books the fields that it kept without acting on them.

use super::{Dialect, adopt_book, adopt_character};
use crate::model::{Character, WorldBook};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

/// Upgrades stored documents. Pass it all characters first and then all books, since a card tells which program its
/// book was written for. Each method returns `None` for a document that needs no change, such as one that is already
/// upgraded.
#[derive(Default)]
pub struct FirstRelease {
    /// The dialect of each card, by the id of the book that came with it.
    dialects: HashMap<String, Dialect>,
}

impl FirstRelease {
    pub fn character(&mut self, written: &Value) -> Option<Character> {
        let old = Character::deserialize(written).ok()?;
        self.dialects.insert(format!("{}-lore", old.id), Dialect::of_card(&old.kept));
        let mut character = written.get("alternate_greetings").is_none().then(|| old.clone())?;
        adopt_character(&mut character);
        (character != old).then_some(character)
    }

    pub fn book(&self, written: &Value) -> Option<WorldBook> {
        let old = written.get("recursive").is_none().then(|| WorldBook::deserialize(written).ok())??;
        let mut book = old.clone();
        // The first release let `@@dont_activate` switch an entry off even beside `@@activate`.
        for entry in &mut book.entries {
            let decorators = entry.kept.get("decorators").and_then(Value::as_array);
            let has = |name: &str| decorators.is_some_and(|lines| lines.iter().any(|line| line == name));
            entry.enabled |= has("@@activate") && has("@@dont_activate");
        }
        adopt_book(&mut book, self.dialects.get(&old.id).copied().unwrap_or_default());
        (book != old).then_some(book)
    }
}
