//! Loads what a prompt is made from, as it will stand once the chat is rewound.

use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use cuecard::model::Injection;
use cuecard::prompt::lore::Book;
use cuecard_store::tables::{messages, timelines};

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
