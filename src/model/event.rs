//! Events, and the record of what hooks made of them.

use super::{Object, Time};
use macro_rules_attribute::apply;
use serde_json::Value;
use std::borrow::Cow;

/// Something that happened in a conversation. An absent id is `""`.
#[apply(wire!)]
pub struct Event {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub source: String,
    pub conversation_id: String,
    pub character_id: String,
    pub user_id: String,
    pub group_id: String,
    /// The connector through which its chat runs. Only the server sets it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub connector_id: String,
    /// Events that share it in a conversation share the safety limits of one turn.
    pub turn_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub payload: Object,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub metadata: Object,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

impl Event {
    /// `payload.channel`, else `metadata.channel`, else `""`.
    pub fn channel(&self) -> Cow<'_, str> {
        Some(self.text("channel"))
            .filter(|channel| !channel.is_empty())
            .unwrap_or_else(|| text(&self.metadata, "channel"))
    }

    /// Whether several people share its chat. A cast's private chat on a platform has a `group_id` too, and is known by
    /// its conversation id: that is the user's id, perhaps with a topic, or ends with `:private:` and the user's id.
    #[doc(hidden)]
    pub fn is_in_group(&self) -> bool {
        let Self { conversation_id, user_id, .. } = self;
        let is_private = || {
            conversation_id.strip_prefix(user_id).is_some_and(|topic| topic.is_empty() || topic.starts_with(':'))
                || conversation_id.strip_suffix(user_id).is_some_and(|start| start.ends_with(":private:"))
        };
        !self.group_id.is_empty() && (self.connector_id.is_empty() || !is_private())
    }

    /// The text under this key of the payload, or `""`.
    pub fn text(&self, key: &str) -> Cow<'_, str> {
        text(&self.payload, key)
    }
}

fn text<'a>(object: &'a Object, key: &str) -> Cow<'a, str> {
    match object.get(key) {
        Some(Value::String(text)) => text.into(),
        other => other.and_then(crate::lenient::text).unwrap_or_default().into(),
    }
}

/// One run of one hook.
#[apply(wire!)]
pub struct ExecutionLog {
    pub id: String,
    pub hook_id: String,
    pub event_id: String,
    pub status: Status,
    /// The actions that worked.
    pub actions_executed: u32,
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_zh: String,
    pub duration_ms: u64,
    pub conversation_id: String,
    pub event_type: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
    pub hook_name: String,
    pub character_id: String,
    pub user_id: String,
    /// The name that its event gave the user, if any.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user_name: String,
    /// The first `log` or `message` text that is not empty, else the hook's name.
    pub display_message: String,
    /// Whether this was a dry run.
    pub test: bool,
    /// What its `ask` actions asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asked: Vec<Asked>,
    /// What its `let` and `if` actions came to, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<ActionResult>,
    /// Whether the hook was held back, and ran its `when_spent` actions.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub spent: bool,
    /// That of its event.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub turn_id: String,
    /// Whether its turn has been taken back, and its effects with it. Given only in the list of runs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub taken_back: bool,
}

/// The value that a `let` named, or the way that an `if` went.
#[apply(wire!)]
pub struct ActionResult {
    /// `let` or `if`.
    pub action: String,
    /// The action's place in the hook, such as `2` or `2.then.0`.
    pub path: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// For an `if`, whether its conditions held.
    pub value: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<ConditionTrace>,
}

/// A question to the helper model, and what came of it.
#[apply(wire!)]
pub struct Asked {
    /// The name that an `ask` gives the value.
    pub name: String,
    pub question: String,
    /// The model's words, without its reasoning.
    pub answer: String,
    /// What they were read as or, after an error, the default.
    pub value: Value,
    /// Why there was no usable answer.
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_zh: String,
}

#[apply(word!)]
pub enum Status {
    /// No action failed.
    #[default]
    Success,
    /// Some actions failed.
    Partial,
    /// All actions failed.
    Failed,
    Timeout,
    /// The hook may not run on this channel.
    Denied,
    /// A safety limit was reached; the log's `error` names it.
    Skipped,
}

impl Status {
    pub const fn key(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
            Self::Denied => "denied",
            Self::Skipped => "skipped",
        }
    }
}

/// Why one hook did or did not fire for one event.
#[apply(wire!)]
pub struct Trace {
    pub hook_id: String,
    pub hook_name: String,
    pub event_id: String,
    pub event_type: String,
    pub fired: bool,
    /// The gate that stopped the hook, or `fired`.
    pub gate: Gate,
    pub reason: String,
    pub reason_zh: String,
    /// Every condition, each group before its members.
    pub conditions: Vec<ConditionTrace>,
}

/// What can stop a hook, in the order of checking.
#[apply(word!)]
pub enum Gate {
    Disabled,
    Scope,
    UnknownCondition,
    Conditions,
    /// A timer event that belongs to another hook.
    OtherTimer,
    /// The hook is part of the chain that raised the event.
    OwnChain,
    OncePerTurn,
    OncePerConversation,
    OncePerUser,
    Cooldown,
    DailyLimit,
    Channel,
    HooksPerTurn,
    RunsPerTurn,
    ChainDepth,
    /// A dry run came to a `judge`, and was not to ask the model.
    NotAsked,
    #[default]
    Fired,
    /// The user was muted, so no hook heard the message.
    Muted,
    /// An earlier hook ran `stop`.
    Stopped,
}

impl Gate {
    /// Whether it is a mark, a cooldown or a daily limit, for which a hook runs its `when_spent`.
    #[doc(hidden)]
    pub fn is_allowance(self) -> bool {
        matches!(self, Self::OncePerConversation | Self::OncePerUser | Self::Cooldown | Self::DailyLimit)
    }
}

#[apply(wire!)]
pub struct ConditionTrace {
    pub key: String,
    /// A JSON pointer into the hook, such as `/conditions/any/0/trust_gte`.
    pub path: String,
    pub expected: Value,
    pub actual: Value,
    pub passed: bool,
    /// Whether this is a `judge` that was not asked. It then counts for the hook, and `passed` says nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// Why a `judge` got no usable answer.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_zh: String,
}
