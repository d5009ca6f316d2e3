//! The platforms' messages: those that wait to be dealt with, and the keys of those that have been.

use crate::column::{Micros, json, word};
use crate::{Error, Query, Result, Statement};
use cuecard::model::Time;
use postgres_from_row::FromRow;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Waiting,
    /// Dealt with, and not answered.
    Heard,
    Answered,
    /// A message that the bot sent. The row's body is the id of the character who said it.
    Sent,
}

pub struct NewRow<'a> {
    pub key: &'a str,
    pub connector_id: &'a str,
    pub conversation_id: &'a str,
    pub user_id: &'a str,
}

impl NewRow<'_> {
    /// Stores a message as waiting, unless its key is already there.
    pub fn received(&self, body: &impl Serialize, now: Time) -> Statement {
        self.insert(Status::Waiting, json(body), now)
    }

    pub fn sent(&self, character_id: &str, now: Time) -> Statement {
        self.insert(Status::Sent, character_id.into(), now)
    }

    fn insert(&self, status: Status, body: String, at: Time) -> Statement {
        sql!(
            "INSERT INTO inbox (key, connector_id, conversation_id, user_id, status, model_replies, at, body)
            VALUES (?, ?, ?, ?, ?, 0, ?, ?) ON CONFLICT (key) DO NOTHING",
            self.key,
            self.connector_id,
            self.conversation_id,
            self.user_id,
            word(&status),
            at,
            body
        )
    }
}

#[derive(Deserialize, FromRow)]
pub struct Waiting {
    pub key: String,
    at: Micros,
    body: String,
}

impl Waiting {
    pub fn received_at(&self) -> Time {
        self.at.0
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(Error::damaged)
    }
}

/// The conversations in which a message waits.
pub fn busy_chats(connector_id: &str) -> impl Query<Output = Vec<String>> + use<> {
    let text = "SELECT DISTINCT conversation_id AS text FROM inbox WHERE status = 'waiting' AND connector_id = ?";
    sql!(text, connector_id).texts()
}

/// Oldest first.
pub fn waiting(connector_id: &str, conversation_id: &str, limit: u32) -> impl Query<Output = Vec<Waiting>> + use<> {
    let text = "SELECT key, at, body FROM inbox WHERE status = 'waiting' AND connector_id = ? AND conversation_id = ?
        ORDER BY seq LIMIT ?";
    sql!(text, connector_id, conversation_id, limit).rows()
}

pub fn still_waits(key: &str) -> impl Query<Output = bool> + use<> {
    let text = "SELECT COUNT(*) AS number FROM inbox WHERE key = ? AND status = 'waiting'";
    sql!(text, key).number().map(|count| count > 0)
}

/// Marks a waiting message as handled, and drops its body. A row that is no longer waiting stays as it is.
pub fn settle(key: &str, status: Status, now: Time) -> Statement {
    let text = "UPDATE inbox SET status = ?, at = ?, body = '' WHERE key = ? AND status = 'waiting'";
    sql!(text, word(&status), now, key)
}

pub fn count_model_reply(key: &str) -> Statement {
    sql!("UPDATE inbox SET model_replies = model_replies + 1 WHERE key = ?", key)
}

/// Counts the answers in a chat, or those to one of its users.
pub fn answers_since(
    connector_id: &str,
    conversation_id: &str,
    user_id: Option<&String>,
    since: Time,
) -> impl Query<Output = i64> + use<> {
    let text = "SELECT COUNT(*) AS number FROM inbox
        WHERE status = 'answered' AND connector_id = ? AND conversation_id = ? AND at > ?";
    sql!(text, connector_id, conversation_id, since).and("user_id = ?", user_id).number()
}

pub fn model_replies_since(connector_id: &str, user_id: &str, since: Time) -> impl Query<Output = i64> + use<> {
    let text = "SELECT CAST(COALESCE(SUM(model_replies), 0) AS BIGINT) AS number FROM inbox
        WHERE model_replies > 0 AND connector_id = ? AND user_id = ? AND at >= ?";
    sql!(text, connector_id, user_id, since).number()
}

/// The character who said the message with this key, if the bot sent it.
pub fn speaker(key: &str) -> impl Query<Output = Option<String>> + use<> {
    let speakers = sql!("SELECT body AS text FROM inbox WHERE key = ? AND status = 'sent'", key).texts();
    speakers.map(|mut speakers| speakers.pop())
}
