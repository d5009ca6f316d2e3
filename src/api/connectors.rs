//! `/api/connectors` and `/api/outgoing`: characters on chat platforms, and the messages that wait to go out.

use crate::{Problem, model::Time};
use macro_rules_attribute::apply;

/// One bot account on one platform, with the character or the cast that speaks through it.
#[apply(wire!)]
pub struct Connector {
    pub id: String,
    pub kind: ConnectorKind,
    #[default = true]
    pub enabled: bool,
    /// Who speaks. Give this or `group_id`.
    pub character_id: String,
    /// A stored cast, of which the WorldEngine picks who answers.
    pub group_id: String,
    /// The user ids and conversation ids that are heard, or `"*"` for everyone.
    pub allow: Vec<String>,
    /// It wins over `allow`.
    pub deny: Vec<String>,
    /// The conversation that is told of outages, and gets what hooks say to the owner.
    pub owner_chat: String,
    /// One user's messages that come this close together are one turn.
    #[default = 1000]
    pub merge_ms: u32,
    /// How likely an answer is to a group's line that does not ask for one, from 0 to 1.
    pub chime_in_chance: f64,
    /// The most replies from a model that one user gets in a day. 0 sets no limit.
    pub daily_reply_limit: u32,
    /// The most answers in one chat in a minute: if absent, 20 in a group and 60 in private. 0 sets no limit.
    pub replies_per_minute: Option<u32>,
    /// Send a reply as a few short messages, with pauses for typing.
    pub bubbles: bool,
    /// Telegram's. Write-only: it reads as `""`. Null removes it, and so does an `api_url` on another host.
    pub token: String,
    /// Telegram's Bot API server; the official one if empty.
    pub api_url: String,
    /// OneBot's. Write-only, like `token`.
    pub access_token: String,
    /// The OneBot WebSocket to dial. If empty, the implementation dials `/onebot/{id}`.
    pub url: String,
    /// Read-only, as are all the fields below.
    pub has_token: bool,
    pub status: ConnectorStatus,
    /// What is wrong, and its cure.
    pub error: String,
    pub error_zh: String,
    /// What the platform calls the bot.
    pub account: String,
    /// What keeps it from answering although it is connected, such as privacy mode or a model that fails.
    pub notices: Vec<Problem>,
    /// The chats that have written and are neither allowed nor denied, newest first.
    pub knocks: Vec<Knock>,
}

#[apply(word!)]
pub enum ConnectorKind {
    #[default]
    Telegram,
    /// QQ, through an implementation of OneBot 11.
    Onebot,
}

#[apply(word!)]
pub enum ConnectorStatus {
    #[default]
    Connecting,
    Connected,
    Error,
    Off,
}

/// A chat that has written without being allowed to. What it wrote is not kept.
#[apply(wire!)]
pub struct Knock {
    pub conversation_id: String,
    pub is_group: bool,
    /// A group's name, where the platform gives it.
    pub title: String,
    /// Who wrote last.
    pub user_id: String,
    pub user_name: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub knocked_at: Time,
}

/// The body of `POST /api/connectors/{id}/allow` and of `/deny`.
#[apply(wire!)]
pub struct AccessEntry {
    /// A user id or a conversation id.
    pub id: String,
}

#[apply(wire!)]
pub struct ConnectorAnswer {
    pub connector: Connector,
    pub warnings: Vec<Problem>,
}

#[apply(wire!)]
pub struct ConnectorList {
    pub connectors: Vec<Connector>,
    pub total: u64,
}

/// A message that has not gone out: it waits, or it has failed.
#[apply(wire!)]
pub struct OutgoingMessage {
    pub id: String,
    /// Empty for one that waits for a bot to fetch it from `/api/outbox`.
    pub connector_id: String,
    pub conversation_id: String,
    pub character_id: String,
    pub content: String,
    pub has_failed: bool,
    /// Why the last attempt did not work.
    pub error: Option<Problem>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

/// Newest first.
#[apply(wire!)]
pub struct OutgoingList {
    pub messages: Vec<OutgoingMessage>,
    pub total: u64,
    pub next_cursor: Option<i64>,
}
