//! `hook_notification` and `chat_notification` over Socket.IO.

use super::auth::token;
use cuecard::{api::Role, lenient};
use cuecard_service::live::Listener;
use cuecard_service::{Error, POLL, Service, auth};
use serde::Serialize;
use serde_json::Value;
use socketioxide::extract::{SocketRef, TryData};
use socketioxide::handler::ConnectHandler;
use socketioxide::{SendError, SocketError, SocketIo};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// Gathers the runs of a busy moment into one read.
const BREATHER: Duration = Duration::from_millis(25);

/// What a socket that has been let in follows, and with whose token.
#[derive(Clone)]
struct Subscription {
    service: Service,
    token: String,
    listener: Listener,
}

pub fn router(service: &Service) -> axum::Router {
    let (sockets, io) = SocketIo::builder().max_buffer_size(256).build_svc();
    let service = service.clone();
    let admit = move |socket: SocketRef, TryData::<Value>(given): TryData<Value>| {
        let service = service.clone();
        async move {
            let token = match given.ok().and_then(|given| lenient::text(&given["token"])) {
                Some(token) if !token.is_empty() => token,
                _ => token(&socket.req_parts().headers, true)?.into_owned(),
            };
            auth::authorise(&service, &token, Role::Bot).await?;
            let listener = Listener::start(&service).await?;
            socket.extensions.insert(Subscription { service, token, listener });
            Ok::<_, Error>(())
        }
    };
    io.ns("/", serve.with(admit));
    axum::Router::new().route_service("/socket.io/", sockets)
}

async fn serve(socket: SocketRef) {
    let Some(subscription) = socket.extensions.get::<Subscription>() else { return };
    let stopping = subscription.service.stopping.clone();
    // At a shutdown the connection just drops, which makes clients reconnect.
    if stopping.run_until_cancelled(follow(&socket, subscription)).await.is_some() {
        _ = socket.disconnect();
    }
}

/// Ends when the socket closes or its token is no longer good. A change of the key's limits applies at once.
async fn follow(socket: &SocketRef, Subscription { service, token, mut listener }: Subscription) {
    let identify =
        || auth::identify(&service, &token).filter(|caller| caller.role != Role::Metrics && socket.connected());
    while let Some(caller) = identify() {
        let logged = service.logged.notified();
        // While the database is away, there is nothing to do but wait.
        let news = listener.catch_up(&service, &caller).await.unwrap_or_default();
        for run in news.runs.iter().take_while(|_| identify().is_some()) {
            emit(socket, "hook_notification", run).await;
        }
        for chat in news.chats.iter().take_while(|_| identify().is_some()) {
            emit(socket, "chat_notification", chat).await;
        }
        if !news.may_be_more {
            _ = timeout(POLL, logged).await;
            sleep(BREATHER).await;
        }
    }
}

/// Waits while the client is too slow to take more.
async fn emit(socket: &SocketRef, event: &str, data: &impl Serialize) {
    while socket.connected()
        && matches!(socket.emit(event, data), Err(SendError::Socket(SocketError::InternalChannelFull)))
    {
        sleep(POLL).await;
    }
}
