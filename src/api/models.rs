//! `/api/models` and `/api/usage`: the providers that Cuecard calls, and what the calls cost.

use crate::Problem;
use macro_rules_attribute::apply;

/// One model at one OpenAI-compatible provider. The `llm_*` settings are the model `default`.
#[apply(wire!)]
pub struct Model {
    pub id: String,
    /// A base URL, such as `http://localhost:11434/v1`.
    pub url: String,
    /// Write-only: it reads as `""`. Null removes it, and so does a URL on another host.
    pub key: String,
    /// Read-only.
    pub has_key: bool,
    /// The provider's name for the model.
    pub model: String,
    /// How long the model may stay silent.
    #[default = 120.0]
    pub timeout_s: f64,
    /// The model to try when this one fails.
    pub fallback_id: String,
    /// For a million prompt tokens.
    pub price_in: f64,
    /// For a million completion tokens.
    pub price_out: f64,
    /// For a million cached prompt tokens; `price_in` if absent.
    pub price_cached: Option<f64>,
    /// Past this many tokens in a day the model counts as failed. 0 sets no limit.
    pub daily_token_limit: u64,
}

#[apply(wire!)]
pub struct ModelAnswer {
    pub model: Model,
    pub warnings: Vec<Problem>,
}

#[apply(wire!)]
pub struct ModelList {
    pub models: Vec<Model>,
    pub total: u64,
}

/// The query of `GET /api/usage`.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct UsageQuery {
    #[cfg_attr(feature = "openapi", param(inline))]
    pub by: UsageGrouping,
    /// Calendar days in the server's time zone, today included.
    #[default = 30]
    pub days: u32,
    pub character_id: Option<String>,
    pub user_id: Option<String>,
    pub model_id: Option<String>,
}

#[apply(word!)]
pub enum UsageGrouping {
    Character,
    User,
    Model,
    #[default]
    Day,
}

/// Days come oldest first, and the rest by their tokens, most first.
#[apply(wire!)]
pub struct UsageList {
    pub rows: Vec<Usage>,
}

#[apply(wire!)]
pub struct Usage {
    /// An id, or a date as `2031-03-01`.
    pub key: String,
    pub calls: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    /// The part of `prompt_tokens` that the provider had cached.
    pub cached_tokens: u64,
    pub cost: f64,
    /// The calls whose tokens are an estimate, since the provider reported none.
    pub estimated_calls: u64,
}
