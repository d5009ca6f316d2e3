//! Characters in YAML, as text-generation-webui saves them.

use crate::json;
use cuecard::text::clip;
use cuecard::{Problem, say};
use serde_json::Value;

/// Returns `None` unless the file's name ends as YAML's do, or it has a line that names a character.
pub fn parse(bytes: &[u8], file_name: &str) -> Option<Result<Value, Problem>> {
    let text = json::readable(bytes).ok().filter(|text| !text.trim_start().starts_with(['{', '[']))?;
    let is_named = [".yaml", ".yml"].iter().any(|ending| file_name.to_ascii_lowercase().ends_with(ending));
    // JSON behind a comment or in a fence has such a line too, but indented.
    let names_a_character = |line: &str| {
        let key = line.split_once([':', '：']).unwrap_or_default().0;
        ["name", "char_name"].contains(&key.trim_end().trim_matches(['"', '\'']))
    };
    if !is_named && !text.lines().any(names_a_character) {
        return None;
    }
    // Plain `No` and `007` stay text, since a character may be called that.
    let options =
        serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true, with_snippet: false };
    Some(serde_saphyr::from_str_with_options(&text, options).map_err(|cause| {
        let cause = clip(&cause.to_string(), 300);
        Problem::new("", "bad_yaml", say!("this is not valid YAML: {cause}", "这不是有效的 YAML：{cause}"))
    }))
}

#[test]
fn a_character_is_read_and_a_mistake_is_placed() {
    let read = |text: &str| parse(text.as_bytes(), "");
    let card = read("\u{FEFF}# Mine\r\nname: No\r\ncontext: |\r\n  Rows.\r\n  Hums.\r\n").unwrap().unwrap();
    assert_eq!(card, serde_json::json!({"name": "No", "context": "Rows.\nHums.\n"}));
    let problem = read("name: Bo\ngreeting: Ahoy: there\n").unwrap().unwrap_err();
    assert!(problem.message.contains("line 2"), "{problem}");
    assert!(read("{\n\"name\": oops").is_none() && read("Dear diary: rain").is_none());
    assert!(read("```json\n{\n  \"name\": \"Bo\"\n}\n```").is_none());
}
