//! Finds the entries of a book that cannot work as they are written.

use super::book::as_hook;
use super::keys;
use crate::engine::Rule;
use crate::model::{LoreEntry, Object, SecondaryLogic, WorldBook};
use crate::prompt::card_text::Context;
use crate::text::clip;
use crate::{Message, Problem, validate};

/// More than anyone will read.
const MAX_WARNINGS: usize = 100;

/// Refuses a book in which an entry's conditions cannot be read. Returns the warnings about those that can.
pub fn check_conditions(book: &WorldBook, context: &validate::Context) -> Result<Vec<Problem>, Problem> {
    let mut warnings = Vec::new();
    for (index, entry) in book.entries.iter().enumerate().filter(|(_, entry)| !entry.conditions.is_empty()) {
        let (checked, path) = (as_hook(entry, context), format!("/entries/{index}"));
        if let Some(problem) = checked.problems.into_iter().next() {
            return Err(problem.under(&path));
        }
        if checked.value.is_some_and(|hook| Rule::new(hook, 0).has_judge()) {
            let message = say!(
                "lore cannot ask the model; let a hook judge and set a variable, and test that variable here",
                "世界书条目不能询问模型；请让钩子来判断并设置一个变量，再在这里检查该变量"
            );
            return Err(Problem::new("/conditions", "not_in_lore", message).under(&path));
        }
        for mut warning in checked.warnings.into_iter().filter(|warning| warning.path.starts_with("/conditions")) {
            warning.message = warning.message.replace("this hook never fires", "this entry is never used");
            warning.message_zh = warning.message_zh.replace("这个钩子永远不会触发", "这个条目永远不会被用到");
            warnings.push(warning.under(&path));
        }
    }
    warnings.truncate(MAX_WARNINGS);
    Ok(warnings)
}

/// Whether an entry can use these conditions: they are valid, all are known, and none asks the model.
pub fn understands(conditions: &Object) -> bool {
    let entry = LoreEntry { conditions: conditions.clone(), ..LoreEntry::default() };
    as_hook(&entry, &validate::Context::STORED)
        .value
        .map(|hook| Rule::new(hook, 0))
        .is_some_and(|rule| !rule.has_unknown_condition() && !rule.has_judge())
}

/// Warns of patterns that cannot run, and of enabled entries that can never be used.
pub fn review(book: &WorldBook) -> Vec<Problem> {
    let warnings = book.entries.iter().enumerate().flat_map(|(index, entry)| {
        let never = never_used(book, entry).filter(|_| entry.enabled && !entry.content.trim().is_empty());
        let never = never.map(|(field, Message { en, zh })| {
            let title = clip(entry.title(), 60);
            let message = say!("\"{title}\" is never used: {en}", "“{title}”永远不会被用到：{zh}");
            Problem::new(&format!("/{field}"), "never_matches", message)
        });
        bad_patterns(entry).chain(never).map(move |problem| problem.under(&format!("/entries/{index}")))
    });
    warnings.take(MAX_WARNINGS).collect()
}

fn bad_patterns(entry: &LoreEntry) -> impl Iterator<Item = Problem> {
    let lists = ["/keywords", "/secondary_keywords", "/excluded_keywords"].into_iter().zip(keys::written(entry));
    lists.flat_map(|(path, keys)| keys.iter().map(move |key| (path, key))).filter_map(|(path, key)| {
        let (cause, key) = (keys::pattern_error(key)?, clip(key, 80));
        let message = say!(
            "the pattern {key} cannot be used, so it never matches: {cause}",
            "无法使用正则 {key}，它永远不会命中：{cause}"
        );
        Some(Problem::new(path, "bad_pattern", message))
    })
}

/// The field to change, and what is wrong.
fn never_used(book: &WorldBook, entry: &LoreEntry) -> Option<(&'static str, Message)> {
    let can_recur = book.recursive && !entry.exclude_recursion;
    let forbids = |key: &String| {
        entry.excluded_keywords.contains(key)
            || entry.secondary_logic == SecondaryLogic::NotAny && entry.secondary_keywords.contains(key)
    };
    let budget = book.budget;
    let is_too_long = |text: &str| text.chars().count() > budget as usize;
    Some(if !entry.always_on && entry.keywords.iter().all(|key| key.trim().is_empty()) {
        ("keywords", say!("it has no keyword, and is not always on", "它没有关键词，也不是常驻条目"))
    } else if !entry.always_on && entry.keywords.iter().all(forbids) {
        ("secondary_keywords", say!("each of its keywords also keeps it out", "它的每个关键词同时也会排除它"))
    } else if !entry.always_on && !can_recur && entry.scan_depth.unwrap_or(book.scan_depth) == 0 {
        ("scan_depth", say!("it searches no message", "它不查找任何消息"))
    } else if entry.probability <= 0.0 {
        ("probability", say!("its chance is 0", "它的概率是 0"))
    } else if entry.delay_until_recursion > 0 && !can_recur {
        let message =
            say!("it waits for other entries, which cannot call it up", "它在等待其他条目触发，但递归触发没有开启");
        ("delay_until_recursion", message)
    } else if !entry.ignore_budget
        && is_too_long(&entry.content)
        && is_too_long(&Context::default().fill(&entry.content).text())
    {
        (
            "content",
            say!("it is longer than the book's budget of {budget} characters", "它超过了世界书 {budget} 字的预算"),
        )
    } else {
        return None;
    })
}
