//! `hook_notification` over Socket.IO. Each socket follows the stored logs at its own pace, so it hears the runs of
//! every node, and a slow one holds up nobody.

use super::door;
use crate::{prelude::*, store::POLL};
use socketioxide::extract::{SocketRef, TryData};
use socketioxide::handler::ConnectHandler;
use socketioxide::{SendError, SocketError, SocketIo};

const BATCH: u32 = 100;
/// A socket that falls further behind than this skips to the present.
const MAX_BACKLOG: i64 = 10_000;
/// Gathers the runs of a busy moment into one read.
const BREATHER: Duration = Duration::from_millis(25);

#[derive(Clone)]
struct Follower {
    app: App,
    token: String,
    /// The latest log that has been dealt with.
    cursor: i64,
}

pub fn router(app: &App) -> axum::Router {
    let (service, io) = SocketIo::builder().max_buffer_size(256).build_svc();
    let app = app.clone();
    let admit = move |socket: SocketRef, TryData::<Value>(auth): TryData<Value>| {
        let app = app.clone();
        async move {
            let given = auth.ok().and_then(|auth| lenient::text(&auth["token"])).filter(|token| !token.is_empty());
            let token = given.map_or_else(|| door::token(&socket.req_parts().headers, true).map(Into::into), Ok)?;
            app.authorise(&token, Role::Bot).await?;
            let cursor = app.store.read(|tx| tx.head("logs")).await?;
            socket.extensions.insert(Follower { app, token, cursor });
            Ok::<_, Failure>(())
        }
    };
    io.ns("/", follow.with(admit));
    axum::Router::new().route_service("/socket.io/", service)
}

async fn follow(socket: SocketRef) {
    let Some(mut follower) = socket.extensions.get::<Follower>() else { return };
    let app = follower.app.clone();
    let following = async {
        while socket.connected() && app.identify(&follower.token).is_some() {
            let logged = app.store.logged.notified();
            // While the database is away, there is nothing to do but wait.
            if !follower.catch_up(&socket).await.unwrap_or(false) {
                _ = tokio::time::timeout(POLL, logged).await;
                tokio::time::sleep(BREATHER).await;
            }
        }
    };
    // At a shutdown the connection just drops, which makes clients reconnect.
    if app.stopping.run_until_cancelled(following).await.is_some() {
        _ = socket.disconnect();
    }
}

impl Follower {
    /// Says whether there may be more.
    async fn catch_up(&mut self, socket: &SocketRef) -> Result<bool> {
        let cursor = self.cursor;
        let read = move |tx: &Tx| {
            let head = tx.head("logs")?;
            let from = if head - cursor > MAX_BACKLOG { head - i64::from(BATCH) } else { cursor };
            Ok((head, tx.runs_after(from, tx.now - TimeDelta::minutes(5), BATCH)?))
        };
        let (head, runs) = self.app.store.read(read).await?;
        let is_full = runs.len() == BATCH as usize;
        for (seq, log) in runs.into_iter().take_while(|_| self.app.identify(&self.token).is_some()) {
            let note = make!(Notification {
                hook_id: log.hook_id,
                hook_name: log.hook_name,
                event_type: log.event_type,
                conversation_id: log.conversation_id,
                status: log.status,
                display_message: log.display_message,
                event_id: log.event_id,
                test: log.test,
            });
            if let Err(SendError::Socket(SocketError::InternalChannelFull)) = socket.emit("hook_notification", &note) {
                return Ok(false);
            }
            self.cursor = seq;
        }
        if !is_full {
            self.cursor = self.cursor.max(head);
        }
        Ok(is_full)
    }
}
