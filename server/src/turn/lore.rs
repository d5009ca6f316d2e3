//! Chooses the world-book entries that the latest lines call for.

use cuecard::model::{LoreEntry, SecondaryLogic, WorldBook};
use cuecard::text::{Folded, roll};
use regex::{Regex, RegexBuilder};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

const MAX_PATTERN_BYTES: usize = 1 << 20;
const CACHED_PATTERNS: usize = 2048;

/// The entries for one prompt, lowest priority first. `lines` is oldest first, with the user's message last.
pub fn select<'a>(books: &[&'a WorldBook], lines: &[&str], seed: u64) -> Vec<&'a LoreEntry> {
    let lines: Vec<Line> = lines.iter().rev().map(|text| Line { text, folded: OnceCell::new() }).collect();
    let (mut chosen, mut said) = (Vec::new(), HashSet::new());
    for book in books {
        let wanted = |(place, entry): &(usize, &LoreEntry)| {
            let depth = entry.scan_depth.unwrap_or(book.scan_depth) as usize;
            entry.enabled
                && !entry.content.trim().is_empty()
                && (entry.always_on || is_called_for(entry, &lines[..depth.min(lines.len())]))
                && (entry.probability >= 1.0 || roll(seed, &book.id, &place.to_string()) < entry.probability)
        };
        let mut found: Vec<&LoreEntry> =
            book.entries.iter().enumerate().filter(wanted).map(|(_, entry)| entry).collect();
        found.sort_by_key(|entry| std::cmp::Reverse((entry.always_on, entry.priority)));
        let mut room = book.budget as usize;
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

fn is_called_for(entry: &LoreEntry, lines: &[Line]) -> bool {
    let found = |key: &String| match pattern(key) {
        Some(regex) => regex.is_ok_and(|regex| lines.iter().any(|line| regex.is_match(line.text))),
        None => {
            let key = Folded::new(key);
            lines.iter().any(|line| line.folded.get_or_init(|| Folded::new(line.text)).contains(&key))
        }
    };
    let mut secondary = entry.secondary_keywords.iter();
    entry.keywords.iter().any(found)
        && match entry.secondary_logic {
            _ if entry.secondary_keywords.is_empty() => true,
            SecondaryLogic::NotAll => !secondary.all(found),
            SecondaryLogic::NotAny => !secondary.any(found),
            SecondaryLogic::AndAll => secondary.all(found),
            _ => secondary.any(found),
        }
}

type Compiled = Result<Arc<Regex>, regex::Error>;

/// The regex of a key written as `/pattern/flags`. Any other key, such as `C++`, is a word.
pub fn pattern(key: &str) -> Option<Compiled> {
    static CACHE: LazyLock<Mutex<HashMap<String, Compiled>>> = LazyLock::new(Mutex::default);
    let (source, flags) = key.strip_prefix('/')?.rsplit_once('/')?;
    if source.is_empty() || !flags.chars().all(|flag| "gimsuy".contains(flag)) {
        return None;
    }
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = cache().get(key) {
        return Some(known.clone());
    }
    let compiled = RegexBuilder::new(&from_javascript(source))
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(MAX_PATTERN_BYTES)
        .build()
        .map(Arc::new);
    let mut cache = cache();
    if cache.len() >= CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(key.into(), compiled.clone());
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
