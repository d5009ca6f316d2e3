//! The table `model_calls`: one row for each call that a model answered, with its tokens and its cost.

use crate::column::time;
use crate::query::{Query, Statement};
use chrono_tz::Tz;
use cuecard::api::{Usage, UsageGrouping, UsageQuery};
use cuecard::{make, model::Time};
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// The column `cost` counts this many to one unit of the prices.
const COST_SCALE: f64 = 1e9;
/// Keeps the sum of many rows within the column's type, whatever a provider reports.
const MAX_COST: f64 = 1e6;
/// Every time zone's day begins on a quarter of an hour, so SQL sums those and the days are made of them here.
const QUARTER_HOUR_MICROS: i64 = 15 * 60 * 1_000_000;
/// The sums are cast because PostgreSQL would make a `numeric` of each.
const SUMS: &str = "COUNT(*) AS calls, CAST(SUM(prompt_tokens) AS BIGINT) AS prompt_tokens, \
    CAST(SUM(completion_tokens) AS BIGINT) AS completion_tokens, CAST(SUM(cached_tokens) AS BIGINT) AS cached_tokens, \
    CAST(SUM(cost) AS BIGINT) AS cost, CAST(SUM(estimated) AS BIGINT) AS estimated, MIN(at) AS first_at";

pub struct ModelCall<'a> {
    pub model_id: &'a str,
    pub character_id: &'a str,
    pub user_id: &'a str,
    /// Empty for a call outside a turn.
    pub turn_id: &'a str,
    pub prompt_tokens: u32,
    pub completion_tokens: u32,
    pub cached_tokens: u32,
    pub cost: f64,
    pub is_estimate: bool,
    pub at: Time,
}

#[derive(Deserialize, FromRow)]
struct Sums {
    name: String,
    calls: i64,
    prompt_tokens: i64,
    completion_tokens: i64,
    cached_tokens: i64,
    cost: i64,
    estimated: i64,
    first_at: i64,
}

impl Sums {
    fn add(&mut self, more: &Self) {
        self.calls += more.calls;
        self.prompt_tokens += more.prompt_tokens;
        self.completion_tokens += more.completion_tokens;
        self.cached_tokens += more.cached_tokens;
        self.cost = self.cost.saturating_add(more.cost);
        self.estimated += more.estimated;
    }

    fn into_usage(self) -> Usage {
        make!(Usage {
            key: self.name,
            calls: self.calls.unsigned_abs(),
            prompt_tokens: self.prompt_tokens.unsigned_abs(),
            completion_tokens: self.completion_tokens.unsigned_abs(),
            cached_tokens: self.cached_tokens.unsigned_abs(),
            cost: self.cost as f64 / COST_SCALE,
            estimated_calls: self.estimated.unsigned_abs(),
        })
    }
}

pub fn insert(call: &ModelCall) -> Statement {
    sql!(
        "INSERT INTO model_calls (model_id, character_id, user_id, turn_id, prompt_tokens, completion_tokens, \
        cached_tokens, cost, estimated, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        call.model_id,
        call.character_id,
        call.user_id,
        call.turn_id,
        call.prompt_tokens,
        call.completion_tokens,
        call.cached_tokens,
        (call.cost.min(MAX_COST) * COST_SCALE).round() as i64,
        call.is_estimate,
        call.at,
    )
}

pub fn tokens_since(model_id: &str, since: Time) -> impl Query<Output = u64> + use<> {
    let statement = sql!(
        "SELECT CAST(COALESCE(SUM(prompt_tokens + completion_tokens), 0) AS BIGINT) AS number FROM model_calls \
        WHERE at >= ? AND model_id = ?",
        since,
        model_id,
    );
    statement.number().map(i64::unsigned_abs)
}

/// Sums the usage of each turn, by its id. A turn without calls is left out.
pub fn of_turns(ids: &[String]) -> impl Query<Output = HashMap<String, Usage>> + use<> {
    let select = sql!(format!("SELECT turn_id AS name, {SUMS} FROM model_calls WHERE turn_id IN"));
    let statement = select.list(ids.iter().filter(|id| !id.is_empty())).then(sql!("GROUP BY turn_id"));
    statement.rows().map(|rows: Vec<Sums>| rows.into_iter().map(|row| (row.name.clone(), row.into_usage())).collect())
}

/// Days come oldest first, and other rows by their tokens, most first.
pub fn totals(query: &UsageQuery, since: Time, zone: Tz) -> impl Query<Output = Vec<Usage>> + use<> {
    let column = match query.by {
        UsageGrouping::Character => Some("character_id"),
        UsageGrouping::User => Some("user_id"),
        UsageGrouping::Model => Some("model_id"),
        _ => None,
    };
    let name = column.unwrap_or("CAST('' AS TEXT)");
    let group = column.map_or_else(|| format!("at / {QUARTER_HOUR_MICROS}"), Into::into);
    let statement = sql!(format!("SELECT {name} AS name, {SUMS} FROM model_calls WHERE at >= ?"), since)
        .and("character_id = ?", query.character_id.as_ref())
        .and("user_id = ?", query.user_id.as_ref())
        .and("model_id = ?", query.model_id.as_ref())
        .then(sql!(format!("GROUP BY {group} ORDER BY {group}")));
    statement.rows().map(move |mut rows: Vec<Sums>| {
        if column.is_some() {
            rows.sort_by_key(|row| Reverse(row.prompt_tokens + row.completion_tokens));
        } else {
            rows = by_day(rows, zone);
        }
        rows.into_iter().map(Sums::into_usage).collect()
    })
}

fn by_day(quarter_hours: Vec<Sums>, zone: Tz) -> Vec<Sums> {
    let mut days = BTreeMap::new();
    for sums in quarter_hours {
        let date = time(sums.first_at).with_timezone(&zone).date_naive();
        days.entry(date).and_modify(|day: &mut Sums| day.add(&sums)).or_insert(Sums { name: date.to_string(), ..sums });
    }
    days.into_values().collect()
}
