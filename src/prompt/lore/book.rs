//! A world book as turns use it: shared between copies, and indexed by its keywords.

use super::keys::{self, Keys, Text};
use crate::engine::{Record, Rule};
use crate::model::{Hook, LoreEntry, WorldBook};
use crate::prompt::card_text::Context;
use crate::text::Folded;
use crate::validate::{self, Checked};
use aho_corasick::AhoCorasick;
use serde_json::json;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// How many entries hooks may add before the index is built again.
const MAX_UNINDEXED: usize = 256;

/// A copy shares its entries and its index, so adding an entry costs the same in a book of any size.
#[derive(Clone)]
pub struct Book {
    /// The book without its entries.
    pub(super) settings: Arc<WorldBook>,
    pub(super) entries: imbl::Vector<Arc<Entry>>,
    /// Built when it is first needed.
    index: Arc<OnceLock<Index>>,
    /// How many of the first entries the index covers.
    indexed: usize,
}

/// An entry whose keys and conditions are compiled when they are first needed.
pub(super) struct Entry {
    pub written: LoreEntry,
    /// `None` if a key holds a macro. Such keys differ from user to user, and are compiled for each turn.
    keys: OnceLock<Option<Arc<Keys>>>,
    conditions: OnceLock<Option<Box<Rule>>>,
}

/// Finds, in one pass over a text, the entries of which a keyword might be in it.
struct Index {
    words: Option<AhoCorasick>,
    /// The entries that have each word.
    places: Vec<Vec<usize>>,
    /// The entries that can be called up without any of the words.
    others: Vec<usize>,
    /// The most messages that an entry searches.
    depth: usize,
}

impl From<WorldBook> for Book {
    fn from(mut written: WorldBook) -> Self {
        let entries: imbl::Vector<_> = std::mem::take(&mut written.entries).into_iter().map(Entry::new).collect();
        Self { settings: written.into(), indexed: entries.len(), entries, index: Arc::default() }
    }
}

impl Book {
    pub fn id(&self) -> &str {
        &self.settings.id
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn budget(&self) -> u32 {
        self.settings.budget
    }

    pub fn entries(&self) -> impl Iterator<Item = &LoreEntry> {
        self.entries.iter().map(|entry| &entry.written)
    }

    pub fn push(&mut self, written: LoreEntry) {
        self.entries.push_back(Entry::new(written));
        if self.entries.len() > self.indexed + MAX_UNINDEXED {
            self.drop_index();
        }
    }

    pub fn remove(&mut self, entry_id: &str) {
        // What is removed is nearly always among the latest.
        if let Some(from_end) = self.entries.iter().rev().position(|entry| entry.written.id == entry_id) {
            let place = self.entries.len() - 1 - from_end;
            self.entries.remove(place);
            if place < self.indexed {
                self.drop_index();
            }
        }
    }

    pub fn to_world_book(&self) -> WorldBook {
        WorldBook { entries: self.entries().cloned().collect(), ..WorldBook::clone(&self.settings) }
    }

    fn drop_index(&mut self) {
        (self.index, self.indexed) = (Arc::default(), self.entries.len());
    }

    /// The positions of the entries that these texts might call up. None is missed, but the caller must still check
    /// each. The texts are newest first.
    pub(super) fn candidates(&self, texts: &[Text]) -> Vec<usize> {
        let index = self.index.get_or_init(|| Index::new(self));
        let mut found: Vec<usize> = index.others.iter().copied().chain(self.indexed..self.entries.len()).collect();
        if let Some(words) = &index.words {
            let mut is_seen = vec![false; index.places.len()];
            let texts = texts.iter().take(index.depth.max(1));
            for hit in texts.flat_map(|text| words.find_overlapping_iter(text.folded().as_str())) {
                if !std::mem::replace(&mut is_seen[hit.pattern()], true) {
                    found.extend(&index.places[hit.pattern()]);
                }
            }
        }
        found
    }
}

impl Index {
    fn new(book: &Book) -> Self {
        let mut by_word: HashMap<String, Vec<usize>> = HashMap::new();
        let (mut others, mut depth) = (Vec::new(), 0);
        for (place, entry) in book.entries().take(book.indexed).enumerate().filter(|(_, entry)| entry.enabled) {
            let is_word = |key: &String| keys::pattern_parts(key).is_none() && !keys::has_macro(key);
            if entry.always_on || entry.sticky > 0 || !entry.keywords.iter().all(is_word) {
                others.push(place);
                continue;
            }
            depth = depth.max(entry.scan_depth.unwrap_or(book.settings.scan_depth) as usize);
            for word in entry.keywords.iter().map(|key| Folded::new(key)).filter(|word| !word.as_str().is_empty()) {
                by_word.entry(word.as_str().into()).or_default().push(place);
            }
        }
        let (words, places): (Vec<String>, Vec<Vec<usize>>) = by_word.into_iter().unzip();
        // Building fails only past billions of states, which no book within the size limit reaches.
        Self { words: AhoCorasick::new(words).ok(), places, others, depth }
    }
}

impl Entry {
    fn new(written: LoreEntry) -> Arc<Self> {
        Arc::new(Self { written, keys: OnceLock::new(), conditions: OnceLock::new() })
    }

    pub fn keys(&self, macros: &Context) -> Arc<Keys> {
        let compile = || Arc::new(Keys::of(&self.written, macros));
        let has_macro = || keys::written(&self.written).into_iter().flatten().any(|key| keys::has_macro(key));
        self.keys.get_or_init(|| (!has_macro()).then(compile)).clone().unwrap_or_else(compile)
    }

    /// Conditions that cannot be read never hold.
    pub fn conditions_hold(&self, record: &Record) -> bool {
        let compile = || as_hook(&self.written, &validate::Context::STORED).value.map(|hook| Rule::new(hook, 0).into());
        self.written.conditions.is_empty()
            || self.conditions.get_or_init(compile).as_ref().is_some_and(|rule| rule.matches(record))
    }
}

/// A hook with the entry's conditions, so that they are read and judged exactly as a hook's are.
pub(super) fn as_hook(entry: &LoreEntry, context: &validate::Context) -> Checked<Hook> {
    let id = format!("lore_{:x}", crate::text::stable_hash(&[&entry.id, &entry.name]));
    let event = "character.after_world_book_match";
    validate::hook(&json!({"id": id, "name": "lore", "event": event, "conditions": entry.conditions}), context)
}
