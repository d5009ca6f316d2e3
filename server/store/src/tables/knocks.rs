//! Chats that have written to a connector without being allowed to.

use crate::column::{Flag, Micros};
use crate::{Query, Statement};
use cuecard::{api::Knock, make};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// How many are kept for each connector, so that strangers cannot fill the database.
const KEPT: u32 = 100;

pub(crate) const COLUMNS: &str = "connector_id, conversation_id, is_group, title, user_id, user_name, at";

#[derive(Deserialize, FromRow)]
pub(crate) struct Row {
    pub connector_id: String,
    conversation_id: String,
    is_group: Flag,
    title: String,
    user_id: String,
    user_name: String,
    at: Micros,
}

impl Row {
    pub fn knock(self) -> Knock {
        let Self { conversation_id, is_group, title, user_id, user_name, at, .. } = self;
        make!(Knock { conversation_id, is_group: is_group.0, title, user_id, user_name, knocked_at: at.0 })
    }
}

/// Stores a knock, in place of any earlier one from the same chat.
pub fn add(connector_id: &str, knock: &Knock) -> Statement {
    sql!(
        format!(
            "INSERT INTO knocks ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
            ON CONFLICT (connector_id, conversation_id) DO UPDATE SET title = ?4, user_id = ?5, user_name = ?6, at = ?7
            WHERE knocks.at <= ?7"
        ),
        connector_id,
        &knock.conversation_id,
        knock.is_group,
        &knock.title,
        &knock.user_id,
        &knock.user_name,
        knock.knocked_at
    )
}

pub fn drop_surplus(connector_id: &str) -> Statement {
    let text = "DELETE FROM knocks WHERE connector_id = ?1 AND conversation_id NOT IN
        (SELECT conversation_id FROM knocks WHERE connector_id = ?1 ORDER BY at DESC LIMIT ?2)";
    sql!(text, connector_id, KEPT)
}

/// Newest first.
pub fn list(connector_id: &str) -> impl Query<Output = Vec<Knock>> + use<> {
    sql!(format!("SELECT {COLUMNS} FROM knocks WHERE connector_id = ? ORDER BY at DESC"), connector_id).each(Row::knock)
}
