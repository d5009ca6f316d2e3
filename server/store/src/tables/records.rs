//! Small values that are kept under a key for a while: the budgets of posted turns, sign-in links, the latest
//! message of a platform's chat, in case it is edited, and a note of each memory that was imported from NekoBot.

use crate::column::{Json, json};
use crate::{Query, Statement};
use cuecard::model::Time;
use postgres_from_row::FromRow;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize, FromRow)]
struct Row {
    body: Json<Value>,
}

pub fn get<T: DeserializeOwned + Send + 'static>(key: &str, now: Time) -> impl Query<Output = Option<T>> + use<T> {
    let row = sql!("SELECT body FROM records WHERE key = ? AND expires > ?", key, now).first();
    row.try_map(|row: Option<Row>| {
        row.map(|row| serde_json::from_value(row.body.0)).transpose().map_err(crate::Error::damaged)
    })
}

/// The keys that start with this prefix, which must hold no wildcard.
pub fn keys_starting(prefix: &str) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT key AS text FROM records WHERE key LIKE ?", format!("{prefix}%")).texts()
}

pub fn set(key: &str, expires: Time, value: &impl Serialize) -> Statement {
    set_for("", key, expires, value)
}

/// [`set`], for a value that goes when this user is erased.
pub fn set_for(user_id: &str, key: &str, expires: Time, value: &impl Serialize) -> Statement {
    let text = "INSERT INTO records VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (key) DO UPDATE SET user_id = ?2, expires = ?3, body = ?4";
    sql!(text, key, user_id, expires, json(value))
}

/// Deletes a record. Changes no row if it was missing or had expired.
pub fn take(key: &str, now: Time) -> Statement {
    sql!("DELETE FROM records WHERE key = ? AND expires > ?", key, now)
}
