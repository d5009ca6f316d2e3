//! What a provider answers, whole or as the chunks of a stream. Fields that Cuecard does not know are kept in `rest`.

use crate::json;
use crate::model_error::{ModelError, Report, complaint};
use cuecard::model::Object;
use cuecard::{lenient, say};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;

/// A field that is serialised as it was read: with a value, as null, or not at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Field<T> {
    #[default]
    Absent,
    Null,
    Given(T),
}

/// A whole answer, or one chunk.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Completion {
    #[serde(flatten)]
    pub rest: Object,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub choices: Field<Vec<Choice>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub index: Field<u64>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub delta: Field<Delta>,
    /// In a whole answer. Some providers also repeat the reply so far in their chunks.
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub message: Field<Delta>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub finish_reason: Field<String>,
    #[serde(flatten)]
    pub rest: Object,
}

/// A message, or a piece of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Delta {
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub role: Field<String>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub content: Field<Content>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub tool_calls: Field<Vec<ToolCall>>,
    /// The form that a call had before `tool_calls`.
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub function_call: Field<Function>,
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Value>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub index: Field<i64>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub id: Field<Value>,
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub function: Field<Function>,
    #[serde(flatten)]
    pub rest: Object,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub name: Field<String>,
    /// JSON as text or, from some local servers, an object.
    #[serde(skip_serializing_if = "Field::is_absent")]
    pub arguments: Field<Value>,
    #[serde(flatten)]
    pub rest: Object,
}

impl<T> Field<T> {
    pub fn get(&self) -> Option<&T> {
        if let Self::Given(value) = self { Some(value) } else { None }
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        if let Self::Given(value) = self { Some(value) } else { None }
    }

    fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Null, Self::Given))
    }
}

impl Completion {
    /// Reads an answer or a chunk. One that holds an error gives that error.
    pub fn parse(bytes: &[u8]) -> Result<Self, ModelError> {
        let completion: Self = serde_json::from_slice(bytes).or_else(|_| Self::parse_leniently(bytes))?;
        if completion.is_error() {
            let error = completion.rest.get("error").filter(|error| error["message"].is_string()).cloned();
            return Err(ModelError::Reported(Arc::new(Report { message: complaint(bytes), error })));
        }
        Ok(completion)
    }

    fn is_error(&self) -> bool {
        let field = |name: &str| self.rest.get(name).unwrap_or(&Value::Null);
        let is_bad = |code: &Value| is_filled(code) && !matches!(lenient::number(code), Some(0.0 | 200.0));
        let stands_for_choices = self.choices().is_empty()
            && (is_bad(field("code")) || field("type") == "error" || is_filled(field("detail")));
        // MiniMax gives its own status in every answer.
        let has_bad_status = is_bad(&field("base_resp")["status_code"]);
        is_filled(field("error")) || field("object") == "error" || stands_for_choices || has_bad_status
    }

    /// Takes what [`json::parse`] takes, such as half an emoji, and otherwise says what is wrong.
    fn parse_leniently(bytes: &[u8]) -> Result<Self, ModelError> {
        let said = complaint(bytes);
        let value = json::parse(bytes).map_err(|_| {
            let cause =
                say!("its answer is not JSON; is the URL right? {said}", "它的回答不是 JSON，地址是否正确？{said}");
            ModelError::Garbled(cause)
        })?;
        Self::deserialize(value).map_err(|_| no_reply(bytes))
    }

    /// Makes a new completion or chunk with the id, the time and the model of this one.
    pub fn sibling(&self, kind: &str, choices: Vec<Choice>) -> Self {
        let [id, created, model] = ["id", "created", "model"].map(|name| self.rest.get(name));
        let rest = json::object(json!({"id": id, "object": kind, "created": created, "model": model}));
        Self { rest, choices: Field::Given(choices) }
    }

    pub fn choices(&self) -> &[Choice] {
        self.choices.get().map_or(&[], Vec::as_slice)
    }

    pub fn choices_mut(&mut self) -> &mut [Choice] {
        self.choices.get_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    pub fn usage(&self) -> Option<&Value> {
        self.rest.get("usage").filter(|usage| usage.is_object())
    }
}

impl Choice {
    /// Whether this is the first choice, which is the only one that a turn uses.
    pub fn is_first(&self) -> bool {
        self.index.get().is_none_or(|index| *index == 0)
    }

    pub fn ending(&self) -> Option<&str> {
        self.finish_reason.get().map(String::as_str).filter(|reason| !reason.is_empty())
    }
}

impl Delta {
    pub fn saying(text: &str) -> Self {
        Self { content: Field::Given(Content::Text(text.into())), ..Self::default() }
    }

    pub fn text(&self) -> String {
        match self.content.get() {
            Some(Content::Text(text)) => text.clone(),
            Some(Content::Parts(parts)) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            None => String::new(),
        }
    }

    /// The same text, piece by piece, to be changed in place.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        fn text_of(part: &mut Value) -> Option<&mut String> {
            if let Value::String(text) = part.get_mut("text")? { Some(text) } else { None }
        }
        match self.content.get_mut() {
            Some(Content::Text(text)) => vec![text],
            Some(Content::Parts(parts)) => parts.iter_mut().filter_map(text_of).collect(),
            None => Vec::new(),
        }
    }

    /// Whether it holds text or a call for a tool, which hooks may have a say in.
    pub fn is_reply(&self) -> bool {
        let has_calls = self.tool_calls.get().is_some_and(|calls| !calls.is_empty());
        has_calls || self.function_call.get().is_some() || !self.text().is_empty()
    }

    /// Whether it says nothing beyond its role.
    pub fn is_blank(&self) -> bool {
        !self.is_reply() && !self.rest.values().any(is_filled)
    }
}

/// Whether a field has content. Providers send `null`, `""`, `[]`, `{}` or `false` for one that does not apply.
pub fn is_filled(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

pub fn no_reply(body: &[u8]) -> ModelError {
    let said = complaint(body);
    ModelError::Garbled(say!("its answer holds no reply: {said}", "它的回答里没有回复：{said}"))
}
