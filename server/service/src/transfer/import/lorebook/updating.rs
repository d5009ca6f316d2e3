//! Carries a new version of a card's lore over to a stored book.

use cuecard::model::{LoreEntry, WorldBook};
use std::collections::{HashMap, HashSet};

/// Returns the stored book with the new one's entries in place of those that came from a card. Entries that hooks or the
/// owner have added stay.
pub fn with_new_lore(held: Option<WorldBook>, new: Option<WorldBook>) -> Option<WorldBook> {
    let Some(mut book) = held else { return new };
    let old: Vec<LoreEntry> = book.entries.extract_if(.., |entry| entry.from_card).collect();
    let Some(mut new) = new else { return Some(book) };
    // Chats keep their timers by an entry's id, so an id stays with its entry and passes to no other.
    let mut taken: HashSet<String> = book.entries.iter().chain(&old).map(|entry| entry.id.clone()).collect();
    let mut old_ids: HashMap<_, _> = old.into_iter().map(|entry| ((entry.name, entry.keywords), entry.id)).collect();
    for entry in &mut new.entries {
        match old_ids.remove(&(entry.name.clone(), entry.keywords.clone())) {
            Some(id) => entry.id = id,
            None => {
                while !taken.insert(entry.id.clone()) {
                    entry.id.push('b');
                }
            }
        }
    }
    book.entries.splice(..0, new.entries);
    (book.scan_depth, book.recursive, book.kept) = (new.scan_depth, new.recursive, new.kept);
    book.budget = book.budget.max(new.budget);
    Some(book)
}

#[test]
fn an_entry_keeps_its_id_when_another_is_put_in_front() {
    let book = |names: &[&str]| {
        let entry = |(place, name): (usize, &&str)| {
            cuecard::make!(LoreEntry { id: place.to_string(), name: name.to_string(), from_card: true })
        };
        Some(cuecard::make!(WorldBook { entries: names.iter().enumerate().map(entry).collect() }))
    };
    let updated = with_new_lore(book(&["bell"]), book(&["tide", "bell"])).unwrap();
    assert_eq!(updated.entries.iter().map(|entry| entry.id.as_str()).collect::<Vec<_>>(), ["0b", "0"]);
}
