//! Carries a new version of a card's lore over to a stored book.

use cuecard::model::WorldBook;
use std::collections::HashSet;

/// Returns the stored book with the new one's entries in place of those that came from a card. Entries that hooks or the
/// owner have added stay.
pub fn with_new_lore(held: Option<WorldBook>, new: Option<WorldBook>) -> Option<WorldBook> {
    let Some(mut book) = held else { return new };
    book.entries.retain(|entry| !entry.from_card);
    let Some(mut new) = new else { return Some(book) };
    let taken: HashSet<&str> = book.entries.iter().map(|entry| entry.id.as_str()).collect();
    for entry in &mut new.entries {
        while taken.contains(entry.id.as_str()) {
            entry.id.push('b');
        }
    }
    book.entries.splice(..0, new.entries);
    (book.scan_depth, book.recursive, book.kept) = (new.scan_depth, new.recursive, new.kept);
    book.budget = book.budget.max(new.budget);
    Some(book)
}
