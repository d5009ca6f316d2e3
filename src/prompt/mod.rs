//! What goes into a prompt, and what is read out of a reply. All of it is pure.
//!
//! This module serves the server. It is not part of the crate's stable interface.

mod card_parts;
pub mod card_text;
pub mod cue;
pub mod history;
pub mod lore;
pub mod parts;
pub mod past;
mod plan;
pub mod recall;
pub mod upkeep;

pub use crate::facts;
pub use crate::llm::{helper, reasoning};

use crate::model::Injection;

/// The key of the character's profile.
pub const PROFILE: &str = "cuecard.profile";
/// What the key of each part with entries of world books starts with.
pub const LORE: &str = "cuecard.lore";
/// The keys of the parts that hold the running summary, and what the character said first.
pub const SUMMARY: &str = "cuecard.summary";
pub const SAID_FIRST: &str = "cuecard.said_first";

pub fn render<'a>(parts: impl IntoIterator<Item = &'a Injection>) -> String {
    parts.into_iter().map(|part| part.content.as_str()).collect::<Vec<_>>().join("\n\n")
}

/// A list under a heading, or nothing if there are no lines.
fn bullets(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("\n- {}", line.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}
