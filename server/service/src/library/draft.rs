//! Saves that are yet to be committed, with the library as it will be once they are.

use super::books::{AddedEntry, added_id};
use super::{Document, HOOK, Library};
use crate::json;
use cuecard::make;
use cuecard::model::{Character, Hook, LoreEntry, WorldBook};
use cuecard_store::Commit;
use cuecard_store::tables::documents::{self, LORE, Save};
use std::sync::Arc;

pub struct Draft {
    /// Its version stays the one that was loaded.
    pub library: Arc<Library>,
    saves: Vec<Save>,
}

impl Draft {
    pub fn new(library: Arc<Library>) -> Self {
        Self { library, saves: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.saves.is_empty()
    }

    /// Conflicts if someone else has edited the library since it was loaded.
    pub fn into_commit(self) -> Commit {
        documents::save(self.saves, self.library.version)
    }

    pub fn put<T: Document>(&mut self, document: &T) {
        self.set(T::KIND, document.id(), json::text(document));
    }

    pub fn remove<T: Document>(&mut self, id: &str) {
        self.set(T::KIND, id, String::new());
    }

    pub(crate) fn set_hook(&mut self, id: &str, hook: Option<&Hook>) {
        self.set(HOOK, id, hook.map(json::text).unwrap_or_default());
    }

    /// Says whether the entry is new. A book that has to be made is attached to the character.
    pub fn add_lore(&mut self, book_id: &str, entry: &LoreEntry, character_id: &str) -> bool {
        match self.library.books.get(book_id).map(|book| book.entries().any(|held| held.says_the_same_as(entry))) {
            Some(true) => return false,
            Some(false) => {}
            None => {
                self.put(&WorldBook::named(book_id));
                self.attach(book_id, character_id);
            }
        }
        let added = AddedEntry { book_id: book_id.into(), entry: entry.clone() };
        self.set(LORE, &added_id(book_id, entry), json::text(&added));
        true
    }

    /// Removes an entry that a hook has added, also if the book has been saved whole since.
    pub fn remove_lore(&mut self, book_id: &str, entry: &LoreEntry) {
        let document_id = added_id(book_id, entry);
        if self.library.books.added(&document_id).is_some_and(|added| added.id == entry.id) {
            return self.set(LORE, &document_id, String::new());
        }
        let holder = self.library.books.get(book_id).filter(|book| book.entries().any(|held| held.id == entry.id));
        if let Some(mut book) = holder.map(|book| book.to_world_book()) {
            book.entries.retain(|held| held.id != entry.id);
            self.put(&book);
        }
    }

    fn attach(&mut self, book_id: &str, character_id: &str) {
        let held = self.library.characters.get(character_id).map(|held| Character::clone(held));
        let mut character =
            held.unwrap_or_else(|| make!(Character { id: character_id.into(), name: character_id.into() }));
        if !character_id.is_empty() && !character.world_book_ids.iter().any(|attached| attached == book_id) {
            character.world_book_ids.push(book_id.into());
            self.put(&character);
        }
    }

    fn set(&mut self, kind: &'static str, id: &str, body: String) {
        // A book is saved with every entry that it is to have, so the added ones go.
        if kind == WorldBook::KIND {
            self.library.books.added_to(id).iter().for_each(|added| self.set(LORE, added, String::new()));
        }
        let place = self.library.version + self.saves.len() as i64 + 1;
        if let Err(cause) = Arc::make_mut(&mut self.library).set(kind, id, place, &body) {
            tracing::error!(kind, id, "a document was written that cannot be read: {cause}");
        }
        self.saves.push(Save { kind, id: id.into(), body });
    }
}
