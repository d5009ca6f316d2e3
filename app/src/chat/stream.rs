//! Reads model output as the server streams it: a reply through the gateway, or the lines of a group chat.

use crate::{form::words, prelude::*};
use cuecard::api::{Model, ModelList};
use futures::future::{AbortHandle, abortable};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult};

/// The model that speaks for a character that names none.
pub const DEFAULT_MODEL: &str = "default";

#[derive(Clone, Copy)]
pub struct ModelStream {
    models: Load<ModelList>,
    /// The text received so far.
    pub text: RwSignal<String>,
    /// Set while a stream is open.
    speaking: RwSignal<Option<AbortHandle>>,
}

pub struct StreamEnd {
    /// The turn that the gateway began, if it began one.
    pub turn_id: String,
    pub outcome: Outcome,
}

/// How a stream ended. A failure is a sentence in the page's language.
pub type Outcome = Result<(), String>;

/// Takes the data of one server-sent event, and returns the outcome once that is known.
pub type EventHandler<'a> = &'a dyn Fn(&str) -> Option<Outcome>;

/// Aborts the request when dropped, so that stopping or leaving the page also ends the model's work.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl ModelStream {
    pub fn new() -> Self {
        Self { models: load(|| "/api/models".into()), text: RwSignal::default(), speaking: RwSignal::new(None) }
    }

    /// The model that speaks for a character with this `model_id`. Reactive.
    pub fn model(self, model_id: &str) -> Option<Model> {
        let list = self.models.get()?;
        [model_id, DEFAULT_MODEL].iter().find_map(|id| list.models.iter().find(|model| model.id == *id)).cloned()
    }

    /// Whether it is known that no model speaks for a character with this `model_id`. Reactive.
    pub fn lacks_model(self, model_id: &str) -> bool {
        self.models.get().is_some() && self.model(model_id).is_none()
    }

    /// The line as it arrives.
    pub fn bubble(self) -> AnyView {
        view! { <p class="bubble arriving" aria-busy="true">{move || self.text.get()}</p> }.into_any()
    }

    pub fn stop_button(self) -> AnyView {
        let stop = move || _ = self.speaking.get_untracked().map(|handle| handle.abort());
        view! { <Button class="ghost small" label=tr("Stop", "停止") on_click=stop /> }.into_any()
    }

    /// Posts a body to `/v1/chat/completions`, and reads the reply to its end.
    pub async fn speak(self, request: Value) -> StreamEnd {
        let on_event = |data: &str| {
            let chunk: Value = serde_json::from_str(data).unwrap_or_default();
            if let Some(cause) = cause(&chunk) {
                return Some(Err(cause));
            }
            self.text.update(|text| *text += &words(&chunk["choices"][0]["delta"]["content"]));
            (data == "[DONE]").then_some(Ok(()))
        };
        let mut spoken = self.post("/v1/chat/completions", request, &on_event).await;
        if spoken.outcome.is_ok() && self.text.with_untracked(|text| text.trim().is_empty()) {
            spoken.outcome = Err(tr("The model's reply was empty.", "模型的回复是空的。").into());
        }
        spoken
    }

    /// Posts a streaming request, and passes each server-sent event to `on_event` until that returns an outcome.
    pub async fn post(self, path: &str, mut request: Value, on_event: EventHandler<'_>) -> StreamEnd {
        request["stream"] = true.into();
        let mut turn_id = String::new();
        let (listening, handle) = abortable(read_events(path, &request, &mut turn_id, on_event));
        self.text.set(String::new());
        self.speaking.set(Some(handle));
        let result = listening.await;
        self.speaking.set(None);
        let outcome = match result {
            Err(_) => Err(tr("You stopped the reply.", "你停止了这条回复。").into()),
            Ok(None) => {
                Err(tr("The connection broke before the reply was complete.", "回复还没结束，连接就断了。").into())
            }
            Ok(Some(outcome)) => outcome,
        };
        StreamEnd { turn_id, outcome }
    }
}

/// Sends the request and reads its events. Returns `None` if the connection breaks before there is an outcome.
async fn read_events(path: &str, request: &Value, turn_id: &mut String, on_event: EventHandler<'_>) -> Option<Outcome> {
    let call = AbortOnDrop(AbortController::new().ok()?);
    let post = gloo_net::http::Request::post(path).abort_signal(Some(&call.0.signal()));
    let post = post.header("content-type", "application/json").body(request.to_string()).ok()?;
    let Ok(response) = post.send().await else { return Some(Err(Failure::new(0, "").text())) };
    *turn_id = response.headers().get("x-cuecard-turn").unwrap_or_default();
    if !response.ok() {
        let body = response.text().await.ok()?;
        let from_gateway = path.starts_with("/v1/").then(|| cause(&serde_json::from_str(&body).ok()?)).flatten();
        return Some(Err(from_gateway.unwrap_or_else(|| Failure::new(response.status(), &body).text())));
    }
    let reader: ReadableStreamDefaultReader = response.body()?.get_reader().unchecked_into();
    let (mut unread, mut outcome) = (Vec::new(), None);
    // The stream is read to its end, because hanging up early would tell the server that the user had stopped it.
    loop {
        let Ok(read) = JsFuture::from(reader.read()).await else { return outcome };
        let read: ReadableStreamReadResult = read.unchecked_into();
        if read.get_done() == Some(true) {
            return outcome;
        }
        unread.extend(read.get_value().unchecked_into::<Uint8Array>().to_vec());
        for data in take_data(&mut unread) {
            outcome = outcome.or_else(|| on_event(&data));
        }
    }
}

/// The message of an error body, in OpenAI's shape or in the plainer ones that other servers use.
fn cause(body: &Value) -> Option<String> {
    let error = &body["error"];
    let cause = [&error[tr("message", "message_zh")], &error["message"], error].into_iter().find_map(Value::as_str)?;
    Some(trf!("The model did not answer: {cause}", "模型没有回答：{cause}"))
}

/// Removes the complete lines of an event stream and returns their data. A character may be split across two reads.
fn take_data(unread: &mut Vec<u8>) -> Vec<String> {
    let complete = unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let lines: Vec<u8> = unread.drain(..complete).collect();
    String::from_utf8_lossy(&lines).lines().filter_map(|line| Some(line.strip_prefix("data:")?.trim().into())).collect()
}

#[test]
fn a_stream_may_arrive_one_byte_at_a_time() {
    let (mut unread, mut data) = (Vec::new(), Vec::new());
    for byte in ": ping\n\ndata: 你好🙂\r\n\r\ndata:[DONE]\n\n".bytes() {
        unread.push(byte);
        data.extend(take_data(&mut unread));
    }
    assert_eq!(data, ["你好🙂", "[DONE]"]);
}
