//! Erases a person: their own rows, and their words wherever hooks and prompts have carried them.
//!
//! Their own rows go last. They are what the rest is found by, so an erasure that is cut short can be run again.

mod unsigned;

use crate::editing::{Edit, kept_prompts, retry};
use crate::error::Result;
use crate::service::Service;
use crate::trash;
use cuecard::engine::Owners;
use cuecard::model::{Author, LoreEntry, WorldBook};
use cuecard::{Problem, api::Who, say};
use cuecard_store::Commit;
use cuecard_store::tables::erasure::quotations::{self, Clues, Holder};
use cuecard_store::tables::{erasure, versions};
use std::collections::{BTreeSet, HashSet};

const ROWS_AT_ONCE: usize = 100;
/// Each is one more condition of a search.
const WORDS_AT_ONCE: usize = 50;

/// Answers how many rows, entries and injections were theirs.
pub async fn erase(service: &Service, person: Author) -> Result<u64> {
    if person == Author::default() {
        let message = say!(
            "conversation_id is required; a user with an id is erased by DELETE /api/users/{{id}}",
            "请填写 conversation_id；有 ID 的用户请用 DELETE /api/users/{{id}} 抹除"
        );
        return Err(Problem::new("/conversation_id", "required", message).into());
    }
    let whereabouts = service.store.read(erasure::whereabouts(&person)).await?;
    let mut removed = commit(service, &whereabouts.chats, erasure::stop_work(&person)).await?;

    let unsigned::Traces { words, entry_ids } = unsigned::find(service, &person).await?;
    let clues = Clues { person: person.clone(), groups: whereabouts.groups.clone(), words };
    removed += retry(|| remove_lore(service, &person, &entry_ids)).await?;
    kept_prompts::rewrite(service, |slot| {
        removed += slot.prompts.extract_if(.., |kept| clues.fit(kept)).count() as u64
    })
    .await?;
    for words in [&[][..]].into_iter().chain(clues.words.chunks(WORDS_AT_ONCE)) {
        scrub_quotations(service, &Clues { words: words.into(), ..clues.clone() }).await?;
    }

    Ok(removed + commit(service, &whereabouts.chats, erasure::erase(&person, &whereabouts)).await?)
}

/// Makes any work in flight on these chats start over, so that it cannot write back what it had loaded.
fn interrupt(chats: &[Who]) -> Commit {
    let keys = chats.iter().flat_map(|who| Owners::contended(&who.character_id, &who.user_id, &who.conversation_id));
    // Sorted, which is the order in which that work locks them.
    keys.collect::<BTreeSet<_>>().iter().map(|key| versions::raise(key)).collect()
}

/// Answers how many rows the statements changed.
async fn commit(service: &Service, chats: &[Who], statements: Commit) -> Result<u64> {
    let (_, changed) = retry(|| service.write((interrupt(chats), statements.clone()))).await?;
    Ok(changed.iter().sum())
}

async fn remove_lore(service: &Service, person: &Author, unsigned_ids: &HashSet<(String, String)>) -> Result<u64> {
    let mut edit = Edit::begin(service).await?;
    let mut removed = 0;
    // Answers whether the book had any of their entries.
    let mut scrub = |book: &mut WorldBook| {
        let is_theirs = |entry: &mut LoreEntry| match &entry.author {
            Some(author) => author == person,
            None => unsigned_ids.contains(&(book.id.clone(), entry.id.clone())),
        };
        let theirs = book.entries.extract_if(.., is_theirs).count() as u64;
        removed += theirs;
        theirs > 0
    };
    for mut book in edit.library.books.all() {
        if scrub(&mut book) {
            edit.put(&book);
        }
    }
    trash::change_books(&mut edit, scrub).await?;
    edit.commit().await?;
    Ok(removed)
}

async fn scrub_quotations(service: &Service, clues: &Clues) -> Result<()> {
    for holder in Holder::ALL {
        for keys in service.store.read(holder.keys(clues)).await?.chunks(ROWS_AT_ONCE) {
            // Rows that have changed since they were read are read again.
            while !scrub(service, holder, keys, clues).await? {}
        }
    }
    service.write(quotations::forget_answers(clues)).await?;
    Ok(())
}

/// Answers whether every row was still as it had been read.
async fn scrub(service: &Service, holder: Holder, keys: &[String], clues: &Clues) -> Result<bool> {
    let (rows, chats) = service.store.read((holder.rows(keys), holder.chats(keys))).await?;
    let expected = rows.len() as u64;
    Ok(commit(service, &chats.unwrap_or_default(), holder.scrub(rows, clues)?).await? == expected)
}

#[cfg(test)]
mod tests;
