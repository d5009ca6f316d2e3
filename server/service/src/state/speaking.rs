//! What a character says first: how it enters the outbox and the transcript, and what calls it off.

use super::Changes;
use crate::json;
use cuecard::api::OutboxMessage;
use cuecard::engine::clock;
use cuecard::make;
use cuecard::model::Event;
use cuecard_store::formats::speech::Speak;
use cuecard_store::tables::jobs::{self, Kind, NewJob};
use serde_json::json;

/// An event that only names the chat of another, with its channel and its user's name.
pub(crate) fn addressed_like(event: &Event) -> Event {
    let Event { character_id, user_id, conversation_id, group_id, .. } = event;
    make!(Event {
        character_id: character_id.clone(),
        user_id: user_id.clone(),
        conversation_id: conversation_id.clone(),
        group_id: group_id.clone(),
        payload: json::object(json!({"channel": event.channel(), "user_name": event.text("user_name")})),
    })
}

impl Changes {
    /// Queues a message for the event's chat, and answers its id. `holder` is what can call it off.
    pub fn send(&mut self, event: &Event, hook_id: &str, holder: &str, content: &str) -> String {
        let Event { conversation_id, character_id, user_id, group_id, .. } = addressed_like(event);
        let (id, content, channel, now) = (clock::new_id("out"), content.into(), event.channel().into(), self.now);
        let body = &make!(OutboxMessage {
            id,
            content,
            conversation_id,
            character_id,
            user_id,
            group_id,
            channel,
            created_at: now
        });
        let job = NewJob { id: &body.id, kind: Kind::Message, hook_id, holder, target: "", event, due: now, body };
        self.guarded([job.queue(now)]);
        self.news.has_due_jobs = true;
        body.id.clone()
    }

    /// Queues a turn in which the character speaks in its own words.
    pub fn speak(&mut self, id: &str, hook_id: &str, holder: &str, body: &Speak) {
        let (event, now) = (&body.chat, self.now);
        self.guarded([NewJob { id, kind: Kind::Speak, hook_id, holder, target: "", event, due: now, body }.queue(now)]);
    }

    /// Drops the nudges that still wait in a chat. Those that no bot has fetched leave the transcript too.
    pub fn drop_nudges(&mut self, chat: &str) {
        let silence = jobs::silence(chat);
        self.statements.extend([jobs::unlist_untouched(&silence), jobs::call_off(&silence)]);
    }
}
