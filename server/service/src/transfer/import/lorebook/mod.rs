//! Reads SillyTavern's World Info and a card's `character_book`, which differ only in spelling.

mod adopting;
pub mod fields;
mod updating;

pub use adopting::adopt;
pub use updating::with_new_lore;

use cuecard::model::{LoreEntry, Object, SecondaryLogic, WorldBook};
use cuecard::text::unspaced;
use cuecard::{Problem, make};
use fields::{Fields, id_for};
use serde_json::Value;

/// A book that has no name of its own takes `fallback_name`, which plays no part in its id. [`adopt`] completes it.
pub fn read(path: &str, value: Value, fallback_name: &str, warnings: &mut Vec<Problem>) -> Result<WorldBook, Problem> {
    let mut fields = Fields::new(path, value)?;
    let entries = match fields.take(&["entries"])? {
        Some(Value::Array(items)) => items.into_iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        Some(other) => Fields::new(&format!("{path}/entries"), other)?.rest,
        None => Object::new(),
    };
    let mut book =
        make!(WorldBook { name: fields.text(&["name"])?.trim().into(), description: fields.text(&["description"])? });
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        let mut entry = entry(Fields::new(&format!("{path}/entries/{key}"), value)?, warnings)?;
        // A file's own ids can be missing or repeated, so they stay among what is kept.
        entry.id = format!("e{}", book.entries.len() + 1);
        book.entries.push(entry);
    }
    let content: Vec<&str> = book
        .entries
        .iter()
        .flat_map(|entry| entry.keywords.iter().chain([&entry.content]))
        .map(String::as_str)
        .collect();
    book.id = id_for(if book.name.is_empty() { "book" } else { &book.name }, &content);
    if book.name.is_empty() {
        book.name = if fallback_name.is_empty() { &book.id } else { fallback_name }.into();
    }
    let mut positive = |key| Ok::<_, Problem>(fields.take::<f64>(&[key])?.filter(|number| *number >= 1.0));
    book.scan_depth = positive("scan_depth")?.map_or(book.scan_depth, |depth| depth as u32);
    book.budget = budget(&book, positive("token_budget")?);
    let extensions = fields.child("extensions")?;
    book.kept = fields.kept(extensions, warnings);
    Ok(book)
}

fn entry(mut fields: Fields, warnings: &mut Vec<Problem>) -> Result<LoreEntry, Problem> {
    let mut extensions = fields.child("extensions")?;
    macro_rules! setting {
        ($($spelling:literal),+) => { extensions.take(&[$($spelling),+])?.or(fields.take(&[$($spelling),+])?) };
    }
    let (decorators, content) = split_decorators(&fields.text(&["content"])?);
    let secondary = ["keysecondary", "secondary_keys"];
    let selective = fields.take(&["selective"])?.unwrap_or(false);
    let disabled = fields.take(&["disable"])?.unwrap_or(false);
    let percent: f64 = setting!("probability").unwrap_or(100.0);
    Ok(make!(LoreEntry {
        name: fields.text(&["comment", "name"])?,
        content,
        keywords: fields.words(&["key", "keys", "keywords"])?,
        secondary_keywords: if selective { fields.words(&secondary)? } else { Vec::new() },
        secondary_logic: match setting!("selectiveLogic") {
            Some(1_i64) => SecondaryLogic::NotAll,
            Some(2) => SecondaryLogic::NotAny,
            Some(3) => SecondaryLogic::AndAll,
            _ => SecondaryLogic::AndAny,
        },
        priority: fields.take::<f64>(&["order", "insertion_order"])?.unwrap_or(100.0) as i32,
        always_on: fields.take(&["constant", "always_on"])?.unwrap_or(false),
        enabled: fields.take(&["enabled"])?.unwrap_or(true) && !disabled,
        probability: if setting!("useProbability").unwrap_or(true) { (percent / 100.0).clamp(0.0, 1.0) } else { 1.0 },
        scan_depth: setting!("scan_depth").map(|depth: f64| depth as u32),
        kept: {
            fields.rest.extend((!decorators.is_empty()).then(|| ("decorators".into(), decorators.into())));
            fields.kept(extensions, warnings)
        },
    }))
}

/// The leading `@@` lines, which are settings, and the text after them.
fn split_decorators(content: &str) -> (Vec<String>, String) {
    let (mut decorators, mut rest) = (Vec::new(), content);
    while rest.trim_start().starts_with("@@") {
        let (line, after) = rest.trim_start().split_once('\n').unwrap_or((rest, ""));
        decorators.push(line.trim().to_owned());
        rest = after;
    }
    (decorators, rest.into())
}

/// Returns the book's budget in characters, converted from `tokens` if the file gives that. Otherwise it has room for
/// every constant entry and any one more, since some cards keep their whole character in the book.
pub fn budget(book: &WorldBook, tokens: Option<f64>) -> u32 {
    let sizes = |constant: bool| {
        let entries = book.entries.iter().filter(move |entry| entry.enabled && entry.always_on == constant);
        entries.map(|entry| entry.content.chars().count() as f64)
    };
    let characters = match (tokens, book.entries.first()) {
        (Some(tokens), Some(first)) => tokens * if first.content.contains(unspaced) { 1.5 } else { 4.0 },
        _ => sizes(true).sum::<f64>() + sizes(false).fold(f64::from(book.budget), f64::max),
    };
    characters as u32
}
