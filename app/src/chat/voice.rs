//! A reply from the configured model, streamed through the gateway.

use crate::{form::words, prelude::*};
use cuecard::api::SettingsAnswer;
use futures::future::{AbortHandle, abortable};
use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult};

#[derive(Clone, Copy)]
pub struct Voice {
    pub settings: Load<SettingsAnswer>,
    /// As much of the reply as has come.
    text: RwSignal<String>,
    /// Set while the model speaks.
    speaking: RwSignal<Option<AbortHandle>>,
}

pub struct Spoken {
    /// Empty if no turn was begun.
    pub turn_id: String,
    /// The reply, or why there is none.
    pub reply: Result<String, String>,
}

/// Hangs up when dropped, so that stopping or leaving the page also ends the model's work.
struct Call(AbortController);

impl Drop for Call {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Voice {
    pub fn new() -> Self {
        Self { settings: load(|| "/api/settings".into()), text: RwSignal::default(), speaking: RwSignal::new(None) }
    }

    /// The model's name, if one is set. Reactive.
    pub fn model(self) -> Option<String> {
        let answer = self.settings.get().filter(|answer| !answer.settings.llm_url.is_empty())?;
        Some(answer.settings.llm_model.clone())
    }

    pub fn is_speaking(self) -> bool {
        self.speaking.with(Option::is_some)
    }

    pub fn stop(self) {
        _ = self.speaking.get_untracked().map(|handle| handle.abort());
    }

    /// The reply as it arrives.
    pub fn bubble(self) -> AnyView {
        view! { <p class="bubble arriving" aria-busy="true">{move || self.text.get()}</p> }.into_any()
    }

    pub fn stop_button(self) -> AnyView {
        view! { <Button class="ghost small" label=tr("Stop", "停止") on_click=move || self.stop() /> }.into_any()
    }

    /// Posts a body to `/v1/chat/completions`, and reads the stream to its end.
    pub async fn speak(self, mut request: Value) -> Spoken {
        _ = request.as_object_mut().map(|body| body.insert("stream".into(), true.into()));
        let mut turn_id = String::new();
        let (listening, handle) = abortable(self.listen(&request, &mut turn_id));
        self.text.set(String::new());
        self.speaking.set(Some(handle));
        let heard = listening.await;
        self.speaking.set(None);
        let reply = match (heard, self.text.get_untracked().trim()) {
            (Err(_), _) => Err(tr("You stopped the reply.", "你停止了这条回复。").into()),
            (Ok(None), _) => {
                Err(tr("The connection broke before the reply was complete.", "回复还没结束，连接就断了。").into())
            }
            (Ok(Some(Err(cause))), _) => Err(trf!("The model did not answer: {cause}", "模型没有回答：{cause}")),
            (Ok(Some(Ok(()))), "") => Err(tr("The model's reply was empty.", "模型的回复是空的。").into()),
            (Ok(Some(Ok(()))), text) => Ok(text.into()),
        };
        Spoken { turn_id, reply }
    }

    /// `None` if the connection fails.
    async fn listen(self, request: &Value, turn_id: &mut String) -> Option<Result<(), String>> {
        let call = Call(AbortController::new().ok()?);
        let post = gloo_net::http::Request::post("/v1/chat/completions").abort_signal(Some(&call.0.signal()));
        let response =
            post.header("content-type", "application/json").body(request.to_string()).ok()?.send().await.ok()?;
        *turn_id = response.headers().get("x-cuecard-turn").unwrap_or_default();
        if !response.ok() {
            let body = serde_json::from_str(&response.text().await.ok()?).unwrap_or_default();
            return Some(Err(cause(&body).unwrap_or_else(|| format!("HTTP {}", response.status()))));
        }
        let reader: ReadableStreamDefaultReader = response.body()?.get_reader().unchecked_into();
        let (mut unread, mut finished) = (Vec::new(), false);
        loop {
            let read: ReadableStreamReadResult = JsFuture::from(reader.read()).await.ok()?.unchecked_into();
            if read.get_done() == Some(true) {
                return finished.then_some(Ok(()));
            }
            unread.extend(read.get_value().unchecked_into::<Uint8Array>().to_vec());
            for data in take_data(&mut unread) {
                let chunk: Value = serde_json::from_str(&data).unwrap_or_default();
                if let Some(cause) = cause(&chunk) {
                    return Some(Err(cause));
                }
                finished |= data == "[DONE]" || chunk["choices"][0]["finish_reason"].is_string();
                self.text.update(|text| *text += &words(&chunk["choices"][0]["delta"]["content"]));
            }
        }
    }
}

/// The sentence in an error of OpenAI's shape, or of the plainer ones that other servers answer.
fn cause(body: &Value) -> Option<String> {
    let error = &body["error"];
    [&error[tr("message", "message_zh")], &error["message"], error].into_iter().find_map(Value::as_str).map(Into::into)
}

/// Removes the complete lines of an event stream and answers their data. A character may be split across two reads.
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
