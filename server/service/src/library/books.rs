//! World books. An entry that a hook adds is a document of its own, so that adding one never rewrites its book.

use cuecard::model::{LoreEntry, WorldBook};
use cuecard::prompt::lore::Book;
use cuecard_store::digest;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The body of a document of the kind `lore`.
#[derive(Serialize, Deserialize)]
pub(super) struct AddedEntry {
    pub book_id: String,
    pub entry: LoreEntry,
}

#[derive(Clone, Default)]
pub struct Books {
    /// Each with its place in the order of creation. They hold their added entries too.
    books: imbl::HashMap<String, (i64, Book)>,
    /// By the document's id.
    added: imbl::HashMap<String, (i64, Arc<AddedEntry>)>,
}

/// Two nodes that add the same entry at once write the same document.
pub(super) fn added_id(book_id: &str, entry: &LoreEntry) -> String {
    digest(&[book_id, &entry.name, &entry.content, &entry.keywords.join("\u{1F}")])
}

impl Books {
    pub fn get(&self, id: &str) -> Option<&Book> {
        self.books.get(id).map(|(_, book)| book)
    }

    /// Oldest first, each with its added entries.
    pub fn all(&self) -> Vec<WorldBook> {
        let mut all: Vec<_> = self.books.values().collect();
        all.sort_unstable_by_key(|(place, _)| place);
        all.into_iter().map(|(_, book)| book.to_world_book()).collect()
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &Book> {
        self.books.values().map(|(_, book)| book)
    }

    /// The entry that the document with this id adds.
    pub(super) fn added(&self, document_id: &str) -> Option<&LoreEntry> {
        self.added.get(document_id).map(|(_, added)| &added.entry)
    }

    /// The ids of the documents that add to a book, oldest first.
    pub(super) fn added_to(&self, book_id: &str) -> Vec<String> {
        let mut found: Vec<_> = self.added.iter().filter(|(_, (_, added))| added.book_id == book_id).collect();
        found.sort_unstable_by_key(|(_, (place, _))| place);
        found.into_iter().map(|(id, _)| id.clone()).collect()
    }

    pub(super) fn set(&mut self, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        if body.is_empty() {
            self.books.remove(id);
            return Ok(());
        }
        let mut book = Book::from(serde_json::from_str::<WorldBook>(body)?);
        self.added_to(id).iter().filter_map(|id| self.added(id)).for_each(|entry| book.push(entry.clone()));
        let place = self.books.get(id).map_or(place, |(first, _)| *first);
        self.books.insert(id.into(), (place, book));
        Ok(())
    }

    pub(super) fn set_added(&mut self, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        if let Some((_, old)) = self.added.remove(id)
            && let Some((_, book)) = self.books.get_mut(&old.book_id)
        {
            book.remove(&old.entry.id);
        }
        if !body.is_empty() {
            let new: Arc<AddedEntry> = serde_json::from_str(body)?;
            if let Some((_, book)) = self.books.get_mut(&new.book_id) {
                book.push(new.entry.clone());
            }
            self.added.insert(id.into(), (place, new));
        }
        Ok(())
    }
}
