//! What the character has in mind as a turn begins: the latest lines, and the memories that bear on the message.

use super::{Begin, Loaded};
use crate::error::Result;
use crate::recall;
use crate::service::Service;
use crate::state::Context;
use crate::turns::rewinding::Rewinding;
use crate::turns::{kept_history, past};
use cuecard::api::ChatMessage;
use cuecard::model::Memory;
use cuecard::prompt::past::Past;
use cuecard::prompt::recall::{EARLIER_LINES, PLACES, Query as Wanted, Vector};
use cuecard::text::clip;
use cuecard_store::tables::messages;

/// How many characters of a recalled memory the timeline keeps.
const MAX_RECALLED: usize = 200;

fn last_lines(history: &[ChatMessage]) -> Vec<ChatMessage> {
    history[history.len().saturating_sub(EARLIER_LINES)..].to_vec()
}

/// What a timeline keeps of a memory.
pub(super) fn excerpt(memory: &Memory) -> Memory {
    let mut excerpt = memory.clone();
    (excerpt.content, excerpt.title, excerpt.summary) =
        (clip(&memory.content, MAX_RECALLED), String::new(), String::new());
    excerpt
}

impl Begin {
    /// Returns the message's embedding, for recall. It is fetched before any lock is taken, and only if there are more
    /// memories than fit in a prompt.
    pub(super) async fn embed_message(&self, service: &Service) -> Result<Option<Vector>> {
        let library = service.library();
        if library.settings.embedding_model_id.is_empty() {
            return Ok(None);
        }
        let remembered = recall::remembered(service, &self.who).await?;
        if remembered.versions() <= PLACES {
            return Ok(None);
        }
        let lines = match self.new.request.history.as_ref().filter(|_| !self.keeps_history) {
            Some(history) => last_lines(history),
            None => {
                let lines = service.store.read(messages::latest(&self.transcript, EARLIER_LINES as u32)).await?;
                kept_history::messages(&lines, self.transcript.is_group(), &self.who.character_id, &library)
            }
        };
        Ok(recall::query_vector(service, &self.who, &remembered, self.subject(), &lines).await)
    }

    /// Gathers the lines before the message. `kept` is the history, if Cuecard keeps it.
    pub(super) fn past(&self, context: &Context, loaded: &Loaded, kept: Option<&[ChatMessage]>) -> Past {
        let (character_id, given) = (&self.who.character_id, self.new.request.history.as_deref());
        let lines = match kept.or(given) {
            Some(history) => last_lines(history),
            None => last_lines(&kept_history::messages(
                &loaded.lines,
                self.transcript.is_group(),
                character_id,
                context.library,
            )),
        };
        let said_first = match kept {
            Some(_) => Vec::new(),
            None => past::left_out(&loaded.lines, character_id, given.unwrap_or_default()),
        };
        Past { lines, said_first, ..loaded.past.clone() }
    }

    pub(super) fn recall(&self, context: &Context, loaded: &Loaded, rewinding: &Rewinding, past: &Past) -> Vec<Memory> {
        let is_in_group = self.transcript.is_group() && self.event().is_in_group();
        let standing = loaded.remembered.standing(&rewinding.memories(), is_in_group, context.now);
        if standing.is_empty() {
            return Vec::new();
        }
        let mut wanted = Wanted::new(self.subject(), &past.lines);
        wanted.vector.clone_from(&self.query_vector);
        past.said_first.iter().for_each(|line| wanted.add_earlier(line));
        recall::choose(&wanted, &standing)
    }
}
