//! Greetings, pictures, new versions of a card, and what a search for lore found.

use super::ChatMessage;
use crate::model::StatePatch;
use macro_rules_attribute::apply;
use std::collections::BTreeMap;

/// The query of `GET /api/characters/{id}/greetings`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct GreetingQuery {
    pub user_name: String,
    pub user_id: String,
    /// Chance falls as it does in this conversation's prompts.
    pub conversation_id: String,
}

#[apply(wire!)]
pub struct GreetingList {
    /// The first message and its alternatives, with their macros filled in.
    pub greetings: Vec<String>,
    /// The number of the one that the conversation's turns have named, or else 0.
    pub chosen: u32,
}

/// The answer of `GET /api/avatars`.
#[apply(wire!)]
pub struct AvatarList {
    /// The digest of each picture, by the id of its character.
    pub avatars: BTreeMap<String, String>,
}

/// What to do with a card that may be another version of a character that is here.
#[apply(word!)]
pub enum Namesake {
    /// Update the character if the card is clearly its next version, and no edit made here would be lost.
    #[default]
    Auto,
    Update,
    /// Add the card as a character of its own.
    Add,
}

/// The body of `POST /api/world-books/{id}/test`, which searches the book as a chat's first turn would.
#[apply(wire!)]
pub struct LoreTest {
    pub message: String,
    pub history: Vec<ChatMessage>,
    /// Whose names and initial state are used. By default, the first character that has the book.
    pub character_id: String,
    pub user_name: String,
    /// Stands in for the initial state in the entries' conditions.
    pub state: StatePatch,
}

#[apply(wire!)]
pub struct LoreTestAnswer {
    pub matches: Vec<LoreMatch>,
    /// The characters of the book's budget that are spent.
    pub spent: u32,
    pub budget: u32,
}

/// An entry that was called up, and what became of it.
#[apply(wire!)]
pub struct LoreMatch {
    pub book_id: String,
    pub entry_id: String,
    /// Its title, or else its first keyword.
    pub name: String,
    pub cause: LoreCause,
    /// The keyword that came up, if one did.
    pub keyword: String,
    /// Why it is not in the prompt; null if it is.
    pub left_out: Option<LeftOut>,
}

/// What called an entry up.
#[apply(word!)]
pub enum LoreCause {
    /// A keyword in the chat.
    #[default]
    Keyword,
    /// A keyword in another entry.
    Recursion,
    AlwaysOn,
    Sticky,
}

/// Why an entry that was called up is not in the prompt.
#[apply(word!)]
pub enum LeftOut {
    #[default]
    Budget,
    Chance,
    /// Another entry of its group won.
    Group,
    Cooldown,
    Delay,
    Conditions,
    SecondaryKeywords,
    ExcludedKeyword,
    /// It belongs to another greeting.
    Greeting,
    /// It waits for other entries to call it up.
    AwaitsRecursion,
    /// Another entry has the same text.
    Duplicate,
    /// The client holds the card, and sends the card's lore itself.
    Client,
    /// Nothing is left of it without its template code.
    Empty,
}
