//! What goes into a prompt, and what is read out of a reply. All of it is pure.
//!
//! This module serves the server. It is not part of the crate's stable interface.

pub mod card_text;
pub mod cue;
pub mod history;
pub mod lore;
pub mod parts;
mod plan;
pub mod reasoning;
pub mod recall;

use crate::model::Injection;

/// The key of the one part that is the same in every turn.
pub const PROFILE: &str = "cuecard.profile";
/// The key of the part that holds the entries of world books.
pub const LORE: &str = "cuecard.lore";

pub fn render<'a>(parts: impl IntoIterator<Item = &'a Injection>) -> String {
    parts.into_iter().map(|part| part.content.as_str()).collect::<Vec<_>>().join("\n\n")
}

/// A list under a heading, or nothing if there are no lines.
fn bullets(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("\n- {}", line.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}
