//! Chooses the world-book entries that the latest lines call for.

use crate::model::{LoreEntry, SecondaryLogic, WorldBook};
use crate::text::{Folded, roll};
use regex::{Regex, RegexBuilder};
use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

const MAX_PATTERN_BYTES: usize = 1 << 20;

/// A world book as turns use it. A copy shares its entries, so adding one costs the same in a book of any size.
#[derive(Clone)]
pub struct Book {
    /// The book without its entries.
    settings: Arc<WorldBook>,
    entries: imbl::Vector<Arc<Entry>>,
}

/// An entry whose keys are compiled once, when they are first needed.
struct Entry {
    written: LoreEntry,
    keys: OnceLock<[Vec<Key>; 2]>,
}

enum Key {
    Word(Folded),
    /// A pattern that cannot be compiled never matches.
    Pattern(Option<Regex>),
}

impl From<WorldBook> for Book {
    fn from(mut written: WorldBook) -> Self {
        let entries = std::mem::take(&mut written.entries);
        let mut book = Self { settings: written.into(), entries: imbl::Vector::new() };
        entries.into_iter().for_each(|entry| book.push(entry));
        book
    }
}

impl Book {
    pub fn id(&self) -> &str {
        &self.settings.id
    }

    pub fn entries(&self) -> impl Iterator<Item = &LoreEntry> {
        self.entries.iter().map(|entry| &entry.written)
    }

    pub fn push(&mut self, written: LoreEntry) {
        self.entries.push_back(Arc::new(Entry { written, keys: OnceLock::new() }));
    }

    pub fn remove(&mut self, entry_id: &str) {
        // What is removed is nearly always among the latest.
        if let Some(from_end) = self.entries.iter().rev().position(|entry| entry.written.id == entry_id) {
            self.entries.remove(self.entries.len() - 1 - from_end);
        }
    }

    pub fn to_world_book(&self) -> WorldBook {
        WorldBook { entries: self.entries().cloned().collect(), ..WorldBook::clone(&self.settings) }
    }
}

/// The entries for one prompt, lowest priority first. `lines` is oldest first, with the user's message last.
pub fn select<'a>(books: &'a [Book], lines: &[&str], seed: u64) -> Vec<&'a LoreEntry> {
    let lines: Vec<Line> = lines.iter().rev().map(|text| Line { text, folded: OnceCell::new() }).collect();
    let (mut chosen, mut said) = (Vec::new(), HashSet::new());
    for Book { settings, entries } in books {
        let wanted = |(place, entry): &(usize, &Arc<Entry>)| {
            let LoreEntry { enabled, content, always_on, probability, scan_depth, .. } = &entry.written;
            let depth = scan_depth.unwrap_or(settings.scan_depth) as usize;
            *enabled
                && !content.trim().is_empty()
                && (*always_on || entry.is_called_for(&lines[..depth.min(lines.len())]))
                && (*probability >= 1.0 || roll(seed, &settings.id, &place.to_string()) < *probability)
        };
        let mut found: Vec<&LoreEntry> =
            entries.iter().enumerate().filter(wanted).map(|(_, entry)| &entry.written).collect();
        found.sort_by_key(|entry| std::cmp::Reverse((entry.always_on, entry.priority)));
        let mut room = settings.budget as usize;
        for entry in found {
            let size = entry.content.chars().count();
            // A card's own book is often attached a second time, as a file.
            if size <= room && said.insert(&entry.content) {
                room -= size;
                chosen.push(entry);
            }
        }
    }
    chosen.sort_by_key(|entry| entry.priority);
    chosen
}

/// A line is folded only if an entry looks that far back.
struct Line<'a> {
    text: &'a str,
    folded: OnceCell<Folded>,
}

impl Entry {
    fn is_called_for(&self, lines: &[Line]) -> bool {
        let LoreEntry { keywords, secondary_keywords, secondary_logic, .. } = &self.written;
        let compile = |keys: &Vec<String>| keys.iter().map(|key| Key::new(key)).collect();
        let [primary, secondary] = self.keys.get_or_init(|| [keywords, secondary_keywords].map(compile));
        let found = |key: &Key| lines.iter().any(|line| key.is_in(line));
        primary.iter().any(found)
            && match secondary_logic {
                _ if secondary.is_empty() => true,
                SecondaryLogic::NotAll => !secondary.iter().all(found),
                SecondaryLogic::NotAny => !secondary.iter().any(found),
                SecondaryLogic::AndAll => secondary.iter().all(found),
                SecondaryLogic::AndAny => secondary.iter().any(found),
            }
    }
}

impl Key {
    fn new(written: &str) -> Self {
        pattern(written).map_or_else(|| Self::Word(Folded::new(written)), |compiled| Self::Pattern(compiled.ok()))
    }

    fn is_in(&self, line: &Line) -> bool {
        match self {
            Self::Word(word) => line.folded.get_or_init(|| Folded::new(line.text)).contains(word),
            Self::Pattern(regex) => regex.as_ref().is_some_and(|regex| regex.is_match(line.text)),
        }
    }
}

/// The regex of a key written as `/pattern/flags`. Any other key, such as `C++`, is a word.
pub fn pattern(key: &str) -> Option<Result<Regex, regex::Error>> {
    let (source, flags) = key.strip_prefix('/')?.rsplit_once('/')?;
    if source.is_empty() || !flags.chars().all(|flag| "gimsuy".contains(flag)) {
        return None;
    }
    let compiled = RegexBuilder::new(&from_javascript(source))
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(MAX_PATTERN_BYTES)
        .build();
    Some(compiled)
}

/// Keys are JavaScript patterns. There a word is ASCII, so that `\bAI\b` is found in `这个AI很好`, and fewer signs are special.
fn from_javascript(source: &str) -> String {
    let (mut translated, mut in_class) = (String::new(), false);
    let source = source.replace("[^]", r"[\s\S]");
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(edge @ ('b' | 'B')) if !in_class => translated.push_str(&format!(r"(?-u:\{edge})")),
                Some('w') => translated.push_str("[[:word:]]"),
                Some('W') => translated.push_str("[[:^word:]]"),
                Some('d') => translated.push_str("[0-9]"),
                Some('D') => translated.push_str("[^0-9]"),
                Some(plain) if plain == '<' || plain == '>' || !plain.is_ascii() => translated.push(plain),
                other => translated.extend(['\\'].into_iter().chain(other)),
            },
            '[' | '&' | '~' if in_class => translated.extend(['\\', c]),
            _ => {
                in_class = c == '[' || (in_class && c != ']');
                translated.push(c);
            }
        }
    }
    translated
}

#[cfg(test)]
mod tests;
