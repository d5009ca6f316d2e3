//! Messages on their way out: queueing one for a connector, and what the owner can see and do about those that have
//! not gone.

use crate::error::{Error, Result};
use crate::service::Service;
use cuecard::api::{OutboxMessage, OutgoingList, OutgoingMessage, Page};
use cuecard::engine::clock;
use cuecard::make;
use cuecard::model::Event;
use cuecard_store::Statement;
use cuecard_store::tables::jobs::{Kind, NewJob};
use cuecard_store::tables::outgoing::{self, Body, Outgoing};

const NO_SUCH_MESSAGE: Error = Error::NotFound("Message", "消息");

/// A message for a platform's chat.
#[derive(Clone, Copy)]
pub(crate) struct NewMessage<'a> {
    /// A message whose id has been queued before is not queued again.
    pub id: &'a str,
    /// Its connector, conversation and character, and the user with whom it is erased.
    pub event: &'a Event,
    pub content: &'a str,
    /// The name to send it under, or nothing.
    pub name: &'a str,
    /// The platform's id of the message to quote, or nothing.
    pub reply_to: &'a str,
}

impl NewMessage<'_> {
    /// Returns the statement that queues the message, or `None` for a blank one, which platforms refuse.
    pub fn queue(&self) -> Option<Statement> {
        let (Self { id, event, content, name, reply_to }, now) = (*self, clock::now());
        let message = make!(OutboxMessage {
            id: id.into(),
            content: Some(content).filter(|content| !content.trim().is_empty())?.into(),
            conversation_id: event.conversation_id.clone(),
            character_id: event.character_id.clone(),
            user_id: event.user_id.clone(),
            group_id: event.group_id.clone(),
            channel: event.channel().into(),
            created_at: now,
        });
        let body = &Body { message, reply_to: reply_to.into(), name: Some(name.into()) };
        Some(NewJob { id, kind: Kind::Message, hook_id: "", holder: "", target: "", event, due: now, body }.queue(now))
    }
}

/// The messages that wait, for a connector or for a bot, and those that have failed. Newest first.
pub async fn list(service: &Service, page: &Page) -> Result<OutgoingList> {
    let (page, total) = service.store.read((outgoing::undelivered(page), outgoing::count_undelivered())).await?;
    let messages = page.items.into_iter().map(shown).collect::<Result<_>>()?;
    Ok(make!(OutgoingList { messages, total: total as u64, next_cursor: page.next_cursor }))
}

fn shown(row: Outgoing) -> Result<OutgoingMessage> {
    let OutboxMessage { character_id, content, created_at, .. } = row.body()?.message;
    Ok(make!(OutgoingMessage {
        has_failed: row.has_failed(),
        error: row.error(),
        id: row.id,
        connector_id: row.connector_id,
        conversation_id: row.conversation_id,
        character_id,
        content,
        created_at,
    }))
}

/// Sends what is left of a message that has failed or, if all of it may have arrived, the whole again.
pub async fn resend(service: &Service, id: &str) -> Result<()> {
    let row = service.store.read(outgoing::get(id)).await?.ok_or(NO_SUCH_MESSAGE)?;
    let is_through = row.progress as usize >= row.body()?.message.content.trim_end().len();
    service.write(outgoing::resend(id, is_through, clock::now())).await?;
    service.queued.notify_waiters();
    Ok(())
}

pub async fn discard(service: &Service, id: &str) -> Result<()> {
    match service.write(outgoing::discard(id)).await? {
        0 => Err(NO_SUCH_MESSAGE),
        _ => Ok(()),
    }
}
