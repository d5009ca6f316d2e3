//! What a character says first: how it enters the outbox and the transcript, and what calls it off.

use super::Changes;
use crate::json;
use crate::outgoing::NewMessage;
use cuecard::api::{Connector, OutboxMessage};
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
        connector_id: event.connector_id.clone(),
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

    /// Queues a message for the owner's chat: that of the event's own connector, else of its character's, else of the
    /// oldest that has one.
    pub(super) fn tell_owner(&mut self, id: &str, about: &Event, content: &str) {
        let find = |is_near: &dyn Fn(&Connector) -> bool| {
            self.draft.library.connectors.find(|one| one.enabled && !one.owner_chat.is_empty() && is_near(one)).cloned()
        };
        let own =
            find(&|one| one.id == about.connector_id).or_else(|| find(&|one| one.character_id == about.character_id));
        let Some(connector) = own.or_else(|| find(&|_| true)) else { return };
        let mut event = addressed_like(about);
        (event.connector_id, event.conversation_id) = (connector.id.clone(), connector.owner_chat.clone());
        self.guarded(NewMessage { id, event: &event, content, name: "", reply_to: "" }.queue());
        self.news.has_due_jobs = true;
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
