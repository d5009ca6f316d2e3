//! Stores the updates that a platform receives, until their chat's lane handles them.

use super::access::{self, Access};
use super::incoming::{Incoming, Update};
use super::lookup;
use super::speakers::group_id;
use super::status::Status;
use crate::editing::{Edit, retry};
use crate::error::Result;
use crate::service::Service;
use cuecard::api::{Connector, Knock};
use cuecard::engine::clock;
use cuecard::{make, text::clip};
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::inbox::NewRow;
use cuecard_store::tables::{knocks, platform_chats};
use cuecard_store::{Commit, digest};
use std::time::Duration;
use tokio::sync::Notify;

const MAX_NAME_CHARS: usize = 200;

pub struct Inbox {
    pub service: Service,
    pub connector_id: String,
    pub status: Status,
    /// Notified when messages have been stored.
    pub filled: Notify,
}

impl Inbox {
    pub fn new(service: &Service, connector_id: &str) -> Self {
        let (status, filled) = Default::default();
        Self { service: service.clone(), connector_id: connector_id.into(), status, filled }
    }

    /// Returns once the updates are stored, however long the database is away. Only then may they be confirmed.
    pub async fn receive(&self, updates: &[Update]) {
        while let Err(error) = self.store(updates).await {
            if !error.is_transient() {
                tracing::error!(connector = self.connector_id, "messages from a platform were not stored: {error}");
                return;
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    async fn store(&self, updates: &[Update]) -> Result<()> {
        // A move changes which chat is allowed, so the updates before it and after it are stored separately.
        for run in updates.split_inclusive(|update| matches!(update, Update::Moved { .. })) {
            let library = self.service.refresh().await?;
            let Some(connector) = library.connectors.get(&self.connector_id) else { return Ok(()) };
            let commit = self.rows(connector, run);
            if !commit.is_empty() {
                self.service.store.write(commit).await?;
                self.filled.notify_waiters();
            }
            if let Some(Update::Moved { from, to }) = run.last() {
                self.follow(from, to).await?;
            }
        }
        Ok(())
    }

    fn rows(&self, connector: &Connector, updates: &[Update]) -> Commit {
        let (mut messages, mut knocked, now) = (Commit::new(), Commit::new(), clock::now());
        for update in updates {
            let Update::Message(message) = update else { continue };
            let Incoming { conversation_id, user_id, fingerprint, .. } = &**message;
            match access::of(connector, user_id, conversation_id) {
                Access::Allowed => {
                    let key = &digest(&[&connector.id, conversation_id, fingerprint]);
                    let row = NewRow { key, connector_id: &connector.id, conversation_id, user_id };
                    messages.push(row.received(message, now));
                }
                Access::Unknown => knocked.push(knocks::add(&connector.id, &knock(message))),
                Access::Denied => {}
            }
        }
        knocked.extend((!knocked.is_empty()).then(|| knocks::drop_surplus(&connector.id)));
        messages.extend(knocked);
        messages
    }

    /// Returns the key of the inbox row that records a message which the bot has sent.
    pub fn sent_key(&self, conversation_id: &str, message_id: &str) -> String {
        digest(&[&self.connector_id, conversation_id, "sent", message_id])
    }

    /// Moves the connector's lists and the chat's history to a group's new conversation id.
    pub async fn follow(&self, from: &str, to: &str) -> Result<()> {
        retry(|| async {
            let mut edit = Edit::begin(&self.service).await?;
            let mut connector = lookup::stored(&edit.library, &self.connector_id)?;
            let Connector { allow, deny, owner_chat, .. } = &mut connector;
            allow.iter_mut().chain(deny).chain([owner_chat]).filter(|id| *id == from).for_each(|id| *id = to.into());
            edit.put(&connector);
            let [old, new] = [from, to].map(|id| TranscriptId::of_group(group_id(&connector), id));
            platform_chats::follow(&connector.id, &old, &new).into_iter().for_each(|statement| edit.also(statement));
            edit.commit().await
        })
        .await
    }
}

fn knock(message: &Incoming) -> Knock {
    make!(Knock {
        conversation_id: message.conversation_id.clone(),
        is_group: message.is_group,
        title: clip(&message.chat_title, MAX_NAME_CHARS),
        user_id: message.user_id.clone(),
        user_name: clip(&message.user_name, MAX_NAME_CHARS),
        knocked_at: clock::now(),
    })
}
