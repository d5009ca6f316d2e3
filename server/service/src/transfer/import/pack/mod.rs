//! Takes in the rules that a card brings, so that they can neither touch another character nor spend or leak unasked.

mod approval;
mod binding;
mod digests;
mod saving;

pub use digests::{RULES, digest_here, digest_of};
pub use saving::save;

use super::refusal::refusal;
use crate::error::Result;
use crate::transfer::pack::{Pack, VERSION};
use cuecard::{Problem, lenient, say};
use serde_json::Value;

const PATH: &str = "/data/extensions/cuecard";
/// Of hooks, of workflows and of books. An owner has to be able to read through what they import.
const MAX_THINGS: usize = 2000;

/// Takes the rules out of a card. Its `character_book` goes too, if that is only a copy of the rules' books.
pub fn take(card: &mut Value, warnings: &mut Vec<Problem>) -> Option<Pack> {
    let written = card.pointer_mut("/data/extensions")?.as_object_mut()?.shift_remove("cuecard")?;
    let mut pack = read(written).map_err(|problem| warnings.push(refusal("rules", problem.under(PATH)))).ok()?;
    let contents = |books: &[Value]| {
        let entries = books.iter().filter_map(|book| book["entries"].as_array()).flatten();
        let mut all: Vec<String> = entries.map(|entry| entry["content"].to_string()).collect();
        all.sort_unstable();
        all
    };
    match card["data"].get_mut("character_book") {
        // The book was edited in another program, which left the pack's copy as it was. So the edited one counts.
        Some(book) if contents(std::slice::from_ref(book)) != contents(&pack.books) => pack.books.clear(),
        Some(book) => _ = book.take(),
        None => {}
    }
    Some(pack)
}

fn read(written: Value) -> Result<Pack, Problem> {
    let pack: Pack = lenient::read(written)?;
    if pack.version > VERSION {
        return Err(Problem::new(
            "/version",
            "newer_format",
            say!("they are from a newer Cuecard", "它们来自更新版本的 Cuecard"),
        ));
    }
    if [&pack.hooks, &pack.workflows, &pack.books].iter().any(|list| list.len() > MAX_THINGS) {
        let message = say!(
            "a card is limited to {MAX_THINGS} hooks, workflows and books each",
            "一张角色卡的钩子、工作流和世界书各不能超过 {MAX_THINGS} 个"
        );
        return Err(Problem::new("", "too_many", message));
    }
    Ok(pack)
}
