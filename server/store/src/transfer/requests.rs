//! The lists of what requests leave behind: model calls, first answers and the budgets of posted turns.

use super::paging::{Order, Table};
use super::{Item, unless_stored};
use crate::column::{Flag, Json, Micros, json};
use crate::{Commit, Query, Statement};
use cuecard::{engine::Budget, model::Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Serialize, Deserialize)]
pub struct ModelCall {
    model_id: String,
    character_id: String,
    user_id: String,
    turn_id: String,
    prompt_tokens: u64,
    completion_tokens: u64,
    cached_tokens: u64,
    /// In billionths of the unit of the prices.
    cost_billionths: u64,
    estimated: bool,
    at: Time,
}

impl Item for ModelCall {
    const TABLE: Table = Table { name: "model_calls", order: Order::AsStored, long: &[] };
    const IDENTITY: &[&str] = &[];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            model_id: String,
            character_id: String,
            user_id: String,
            turn_id: String,
            prompt_tokens: i64,
            completion_tokens: i64,
            cached_tokens: i64,
            cost: i64,
            estimated: Flag,
            at: Micros,
        }
        let item = |row: Row| Self {
            model_id: row.model_id,
            character_id: row.character_id,
            user_id: row.user_id,
            turn_id: row.turn_id,
            prompt_tokens: row.prompt_tokens.unsigned_abs(),
            completion_tokens: row.completion_tokens.unsigned_abs(),
            cached_tokens: row.cached_tokens.unsigned_abs(),
            cost_billionths: row.cost.unsigned_abs(),
            estimated: row.estimated.0,
            at: row.at.0,
        };
        let columns =
            "SELECT model_id, character_id, user_id, turn_id, prompt_tokens, completion_tokens, cached_tokens,
            cost, estimated, at";
        sql!(columns).then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        Ok(vec![sql!(
            "INSERT INTO model_calls (model_id, character_id, user_id, turn_id, prompt_tokens, completion_tokens,
                cached_tokens, cost, estimated, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            self.model_id,
            self.character_id,
            self.user_id,
            self.turn_id,
            self.prompt_tokens,
            self.completion_tokens,
            self.cached_tokens,
            self.cost_billionths,
            self.estimated,
            self.at
        )])
    }
}

/// What a request with an `Idempotency-Key` was answered.
#[derive(Serialize, Deserialize)]
pub struct FirstAnswer {
    /// A digest of the caller and the key.
    key: String,
    /// A digest of the request.
    request: String,
    /// JSON as text, since a repeat gets it byte for byte.
    answer: String,
    transcript_id: String,
    expires_at: Time,
    quotes: String,
}

impl Item for FirstAnswer {
    const TABLE: Table = Table { name: "idempotency_keys", order: Order::By(&["key"]), long: &["answer"] };
    const IDENTITY: &[&str] = &["/key"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            key: String,
            request: String,
            answer: String,
            conversation_key: String,
            expires: Micros,
            quotes: String,
        }
        let item = |Row { key, request, answer, conversation_key, expires, quotes }| Self {
            key,
            request,
            answer,
            transcript_id: conversation_key,
            expires_at: expires.0,
            quotes,
        };
        sql!("SELECT key, request, answer, conversation_key, expires, quotes").then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let Self { key, request, answer, transcript_id, expires_at, quotes } = self;
        serde_json::from_str::<&RawValue>(&answer).map_err(|cause| format!("the answer is not JSON: {cause}"))?;
        let text = "INSERT INTO idempotency_keys (key, request, answer, conversation_key, expires, quotes)
            VALUES (?, ?, ?, ?, ?, ?)";
        Ok(vec![unless_stored(sql!(text, key, request, answer, transcript_id, expires_at, quotes))])
    }
}

/// How much of their limits the posted events that share a `turn_id` have used.
#[derive(Serialize, Deserialize)]
pub struct TurnBudget {
    /// A digest of the conversation and the `turn_id`.
    key: String,
    used: Budget,
    expires_at: Time,
}

/// The table's other records are sign-in links, which no file may bring along, and messages kept for an edit.
const BUDGET: &str = "budget:";

impl Item for TurnBudget {
    const TABLE: Table = Table { name: "records", order: Order::By(&["key"]), long: &["body"] };
    const IDENTITY: &[&str] = &["/key"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            key: String,
            expires: Micros,
            body: Json<Budget>,
        }
        let item =
            |Row { key, expires, body }| Self { key: key.replacen(BUDGET, "", 1), used: body.0, expires_at: expires.0 };
        let budgets = sql!(") AS page WHERE key LIKE ? ORDER BY key", format!("{BUDGET}%"));
        sql!("SELECT key, expires, body FROM (SELECT *").then(rows).then(budgets).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let text = "INSERT INTO records (key, user_id, expires, body) VALUES (?, '', ?, ?)";
        Ok(vec![unless_stored(sql!(text, format!("{BUDGET}{}", self.key), self.expires_at, json(&self.used)))])
    }
}
