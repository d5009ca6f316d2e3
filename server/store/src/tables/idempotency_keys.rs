//! The first answer to each request that came with an `Idempotency-Key`.

use crate::digest::quotes;
use crate::{Query, Statement};
use cuecard::model::{Author, Time};
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Deserialize, FromRow)]
pub struct Answered {
    /// A digest of the request.
    pub request: String,
    /// JSON.
    pub answer: String,
}

pub fn get(key: &str, now: Time) -> impl Query<Output = Option<Answered>> + use<> {
    sql!("SELECT request, answer FROM idempotency_keys WHERE key = ? AND expires > ?", key, now).first()
}

/// Stores an answer, and conflicts if the key already has one. `quoted` and `conversation_key` say whose erasure
/// deletes it.
pub fn add(
    key: &str,
    answered: Answered,
    quoted: &[Author],
    conversation_key: &str,
    now: Time,
    expires: Time,
) -> Statement {
    sql!(
        "INSERT INTO idempotency_keys (key, request, quotes, conversation_key, expires, answer) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
        ON CONFLICT (key) DO UPDATE SET request = CASE WHEN idempotency_keys.expires <= ?7 THEN ?2 END,
            quotes = ?3, conversation_key = ?4, expires = ?5, answer = ?6",
        key,
        answered.request,
        quotes(quoted),
        conversation_key,
        expires,
        answered.answer,
        now
    )
}
