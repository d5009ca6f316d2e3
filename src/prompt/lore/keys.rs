//! Keywords, and the texts in which they are sought.

use crate::lenient::PATTERN_FLAGS;
use crate::model::LoreEntry;
use crate::prompt::card_text::Context;
use crate::text::Folded;
use regex::{Regex, RegexBuilder};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::LazyLock;

const MAX_PATTERN_BYTES: usize = 1 << 20;

/// A message, or the text of some entries. It is folded only if a keyword is sought in it.
pub struct Text<'a> {
    written: Cow<'a, str>,
    folded: OnceCell<Folded>,
    with_case: OnceCell<Folded>,
}

impl<'a> Text<'a> {
    pub fn new(written: impl Into<Cow<'a, str>>) -> Self {
        Self { written: written.into(), folded: OnceCell::new(), with_case: OnceCell::new() }
    }

    pub fn folded(&self) -> &Folded {
        self.folded.get_or_init(|| Folded::new(&self.written))
    }
}

pub enum Key {
    Word {
        word: Folded,
        case_sensitive: bool,
        whole: bool,
    },
    /// A pattern that cannot be compiled never matches.
    Pattern(Option<Regex>),
}

impl Key {
    fn new(written: &str, entry: &LoreEntry) -> Self {
        pattern(written).map_or_else(|| Self::word(written, entry), |compiled| Self::Pattern(compiled.ok()))
    }

    fn word(written: &str, entry: &LoreEntry) -> Self {
        let word = if entry.case_sensitive { Folded::keeping_case(written) } else { Folded::new(written) };
        Self::Word { word, case_sensitive: entry.case_sensitive, whole: entry.whole_words }
    }

    /// Fills in the key's macros. In a pattern a name is escaped, so that it matches as plain text.
    fn filled(written: &str, entry: &LoreEntry, macros: &Context) -> Self {
        if pattern_parts(written).is_none() {
            return Self::word(&macros.fill(written).text(), entry);
        }
        static NAME: LazyLock<Regex> = LazyLock::new(|| crate::text::regex(r"(?i-u)\{\{(user|char)\}\}"));
        let escaped = |name: &regex::Captures| regex::escape(&macros.fill(&name[0]).text());
        Self::new(&NAME.replace_all(written, escaped), entry)
    }

    pub fn is_in(&self, text: &Text) -> bool {
        match self {
            Self::Word { word, case_sensitive, whole } => {
                let text = match case_sensitive {
                    true => text.with_case.get_or_init(|| Folded::keeping_case(&text.written)),
                    false => text.folded(),
                };
                if *whole {
                    text.contains(word)
                } else {
                    !word.as_str().is_empty() && text.as_str().contains(word.as_str())
                }
            }
            Self::Pattern(regex) => regex.as_ref().is_some_and(|regex| regex.is_match(&text.written)),
        }
    }
}

/// The keys of one entry, each list in the order in which it was written.
pub struct Keys {
    pub primary: Vec<Key>,
    pub secondary: Vec<Key>,
    pub excluded: Vec<Key>,
}

impl Keys {
    pub fn of(entry: &LoreEntry, macros: &Context) -> Self {
        let compile =
            |key: &String| if has_macro(key) { Key::filled(key, entry, macros) } else { Key::new(key, entry) };
        let [primary, secondary, excluded] = written(entry).map(|keys| keys.iter().map(compile).collect());
        Self { primary, secondary, excluded }
    }
}

/// An entry's keywords, its secondary ones and its excluded ones.
pub fn written(entry: &LoreEntry) -> [&[String]; 3] {
    [&entry.keywords, &entry.secondary_keywords, &entry.excluded_keywords]
}

pub fn has_macro(key: &str) -> bool {
    key.contains("{{")
}

/// The source and the flags of a key written as `/pattern/flags`.
pub fn pattern_parts(key: &str) -> Option<(&str, &str)> {
    let (source, flags) = key.strip_prefix('/')?.rsplit_once('/')?;
    (!source.is_empty() && flags.chars().all(|flag| PATTERN_FLAGS.contains(flag))).then_some((source, flags))
}

/// Why a key that is written as a pattern cannot run.
pub fn pattern_error(key: &str) -> Option<String> {
    let error = pattern(&key.replace("{{user}}", "name").replace("{{char}}", "name"))?.err()?.to_string();
    Some(error.lines().last().unwrap_or_default().trim_start_matches("error: ").into())
}

/// The regex of a key written as `/pattern/flags`. Any other key, such as `C++`, is a word.
fn pattern(key: &str) -> Option<Result<Regex, regex::Error>> {
    let (source, flags) = pattern_parts(key)?;
    let compiled = RegexBuilder::new(&from_javascript(source))
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(MAX_PATTERN_BYTES)
        .build();
    Some(compiled)
}

/// Translates a JavaScript pattern for the `regex` crate. In JavaScript a word is ASCII, so that `\bAI\b` is found in
/// `这个AI很好`, and fewer signs are special.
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
