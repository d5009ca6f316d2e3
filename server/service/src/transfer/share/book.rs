//! A character's books as the one `character_book` that other programs read.

use cuecard::model::{LoreEntry, LorePosition, SecondaryLogic, WorldBook};
use serde_json::{Value, json};

/// Returns the book without the entries that hooks wrote from users' chats, or `None` if it has no others.
pub fn public(mut book: WorldBook) -> Option<WorldBook> {
    // An entry that a hook wrote in an event with no ids has no author, and is known by its id.
    book.entries.retain(|entry| entry.author.is_none() && !entry.id.starts_with("ent_"));
    book.entries.iter_mut().for_each(|entry| entry.from_card = true);
    Some(book).filter(|book| !book.entries.is_empty())
}

pub fn character_book(name: &str, books: &[WorldBook]) -> Value {
    let all = books.iter().flat_map(|book| book.entries.iter().map(move |it| (book, it)));
    json!({
        "name": match books { [only] => &only.name, _ => name },
        "recursive_scanning": books.iter().any(|book| book.recursive),
        "extensions": {},
        "entries": all.enumerate().map(|(id, (book, it))| entry(id, book, it)).collect::<Value>(),
    })
}

/// The settings that the V3 format has no field for go under `extensions`, as SillyTavern spells them.
fn entry(id: usize, book: &WorldBook, entry: &LoreEntry) -> Value {
    let (place, position) = match entry.position {
        LorePosition::BeforeProfile => ("before_char", 0),
        LorePosition::AtDepth => ("after_char", 4),
        _ => ("after_char", 1),
    };
    let logic = match entry.secondary_logic {
        SecondaryLogic::NotAll => 1,
        SecondaryLogic::NotAny => 2,
        SecondaryLogic::AndAll => 3,
        _ => 0,
    };
    json!({
        "id": id,
        "comment": entry.name,
        "keys": entry.keywords,
        "secondary_keys": entry.secondary_keywords,
        "selective": !entry.secondary_keywords.is_empty(),
        "content": entry.content,
        "constant": entry.always_on,
        // An entry with conditions is switched off. No other program checks them, so it would show there from the
        // start.
        "enabled": entry.enabled && entry.conditions.is_empty(),
        "insertion_order": entry.priority,
        "case_sensitive": entry.case_sensitive,
        "use_regex": false,
        "position": place,
        "extensions": {
            "position": position,
            "depth": entry.depth,
            "selectiveLogic": logic,
            "probability": cuecard::lenient::json_number((entry.probability * 100.0).round()),
            "useProbability": true,
            "scan_depth": entry.scan_depth.unwrap_or(book.scan_depth),
            "case_sensitive": entry.case_sensitive,
            "match_whole_words": entry.whole_words,
            "sticky": entry.sticky,
            "cooldown": entry.cooldown,
            "delay": entry.delay,
            "exclude_recursion": entry.exclude_recursion,
            "prevent_recursion": entry.prevent_recursion,
            "delay_until_recursion": entry.delay_until_recursion,
            "group": entry.group,
            "group_weight": entry.group_weight,
            "group_override": entry.group_override,
            "use_group_scoring": entry.group_scoring,
            "ignore_budget": entry.ignore_budget,
        },
    })
}
