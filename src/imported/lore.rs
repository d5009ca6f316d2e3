//! The settings of a lorebook and of its entries.

use super::kept::Kept;
use super::{decorators, keywords};
use crate::lenient;
use crate::model::{LoreEntry, LorePosition, Object, SecondaryLogic, WorldBook};
use crate::prompt::lore;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Where SillyTavern puts its author's note, unless a user moves it.
const NOTE_DEPTH: u32 = 4;

/// Settings that only SillyTavern, or a site that copies its format, gives an entry.
const SILLYTAVERN_MARKS: &[&str] =
    &["uid", "display_index", "exclude_recursion", "prevent_recursion", "depth", "group_weight"];

/// Settings that change no prompt, and so are not reported as unused: labels, the state of an editor, and other
/// spellings of what the importer has read.
const HARMLESS: &[&str] = &[
    "id",
    "uid",
    "name",
    "comment",
    "key",
    "keys",
    "keywords",
    "keysecondary",
    "secondary_keys",
    "order",
    "insertion_order",
    "display_index",
    "add_memo",
    "weight",
    "linked",
    "embedded",
    "mode",
    "folder",
    "risu_lore_cache",
    "original_data",
    "chub",
    "is_creation",
    "created_at",
    "updated_at",
];

/// The program that a book was written for, where its entries cannot show it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Unknown,
    Agnai,
    NekoBot,
}

impl Dialect {
    /// The dialect of the book inside a card, from what was kept of the card.
    pub fn of_card(kept: &Object) -> Self {
        if kept.get("extensions").is_some_and(|all| all.get("agnai").is_some()) { Self::Agnai } else { Self::Unknown }
    }
}

/// Sets the fields of a book and its entries from their kept settings. Returns the names of the settings that are
/// switched on and not understood.
pub fn adopt_book(book: &mut WorldBook, dialect: Dialect) -> BTreeSet<String> {
    let is_sillytavern = |entry: &LoreEntry| {
        let has_position = entry.kept.get("extensions").is_some_and(|all| all["position"].is_number());
        let kept = Kept::new(&entry.kept);
        dialect != Dialect::NekoBot && (has_position || SILLYTAVERN_MARKS.iter().any(|mark| kept.has(mark)))
    };
    let mut kept = Kept::new(&book.kept);
    // SillyTavern comes with recursion on, and saves no such setting in a book.
    book.recursive = kept.get("recursive_scanning").unwrap_or_else(|| book.entries.iter().any(is_sillytavern));
    let whole_words = kept.get("risu_full_word_matching").unwrap_or(dialect != Dialect::NekoBot);
    let mut unused = BTreeSet::from_iter(kept.unread(HARMLESS));

    // Agnai has a `priority` of its own, by which it cuts entries to fit. It is not supported, which matters only if
    // entries differ in it.
    let ranks: BTreeSet<_> =
        book.entries.iter().map(|entry| entry.kept.get("priority").and_then(Value::as_i64)).collect();
    for entry in &mut book.entries {
        let style = if is_sillytavern(entry) { None } else { Some(dialect) };
        let held = std::mem::take(&mut entry.kept);
        let mut kept = Kept::new(&held);
        entry.whole_words &= whole_words;
        adopt_switches(entry, &mut kept);
        adopt_position(entry, &mut kept);
        let decorators: Vec<String> = kept.get("decorators").unwrap_or_default();
        let unused_decorators = decorators::apply(&decorators, entry);
        adopt_keywords(entry, &mut kept, style);
        kept.read("priority", |_| (ranks.len() == 1).then_some(()));
        if entry.enabled {
            entry.enabled = !decorators::depend_on_code(&unused_decorators);
            unused.extend(unused_decorators.into_iter().chain(kept.unread(HARMLESS)));
        }
        entry.kept = held;
    }
    unused
}

fn adopt_switches(entry: &mut LoreEntry, kept: &mut Kept) {
    kept.set("case_sensitive", &mut entry.case_sensitive);
    kept.set("risu_case_sensitive", &mut entry.case_sensitive);
    kept.set("match_whole_words", &mut entry.whole_words);
    kept.set("sticky", &mut entry.sticky);
    kept.set("cooldown", &mut entry.cooldown);
    kept.set("delay", &mut entry.delay);
    kept.set("exclude_recursion", &mut entry.exclude_recursion);
    kept.set("prevent_recursion", &mut entry.prevent_recursion);
    kept.set("group", &mut entry.group);
    kept.set("group_weight", &mut entry.group_weight);
    kept.set("group_override", &mut entry.group_override);
    kept.set("use_group_scoring", &mut entry.group_scoring);
    kept.set("ignore_budget", &mut entry.ignore_budget);
    // Other programs use the name `conditions` too, so it is taken only if it reads as a hook's conditions.
    let ours = |value: &Value| value.as_object().filter(|conditions| lore::understands(conditions)).cloned();
    entry.conditions.extend(kept.read("conditions", ours).unwrap_or_default());
    let level = |value: &Value| value.as_bool().map(u32::from).or(lenient::number(value).map(|level| level as u32));
    entry.delay_until_recursion = kept.read("delay_until_recursion", level).unwrap_or(entry.delay_until_recursion);
    if let Some(percent) = kept.get::<f64>("risu_activation_percent") {
        entry.probability = (percent / 100.0).clamp(0.0, 1.0);
    }
    if let Some(test) = kept.read("character_filter", character_filter) {
        entry.conditions.insert("expr".into(), test.into());
    }
}

/// SillyTavern's filter by names, as an expression. One by tags is not understood.
fn character_filter(filter: &Value) -> Option<String> {
    let names = filter["names"].as_array().filter(|names| !names.is_empty() && super::is_blank(&filter["tags"]))?;
    Some(format!("char {}in {}", if filter["isExclude"] == true { "not " } else { "" }, json!(names)))
}

fn adopt_position(entry: &mut LoreEntry, kept: &mut Kept) {
    kept.set("depth", &mut entry.depth);
    let depth = entry.depth;
    let place = kept.read("position", |position| {
        Some(match lenient::text(position)?.as_str() {
            "0" | "before_char" => (LorePosition::BeforeProfile, depth),
            // 5 and 6 are around the example dialogue, which ends the profile.
            "1" | "5" | "6" | "after_char" => (LorePosition::AfterProfile, depth),
            "before_an" | "after_an" => (LorePosition::AtDepth, depth),
            "2" | "3" => (LorePosition::AtDepth, NOTE_DEPTH),
            "4" | "at_depth" => (LorePosition::AtDepth, depth),
            _ => return None,
        })
    });
    (entry.position, entry.depth) = place.unwrap_or((entry.position, depth));
    // A role means something only at a depth.
    kept.read("role", |role| (entry.position != LorePosition::AtDepth || role == "system").then_some(()));
}

/// Converts the entry's keys. `style` is `None` for SillyTavern, whose `use_regex` is ignored because it is set on
/// plain words too.
fn adopt_keywords(entry: &mut LoreEntry, kept: &mut Kept, style: Option<Dialect>) {
    let has_patterns = kept.get("use_regex").unwrap_or(false) && style.is_some();
    let case_sensitive = entry.case_sensitive;
    let lists = [&mut entry.keywords, &mut entry.secondary_keywords, &mut entry.excluded_keywords];
    for key in lists.into_iter().flatten().filter(|key| !key.contains("{{")) {
        if has_patterns {
            *key = keywords::from_bare_pattern(key, case_sensitive);
        } else if style == Some(Dialect::Agnai) {
            *key = keywords::from_wildcards(key);
        }
    }
    // Those programs match a regex inside words too, so the keys that stayed plain words must do the same.
    entry.whole_words &= !has_patterns;

    let is_free = entry.secondary_keywords.is_empty() || entry.secondary_logic == SecondaryLogic::AndAll;
    let needs_all = kept.read("match_mode", |mode| (mode == "any" || mode == "all" && is_free).then(|| mode == "all"));
    if needs_all == Some(true) && entry.keywords.len() > 1 {
        entry.secondary_keywords.extend(entry.keywords.drain(1..));
        entry.secondary_logic = SecondaryLogic::AndAll;
    }
}
