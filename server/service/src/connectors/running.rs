//! What the tasks of one running connector share.

use super::inbox::Inbox;
use super::lookup;
use super::platform::Platform;
use crate::error::{Error, Result};
use crate::json;
use crate::outgoing::NewMessage;
use crate::service::Service;
use cuecard::api::Connector;
use cuecard::engine::clock;
use cuecard::model::Event;
use cuecard::{Message, Problem, make, say};
use serde_json::json;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// The code of the notice that the latest reply failed.
const NO_REPLY: &str = "no_reply";
/// The owner is told of failures no more often than this.
const ALERT_PAUSE: Duration = Duration::from_secs(600);
/// A platform shows that the bot is typing for five seconds.
const TYPING_RENEWAL: Duration = Duration::from_secs(4);

pub struct RunningConnector {
    pub service: Service,
    pub id: String,
    pub platform: Box<dyn Platform>,
    pub inbox: Inbox,
    pub stop: CancellationToken,
    alerted_at: Mutex<Option<Instant>>,
}

impl RunningConnector {
    pub fn new(service: &Service, id: &str, platform: Box<dyn Platform>, stop: CancellationToken) -> Self {
        let inbox = Inbox::new(service, id);
        Self { service: service.clone(), id: id.into(), platform, inbox, stop, alerted_at: Mutex::default() }
    }

    /// The connector as it is stored now. Most changes apply without a new connection.
    pub fn settings(&self) -> Result<Arc<Connector>> {
        self.service.library().connectors.get(&self.id).cloned().ok_or(lookup::NO_SUCH_CONNECTOR)
    }

    /// Returns an event in one of the connector's chats, with no character or user set.
    pub fn event(&self, conversation_id: &str) -> Event {
        make!(Event {
            connector_id: self.id.clone(),
            conversation_id: conversation_id.into(),
            payload: json::object(json!({"channel": self.platform.channel()})),
        })
    }

    /// Shows the bot as typing for as long as the work takes.
    pub async fn typing<T>(&self, conversation_id: &str, work: impl Future<Output = T>) -> T {
        tokio::pin!(work);
        loop {
            let shown =
                async { tokio::join!(self.platform.show_typing(conversation_id), tokio::time::sleep(TYPING_RENEWAL)) };
            tokio::select! {
                outcome = &mut work => return outcome,
                _ = shown => {}
            }
        }
    }

    pub fn note_reply(&self) {
        self.inbox.status.hide_notice(NO_REPLY);
    }

    /// Tells the owner, and never the chat, why a message got no reply.
    pub async fn note_failure(&self, error: &Error) -> Result<()> {
        let Message { en, zh } = error.message();
        tracing::warn!("a message got no reply: {en}");
        let notice = say!("a message got no reply: {en}", "有一条消息没有得到回复：{zh}");
        self.inbox.status.show_notice(Problem::new("", NO_REPLY, notice.clone()));

        let connector = self.settings()?;
        if connector.owner_chat.is_empty() || !self.may_alert() {
            return Ok(());
        }
        // Nothing says which language the owner reads.
        let content = &format!("Cuecard ({}): {}\n{}", self.id, notice.en, notice.zh);
        let (id, event) = (&clock::new_id("out"), &self.event(&connector.owner_chat));
        self.service.store.write(NewMessage { id, event, content, name: "", reply_to: "" }.queue()).await?;
        self.service.queued.notify_waiters();
        Ok(())
    }

    fn may_alert(&self) -> bool {
        let mut alerted_at = self.alerted_at.lock().unwrap_or_else(PoisonError::into_inner);
        let is_due = alerted_at.is_none_or(|at| at.elapsed() >= ALERT_PAUSE);
        if is_due {
            *alerted_at = Some(Instant::now());
        }
        is_due
    }
}
