//! Sign-in, keys, settings, import, deliveries and the overview.

use crate::{Problem, model::Time};
use macro_rules_attribute::apply;
use std::collections::BTreeMap;

#[apply(wire!)]
pub struct Login {
    /// The admin token.
    pub password: String,
}

#[apply(wire!)]
pub struct LoginAnswer {
    pub success: bool,
    /// The session's token, which the cookie also holds.
    pub token: String,
}

#[apply(word!)]
pub enum Role {
    #[default]
    Bot,
    /// Reads `/metrics` and nothing else.
    Metrics,
    Admin,
}

/// An access key. Its four ids stand in for those that a turn leaves out.
#[apply(wire!)]
pub struct Key {
    pub id: String,
    pub name: String,
    pub role: Role,
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
    pub channel: String,
    /// Whether it may read transcripts and have Cuecard keep the history.
    pub transcripts: bool,
    /// Stands in for a turn's `keep_history`.
    pub keep_history: bool,
    /// Whether edits, deletes and swipes in a client's history take turns back. A new key has it on. A key of the
    /// first release has null, and follows only the requests that carry a generation type.
    pub follow_chat: Option<bool>,
    /// The only characters that it may use; empty for all.
    pub character_ids: Vec<String>,
    /// The only channels that it may use; empty for all.
    pub channels: Vec<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

#[apply(wire!)]
pub struct NewKey {
    pub key: Key,
    /// Shown this once.
    pub token: String,
}

#[apply(wire!)]
pub struct KeyAnswer {
    pub key: Key,
}

#[apply(wire!)]
pub struct KeyList {
    pub keys: Vec<Key>,
    pub total: u64,
}

/// The settings in force. `PUT /api/settings` changes those given; null returns one to its start-up value.
#[apply(wire!)]
pub struct Settings {
    /// An OpenAI-compatible base URL, such as `http://localhost:11434/v1`.
    pub llm_url: String,
    pub llm_model: String,
    /// Write-only: it reads as `""`.
    pub llm_key: String,
    /// How long the model may stay silent.
    #[default = 120.0]
    pub llm_timeout_s: f64,
    pub timezone: String,
    #[default = 30]
    pub retention_days: u32,
    /// The most rows kept of events, and of logs.
    #[default = 100_000]
    pub retention_rows: u32,
    /// How long messages and their turns are kept.
    #[default = 365]
    pub transcript_days: u32,
    /// The model for Cuecard's own questions; `default` if empty.
    pub helper_model_id: String,
    /// The model for embeddings, if any.
    pub embedding_model_id: String,
}

/// The answer of `GET /api/timezones`.
#[apply(wire!)]
pub struct TimezoneList {
    /// IANA names, former ones too.
    pub timezones: Vec<String>,
}

#[apply(wire!)]
pub struct SettingsAnswer {
    pub settings: Settings,
    pub has_llm_key: bool,
    pub version: String,
    /// `sqlite` or `postgres`.
    pub database: String,
    /// The types of the actions that this server's program registered.
    pub custom_actions: Vec<String>,
    /// Minutes that the server's time zone is now ahead of UTC.
    pub utc_offset_minutes: i32,
}

/// The answer of `POST /api/settings/test-model`, which asks the saved model for one word.
#[apply(wire!)]
pub struct ModelTest {
    pub success: bool,
    pub latency_ms: u64,
    pub reply: String,
    pub error: Option<Problem>,
}

/// The query of `POST /api/import`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct ImportQuery {
    /// Report, and save nothing.
    pub dry_run: bool,
    /// The file's name, which names a lorebook that has none.
    pub name: String,
    pub namesake: super::Namesake,
}

#[apply(wire!)]
pub struct ImportReport {
    /// What the file holds that is now stored, or in a dry run would be.
    pub imported: ImportCounts,
    /// What was refused (code `refused`), kept but not used, or referred to but missing.
    pub warnings: Vec<Problem>,
    /// The formats recognised, such as `hooks`, `card_v2` or `lorebook`.
    pub formats: Vec<String>,
    pub items: Vec<ImportItem>,
    pub dry_run: bool,
}

#[apply(wire!)]
pub struct ImportCounts {
    pub hooks: u64,
    pub characters: u64,
    pub world_books: u64,
    pub entries: u64,
    pub workflows: u64,
    pub groups: u64,
    pub logs: u64,
    pub marks: u64,
    /// Relationships and moods from NekoBot.
    #[serde(skip_serializing_if = "is_zero")]
    pub states: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub memories: u64,
}

#[apply(wire!)]
pub struct ImportItem {
    /// `hook`, `character`, `world_book`, `workflow` or `group`.
    pub kind: String,
    pub id: String,
    pub name: String,
    pub outcome: ImportOutcome,
    /// For another version of a card: the fields of the character that it changes, and `lore`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// The id of the character that `namesake=update` would update, where that was not done unasked.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub could_update: String,
    /// For a hook or a workflow in a card: how it is stored, for the owner to read first.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub rule: Option<serde_json::Value>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

#[apply(word!)]
pub enum ImportOutcome {
    #[default]
    Created,
    Updated,
    Unchanged,
    Refused,
}

/// The answer of `GET /api/deliveries`: webhooks, newest first.
#[apply(wire!)]
pub struct DeliveryList {
    pub deliveries: Vec<Delivery>,
    pub total: u64,
    pub next_cursor: Option<i64>,
    pub paused: Vec<PausedReceiver>,
}

/// A URL that answered 410. Its webhooks wait until it is resumed by `POST /api/deliveries/resume`.
#[apply(wire!)]
pub struct PausedReceiver {
    pub url: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub paused_at: Time,
}

#[apply(wire!)]
pub struct Delivery {
    /// Also the `webhook-id` header of each attempt.
    pub id: String,
    pub hook_id: String,
    pub url: String,
    pub body: String,
    pub status: DeliveryStatus,
    /// Whether it is pending because its URL is paused.
    pub paused: bool,
    pub attempts: u32,
    /// Why the latest attempt failed.
    pub error: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_zh: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub next_attempt_at: Option<Time>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

#[apply(word!)]
pub enum DeliveryStatus {
    #[default]
    Pending,
    Delivered,
    Failed,
}

/// The answer of `GET /api/overview?hours=24`. Dry runs are left out.
#[apply(wire!)]
pub struct Overview {
    pub total_hooks: u64,
    pub enabled_hooks: u64,
    pub events: u64,
    pub runs: u64,
    /// Runs that were partial, failed or timed out.
    pub failures: u64,
    pub bucket_seconds: u64,
    /// Oldest first, empty ones included.
    pub buckets: Vec<Bucket>,
    pub busiest: Vec<HookTally>,
    pub failing: Vec<HookTally>,
    /// The number of enabled hooks by event pattern, aliases resolved.
    pub patterns: BTreeMap<String, u64>,
}

#[apply(wire!)]
pub struct Bucket {
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub start: Time,
    pub runs: u64,
    pub failures: u64,
}

#[apply(wire!)]
pub struct HookTally {
    pub hook_id: String,
    /// Empty if the hook has been deleted.
    pub hook_name: String,
    pub runs: u64,
    pub failures: u64,
}
