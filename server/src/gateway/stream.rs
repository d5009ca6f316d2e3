//! Relays a streamed answer. Deltas go out as they come; the end waits for the turn's commit.

use super::request::{texts_mut, tool_call};
use super::ticket::{Ticket, Verdict};
use crate::{json, outward::model, prelude::*, turn::cue};
use axum::body::{Body, Bytes};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream, stream::BoxStream};
use std::{collections::BTreeMap, convert::Infallible};
use tokio::sync::mpsc;

const DONE: &str = "data: [DONE]\n\n";
/// Stands in for a chunk that is held, so that nothing between here and the client takes the line for dead.
const STILL_HERE: &str = ":\n\n";

fn frame(chunk: &Value) -> String {
    format!("data: {chunk}\n\n")
}

fn respond(body: Body) -> Response {
    let headers = [
        ("content-type", "text/event-stream; charset=utf-8"),
        ("cache-control", "no-cache"),
        ("x-accel-buffering", "no"),
    ];
    (headers, body).into_response()
}

/// A chunk of our own, with the id and the model of `like`.
fn chunk(like: &Value, choices: Value) -> Value {
    json!({"id": like["id"], "object": "chat.completion.chunk", "created": like["created"], "model": like["model"], "choices": choices})
}

fn text_chunk(like: &Value, text: &str) -> Value {
    chunk(like, json!([{"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": null}]))
}

/// A whole answer as a stream: what each choice says, and then why it ends.
fn replay(whole: &Value) -> String {
    let (mut said, mut ends) = (Vec::new(), Vec::new());
    for (index, choice) in whole["choices"].as_array().into_iter().flatten().enumerate() {
        let mut delta = choice["message"].clone();
        let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        for (index, call) in calls.filter_map(Value::as_object_mut).enumerate() {
            call.insert("index".into(), index.into());
        }
        said.push(json!({"index": index, "delta": delta, "finish_reason": null}));
        ends.push(
            json!({"index": index, "delta": {}, "finish_reason": choice["finish_reason"].as_str().unwrap_or("stop")}),
        );
    }
    let mut last = chunk(whole, ends.into());
    last["usage"] = whole["usage"].clone();
    frame(&chunk(whole, said.into())) + &frame(&last) + DONE
}

/// For a client that asked for a stream, where the model or a hook answered whole.
pub fn just(whole: &Value) -> Response {
    respond(replay(whole).into())
}

pub fn relay(app: &App, upstream: BoxStream<'static, Result<Bytes>>, mut ticket: Ticket) -> Response {
    let (client, mut outgoing) = mpsc::channel::<String>(64);
    app.tasks.spawn(async move {
        let mut relay = Relay { holds_reply: ticket.holds_reply, ..Relay::default() };
        let listened = tokio::select! {
            listened = relay.listen(upstream, &client) => listened,
            () = client.closed() => return,
        };
        let ending = match listened {
            Ok(()) => relay.end(&mut ticket).await.map_err(|failure| failure.openai()),
            Err(error) => Err(error),
        };
        if let Err(error) = &ending {
            ticket.fail(&model::complaint(error.to_string().as_bytes())).await;
        }
        _ = client.send(ending.unwrap_or_else(|error| frame(&error))).await;
    });
    respond(Body::from_stream(stream::poll_fn(move |context| outgoing.poll_recv(context)).map(Ok::<_, Infallible>)))
}

#[derive(Default)]
struct Relay {
    holds_reply: bool,
    /// By choice. The turn goes by the first.
    filters: BTreeMap<u64, cue::Filter>,
    /// The reply as the model wrote it, and without hidden tags.
    raw: String,
    shown: String,
    first_piece: String,
    /// Each tool call's name and arguments so far.
    calls: BTreeMap<u64, (String, String)>,
    is_finished: bool,
    held: Vec<Value>,
    first_chunk: Value,
}

impl Relay {
    /// Passes chunks on until the answer is whole. The error is one in OpenAI's shape.
    async fn listen(
        &mut self,
        upstream: BoxStream<'static, Result<Bytes>>,
        client: &mpsc::Sender<String>,
    ) -> Result<(), Value> {
        // The blank line completes a last event that lacks one.
        let mut events =
            std::pin::pin!(sse_stream::SseByteStream::new(upstream.chain(stream::iter([Ok(Bytes::from("\n\n"))]))));
        let failure = loop {
            let (name, data) = match events.next().await {
                Some(Ok(event)) => (event.event.unwrap_or_default(), event.data.unwrap_or_default()),
                Some(Err(sse_stream::Error::Body(cause))) => {
                    break cause.downcast::<Failure>().map_or_else(model::broken, |failure| *failure);
                }
                Some(Err(garbled)) => break model::broken(garbled),
                None => break model::broken("its stream was cut off before the reply was finished"),
            };
            let chunk = json::parse(data.as_bytes()).unwrap_or_default();
            let reported = || model::broken(format!("it reported an error: {}", model::complaint(data.as_bytes())));
            match data.trim() {
                _ if ![Value::Null, json!(""), json!({}), json!(false)].contains(&chunk["error"]) => return Err(chunk),
                _ if name == "error"
                    || chunk["object"] == "error"
                    || chunk["choices"][0]["finish_reason"] == "error" =>
                {
                    return Err(reported().openai());
                }
                _ if chunk.is_object() => _ = client.send(self.take(chunk)).await,
                "[DONE]" if self.filters.is_empty() => break model::broken("its stream ended without a reply"),
                "[DONE]" => return Ok(()),
                text if text.starts_with('{') => {
                    break model::broken(format!("a chunk is not JSON: {}", clip(text, 200)));
                }
                _ => {}
            }
        };
        if self.is_finished { Ok(()) } else { Err(failure.openai()) }
    }

    /// What to send now for this chunk.
    fn take(&mut self, mut chunk: Value) -> String {
        for choice in choices(&mut chunk) {
            let (index, ends) = (
                choice["index"].as_u64().unwrap_or(0),
                choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()),
            );
            let (filter, mut piece, mut shown) = (self.filters.entry(index).or_default(), String::new(), String::new());
            for text in texts_mut(choice.pointer_mut("/delta/content")) {
                piece.push_str(text);
                *text = filter.push(text);
                shown.push_str(text);
            }
            if let Some(rest) = ends.then(|| filter.end()).filter(|rest| !rest.is_empty()) {
                shown.push_str(&rest);
                set_content(choice, &shown);
            }
            // Some providers repeat the reply so far.
            super::hide_tags(choice);
            if index == 0 {
                self.note(&piece, &shown, &choice["delta"]);
                self.is_finished |= ends;
            }
        }
        if self.first_chunk["id"].as_str().is_none_or(str::is_empty) {
            self.first_chunk.clone_from(&chunk);
        }
        // Reasoning that comes before the reply need not wait for it.
        if self.is_finished || self.holds_reply && !(self.raw.is_empty() && self.calls.is_empty()) {
            self.held.push(chunk);
            return STILL_HERE.into();
        }
        frame(&chunk)
    }

    fn note(&mut self, piece: &str, shown: &str, delta: &Value) {
        if self.shown.is_empty() {
            self.first_piece = shown.into();
        }
        self.raw.push_str(piece);
        self.shown.push_str(shown);
        for (place, call) in delta["tool_calls"].as_array().into_iter().flatten().enumerate() {
            let (name, arguments) = self.calls.entry(call["index"].as_u64().unwrap_or(place as u64)).or_default();
            if name.is_empty() {
                name.push_str(call["function"]["name"].as_str().unwrap_or_default());
            }
            arguments.push_str(call["function"]["arguments"].as_str().unwrap_or_default());
        }
    }

    /// Commits the turn, and answers all that is left to send.
    async fn end(mut self, ticket: &mut Ticket) -> Result<String> {
        let rest = self.filters.entry(0).or_default().end();
        if !rest.is_empty() {
            self.shown.push_str(&rest);
            self.held.push(text_chunk(&self.first_chunk, &rest));
        }
        let calls = self.calls.values().map(|(name, arguments)| tool_call(name, arguments)).collect();
        match ticket.close(Some(self.first_piece), self.raw, calls).await? {
            Verdict::Blocked(reply) => return Ok(replay(&super::completion(self.first_chunk, &reply))),
            Verdict::Reply(reply) if self.holds_reply && reply != self.shown => {
                let firsts =
                    self.held.iter_mut().flat_map(choices).filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0);
                for choice in firsts {
                    for place in ["/delta/content", "/message/content"] {
                        texts_mut(choice.pointer_mut(place)).into_iter().for_each(String::clear);
                    }
                }
                self.held.insert(0, text_chunk(&self.first_chunk, &reply));
            }
            _ => {}
        }
        Ok(self.held.iter().map(frame).collect::<String>() + DONE)
    }
}

fn choices(chunk: &mut Value) -> impl Iterator<Item = &mut Value> {
    chunk.get_mut("choices").and_then(Value::as_array_mut).into_iter().flatten().filter(|choice| choice.is_object())
}

fn set_content(choice: &mut Value, text: &str) {
    if !choice["delta"].is_object() {
        choice["delta"] = json!({});
    }
    choice["delta"]["content"] = text.into();
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const FRAGMENTS: &[&str] = &[
        "data: ",
        "\n",
        "\n\n",
        "\r\n",
        ":",
        "[DONE]",
        "event: x",
        "retry: soon",
        "{",
        "7",
        "你",
        "\0",
        r#"data: {"choices": 7}"#,
        r#"data: {"choices": [7, {"delta": 7, "finish_reason": "stop"}]}"#,
        "data: {}",
        r#"data: {"choices": [{"delta": {"content": "<cu", "tool_calls": [7, {"function": 7}]}}]}"#,
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_stream_is_whole_or_an_error_with_a_cause(parts in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..24), size in 1..40usize) {
            let text = parts.concat();
            let pieces: Vec<_> = text.as_bytes().chunks(size).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect();
            let (client, _outgoing) = mpsc::channel(64);
            match futures::executor::block_on(Relay::default().listen(stream::iter(pieces).boxed(), &client)) {
                Ok(()) => prop_assert!(text.contains("[DONE]") || text.contains("finish_reason")),
                Err(error) => prop_assert!(error["error"]["message"].as_str().unwrap().contains("model")),
            }
        }
    }
}
