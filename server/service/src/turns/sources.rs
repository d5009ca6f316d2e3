//! Loads what a prompt is made from, as it will stand once the chat is rewound.

use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use cuecard::api::Who;
use cuecard::engine::clock;
use cuecard::model::{Injection, Memory};
use cuecard::prompt::{lore::Book, recall};
use cuecard::turn::follow::Placement;
use cuecard_store::Query;
use cuecard_store::tables::memories::{self, Candidate};
use cuecard_store::tables::{messages, timelines};

/// How far back a turn looks for something to recall.
const SEARCHED: u32 = 5000;

pub fn candidates(who: &Who, placement: &Placement) -> impl Query<Output = Vec<Candidate>> + use<> {
    memories::candidates(who, &placement.take_back, &placement.put_back, clock::now(), SEARCHED)
}

pub async fn recall(service: &Service, message: &str, candidates: &[Candidate]) -> Result<Vec<Memory>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let folded: Vec<&str> = candidates.iter().map(|candidate| candidate.folded.as_str()).collect();
    let chosen = recall::choose(message, &folded).into_iter().filter_map(|place| candidates.get(place));
    let query = memories::by_seq(chosen.map(|candidate| candidate.seq).collect());
    Ok(service.store.load(query).await?)
}

pub fn books(library: &Library, character_id: &str) -> Vec<Book> {
    let ids = library.characters.get(character_id).into_iter().flat_map(|character| &character.world_book_ids);
    ids.filter_map(|id| library.books.get(id)).cloned().collect()
}

/// The prompt that a turn had, so that its reply goes on under the same one. Empty if it is no longer kept whole.
pub async fn earlier_prompt(service: &Service, turn_id: &str) -> Result<Vec<Injection>> {
    let (row, mut texts) = service.store.read((timelines::get(turn_id), messages::of_turns(&[turn_id.into()]))).await?;
    let texts = texts.remove(turn_id).unwrap_or_default();
    let timeline = row.map(|row| row.read(&texts)).transpose()?;
    Ok(timeline.filter(|timeline| timeline.has_whole_prompt).map(|timeline| timeline.stored.prompt).unwrap_or_default())
}
