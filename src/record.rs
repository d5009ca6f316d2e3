//! An event with everything that its conditions saw. History keeps this, and derives the trace from it on request.

use crate::catalog;
use crate::model::{Asked, Attribute, Commands, Event, Gate, State, Tiers};
use crate::text::{Folded, clip};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{borrow::Cow, sync::OnceLock};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub event: Event,
    pub state: State,
    pub turn_count: u64,
    pub seed: u64,
    /// The time zone for hooks that name none of their own.
    pub zone: Tz,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub character_name: String,
    /// Whether another character goes by that name too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub name_is_shared: bool,
    /// For a timer's event, the hook whose timer it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timer_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pretend: Option<Pretend>,
    /// What became of each hook whose conditions held.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<(String, Gate)>,
    /// The hooks whose allowance was only reserved, by a turn that was still open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reserved: Vec<String>,
    /// What the helper model made of the `judge` conditions that were put to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub judged: Vec<Asked>,
    /// The number of logs that it caused.
    pub runs: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub test: bool,
    /// Whether the user was muted, so that no hook heard it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub muted: bool,
    /// The character's tiers. History does not store them, so whoever reads a stored record fills in the current ones.
    #[serde(skip)]
    pub tiers: Tiers,
    #[serde(skip)]
    pub first_word: OnceLock<Option<String>>,
    #[serde(skip)]
    pub folded_message: OnceLock<Folded>,
    /// The first hook whose `expr` ran into a limit, and which limit.
    #[serde(skip)]
    pub runaway: OnceLock<(String, crate::Message)>,
}

/// A dry run's stand-ins for the local time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pretend {
    pub minute: Option<u32>,
    pub weekday: Option<chrono::Weekday>,
}

/// An event that holds more than this is kept with its long texts clipped.
const MAX_KEPT_BYTES: usize = 32 * 1024;
const CLIPPED_TO: usize = 4000;

impl Record {
    /// Clips the texts of an event that is too large to keep whole, once its hooks have heard it.
    pub fn shorten(&mut self) {
        let Event { payload, metadata, .. } = &mut self.event;
        if payload.values().chain(metadata.values()).map(size).sum::<usize>() > MAX_KEPT_BYTES {
            payload.values_mut().chain(metadata.values_mut()).for_each(shorten);
            self.folded_message.take();
        }
    }

    /// The message's first word, as commands are compared.
    pub(crate) fn first_word(&self) -> Option<&str> {
        self.first_word.get_or_init(|| Commands::first_word(&self.event.text("message"))).as_deref()
    }

    /// The character's name, where hooks may use it in place of the id.
    pub(crate) fn name_as_id(&self) -> Option<&str> {
        let name = self.character_name.as_str();
        (!name.is_empty() && !self.name_is_shared && name != self.event.character_id).then_some(name)
    }

    pub(crate) fn attribute(&self, attribute: Attribute) -> Cow<'_, str> {
        match attribute {
            Attribute::Conversation => self.event.conversation_id.as_str().into(),
            Attribute::User => self.event.user_id.as_str().into(),
            Attribute::Character => self.event.character_id.as_str().into(),
            Attribute::Mood => catalog::canonical_mood(&self.state.mood).into(),
            Attribute::Channel => self.event.channel(),
            Attribute::Source => self.event.source.as_str().into(),
        }
    }
}

/// About as many bytes as the value takes as JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 3,
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + size(value) + 3).sum::<usize>() + 3,
        _ => 4,
    }
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(text, CLIPPED_TO),
        Value::Array(items) => {
            items.truncate(100);
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}
