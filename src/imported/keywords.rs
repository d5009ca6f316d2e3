//! Other programs' ways of writing a keyword, as Cuecard's words and `/patterns/`.

use crate::prompt::lore::pattern_parts;

/// Converts a key that is a regex written without slashes. A key with no special sign stays a word, and so does one
/// like `C++`, which JavaScript would refuse as a pattern.
pub fn from_bare_pattern(key: &str, case_sensitive: bool) -> String {
    let is_word = !key.contains(|c| r"\^$.|?*+()[]{}".contains(c)) || key.contains("++");
    if is_word || pattern_parts(key).is_some() {
        return key.into();
    }
    format!("/{key}/{}", if case_sensitive { "" } else { "i" })
}

/// Converts a key from Agnai, in which `*` stands for any letters and `?` for one.
pub fn from_wildcards(key: &str) -> String {
    if !key.contains(['*', '?']) || pattern_parts(key).is_some() {
        return key.into();
    }
    let source = regex::escape(key).replace(r"\*", r"\w*").replace(r"\?", r"\w");
    let boundary =
        |edge: Option<char>| if edge.is_some_and(|c| c.is_ascii_alphanumeric() || c == '?') { r"\b" } else { "" };
    format!("/{}{source}{}/i", boundary(key.chars().next()), boundary(key.chars().next_back()))
}
