//! A request for a chat completion. Its messages and unknown fields stay the JSON text that they came as.

use super::usage::estimate_tokens;
use crate::raw_json::{self, Fields, Items, raw};
use cuecard::api::ChatMessage;
use serde::Serialize;
use serde_json::{json, value::RawValue};

pub struct Request {
    /// All but `model` and `messages`.
    pub fields: Fields<'static>,
    pub messages: Vec<Message>,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Message {
    pub json: Box<RawValue>,
    #[serde(skip)]
    pub role: Role,
    /// An estimate, for a provider that reports none.
    #[serde(skip)]
    pub tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
    Other,
}

impl Role {
    pub fn named(name: &str) -> Self {
        match name {
            "system" | "developer" => Self::System,
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "tool" | "function" => Self::Tool,
            _ => Self::Other,
        }
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: &'a [Message],
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(flatten)]
    fields: &'a Fields<'static>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl Request {
    pub fn of(messages: impl IntoIterator<Item = Message>, streams: bool) -> Self {
        let mut fields = Fields::default();
        if streams {
            fields.set("stream", &true);
        }
        Self { fields, messages: messages.into_iter().collect() }
    }

    pub fn streams(&self) -> bool {
        self.fields.get("stream").is_some_and(|stream| stream.get() == "true")
    }

    /// Whether this is a stream whose client has not said if it wants the usage.
    pub fn leaves_usage_open(&self) -> bool {
        self.streams() && self.fields.get("stream_options").is_none()
    }

    pub fn body(&self, model: &str, asks_for_usage: bool) -> Vec<u8> {
        let stream_options = asks_for_usage.then_some(StreamOptions { include_usage: true });
        let body = Body { model, messages: &self.messages, stream_options, fields: &self.fields };
        let fields_bytes: usize = self.fields.iter().map(|(key, value)| key.len() + value.get().len() + 4).sum();
        let mut bytes = Vec::with_capacity(self.messages_bytes() + fields_bytes + model.len() + 100);
        // Nothing in it can fail to serialise.
        _ = serde_json::to_writer(&mut bytes, &body);
        bytes
    }

    /// The length of the messages as JSON.
    pub fn messages_bytes(&self) -> usize {
        self.messages.iter().map(|message| message.json.get().len() + 1).sum::<usize>() + 1
    }

    pub fn estimated_tokens(&self) -> u64 {
        /// What a chat template puts around each message.
        const FRAME_TOKENS: u64 = 4;
        let tools = self.fields.get("tools").map_or(0, |tools| estimate_tokens(tools.get()));
        tools + self.messages.iter().map(|message| message.tokens + FRAME_TOKENS).sum::<u64>()
    }
}

impl Message {
    pub fn new(role: &str, content: &str) -> Self {
        let json = raw(&json!({"role": role, "content": content}));
        Self { json, role: Role::named(role), tokens: estimate_tokens(content) }
    }

    pub fn prepend(&mut self, text: &str, separator: &str) {
        self.join(text, |own| format!("{text}{separator}{own}"), |_| 0);
    }

    pub fn append(&mut self, text: &str, separator: &str) {
        self.join(text, |own| format!("{own}{separator}{text}"), |parts| parts);
    }

    /// Adds pictures to a message whose content is a text. That text becomes the first of its parts.
    pub fn add_pictures(&mut self, urls: &[String]) {
        let Some(mut fields) = raw_json::read::<Fields>(&self.json) else { return };
        let text = fields.get("content").and_then(raw_json::text).unwrap_or_default();
        let mut parts = vec![json!({"type": "text", "text": text})];
        parts.extend(urls.iter().map(|url| json!({"type": "image_url", "image_url": {"url": url}})));
        fields.set("content", &parts);
        self.json = raw(&fields);
    }

    /// Adds text to the content. A string is replaced by `joined` of it. A list of parts gains one, at the index that
    /// `place` gives for the list's length.
    fn join(&mut self, text: &str, joined: impl FnOnce(String) -> String, place: fn(usize) -> usize) {
        let Some(mut fields) = raw_json::read::<Fields>(&self.json) else { return };
        let old = fields.remove("content");
        let part = raw(&json!({"type": "text", "text": text}));
        match old.as_deref().and_then(raw_json::read::<Items>) {
            Some(Items(mut parts)) => {
                parts.insert(place(parts.len()), &part);
                fields.set("content", &parts);
            }
            None => fields.set("content", &old.as_deref().and_then(raw_json::text).map_or_else(|| text.into(), joined)),
        }
        self.json = raw(&fields);
        self.tokens += estimate_tokens(text);
    }
}

impl From<&ChatMessage> for Message {
    fn from(line: &ChatMessage) -> Self {
        Self::new(&line.role, &line.content)
    }
}
