//! Reads the settings of other programs out of what an import has `kept`, and leaves them there.
//!
//! A new import and a document from the first release, which kept these settings without acting on them, both come
//! this way. This module serves the server. It is not part of the crate's stable interface.

mod decorators;
mod first_release;
mod kept;
mod keywords;
mod lore;

pub use first_release::FirstRelease;
pub use kept::{is_blank, is_spelling};
pub use lore::{Dialect, adopt_book};

use crate::model::Character;
use kept::Kept;

/// A number of messages that no chat reaches.
pub const FOREVER: u32 = 1_000_000;

/// Facts about a card that no chat client puts into a prompt. They are not reported as unused.
const BOOKKEEPING: &[&str] = &[
    "id",
    "avatar",
    "chat",
    "fav",
    "tags",
    "creator",
    "creator_notes",
    "creator_notes_multilingual",
    "creatorcomment",
    "character_version",
    "source",
    "create_date",
    "creation_date",
    "modification_date",
    "created_at",
    "modified_at",
    "updated_at",
    "metadata",
    "chub",
    "world",
];

/// Sets a character's alternate greetings and its note from the kept parts of its card. Returns the names of the kept
/// parts that are not used.
pub fn adopt_character(character: &mut Character) -> Vec<String> {
    let mut kept = Kept::new(&character.kept);
    // A single text is one greeting. The lenient reader would split it at its commas.
    let greetings = kept.read("alternate_greetings", |value| match value {
        serde_json::Value::String(one) => Some(vec![Some(one.clone())]),
        many => crate::lenient::read::<Vec<Option<String>>>(many.clone()).ok(),
    });
    if let Some(greetings) = greetings {
        character.alternate_greetings = greetings.iter().flatten().map(|text| text.replace("\r\n", "\n")).collect();
    }
    if let Some(note) = kept.read("depth_prompt", |note| Some((note["prompt"].as_str()?, &note["depth"]))) {
        let (text, depth) = note;
        character.depth_prompt = text.replace("\r\n", "\n");
        character.depth_prompt_depth = crate::lenient::number(depth).map_or(4, |depth| depth as u32);
    }
    // The picture is imported elsewhere, so `assets` counts as understood if it holds nothing but icons.
    kept.read("assets", |assets| assets.as_array()?.iter().all(|asset| asset["type"] == "icon").then_some(()));
    kept.unread(BOOKKEEPING)
}

#[cfg(test)]
mod tests;
