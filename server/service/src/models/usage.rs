//! The tokens that calls use, what they cost, and the daily limit on them.

use crate::error::{Error, Result};
use crate::model_error::ModelError;
use crate::service::Service;
use chrono::TimeDelta;
use cuecard::api::{Model, UsageList, UsageQuery, Who};
use cuecard::engine::clock;
use cuecard::{Problem, lenient, make, say};
use cuecard_store::tables::model_calls::{self, ModelCall};
use cuecard_store::{Commit, Statement};
use serde_json::Value;

const MAX_DAYS: u32 = 36_500;
/// Where providers report the cached part of a prompt: OpenAI, DeepSeek and Moonshot.
const CACHED_TOKENS: [&str; 3] = ["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens", "/cached_tokens"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tokens {
    prompt: u32,
    completion: u32,
    /// A part of `prompt`.
    cached: u32,
    is_estimate: bool,
}

impl Tokens {
    /// What a provider's `usage` object says, unless it leaves the prompt out or gives it as 0.
    pub fn reported(usage: &Value) -> Option<Self> {
        let count = |place: &str| usage.pointer(place).and_then(lenient::number).map(|count| count as u32);
        let prompt = count("/prompt_tokens").filter(|prompt| *prompt > 0)?;
        // Gemini counts its reasoning in the total alone.
        let beyond_prompt = count("/total_tokens").unwrap_or(0).saturating_sub(prompt);
        let completion = count("/completion_tokens").unwrap_or(0).max(beyond_prompt);
        let cached = CACHED_TOKENS.into_iter().filter_map(count).max().unwrap_or(0).min(prompt);
        Some(Self { prompt, completion, cached, is_estimate: false })
    }

    pub fn estimated(prompt: u64, completion: u64) -> Self {
        let [prompt, completion] = [prompt, completion].map(|count| count.try_into().unwrap_or(u32::MAX));
        Self { prompt, completion, cached: 0, is_estimate: true }
    }

    fn cost(self, model: &Model) -> f64 {
        let fresh = f64::from(self.prompt - self.cached) * model.price_in;
        let cached = f64::from(self.cached) * model.price_cached.unwrap_or(model.price_in);
        (fresh + cached + f64::from(self.completion) * model.price_out) / 1e6
    }
}

/// About four bytes of UTF-8 make a token, in English and in Chinese alike.
pub fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

/// Whether the owner has set anything that depends on the count of tokens.
pub fn is_metered(model: &Model) -> bool {
    model.daily_token_limit > 0 || model.price_in > 0.0 || model.price_out > 0.0
}

pub fn record(model: &Model, tokens: Tokens, about: &Who, turn_id: &str) -> Statement {
    model_calls::insert(&ModelCall {
        model_id: &model.id,
        character_id: &about.character_id,
        user_id: &about.user_id,
        turn_id,
        prompt_tokens: tokens.prompt,
        completion_tokens: tokens.completion,
        cached_tokens: tokens.cached,
        cost: tokens.cost(model),
        is_estimate: tokens.is_estimate,
        at: clock::now(),
    })
}

/// Saves the records of a call that belongs to no turn. Its answer is paid for, so a failure here does not withhold it.
pub async fn save(service: &Service, records: Commit) {
    if !records.is_empty()
        && let Err(error) = service.write(records).await
    {
        tracing::warn!(%error, "a model call's usage was not recorded");
    }
}

/// Fails if the model has reached its daily limit. Calls that are under way do not count yet, so together they can pass
/// it.
pub async fn check_limit(service: &Service, model: &Model) -> Result<()> {
    let limit = model.daily_token_limit;
    if limit == 0 {
        return Ok(());
    }
    let midnight = clock::start_of_day(clock::now(), service.library().zone);
    let used = service.store.read(model_calls::tokens_since(&model.id, midnight)).await?;
    if used < limit { Ok(()) } else { Err(Error::Model(ModelError::OverLimit { id: model.id.clone(), limit })) }
}

pub async fn usage(service: &Service, query: &UsageQuery) -> Result<UsageList> {
    if !(1..=MAX_DAYS).contains(&query.days) {
        let message = say!("must be from 1 to {MAX_DAYS}", "应在 1 到 {MAX_DAYS} 之间");
        return Err(Problem::new("/days", "out_of_range", message).into());
    }
    let zone = service.library().zone;
    // Days are counted back from noon, so that a change of the clocks cannot shift the result to another day.
    let noon = clock::start_of_day(clock::now(), zone) + TimeDelta::hours(12);
    let since = clock::start_of_day(noon - TimeDelta::days(i64::from(query.days) - 1), zone);
    Ok(make!(UsageList { rows: service.store.read(model_calls::totals(query, since, zone)).await? }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged};
    use serde_json::json;

    #[test]
    fn usage_is_read_as_providers_report_it() {
        let read = |usage| Tokens::reported(&usage).map(|tokens| [tokens.prompt, tokens.completion, tokens.cached]);
        let openai =
            json!({"prompt_tokens": 10, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}});
        assert_eq!(read(openai), Some([10, 2, 4]));
        assert_eq!(read(json!({"prompt_tokens": 10, "prompt_cache_hit_tokens": 99})), Some([10, 0, 10]));
        assert_eq!(read(json!({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50})), Some([10, 40, 0]));
        assert_eq!(read(json!({"prompt_tokens": -1, "total_tokens": 9})), None);
    }

    #[test]
    fn damaged_usage_is_left_out_or_has_a_cost() {
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50, "cached_tokens": 4});
        let model = make!(Model { price_in: 2.0, price_out: 10.0 });
        check_parser(500, damaged(usage), |usage| {
            let Some(tokens) = Tokens::reported(&usage) else { return false };
            assert!(tokens.cost(&model) > 0.0);
            true
        });
    }

    #[test]
    fn cached_tokens_cost_the_input_price_unless_they_have_their_own() {
        let tokens = Tokens { prompt: 3_000_000, completion: 500_000, cached: 1_000_000, is_estimate: false };
        let mut model = make!(Model { price_in: 2.0, price_out: 10.0 });
        assert_eq!(tokens.cost(&model), 11.0);
        model.price_cached = Some(0.5);
        assert_eq!(tokens.cost(&model), 9.5);
    }
}
