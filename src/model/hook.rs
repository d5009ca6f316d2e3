//! Hooks and workflows.

use super::{Action, Clause, Object, Time, Written};
use macro_rules_attribute::apply;
use serde::Serialize;

/// When this event happens and these conditions hold, do these things.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Hook {
    pub id: String,
    pub name: String,
    pub description: String,
    pub enabled: bool,
    pub scope: Scope,
    /// An event name, an alias, `prefix.*` or `*`.
    pub event: String,
    /// Lower runs first.
    pub priority: i32,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub conditions: Written<Vec<Clause>>,
    pub condition_logic: Logic,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
    pub actions: Written<Vec<Action>>,
    /// Runs in place of `actions` when a mark, a cooldown or the daily limit holds the hook back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<Object>>))]
    pub when_spent: Option<Written<Vec<Action>>>,
    pub permissions: Permissions,
    pub timeout_ms: u32,
    pub max_retries: u32,
    pub trigger_mode: TriggerMode,
    pub character_id: String,
    pub conversation_id: String,
    pub user_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cooldown_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_limit: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron_per: Option<CronPer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_within_days: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// Counts the saves of this hook, from 1.
    pub revision: u32,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub updated_at: Time,
    /// Keys that mean nothing to Cuecard, kept as they came.
    #[serde(flatten)]
    #[cfg_attr(feature = "openapi", schema(ignore, value_type = Object))]
    pub extra: Object,
}

impl Hook {
    /// This hook as the next revision of `old`, whose id and creation time it takes.
    #[doc(hidden)]
    pub fn succeeding(self, old: &Hook, now: Time) -> Self {
        Self {
            id: old.id.clone(),
            created_at: old.created_at,
            updated_at: now,
            revision: old.revision.saturating_add(1),
            ..self
        }
    }

    /// Every action, those in branches and in `when_spent` too. Workflows are not followed.
    #[doc(hidden)]
    pub fn all_actions(&self) -> impl Iterator<Item = &Action> {
        Action::flatten(&self.actions).chain(self.when_spent.iter().flat_map(|actions| Action::flatten(actions)))
    }

    /// Whether the hook's scope takes in these ids. An empty id on the hook takes in all.
    pub fn covers(&self, character_id: &str, user_id: &str, conversation_id: &str) -> bool {
        let (mine, theirs) = match self.scope {
            Scope::Global => return true,
            Scope::Character => (&self.character_id, character_id),
            Scope::Conversation => (&self.conversation_id, conversation_id),
            Scope::User => (&self.user_id, user_id),
        };
        mine.is_empty() || mine == theirs
    }
}

#[apply(word!)]
pub enum Scope {
    #[default]
    Global,
    Character,
    Conversation,
    User,
}

/// For whom a cron time fires once.
#[apply(word!)]
pub enum CronPer {
    #[default]
    Conversation,
    /// In the user's latest conversation with the character.
    User,
}

/// How the top level of a hook's conditions is joined.
#[apply(word!)]
pub enum Logic {
    #[default]
    And,
    Or,
}

#[apply(word!)]
pub enum TriggerMode {
    #[default]
    Always,
    OncePerTurn,
    OncePerConversation,
    OncePerUser,
}

/// The channels on which a hook may run. A denial wins; an empty list sets no bound.
#[apply(wire!)]
pub struct Permissions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny_channels: Vec<String>,
}

impl Permissions {
    pub fn allow(&self, channel: &str) -> bool {
        let lists = |list: &[String]| !channel.is_empty() && list.iter().any(|item| item == channel);
        !lists(&self.deny_channels) && (self.channels.is_empty() || lists(&self.channels))
    }
}

/// A named list of actions that hooks can run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Workflow {
    pub id: String,
    pub name: String,
    pub description: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
    pub steps: Written<Vec<Action>>,
}
