//! Lore and injections that hooks stored in format 1 name no author. One counts as a person's if it quotes them.

use crate::editing::kept_prompts;
use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use crate::trash;
use cuecard::model::{Action, Author, WorldBook};
use cuecard_store::tables::erasure::{self, Said};
use std::collections::{BTreeSet, HashSet};

/// Anybody could have said something shorter, so that counts only where it is the whole text.
const SHORTEST_QUOTE_BYTES: usize = 12;

#[derive(Default)]
pub struct Traces {
    /// What they said that is quoted.
    pub words: Vec<String>,
    /// The lore entries that quote it, each by its book's id and its own.
    pub entry_ids: HashSet<(String, String)>,
}

struct Suspect {
    text: String,
    /// An injection has none.
    entry_id: Option<(String, String)>,
}

pub async fn find(service: &Service, person: &Author) -> Result<Traces> {
    let library = service.refresh().await?;
    let mut suspects = suspect_entries(&library, trash::books(&service.store, &library).await?);
    kept_prompts::rewrite(service, |slot| {
        let unsigned = slot.prompts.iter().filter(|kept| kept.author.is_none());
        suspects.extend(unsigned.map(|kept| Suspect { text: kept.injection.content.clone(), entry_id: None }));
    })
    .await?;
    if suspects.is_empty() {
        return Ok(Traces::default());
    }

    let (mut words, mut entry_ids) = (BTreeSet::new(), HashSet::new());
    let (mut in_lines, mut in_events) = (Some(0), Some(0));
    while in_lines.or(in_events).is_some() {
        let lines = in_lines.map(|after| erasure::said_in_lines(person, after));
        let events = in_events.map(|after| erasure::said_in_events(person, after));
        let (lines, events) = service.store.read((lines, events)).await?;
        [in_lines, in_events] = [&lines, &events].map(|said| said.as_ref()?.next);
        let texts: HashSet<String> = lines.into_iter().chain(events).flat_map(|Said { texts, .. }| texts).collect();
        for said in texts.iter().map(|text| text.trim()) {
            for suspect in suspects.iter().filter(|suspect| quotes(&suspect.text, said)) {
                words.insert(said.to_owned());
                entry_ids.extend(suspect.entry_id.clone());
            }
        }
    }
    Ok(Traces { words: words.into_iter().collect(), entry_ids })
}

fn quotes(text: &str, said: &str) -> bool {
    if said.len() >= SHORTEST_QUOTE_BYTES { text.contains(said) } else { !said.is_empty() && text.trim() == said }
}

/// The entries without an author in the books that hooks write to. The owner's other books are left alone.
fn suspect_entries(library: &Library, deleted_books: Vec<WorldBook>) -> Vec<Suspect> {
    let named_by_hooks: HashSet<&String> = library
        .actions()
        .filter_map(|action| match action {
            Action::WorldBookAdd { book_id, .. } => Some(book_id),
            _ => None,
        })
        .collect();
    // A book that a hook has made is named after its id.
    let is_written_to =
        |book: &WorldBook| book.name == book.id || book.id.starts_with("lore_") || named_by_hooks.contains(&book.id);
    let mut suspects = Vec::new();
    for book in library.books.all().into_iter().chain(deleted_books).filter(is_written_to) {
        let unsigned = book.entries.into_iter().filter(|entry| entry.author.is_none() && !entry.from_card);
        suspects
            .extend(unsigned.map(|entry| Suspect { text: entry.content, entry_id: Some((book.id.clone(), entry.id)) }));
    }
    suspects
}
