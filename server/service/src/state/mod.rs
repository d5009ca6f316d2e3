//! How work on a character's state meets the database. [`cuecard::transaction`] drives load, fetch, decide and commit;
//! an [`Operation`] says what is particular to one kind of work.

mod changes;
mod context;
mod memories;
mod runner;
mod speaking;

pub(crate) use changes::{Changes, Source};
pub(crate) use context::{Context, Needs, Stored};
pub(crate) use memories::{Told, revise};
pub(crate) use runner::{Decision, Operation, run};
pub(crate) use speaking::addressed_like;

use cuecard::api::Who;
use cuecard::{engine::Owners, make, model::Event};
use cuecard_store::tables::conversations::TranscriptId;

pub(crate) fn who(event: &Event) -> Who {
    let Event { character_id, user_id, conversation_id, .. } = event;
    make!(Who {
        character_id: character_id.clone(),
        user_id: user_id.clone(),
        conversation_id: conversation_id.clone()
    })
}

/// The key that orders work on a group's transcript. A private one is covered by its state's.
pub(crate) fn transcript_key(id: &TranscriptId) -> Option<String> {
    id.is_group().then(|| Owners::of("", &id.who.conversation_id).scene)
}
