//! The lists of the connectors' work. A lease belongs to a running node, and does not travel.

use super::paging::{Order, Table};
use super::{Item, unless_stored};
use crate::column::{Micros, Word, word};
use crate::tables::inbox::Status;
use crate::tables::knocks;
use crate::{Commit, Query, Statement};
use cuecard::model::Time;
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

/// A platform's message that waits, or what is remembered of one so that it counts once.
#[derive(Serialize, Deserialize)]
pub struct PlatformMessage {
    key: String,
    connector_id: String,
    conversation_id: String,
    user_id: String,
    status: Status,
    model_replies: u32,
    at: Time,
    body: String,
}

impl Item for PlatformMessage {
    const TABLE: Table = Table { name: "inbox", order: Order::AsStored, long: &["body"] };
    const IDENTITY: &[&str] = &["/key"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            key: String,
            connector_id: String,
            conversation_id: String,
            user_id: String,
            status: Word<Status>,
            model_replies: i64,
            at: Micros,
            body: String,
        }
        let item = |Row { key, connector_id, conversation_id, user_id, status, model_replies, at, body }| Self {
            key,
            connector_id,
            conversation_id,
            user_id,
            status: status.0,
            model_replies: model_replies as u32,
            at: at.0,
            body,
        };
        sql!("SELECT key, connector_id, conversation_id, user_id, status, model_replies, at, body")
            .then(rows)
            .each(item)
    }

    fn store(self) -> Result<Commit, String> {
        Ok(vec![unless_stored(sql!(
            "INSERT INTO inbox (key, connector_id, conversation_id, user_id, status, model_replies, at, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            self.key,
            self.connector_id,
            self.conversation_id,
            self.user_id,
            word(&self.status),
            self.model_replies,
            self.at,
            self.body
        ))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Knock {
    connector_id: String,
    #[serde(flatten)]
    knock: cuecard::api::Knock,
}

impl Item for Knock {
    const TABLE: Table = Table { name: "knocks", order: Order::By(&["connector_id", "conversation_id"]), long: &[] };
    const IDENTITY: &[&str] = &["/connector_id", "/conversation_id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        let item = |row: knocks::Row| Self { connector_id: row.connector_id.clone(), knock: row.knock() };
        sql!(format!("SELECT {}", knocks::COLUMNS)).then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        Ok(vec![knocks::add(&self.connector_id, &self.knock)])
    }
}
