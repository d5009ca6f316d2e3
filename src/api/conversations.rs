//! `/api/chats` and `/api/messages`: who is talking, and what was said.

use super::TurnSummary;
use crate::model::Time;
use macro_rules_attribute::apply;

/// Names one transcript. Without a `group_id` it belongs to the three other ids together. With one it belongs to the
/// group's conversation, whose id is the group's if left out, and holds everyone's lines.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct TranscriptQuery {
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
    pub group_id: String,
    /// Also list the lines of turns that were taken back, and give each reply its turn. For the admin only.
    pub details: bool,
}

/// The answer of `GET /api/messages`: the latest page, oldest first.
#[apply(wire!)]
pub struct Transcript {
    pub messages: Vec<TranscriptMessage>,
    /// The lines that the user can see, whatever the page.
    pub total: u64,
    /// Leads to the earlier lines.
    pub next_cursor: Option<i64>,
}

#[apply(wire!)]
pub struct TranscriptMessage {
    pub id: String,
    /// `user`, `assistant` or `narrator`.
    pub role: String,
    /// As the user saw it.
    pub content: String,
    /// Who wrote it or, for a reply, who was answered.
    pub user_id: String,
    pub user_name: String,
    pub character_id: String,
    /// Empty for a group's line that no turn made.
    pub turn_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
    /// Orders the lines. Those that share it are alternates of each other, oldest first.
    pub position: i64,
    /// Whether a regenerate, an edit or a delete has taken its turn back.
    pub taken_back: bool,
    /// Whether the character said it unasked.
    pub spoke_first: bool,
    /// With `details`: the turn behind a reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnSummary>,
}

/// The query of `GET /api/chats`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct ChatQuery {
    /// Text to find in a name, an id or a line.
    pub q: Option<String>,
    pub channel: Option<String>,
    pub character_id: Option<String>,
    #[default = 50]
    pub limit: u32,
    pub offset: u32,
}

/// The chats that have a transcript, most recent first.
#[apply(wire!)]
pub struct ChatList {
    pub chats: Vec<Chat>,
    /// All that match, whatever the page.
    pub total: u64,
    /// Every channel that has a chat.
    pub channels: Vec<String>,
}

/// One transcript. A group's has no character or user of its own.
#[apply(wire!)]
pub struct Chat {
    pub character_id: String,
    pub user_id: String,
    pub user_name: String,
    pub conversation_id: String,
    pub group_id: String,
    pub channel: String,
    /// What the platform calls a group.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The start of the latest line.
    pub preview: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub active_at: Time,
}

/// The Socket.IO event `chat_notification`, which tells the admin that a transcript has new lines.
#[apply(wire!)]
pub struct ChatNotification {
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
    pub group_id: String,
}
