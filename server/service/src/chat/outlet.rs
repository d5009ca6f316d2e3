//! The updates that an exchange sends to its client, and when it sends them.

use super::relay::{Relay, as_chunks};
use crate::error::Result;
use crate::models::{CallEvent, Completion, Listener};
use crate::service::Service;
use crate::turns::{self, TurnHandle};
use chrono::TimeDelta;
use cuecard::engine::clock;
use cuecard::model::{Blocked, Time};
use reqwest::header::HeaderMap;
use tokio::sync::mpsc::Sender;

/// How often an open turn's life is renewed while its model works.
const RENEWAL: TimeDelta = TimeDelta::minutes(1);

/// The last update is always `End`. A streamed answer first sends `Begin`, and then any number of the others.
pub enum Update {
    Begin(Head),
    KeepAlive,
    Chunks(Vec<Completion>),
    End(Head, Box<Result<Delivery>>),
}

#[derive(Clone, Default)]
pub struct Head {
    /// Empty for a background call.
    pub turn_id: String,
    /// Those of the provider's headers that clients act on.
    pub headers: HeaderMap,
}

/// An answer for the client.
pub struct Delivery {
    pub whole: Completion,
    /// The chunks that have not gone out yet, if the answer was relayed as a stream.
    pub rest_of_stream: Option<Vec<Completion>>,
    /// An empty reply or a refusal reaches the client as the provider gave it, and fails the turn.
    pub outcome: Result<Spoken>,
}

impl Delivery {
    /// What is left to send to a client that asked for a stream.
    pub fn into_chunks(self) -> Vec<Completion> {
        self.rest_of_stream.unwrap_or_else(|| as_chunks(&self.whole))
    }
}

#[derive(Clone, Default)]
pub struct Spoken {
    /// Without reasoning or the hidden tag.
    pub reply: String,
    /// The words of `say` actions, which follow the reply.
    pub said: Vec<String>,
    pub turn_id: String,
    pub blocked: Option<Blocked>,
}

/// Listens to a model's call on behalf of a client.
pub struct Outlet {
    pub service: Service,
    pub updates: Sender<Update>,
    pub head: Head,
    pub relay: Relay,
    /// The open turn, until this exchange has ended it or left it waiting for tools.
    pub open_turn: Option<TurnHandle>,
    /// Whether the client asked for a stream.
    pub streams: bool,
    has_begun: bool,
    renewed_at: Time,
}

impl Outlet {
    pub fn new(service: Service, updates: Sender<Update>, streams: bool) -> Self {
        let (head, relay) = Default::default();
        Self { service, updates, head, relay, open_turn: None, streams, has_begun: false, renewed_at: clock::now() }
    }

    /// Ignores a client that has gone, since the exchange watches for that itself.
    pub async fn send(&self, update: Update) {
        _ = self.updates.send(update).await;
    }

    async fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.send(Update::Begin(self.head.clone())).await;
        }
    }

    async fn renew_turn(&mut self) {
        let now = clock::now();
        let Some(turn) = self.open_turn.as_ref().filter(|_| now - self.renewed_at >= RENEWAL) else { return };
        self.renewed_at = now;
        // A failure is not fatal, since there are several more renewals before the turn would expire.
        if let Err(error) = turns::keep_alive(&self.service, turn).await {
            tracing::warn!(%error, "an open turn's life was not renewed");
        }
    }
}

impl Listener for Outlet {
    async fn on_event(&mut self, event: CallEvent) {
        self.renew_turn().await;
        if !self.streams {
            return;
        }
        let update = match event {
            // Until the stream begins, a failure can still be answered with its own status.
            CallEvent::Opened { headers, has_fallback } => {
                (self.head.headers, self.relay.holds_blanks) = (headers, has_fallback);
                if !has_fallback {
                    self.begin().await;
                }
                return;
            }
            CallEvent::Waiting if !self.has_begun => return,
            CallEvent::Waiting | CallEvent::KeepAlive => Update::KeepAlive,
            CallEvent::Chunks(chunks) => match self.relay.pass(chunks) {
                passed if !passed.is_empty() => Update::Chunks(passed),
                _ if self.relay.holds_blanks || !self.relay.holds_reply => return,
                _ => Update::KeepAlive,
            },
        };
        self.begin().await;
        self.send(update).await;
    }

    fn start_over(&mut self) -> bool {
        if self.relay.has_passed_any {
            return false;
        }
        self.relay = Relay::new(self.relay.holds_reply);
        true
    }
}
