//! The `@@` lines of a V3 lorebook entry. A `@@@` line stands in for the one before it, where that is not understood.

use super::FOREVER;
use crate::lenient::split_list;
use crate::model::{LoreEntry, LorePosition, SecondaryLogic};
use std::collections::HashSet;

/// Decorators of a template extension, under which an entry is sent only if some code says so, or is never sent.
const OF_CODE: [&str; 4] = ["@@if", "@@only_preload", "@@render_before", "@@render_after"];

/// Whether one of these decorators, which were not understood, leaves it to code whether the entry is sent.
pub fn depend_on_code(unused: &[String]) -> bool {
    unused.iter().any(|name| OF_CODE.contains(&name.as_str()))
}

/// Applies the decorators to the entry. Returns the names of those that are not understood.
pub fn apply(lines: &[String], entry: &mut LoreEntry) -> Vec<String> {
    let (mut applied, mut unused, mut needs_fallback) = (HashSet::new(), Vec::new(), false);
    for line in lines {
        let is_fallback = line.starts_with("@@@");
        if is_fallback && !needs_fallback {
            continue;
        }
        let line = line.trim_start_matches('@');
        let (name, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let is_overruled =
            name == "depth" && applied.contains("position") || name != "additional_keys" && applied.contains(name);
        needs_fallback = !is_overruled && set(name, value.trim(), entry).is_none();
        if needs_fallback {
            unused.push(format!("@@{name}"));
        } else {
            applied.insert(name);
        }
    }
    if applied.contains("dont_activate") && !applied.contains("activate") {
        entry.enabled = false;
    }
    unused
}

/// Applies one decorator. Returns `None` if its name or its value is not understood.
fn set(name: &str, value: &str, entry: &mut LoreEntry) -> Option<()> {
    let number = || value.parse::<f64>().ok().filter(|number| number.is_finite());
    let count = || number().map(|number| number as u32);
    let words = || split_list(value).map(String::from);
    match name {
        "activate" => entry.always_on = true,
        "dont_activate" => {}
        // The decorator counts only the character's messages, while `delay` counts the user's too.
        "activate_only_after" => entry.delay = count()?.saturating_mul(2),
        "activate_only_every" => {
            _ = entry.conditions.insert("every_n_turns".into(), count().filter(|n| *n > 0)?.into())
        }
        "keep_activate_after_match" => entry.sticky = FOREVER,
        "dont_activate_after_match" => entry.cooldown = FOREVER,
        "depth" => (entry.depth, entry.position) = (count()?, LorePosition::AtDepth),
        "end" => (entry.depth, entry.position) = (0, LorePosition::AtDepth),
        "position" if value == "before_desc" => entry.position = LorePosition::BeforeProfile,
        "position" if ["after_desc", "personality", "scenario"].contains(&value) => {
            entry.position = LorePosition::AfterProfile;
        }
        "role" if value == "system" => {}
        "scan_depth" => entry.scan_depth = Some(count()?),
        "is_greeting" => entry.greeting = Some(count()?),
        "probability" => entry.probability = (number()? / 100.0).clamp(0.0, 1.0),
        "additional_keys" if entry.secondary_keywords.is_empty() || entry.secondary_logic == SecondaryLogic::AndAny => {
            entry.secondary_logic = SecondaryLogic::AndAny;
            entry.secondary_keywords.extend(words());
        }
        "exclude_keys" => entry.excluded_keywords = words().collect(),
        "match_full_word" | "match_partial_word" => entry.whole_words = name == "match_full_word",
        "recursive" | "unrecursive" => entry.prevent_recursion = name == "unrecursive",
        "no_recursive_search" => entry.exclude_recursion = true,
        _ => return None,
    }
    Some(())
}
