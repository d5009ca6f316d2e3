//! Finds whose chat each lore entry and stored injection came from, so that erasing that user erases it too. The first
//! release did not note this, but its logs tell, for as long as they were kept.

use super::Upgrade;
use crate::Result;
use crate::column::json;
use crate::tables::documents::{self, Save};
use crate::tables::states::{self, WithPrompts};
use cuecard::engine::Owners;
use cuecard::model::{Author, WorldBook};
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};

/// A page can be long, since these rows are small and most are only read.
const PAGE: u32 = 2000;
/// The most ids that one run can take up between an entry's and its log's.
const RUN_IDS: u64 = 1000;

#[derive(Deserialize, FromRow)]
struct Run {
    seq: i64,
    id: String,
    event_id: String,
    hook_id: String,
    character_id: String,
    user_id: String,
    conversation_id: String,
}

/// A hook, and the slot in which it keeps an injection.
#[derive(PartialEq, Eq, Hash)]
struct Keeper {
    hook_id: String,
    character_id: String,
    owner: String,
}

#[derive(Default)]
struct Authors {
    /// By the number in the entry's id.
    of_entries: BTreeMap<u64, Option<Author>>,
    of_injections: HashMap<Keeper, Option<Author>>,
}

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let (books, slots) = (books_with_hooks_entries(upgrade).await?, slots_with_injections(upgrade).await?);
    let mut authors = Authors::default();
    let entries = books.iter().flat_map(|book| &book.entries);
    authors.of_entries.extend(entries.filter_map(|entry| Some((number("ent_", &entry.id)?, None))));
    for row in &slots {
        let prompts = row.slot().unwrap_or_default().prompts;
        authors.of_injections.extend(prompts.iter().map(|kept| (keeper(row, &kept.injection.hook_id), None)));
    }
    if !authors.of_entries.is_empty() || !authors.of_injections.is_empty() {
        authors.read_logs(upgrade).await?;
    }

    for book in books {
        let version = upgrade.store.read(documents::latest_version()).await?;
        upgrade.commit(documents::save(Vec::from_iter(authors.sign_book(book)), version)).await?;
    }
    for rows in slots.chunks(PAGE as usize) {
        upgrade.commit(rows.iter().filter_map(|row| authors.sign_slot(row)).collect()).await?;
    }
    Ok(())
}

async fn books_with_hooks_entries(upgrade: &Upgrade<'_>) -> Result<Vec<WorldBook>> {
    let text =
        r#"SELECT body AS text FROM documents WHERE kind = 'world_book' AND body LIKE '%"id":"ent!_%' ESCAPE '!'"#;
    let bodies = upgrade.store.read(sql!(text).texts()).await?;
    Ok(bodies.iter().filter_map(|body| serde_json::from_str(body).ok()).collect())
}

async fn slots_with_injections(upgrade: &Upgrade<'_>) -> Result<Vec<WithPrompts>> {
    let mut slots: Vec<WithPrompts> = Vec::new();
    loop {
        let after = slots.last().map(|last| (last.character_id.clone(), last.owner.clone())).unwrap_or_default();
        let page = upgrade.store.read(states::with_prompts(&after, PAGE)).await?;
        if page.is_empty() {
            return Ok(slots);
        }
        slots.extend(page);
    }
}

fn keeper(row: &WithPrompts, hook_id: &str) -> Keeper {
    Keeper { hook_id: hook_id.into(), character_id: row.character_id.clone(), owner: row.owner.clone() }
}

/// Returns the number in an id of the first release. Its ids all came from one counter, so the numbers show what
/// happened first.
fn number(prefix: &str, id: &str) -> Option<u64> {
    id.strip_prefix(prefix).filter(|digits| digits.len() == 12).and_then(|digits| u64::from_str_radix(digits, 16).ok())
}

impl Authors {
    async fn read_logs(&mut self, upgrade: &Upgrade<'_>) -> Result<()> {
        let text = "SELECT seq, id, event_id, hook_id, character_id, user_id, conversation_id FROM logs
            WHERE seq > ? AND test = 0 AND status <> 'failed' ORDER BY seq LIMIT ?";
        let mut after = 0;
        loop {
            let runs: Vec<Run> = upgrade.store.read(sql!(text, after, PAGE).rows()).await?;
            let Some(last) = runs.last() else { return Ok(()) };
            after = last.seq;
            runs.iter().for_each(|run| self.note(run));
        }
    }

    /// An entry is from the first run whose event came before it and whose log came after it. An injection is from
    /// its hook's latest run.
    fn note(&mut self, run: &Run) {
        let author = Author::of(&run.user_id, &run.conversation_id);
        if let (Some(event), Some(log)) = (number("evt_", &run.event_id), number("log_", &run.id)) {
            let during = event.clamp(log.saturating_sub(RUN_IDS), log)..log;
            self.of_entries.range_mut(during).for_each(|(_, found)| _ = found.get_or_insert_with(|| author.clone()));
        }
        for owner in Owners::of(&run.user_id, &run.conversation_id).all() {
            let keeper =
                Keeper { hook_id: run.hook_id.clone(), character_id: run.character_id.clone(), owner: owner.into() };
            self.of_injections.entry(keeper).and_modify(|found| *found = Some(author.clone()));
        }
    }

    /// Returns the save that gives the book's entries their authors, or `None` if none was found.
    fn sign_book(&self, mut book: WorldBook) -> Option<Save> {
        let mut has_changed = false;
        for entry in book.entries.iter_mut().filter(|entry| entry.author.is_none()) {
            entry.author = number("ent_", &entry.id).and_then(|number| self.of_entries.get(&number)?.clone());
            has_changed |= entry.author.is_some();
        }
        has_changed.then(|| Save { kind: "world_book", body: json(&book), id: book.id })
    }

    /// Returns the statement that gives the slot's injections their authors, or `None` if none was found.
    fn sign_slot(&self, row: &WithPrompts) -> Option<crate::Statement> {
        let (mut slot, mut has_changed) = (row.slot().ok()?, false);
        for kept in slot.prompts.iter_mut().filter(|kept| kept.author.is_none()) {
            kept.author = self.of_injections.get(&keeper(row, &kept.injection.hook_id)).cloned().flatten();
            has_changed |= kept.author.is_some();
        }
        has_changed.then(|| row.replace(&slot))
    }
}
