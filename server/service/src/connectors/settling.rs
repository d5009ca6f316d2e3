//! Settling: the statements that mark a batch of messages as handled and queue the reply. They are committed with the
//! turn, so a message changes state once, and every committed reply is sent.

use super::incoming::Incoming;
use crate::outgoing::NewMessage;
use crate::turns::Said;
use chrono::TimeDelta;
use cuecard::engine::clock;
use cuecard::model::{Change, Event};
use cuecard_store::tables::conversations::{self, TranscriptId};
use cuecard_store::tables::inbox::{self, Status};
use cuecard_store::tables::records;
use cuecard_store::{Commit, digest};
use serde::{Deserialize, Serialize};

/// For how long, and how often, an edit of the latest message regenerates its turn.
const EDIT_LIFE: TimeDelta = TimeDelta::days(2);
const MOST_EDITS: u32 = 3;

/// The messages of one turn, kept while the last of them may be edited.
#[derive(Clone, Serialize, Deserialize)]
pub struct EditableTurn {
    /// The turn's message id.
    pub turn_key: String,
    pub messages: Vec<Incoming>,
    pub edits: u32,
}

pub fn editable_key(event: &Event) -> String {
    format!("editable:{}", digest(&[&event.connector_id, &event.conversation_id]))
}

#[derive(Clone)]
pub struct Settlement {
    /// The chat, and the user who wrote.
    pub event: Event,
    /// The keys of the messages' rows in the inbox. The first one identifies the batch.
    pub keys: Vec<String>,
    /// The platform's id of the message that a reply is to quote, if any.
    pub reply_to: String,
    /// What the platform calls the chat, if it is a group.
    pub title: String,
    pub editable: Option<EditableTurn>,
}

impl Settlement {
    pub fn key(&self) -> &str {
        self.keys.first().map_or("", String::as_str)
    }

    /// Marks the messages as handled, and forgets the chat's earlier message that could still be edited.
    pub fn finish(&self, is_answered: bool) -> Commit {
        let now = clock::now();
        // One turn is one answer, however many messages it merged.
        let status = |place| if is_answered && place == 0 { Status::Answered } else { Status::Heard };
        let rows = self.keys.iter().enumerate().map(|(place, key)| inbox::settle(key, status(place), now));
        let group = TranscriptId::of_group(&self.event.group_id, &self.event.conversation_id);
        let title = (!self.title.is_empty()).then(|| conversations::set_title(&group, &self.title));
        rows.chain([records::take(&editable_key(&self.event), now)]).chain(title).collect()
    }

    /// Queues one outgoing message. Its id is made from `purpose`, which must differ between the messages of one batch
    /// and be the same in a second attempt.
    pub fn queue(&self, purpose: &str, character_id: &str, name: &str, content: &str) -> Commit {
        let (id, mut event) = (&format!("out_{}", digest(&[self.key(), purpose])), self.event.clone());
        event.character_id = character_id.into();
        NewMessage { id, event: &event, content, name, reply_to: &self.reply_to }.queue().into_iter().collect()
    }

    /// Returns all that is committed with a turn, or with one part of a cast's play.
    pub fn commit(&self, said: Said) -> Commit {
        let (part_id, name) = said.part.as_ref().map_or(("", ""), |part| (&part.id, &part.name));
        let mut commit = self.queue(part_id, &said.character_id, name, &said.reply);
        for (place, words) in said.effects.said.iter().enumerate() {
            commit.extend(self.queue(&format!("{part_id} said {place}"), &said.character_id, name, words));
        }
        commit.extend(said.has_called_model.then(|| inbox::count_model_reply(self.key())));
        // A play has events to raise after its last line, so its messages are settled only when it has ended.
        if said.part.is_none() {
            commit.extend(self.finish(true));
        }
        if let Some(editable) = self.editable.as_ref().filter(|it| it.edits < MOST_EDITS && may_be_edited(&said)) {
            let (key, expires) = (editable_key(&self.event), clock::now() + EDIT_LIFE);
            commit.push(records::set_for(&self.event.user_id, &key, expires, editable));
        }
        commit
    }
}

/// Whether an edit may run the turn again. A reply that a hook decided must not get a second try that way, and
/// a mute must not be taken back.
fn may_be_edited(said: &Said) -> bool {
    let has_muted = said.effects.changes.iter().any(|change| change.field == Change::MUTE);
    said.has_called_model && said.effects.blocked.is_none() && !has_muted && said.part.is_none()
}
