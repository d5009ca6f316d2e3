//! Applies the settings that a book has kept from its file, and warns of what will not work here.

use cuecard::imported::{self, Dialect};
use cuecard::model::{LoreEntry, WorldBook};
use cuecard::prompt::{card_text, lore};
use cuecard::text::clip;
use cuecard::{Message, Problem, say};

/// Applies the settings that the book has kept from its file. Returns warnings about what will not work here as it did
/// there.
pub fn adopt(path: &str, book: &mut WorldBook, dialect: Dialect) -> Vec<Problem> {
    let unused = imported::adopt_book(book, dialect);
    let mut found = Vec::new();
    let mut report = |code: &str, message: Message| found.push(Problem::new(path, code, message));
    if let Some(names) = listed(unused.iter().map(String::as_str)) {
        report(
            "unused",
            say!("lore settings kept but not used: {names}", "世界书的这些设置已保留，但不会使用：{names}"),
        );
    }

    let live = || book.entries.iter().filter(|entry| entry.enabled && !entry.content.trim().is_empty());
    if let Some(names) = listed(live().filter(|entry| card_text::has_code(&entry.content)).map(LoreEntry::title)) {
        let message = say!(
            "template code is kept, never run, and left out of prompts with all its branches, in: {names}",
            "这些条目里的模板代码已保留，但不会运行，它的各个分支也不会发给模型：{names}"
        );
        report("template_code", message);
    }
    if let Some(names) =
        listed(live().filter(|entry| !entry.always_on && entry.keywords.is_empty()).map(LoreEntry::title))
    {
        report(
            "no_keywords",
            say!("never used, for want of a keyword: {names}", "这些条目没有关键词，不会被用到：{names}"),
        );
    }
    if let Some(names) = listed(over_budget(book, live().collect()).into_iter().map(LoreEntry::title)) {
        let budget = book.budget;
        let message = say!(
            "over the book's budget of {budget} characters, so not used until you raise it: {names}",
            "这些条目超过了世界书 {budget} 字的预算，调高预算后才会被用到：{names}"
        );
        report("over_budget", message);
    }
    let keys = live().flat_map(|entry| entry.keywords.iter().chain(&entry.secondary_keywords)).map(String::as_str);
    if let Some(keys) = listed(keys.filter(|key| lore::pattern_error(key).is_some())) {
        let message = say!(
            "these patterns cannot be run (look-around and back-references are not supported), so they never match: {keys}",
            "这些正则关键词无法运行（不支持环视和反向引用），永远不会匹配：{keys}"
        );
        report("bad_regex", message);
    }
    found
}

/// The entries that are longer than the budget, and the constant ones that others crowd out.
fn over_budget<'a>(book: &WorldBook, mut entries: Vec<&'a LoreEntry>) -> Vec<&'a LoreEntry> {
    let mut room = book.budget as usize;
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.priority));
    entries.retain(|entry| {
        let size = card_text::Context::default().fill(&entry.content).text().chars().count();
        if entry.ignore_budget || !lore::is_constant(entry) {
            return !entry.ignore_budget && size > book.budget as usize;
        }
        let fits = size <= room;
        room -= if fits { size } else { 0 };
        !fits
    });
    entries
}

fn listed<'a>(items: impl Iterator<Item = &'a str>) -> Option<String> {
    let items: Vec<String> = items.map(|item| clip(item, 80)).collect();
    (!items.is_empty()).then(|| clip(&items.join(", "), 1000))
}
