//! What running hooks did, for the bot to apply.

use super::Time;
use crate::arithmetic::tidy;
use macro_rules_attribute::apply;
use serde_json::Value;
use std::collections::BTreeMap;

#[apply(wire!)]
pub struct Effects {
    /// Additions to the prompt, lowest priority first.
    pub prompt: Vec<Injection>,
    pub messages: Vec<String>,
    /// The words of `say` actions, to show to the user after the reply.
    pub said: Vec<String>,
    pub changes: Vec<Change>,
    /// Set when a hook stopped the turn: send this reply and do not call the model.
    pub blocked: Option<Blocked>,
    /// The event's reply as `reply_replace` left it; absent if no hook changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
}

/// One part of the prompt stack.
#[apply(wire!)]
pub struct Injection {
    /// A later injection with the same key replaces this one.
    pub key: String,
    pub content: String,
    #[default = 55]
    pub priority: i32,
    pub scope: PromptScope,
    /// Empty for the parts that the pipeline itself writes.
    pub hook_id: String,
    /// The same in every turn: it belongs at the start of the messages, where a provider caches it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stable: bool,
    /// It belongs in the chat, with this many messages after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
}

/// How long an injection lasts.
#[apply(word!)]
pub enum PromptScope {
    #[default]
    Turn,
    /// The character's later turns in this conversation.
    Session,
    /// The character's later turns in all conversations.
    Global,
}

/// One value that moved: a row of the ledger.
#[apply(wire!)]
pub struct Change {
    /// `mood`, a number of the state, `vars.NAME`, or `mute`, whose values are null or `{until, reply}`.
    pub field: String,
    pub old: Value,
    pub new: Value,
    pub hook_id: String,
    pub hook_name: String,
    pub source: ChangeSource,
    pub turn_id: String,
    pub event_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
    /// Whether a revert of its hook has dealt with it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reverted: bool,
    /// Whose value it is. Given only in a list by hook.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub character_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user_id: String,
}

impl Change {
    #[doc(hidden)]
    pub const MUTE: &str = "mute";

    /// By how much it moved a number. A variable that was not set counts as 0.
    #[doc(hidden)]
    pub fn rise(&self) -> Option<f64> {
        Some(self.new.as_f64()? - if self.old.is_null() { 0.0 } else { self.old.as_f64()? })
    }

    /// Adds its rise to the sum for its field.
    #[doc(hidden)]
    pub fn add_to(&self, totals: &mut BTreeMap<String, f64>) {
        if let Some(rise) = self.rise() {
            let total = totals.entry(self.field.clone()).or_default();
            *total = tidy(*total + rise);
        }
    }
}

#[apply(word!)]
pub enum ChangeSource {
    #[default]
    Hook,
    /// The model's own report.
    Model,
    Admin,
    /// A regenerate took back its turn's earlier change.
    Undo,
    /// The owner reverted what a hook had done.
    Revert,
}

#[apply(wire!)]
pub struct Blocked {
    pub reply: String,
    /// Whether a mute did it, which concerns one character alone, and no `block`.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_mute: bool,
}
