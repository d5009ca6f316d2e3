//! `/v1/chat/completions`: an exchange's updates as one answer, or as server-sent events.

use super::failure;
use crate::http::error::ApiError;
use crate::http::extract::{IdempotencyKey, Json, Raw, header};
use crate::http::routing::{Routes, route_list};
use axum::body::Body;
use axum::extract::{Extension, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use cuecard_service::chat::{self, Chat, Head, Update};
use cuecard_service::{Caller, Error, Service, json};
use futures::{StreamExt, stream};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use std::convert::Infallible;

const TURN_HEADER: &str = "x-cuecard-turn";
const STREAM_HEADERS: [(&str, &str); 3] =
    [("content-type", "text/event-stream; charset=utf-8"), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
const DONE: &str = "data: [DONE]\n\n";
/// A comment, so that nothing between here and the client takes the line for dead.
const KEEP_ALIVE: &str = ": keep-alive\n\n";

pub fn routes() -> Routes {
    route_list![completions]
}

/// OpenAI's chat completions, as a turn
#[utoipa::path(post, path = "/v1/chat/completions", request_body = Object, responses((status = 200, body = Object)))]
async fn completions(
    State(service): State<Service>,
    Extension(caller): Extension<Caller>,
    IdempotencyKey(key): IdempotencyKey,
    headers: HeaderMap,
    Raw(body): Raw,
) -> Result<Response, ApiError> {
    let decoded = |name: &str| header(&headers, name).map(|value| percent_decode_str(value).decode_utf8_lossy().into());
    let chat = Chat::read(&service.library(), &caller, &decoded, key.as_deref(), &body)?;
    drop(body);
    let streams = chat.streams();
    let mut updates = chat::start(&service, &caller, chat);
    let (head, response) = match updates.recv().await {
        Some(Update::Begin(head)) => {
            let events = stream::poll_fn(move |context| updates.poll_recv(context)).map(events);
            (head, (STREAM_HEADERS, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response())
        }
        Some(Update::End(head, ending)) => match *ending {
            Ok(delivery) if streams => (head, (STREAM_HEADERS, last_events(delivery)).into_response()),
            Ok(delivery) => (head, Json(delivery.whole).into_response()),
            Err(error) => (head, failure::response(error)),
        },
        _ => return Err(Error::internal("an exchange with a model ended without an answer").into()),
    };
    let Head { turn_id, headers } = head;
    Ok((headers, (!turn_id.is_empty()).then_some([(TURN_HEADER, turn_id)]), response).into_response())
}

fn events(update: Update) -> String {
    match update {
        Update::Begin(_) | Update::KeepAlive => KEEP_ALIVE.into(),
        Update::Chunks(chunks) => chunks.iter().map(event).collect(),
        Update::End(_, ending) => ending.map_or_else(|error| event(&failure::event(error)), last_events),
    }
}

fn last_events(delivery: chat::Delivery) -> String {
    delivery.into_chunks().iter().map(event).collect::<String>() + DONE
}

fn event(data: &impl Serialize) -> String {
    format!("data: {}\n\n", json::text(data))
}
