//! Digests of a card's rules, by which a later import tells whether the card has changed them, or the owner has.

use crate::json;
use crate::library::Library;
use crate::transfer::pack::{Pack, own_id};
use cuecard::model::{Character, Hook, Workflow};
use cuecard_store::digest;
use serde_json::{Value, json};

/// The key, among a character's `card_digests`, of its card's rules.
pub const RULES: &str = "rules";

/// The key of those rules as they were stored, by which a newer card tells whether they have been edited here.
pub const RULES_AS_STORED: &str = "rules_as_stored";

/// Returns the digest of a card's rules, or an empty string if it has none.
pub fn digest_of(pack: Option<&Pack>) -> String {
    pack.map(|pack| digest(&[&json::text(pack)])).unwrap_or_default()
}

/// Returns [`digest_of`] the card that a stored character's rules came from. If they have been edited here since,
/// returns a value that matches no card's.
pub fn digest_here(library: &Library, character: &Character) -> String {
    match character.card_digests.get(RULES).filter(|rules| !rules.is_empty()) {
        Some(rules) if character.card_digests.get(RULES_AS_STORED) == Some(&as_stored(library, character)) => {
            rules.clone()
        }
        Some(_) => "edited".into(),
        None => String::new(),
    }
}

/// Returns the hooks that came with a character's card, oldest first.
pub fn hooks_of<'a>(library: &'a Library, character_id: &str) -> Vec<&'a Hook> {
    let mut rules = library.rules.select(|rule| own_id(character_id, &rule.hook.id).is_some());
    rules.sort_by_key(|rule| rule.order);
    rules.into_iter().map(|rule| &rule.hook).collect()
}

pub fn workflows_of(library: &Library, character_id: &str) -> Vec<Workflow> {
    library.workflows.all().into_iter().filter(|workflow| own_id(character_id, &workflow.id).is_some()).collect()
}

/// Returns the hook's JSON without the fields that do not affect what it does: whether it is switched on, and when it
/// was saved.
pub fn behaviour(hook: &Hook) -> Value {
    let mut fields = json::object(json!(hook));
    fields.retain(|key, _| !["enabled", "revision", "created_at", "updated_at"].contains(&key.as_str()));
    fields.into()
}

pub fn as_stored(library: &Library, character: &Character) -> String {
    let hooks: Vec<Value> = hooks_of(library, &character.id).into_iter().map(behaviour).collect();
    let books = character.world_book_ids.iter().filter(|id| own_id(&character.id, id).is_some());
    let entries =
        books.filter_map(|id| library.books.get(id)).flat_map(|book| book.entries()).filter(|entry| entry.from_card);
    let lore: Vec<_> = entries.map(|entry| (&entry.content, &entry.keywords)).collect();
    digest(&[&json::text(&(hooks, workflows_of(library, &character.id), lore, &character.variables, &character.tiers))])
}
