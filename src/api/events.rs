//! Posting events, dry runs, history and state.

use super::PastEvent;
use crate::model::*;
use macro_rules_attribute::apply;
use serde_json::Value;
use std::collections::BTreeMap;

/// The body of `POST /api/events`.
#[apply(wire!)]
pub struct EventRequest {
    #[serde(rename = "type")]
    pub kind: String,
    pub source: String,
    pub conversation_id: String,
    pub character_id: String,
    pub user_id: String,
    pub group_id: String,
    pub turn_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub payload: Object,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub metadata: Object,
    /// For a bot that keeps its own state: these values replace the stored ones in this event's conditions.
    pub context: StatePatch,
}

#[cfg(feature = "engine")]
impl EventRequest {
    /// The event, with a new id and under its canonical name, and its context.
    #[doc(hidden)]
    pub fn into_event(self) -> Result<(Event, StatePatch), crate::Problem> {
        use crate::{Problem, catalog, clock, validate};
        let Self {
            kind,
            source,
            conversation_id,
            character_id,
            user_id,
            group_id,
            turn_id,
            payload,
            metadata,
            context,
        } = self;
        let kind = catalog::canonical_event(kind.trim()).to_owned();
        if kind.is_empty() {
            return Err(Problem::new("/type", "required", say!("type is required", "请填写事件类型（type）")));
        }
        let event = Event {
            id: clock::new_id("evt"),
            kind,
            source,
            conversation_id,
            character_id,
            user_id,
            group_id,
            connector_id: String::new(),
            turn_id,
            payload,
            metadata,
            created_at: clock::now(),
        };
        validate::ids(&[
            ("/type", &event.kind),
            ("/conversation_id", &event.conversation_id),
            ("/character_id", &event.character_id),
            ("/user_id", &event.user_id),
            ("/group_id", &event.group_id),
            ("/turn_id", &event.turn_id),
        ])?;
        for (path, object) in
            [("/payload", &event.payload), ("/metadata", &event.metadata), ("/context/vars", &context.vars)]
        {
            validate::shallow(path, object.values())?;
        }
        Ok((event, context))
    }
}

#[apply(wire!)]
pub struct EventAnswer {
    pub event: Event,
    /// The number of logs.
    pub hooks_triggered: u64,
    /// In order of execution, chained events included.
    pub logs: Vec<ExecutionLog>,
    pub effects: Effects,
    pub state: State,
    /// Dry runs only: each hook whose pattern matches, chained events included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<Trace>>,
    /// Dry runs only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_before: Option<State>,
    /// Dry runs only: what a real run would also write or send.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub planned: Vec<Planned>,
    /// Dry runs only: what the actions after each `delay` would do, if nothing changed meanwhile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after_waits: Vec<AfterWait>,
}

#[apply(wire!)]
pub struct AfterWait {
    /// Since the event.
    pub seconds: f64,
    pub logs: Vec<ExecutionLog>,
    pub effects: Effects,
    pub planned: Vec<Planned>,
}

/// Something that a dry run left undone.
#[apply(wire!)]
pub struct Planned {
    /// The action's type, such as `memory_write` or `webhook`.
    pub action: String,
    /// Its rendered text, URL or number of seconds.
    pub text: String,
}

/// The body of `POST /api/hooks/test`, a dry run.
#[apply(wire!)]
pub struct TestRequest {
    #[default = "test.ping"]
    #[serde(alias = "type")]
    pub event_type: String,
    #[default = "api_test"]
    pub source: String,
    pub conversation_id: String,
    pub character_id: String,
    pub user_id: String,
    pub group_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub payload: Object,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub metadata: Object,
    pub context: StatePatch,
    /// Pretend that these values are the stored ones, for actions as well as conditions.
    pub state: StatePatch,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub now: Option<Time>,
    /// Pretend this local time of day, as `HH:MM`, in every time zone.
    pub time: Option<String>,
    /// Pretend this weekday, such as `mon`.
    pub weekday: Option<String>,
    /// Pretend that this is the conversation's turn of that number.
    pub turn_count: Option<u64>,
    pub seed: Option<u64>,
    /// Drafts to run instead of the stored hooks. They leave no record.
    pub hooks: Option<Vec<Value>>,
    /// Run every listener of the first event whatever its gates say, to show what it would do.
    pub force: bool,
    /// Put the questions of `judge` and `ask` to the helper model, which a dry run otherwise leaves out.
    pub ask_model: bool,
}

/// The query of `GET /api/hooks/events`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct EventQuery {
    /// A name, an alias or a wildcard.
    pub event_type: Option<String>,
    pub character_id: Option<String>,
    pub user_id: Option<String>,
    pub conversation_id: Option<String>,
    pub turn_id: Option<String>,
    /// Only events that ran a hook, or only those that ran none.
    pub fired: Option<bool>,
}

#[apply(wire!)]
pub struct EventList {
    pub events: Vec<PastEvent>,
    /// The rows in this answer.
    pub total: u64,
    pub next_cursor: Option<i64>,
}

/// The answer of `GET /api/activity`, newest first. It takes the query of `GET /api/hooks/events`.
#[apply(wire!)]
pub struct ActivityList {
    pub rows: Vec<Activity>,
    pub next_cursor: Option<i64>,
}

/// A turn, failed ones too, or an event with the chain that it caused.
#[apply(wire!)]
pub struct Activity {
    /// Those that match the query, oldest first.
    pub events: Vec<PastEvent>,
    pub turn: Option<super::TurnSummary>,
}

/// The answer of `GET /api/hooks/events/{id}`.
#[apply(wire!)]
pub struct EventDetail {
    pub event: PastEvent,
    pub logs: Vec<ExecutionLog>,
    /// Every hook that listened, as it then was.
    pub trace: Vec<Trace>,
    /// The turn that it belongs to. Nothing of a failed one took effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<super::TurnSummary>,
}

#[apply(wire!)]
pub struct StateAnswer {
    pub state: State,
    /// The name of the tier of each number that is in one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tiers: BTreeMap<String, String>,
    /// Set while a `mute` blocks the user's turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub muted_until: Option<Time>,
}

/// The answer of `GET /api/ledger`.
#[apply(wire!)]
pub struct Ledger {
    pub changes: Vec<Change>,
    pub total: u64,
    pub next_cursor: Option<i64>,
}

#[apply(wire!)]
pub struct MemoryList {
    pub memories: Vec<Memory>,
    pub total: u64,
    pub next_cursor: Option<i64>,
}

/// The query of `GET /api/memories`, beside whose they are and the page.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct MemoryQuery {
    /// A message. The answer is then one page, best first, as a turn would rank them for it.
    pub q: Option<String>,
}

/// The query of `GET /api/conversations`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct ConversationQuery {
    pub character_id: Option<String>,
    pub user_id: Option<String>,
    /// Text to find in the user's name or id, or in the conversation's id.
    pub q: Option<String>,
    #[default = 50]
    pub limit: u32,
    pub offset: u32,
}

/// Who has talked with whom, most recent first.
#[apply(wire!)]
pub struct ConversationList {
    pub conversations: Vec<Conversation>,
    /// All that match, whatever the page.
    pub total: u64,
    /// Every character that has state, with a profile or without.
    pub character_ids: Vec<String>,
}

#[apply(wire!)]
pub struct Conversation {
    pub character_id: String,
    pub user_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user_name: String,
    pub conversation_id: String,
    pub channel: String,
    /// The start of 1970 for someone who was set up by hand, and has not talked yet.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub active_at: Time,
}

/// The query of `DELETE /api/marks`, which resets once-marks, cooldowns and daily counts. Empty fields match all.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct MarkQuery {
    pub hook_id: String,
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
}

#[apply(wire!)]
pub struct Removed {
    pub removed: u64,
}

/// The answer of `GET /api/outbox`.
#[apply(wire!)]
pub struct Outbox {
    pub messages: Vec<OutboxMessage>,
    pub total: u64,
}

/// Something a character says first. It comes again until it is acknowledged.
#[apply(wire!)]
pub struct OutboxMessage {
    pub id: String,
    pub content: String,
    pub conversation_id: String,
    pub character_id: String,
    pub user_id: String,
    pub group_id: String,
    pub channel: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}
