//! Characters and what they remember.

use super::{Object, Stat, StatePatch, Time};
use macro_rules_attribute::apply;
use std::collections::BTreeMap;

/// A character's profile. Events may name a character that has none.
#[apply(wire!)]
pub struct Character {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    pub description: String,
    pub personality: String,
    pub scenario: String,
    pub first_message: String,
    /// Other ways to open a chat. They are numbered from 1, after `first_message`.
    pub alternate_greetings: Vec<String>,
    pub system_prompt: String,
    pub example_dialogue: String,
    /// Instructions that come last in the prompt.
    pub post_history_instructions: String,
    /// A reminder that stands among the latest messages: SillyTavern's character's note.
    pub depth_prompt: String,
    /// How many messages follow `depth_prompt`.
    #[default = 4]
    pub depth_prompt_depth: u32,
    /// What `{{char}}` stands for, where that is not the name.
    pub nickname: String,
    /// The values that each new user and conversation starts from.
    pub initial_state: StatePatch,
    pub world_book_ids: Vec<String>,
    /// Whether the model is asked to report mood, relationship changes and a memory in a hidden tag.
    pub self_report: bool,
    /// The most that the model's report can move one value in one turn.
    #[default = 3.0]
    pub self_report_cap: f64,
    pub decay: BTreeMap<Stat, Decay>,
    /// The most that a value can rise in one day, over all hooks and reports.
    pub daily_gain_cap: BTreeMap<Stat, f64>,
    /// The model that speaks for the character, whatever name a client sends; `default` if empty.
    pub model_id: String,
    /// The most characters of kept history that go into a prompt.
    #[default = 24_000]
    pub history_budget: u32,
    /// A digest of each part as its card had it, by which a newer card tells what has been edited here.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub card_digests: BTreeMap<String, String>,
    /// What an imported card held beside the fields above, as it was written.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub kept: Object,
}

impl Character {
    /// The first message and then its alternatives, as written.
    pub fn greetings(&self) -> impl Iterator<Item = &str> {
        [&self.first_message].into_iter().chain(&self.alternate_greetings).map(String::as_str)
    }
}

/// A steady drift toward a resting value.
#[apply(wire!)]
pub struct Decay {
    pub baseline: f64,
    pub per_day: f64,
}

/// Something a character remembers about a user.
#[apply(wire!)]
pub struct Memory {
    pub id: String,
    pub content: String,
    pub title: String,
    /// Free text; `short` expires after seven days.
    #[default = "long"]
    pub memory_type: String,
    pub category: String,
    pub summary: String,
    #[default = 0.6]
    pub importance: f64,
    pub hook_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

impl Memory {
    pub fn expires_at(&self) -> Option<Time> {
        (self.memory_type == "short").then(|| self.created_at.checked_add_signed(chrono::TimeDelta::days(7)))?
    }
}
