//! What a character remembers about a user.

use super::Time;
use macro_rules_attribute::apply;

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
    /// Recalled in every turn, and out of the reach of upkeep.
    pub pinned: bool,
    pub visibility: Visibility,
    /// The conversation in which it was learned, if any.
    pub conversation_id: String,
    /// Read-only, in a search and in a turn's timeline: how much it bears on the query, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

impl Memory {
    pub fn expires_at(&self) -> Option<Time> {
        let is_short = self.memory_type == "short" && !self.pinned;
        is_short.then(|| self.created_at.checked_add_signed(chrono::TimeDelta::days(7)))?
    }
}

/// Where a memory may be recalled.
#[apply(word!)]
pub enum Visibility {
    #[default]
    Shared,
    /// Not in a group.
    Private,
}

impl Visibility {
    /// The visibility of a memory that was learned in this event's chat.
    #[doc(hidden)]
    pub fn of_chat(event: &super::Event) -> Self {
        if event.is_in_group() { Self::Shared } else { Self::Private }
    }
}
