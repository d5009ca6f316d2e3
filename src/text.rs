//! The one matcher for names, lore keywords and text conditions, in Chinese, Japanese, Cyrillic and Latin text.
//!
//! Case and width are ignored. A term needs a word boundary only at an edge that is written in a spaced script, so
//! `AI` is found in `这个AI很好` and not in `Maine`. Each term costs one linear scan of the text.

use std::ops::Range;
use unicode_normalization::UnicodeNormalization;

/// Text with case and width folded away. Positions refer to the folded text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folded(String);

impl Folded {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        if text.is_ascii() {
            return Self(text.to_ascii_lowercase());
        }
        let plain = |c: char| match c {
            '’' | '‘' => '\'',
            'ё' => 'е',
            'ς' => 'σ',
            _ => c,
        };
        let quick: Option<String> = text.chars().map(quick_fold).collect();
        Self(quick.unwrap_or_else(|| text.nfkc().flat_map(char::to_lowercase).map(plain).collect()))
    }

    /// Text with only its width folded away.
    pub fn keeping_case(text: &str) -> Self {
        Self(text.trim().nfkc().collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn contains(&self, term: &Folded) -> bool {
        self.find(term.as_str()).next().is_some()
    }

    /// Where an already folded term stands as a word. An empty term stands nowhere.
    pub fn find<'a>(&'a self, term: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let (first, last) = (term.chars().next(), term.chars().next_back());
        let joins = |edge: Option<char>, beside: Option<char>| edge.is_some_and(spaced) && beside.is_some_and(spaced);
        let haystack = self.0.as_bytes();
        let first_hit = (!term.is_empty()).then(|| memchr::memmem::find(haystack, term.as_bytes())).flatten();
        let starts = first_hit.into_iter().flat_map(move |from| {
            let rest = haystack.get(from..).unwrap_or_default();
            memchr::memmem::find_iter(rest, term.as_bytes()).map(move |offset| from + offset)
        });
        starts.map(|start| start..start + term.len()).filter(move |hit| {
            !joins(first, self.before(hit.start).chars().next_back())
                && !joins(last, self.after(hit.end).chars().next())
        })
    }

    pub fn before(&self, position: usize) -> &str {
        self.0.get(..position).unwrap_or_default()
    }

    pub fn after(&self, position: usize) -> &str {
        self.0.get(position..).unwrap_or_default()
    }
}

/// The folded form of the characters of everyday Chinese, which need no Unicode tables.
fn quick_fold(c: char) -> Option<char> {
    match c {
        '\0'..='\x7F' | '！'..='～' => Some(narrow(c).to_ascii_lowercase()),
        '一'..='\u{9FFF}' | '、' | '。' | '“' | '”' | '《'..='】' => Some(c),
        _ => None,
    }
}

/// The ASCII form of a full-width digit, letter or sign; any other character is itself.
pub(crate) fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c) } else { c }
}

/// Whether this is a letter or digit of a script that puts spaces between words.
pub fn spaced(c: char) -> bool {
    c.is_alphanumeric() && !unspaced(c)
}

/// Chinese, Japanese, Korean (whose particles attach to names), Thai, Lao, Burmese and Khmer.
pub fn unspaced(c: char) -> bool {
    matches!(u32::from(c),
        0x0E00..=0x0EFF | 0x1000..=0x11FF | 0x1780..=0x17FF | 0x2E80..=0x9FFF | 0xAC00..=0xD7FF | 0xF900..=0xFAFF
        | 0x20000..=0x3FFFF)
}

/// The language in which to address a model about this text: Chinese if most of it is, counted in words.
/// The name of a macro, as in `{{char}}`, is no word.
pub fn language_of(text: &str) -> crate::Lang {
    let text = clip(text, 2000);
    let count = |script: std::ops::RangeInclusive<char>| text.chars().filter(|c| script.contains(c)).count();
    let (han, kana) = (count('一'..='\u{9FFF}'), count('ぁ'..='ヺ'));
    let words = text.split(|c: char| !(spaced(c) && c.is_alphabetic())).filter(|word| !word.is_empty()).count();
    let macros = text.split("{{").skip(1).filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic())).count();
    // A few kana may be a name in Chinese text.
    if han + macros > words && han > 0 && kana <= han.max(6) { crate::Lang::Zh } else { crate::Lang::En }
}

/// At most `limit` characters, and an ellipsis where some were cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text.get(..end).unwrap_or_default()),
        None => text.into(),
    }
}

/// A hash of these parts that is the same on every machine and in every release (FNV-1a, then SplitMix's finaliser).
pub fn stable_hash(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xFF]));
    let hash =
        bytes.fold(0xCBF2_9CE4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    let hash = (hash ^ (hash >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let hash = (hash ^ (hash >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    hash ^ (hash >> 31)
}

/// A seeded roll from 0 up to, but not including, 1.
pub fn roll(seed: u64, purpose: &str, subject: &str) -> f64 {
    (stable_hash(&[&seed.to_string(), purpose, subject]) >> 11) as f64 / (1u64 << 53) as f64
}

/// Compiles a pattern that is a constant of the program.
#[cfg(feature = "engine")]
#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile them")]
pub fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a valid pattern")
}
