//! Gets a WebSocket to a OneBot implementation: dials it, or lets it in when it dials.

use crate::connectors::platform::Disconnect;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::service::Service;
use crate::sockets::{Closed, Frame, MAX_MESSAGE_BYTES, Socket};
use cuecard::api::ConnectorKind;
use cuecard::{Problem, say};
use cuecard_store::causes;
use futures::{SinkExt, StreamExt, future};
use reqwest::StatusCode;
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use std::time::Duration;
use subtle::ConstantTimeEq;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Whether an implementation that dials `/onebot/{id}` with this token may come in.
pub fn is_welcome(library: &Library, id: &str, token: &str) -> bool {
    library.connectors.get(id).is_some_and(|connector| {
        let is_dialled = connector.enabled && connector.kind == ConnectorKind::Onebot && connector.url.is_empty();
        is_dialled && !token.is_empty() && bool::from(token.as_bytes().ct_eq(connector.access_token.as_bytes()))
    })
}

/// Checks the token of an implementation that dials in. The refusal is the same for a wrong id as for a wrong token, so
/// that it does not reveal which connectors exist.
pub async fn admit_dial(service: &Service, id: &str, token: &str) -> Result<()> {
    if token.is_empty() {
        return Err(Error::Unauthorized);
    }
    // Another node may have saved it a moment ago.
    if is_welcome(&service.library(), id, token) || is_welcome(&*service.refresh().await?, id, token) {
        return Ok(());
    }
    let message = say!(
        "the token is wrong, or no connection that is switched on waits to be dialled at this address",
        "令牌不正确，或者这个地址没有已启用、等待连入的接入"
    );
    Err(Error::Forbidden(Problem::new("", "forbidden", message)))
}

/// Opens a WebSocket. The handshake goes through the HTTP client, which knows the proxies and the certificate
/// authorities.
pub async fn dial(service: &Service, address: &str, token: &str) -> Result<Socket, Disconnect> {
    let url = Url::parse(address).and_then(|url| Url::parse(&url.as_str().replacen("ws", "http", 1)));
    let url = url.map_err(unreachable)?;
    let mut request = service.clients.for_provider(&url).map_err(unreachable)?.get(url);
    if !token.is_empty() {
        request = request.bearer_auth(token);
    }
    let request = request.header(CONNECTION, "Upgrade").header(UPGRADE, "websocket");
    let request = request.header(SEC_WEBSOCKET_VERSION, "13").header(SEC_WEBSOCKET_KEY, generate_key());
    let broken = |error: reqwest::Error| unreachable(causes(&error.without_url()));
    let response =
        tokio::time::timeout(HANDSHAKE_TIMEOUT, request.send()).await.map_err(unreachable)?.map_err(broken)?;
    let stream = match response.status() {
        StatusCode::SWITCHING_PROTOCOLS => response.upgrade().await.map_err(broken)?,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(wrong_token()),
        status => return Err(unreachable(format!("it answered {status}"))),
    };

    let config = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES));
    let (sink, frames) = WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await.split();
    let sink = sink.sink_map_err(|_| Closed).with(|frame| {
        future::ok(match frame {
            Frame::Text(text) => Message::text(text),
            Frame::Ping => Message::Ping(Default::default()),
        })
    });
    let frames = frames.scan((), |(), message| {
        future::ready(match message {
            Ok(Message::Text(text)) => Some(Frame::Text(text.as_str().into())),
            Ok(Message::Close(_)) | Err(_) => None,
            Ok(_) => Some(Frame::Ping),
        })
    });
    Ok(Socket::new(sink, frames))
}

pub fn unreachable(cause: impl std::fmt::Display) -> Disconnect {
    let message = say!(
        "no OneBot WebSocket answers there ({cause}); check that NapCat is running, with a WebSocket server on that port",
        "那个地址没有 OneBot WebSocket 应答（{cause}）；请确认 NapCat 正在运行，并在该端口开启了 WebSocket 服务器"
    );
    Disconnect::Unreachable(Problem::new("", "unreachable", message))
}

pub fn wrong_token() -> Disconnect {
    let message = say!(
        "the access token was refused; enter the one that is set in NapCat's WebSocket server",
        "访问令牌被拒绝；请填写 NapCat 的 WebSocket 服务器里设置的那个"
    );
    Disconnect::Refused(Problem::new("", "wrong_token", message), Duration::from_secs(10))
}
