//! Reads a client's messages as far as a turn needs them. The model gets each as the JSON that it came as.

use super::quirks;
use crate::models::{Message, Role, estimate_tokens, tool_step};
use crate::raw_json::{self, Items, MAX_ITEMS};
use cuecard::api::{Attachment, ToolStep};
use cuecard::text::clip;
use cuecard::{Problem, make, say};
use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_ATTACHMENTS: usize = 1000;
const MAX_ADDRESS_CHARS: usize = 2000;

pub struct Line<'a> {
    pub role: Role,
    /// The message's text, without the parts that the client added to the user's words.
    pub text: String,
    /// Whether it is in the user's role only because a tool's result cannot hold a picture.
    pub is_from_tool: bool,
    json: &'a RawValue,
    tokens: u64,
    /// The parts of its content that are not text.
    media: Vec<&'a RawValue>,
    given: GivenMessage<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GivenMessage<'a> {
    role: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    tool_calls: Option<&'a RawValue>,
    function_call: Option<&'a RawValue>,
    tool_call_id: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
}

/// A part of a message's content, a tool call, or an object within one of those.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Given<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
    id: Option<&'a RawValue>,
    function: Option<&'a RawValue>,
    name: Option<&'a RawValue>,
    arguments: Option<&'a RawValue>,
}

pub struct RequestedTool {
    pub id: String,
    pub step: ToolStep,
}

pub fn read(messages: Option<&RawValue>) -> Result<Vec<Line<'_>>, Problem> {
    let required = || Problem::new("/messages", "required", say!("a list of messages is required", "请提供消息列表"));
    let messages = messages.filter(|messages| is_list(messages)).ok_or_else(required)?;
    let mut lines: Vec<Line> = Vec::new();
    for (index, json) in items(messages, || "/messages".into())?.into_iter().enumerate() {
        let mut line = Line::read(json, index)?;
        let follows_tool = lines.last().is_some_and(|last| last.role == Role::Tool || last.is_from_tool);
        line.is_from_tool = line.role == Role::User && follows_tool && !line.media.is_empty();
        lines.push(line);
    }
    if lines.is_empty() { Err(required()) } else { Ok(lines) }
}

impl<'a> Line<'a> {
    fn read(json: &'a RawValue, index: usize) -> Result<Self, Problem> {
        let given: GivenMessage = object(json);
        let role = given.role.as_deref().map(Role::named).ok_or_else(|| {
            let message = say!("each message needs a role", "每条消息都需要 role");
            Problem::new(&format!("/messages/{index}/role"), "required", message)
        })?;
        let Some(parts) = given.content.filter(|content| is_list(content)) else {
            let text = text(given.content);
            return Ok(Self {
                role,
                tokens: estimate_tokens(&text),
                text,
                is_from_tool: false,
                json,
                media: Vec::new(),
                given,
            });
        };
        let (mut texts, mut media, mut tokens) = (Vec::new(), Vec::new(), 0);
        for part in items(parts, || format!("/messages/{index}/content"))? {
            let given: Given = object(part);
            match given.text.and_then(raw_json::text) {
                Some(text) => {
                    tokens += estimate_tokens(&text);
                    texts.extend((role != Role::User || !quirks::is_added_part(&text)).then_some(text));
                }
                None if media.len() < MAX_ATTACHMENTS && given.kind.is_some() && text(given.kind) != "text" => {
                    media.push(part);
                }
                None => {}
            }
        }
        Ok(Self { role, text: texts.join("\n"), is_from_tool: false, json, tokens, media, given })
    }

    /// Whether a person wrote it, as far as its role and its place can tell.
    pub fn is_users(&self) -> bool {
        self.role == Role::User && !self.is_from_tool
    }

    pub fn to_message(&self) -> Message {
        let calls_tokens = self.given.tool_calls.map_or(0, |calls| estimate_tokens(calls.get()));
        Message { json: self.json.to_owned(), role: self.role, tokens: self.tokens + calls_tokens }
    }

    pub fn attachments(&self) -> impl Iterator<Item = Attachment> {
        self.media.iter().filter_map(|part| attachment(part))
    }

    pub fn requested_tools(&self) -> Vec<RequestedTool> {
        let step = |function: Option<&RawValue>| {
            let Given { name, arguments, .. } = function.map(object).unwrap_or_default();
            // Some servers give the arguments as an object, and clients send that back.
            let arguments = arguments.map(|json| raw_json::text(json).unwrap_or_else(|| json.get().into()));
            tool_step(&text(name), &arguments.unwrap_or_default())
        };
        let calls = self.given.tool_calls.and_then(raw_json::read).map(|Items(calls)| calls).unwrap_or_default();
        let calls = calls
            .into_iter()
            .map(object)
            .map(|call: Given| RequestedTool { id: text(call.id), step: step(call.function) });
        let single = self.given.function_call.map(|call| RequestedTool { id: String::new(), step: step(Some(call)) });
        calls.chain(single).collect()
    }

    /// The length of its tool calls as JSON.
    pub fn calls_bytes(&self) -> usize {
        self.given.tool_calls.or(self.given.function_call).map_or(0, |calls| calls.get().len())
    }

    /// Returns the id of the call that this tool result belongs to.
    pub fn answered_id(&self) -> String {
        text(self.given.tool_call_id)
    }

    pub fn name(&self) -> String {
        text(self.given.name)
    }
}

fn attachment(part: &RawValue) -> Option<Attachment> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Details {
        filename: Option<String>,
        file_id: Option<String>,
        url: Option<String>,
    }
    let part: raw_json::Fields = raw_json::read(part)?;
    let kind = text(part.get("type"));
    let inner = part.get(&kind);
    let details: Details = inner.map(object).unwrap_or_default();
    Some(make!(Attachment {
        kind: clip(kind.trim_start_matches("input_").trim_end_matches("_url"), MAX_ADDRESS_CHARS),
        name: clip(&details.filename.or(details.file_id).unwrap_or_default(), MAX_ADDRESS_CHARS),
        url: clip(&details.url.unwrap_or_else(|| text(inner)), MAX_ADDRESS_CHARS),
    }))
}

fn is_list(json: &RawValue) -> bool {
    json.get().starts_with('[')
}

/// The JSON is known to be a list, so only its length can be at fault.
fn items(list: &RawValue, path: impl FnOnce() -> String) -> Result<Vec<&RawValue>, Problem> {
    raw_json::read(list).map(|Items(items)| items).ok_or_else(|| {
        let message = say!("the list is over the limit of {MAX_ITEMS} items", "列表超过了 {MAX_ITEMS} 项的上限");
        Problem::new(&path(), "too_many", message)
    })
}

/// Reads an object, or returns an empty one for any other JSON. Refusing a malformed message is left to the provider.
fn object<'a, T: Deserialize<'a> + Default>(json: &'a RawValue) -> T {
    json.get().starts_with('{').then(|| raw_json::read(json)).flatten().unwrap_or_default()
}

fn text(json: Option<&RawValue>) -> String {
    json.and_then(raw_json::text).unwrap_or_default()
}
