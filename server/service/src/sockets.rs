//! WebSockets as connectors use them, whichever side has dialled.

use futures::stream::BoxStream;
use futures::{Sink, Stream};
use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use tokio::sync::Notify;

/// The most that one message may hold. An event can have a picture in it.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub enum Frame {
    Text(String),
    /// Sending this sends a ping. Any received frame that is not text reads as this, and only shows that the socket is
    /// alive.
    Ping,
}

/// The socket can no longer be written to.
pub struct Closed;

pub struct Socket {
    pub(crate) sink: Pin<Box<dyn Sink<Frame, Error = Closed> + Send>>,
    /// It ends when the socket closes or breaks.
    pub(crate) frames: BoxStream<'static, Frame>,
}

impl Socket {
    pub fn new(
        sink: impl Sink<Frame, Error = Closed> + Send + 'static,
        frames: impl Stream<Item = Frame> + Send + 'static,
    ) -> Self {
        Self { sink: Box::pin(sink), frames: Box::pin(frames) }
    }
}

/// The sockets that have dialled this node, each until its connector takes it.
#[derive(Default)]
pub struct Dials {
    by_connector: Mutex<HashMap<String, Dial>>,
    arrived: Notify,
}

struct Dial {
    /// The token that it was let in with. The connector's token may have been changed since.
    token: String,
    socket: Socket,
}

impl Dials {
    /// Leaves a socket for its connector to take, in place of any older one that still waits.
    pub fn offer(&self, connector_id: &str, token: &str, socket: Socket) {
        self.lock().insert(connector_id.into(), Dial { token: token.into(), socket });
        self.arrived.notify_waiters();
    }

    pub(crate) fn has(&self, connector_id: &str) -> bool {
        self.lock().contains_key(connector_id)
    }

    /// Waits for a socket that was let in with this token.
    pub(crate) async fn take(&self, connector_id: &str, token: &str) -> Socket {
        loop {
            let arrived = self.arrived.notified();
            if let Some(socket) = self.take_now(connector_id, token) {
                return socket;
            }
            arrived.await;
        }
    }

    fn take_now(&self, connector_id: &str, token: &str) -> Option<Socket> {
        let mut all = self.lock();
        all.get(connector_id).filter(|dial| dial.token == token)?;
        all.remove(connector_id).map(|dial| dial.socket)
    }

    /// Hangs up on those for which `is_welcome`, given the connector's id and the token, no longer holds.
    pub(crate) fn retain(&self, is_welcome: impl Fn(&str, &str) -> bool) {
        self.lock().retain(|connector_id, dial| is_welcome(connector_id, &dial.token));
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Dial>> {
        self.by_connector.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
