//! Where an implementation of OneBot 11 dials in. It shows its connector's token, and no key.

use crate::http::error::ApiError;
use crate::http::extract::{Path, Query, header};
use crate::http::routing::Routes;
use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::get;
use cuecard::{Problem, say};
use cuecard_service::sockets::{Closed, Frame, MAX_MESSAGE_BYTES, Socket};
use cuecard_service::{Service, connectors};
use futures::{SinkExt, StreamExt, future};
use serde::Deserialize;

/// A socket is no part of the OpenAPI document.
pub fn routes() -> Routes {
    // Implementations' examples end their addresses with a slash.
    Routes::new().route("/onebot/{id}", get(dial)).route("/onebot/{id}/", get(dial))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dial {
    /// The connector's token, unless it is in `Authorization`.
    access_token: String,
}

/// The WebSocket of a OneBot connector that has no `url`.
async fn dial(
    State(service): State<Service>,
    Path(id): Path,
    Query(Dial { access_token }): Query<Dial>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    // Older implementations call the scheme `Token`.
    let in_header = header(&headers, "authorization").and_then(|value| value.split_once(' '));
    let token = in_header.map_or(access_token, |(_, token)| token.trim().into());
    connectors::admit_dial(&service, &id, &token).await?;

    let is_universal = header(&headers, "x-client-role").is_none_or(|role| role.eq_ignore_ascii_case("universal"));
    let upgrade = upgrade.ok().filter(|_| is_universal).ok_or_else(|| {
        let message = say!(
            "this address takes one WebSocket for both events and calls: a Universal WebSocket client",
            "这个地址只接受同时传输事件和调用的 WebSocket（Universal 客户端）"
        );
        Problem::new("", "not_universal", message)
    })?;
    let hand_over = move |opened| async move { service.dials.offer(&id, &token, socket(opened)) };
    Ok(upgrade.max_message_size(MAX_MESSAGE_BYTES).on_upgrade(hand_over))
}

fn socket(opened: WebSocket) -> Socket {
    let (sink, frames) = opened.split();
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
    Socket::new(sink, frames)
}
