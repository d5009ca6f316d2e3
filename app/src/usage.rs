//! Tokens and their cost as text.

use crate::i18n::thousands;
use cuecard::api::Usage;

pub fn tokens(usage: &Usage) -> u64 {
    usage.prompt_tokens.saturating_add(usage.completion_tokens)
}

/// The figure, marked where a provider reported no tokens and Cuecard had to estimate them.
pub fn marked(usage: &Usage, figure: String) -> String {
    if usage.estimated_calls > 0 { format!("≈{figure}") } else { figure }
}

/// A cost, in whatever currency the prices were given in. One reply often costs less than a hundredth.
pub fn money(cost: f64) -> String {
    let parts = (cost * 10_000.0).round() as u64;
    format!("{}.{:04}", thousands(parts / 10_000), parts % 10_000)
}

/// "1,204 tokens · cost 0.0031". A model without prices shows no cost.
pub fn sentence(usage: &Usage) -> String {
    let (tokens, cost) = (marked(usage, thousands(tokens(usage))), money(usage.cost));
    if usage.cost > 0.0 {
        trf!("{tokens} tokens · cost {cost}", "{tokens} token · 费用 {cost}")
    } else {
        trf!("{tokens} tokens", "{tokens} token")
    }
}

pub fn total(rows: &[Usage]) -> Usage {
    let mut total = Usage::default();
    for row in rows {
        total.calls = total.calls.saturating_add(row.calls);
        total.estimated_calls = total.estimated_calls.saturating_add(row.estimated_calls);
        total.prompt_tokens = total.prompt_tokens.saturating_add(row.prompt_tokens);
        total.completion_tokens = total.completion_tokens.saturating_add(row.completion_tokens);
        total.cached_tokens = total.cached_tokens.saturating_add(row.cached_tokens);
        total.cost += row.cost;
    }
    total
}

#[test]
fn a_total_is_an_estimate_if_any_part_is() {
    let reported = cuecard::make!(Usage { prompt_tokens: 1000, completion_tokens: 200, cost: 0.003 });
    let estimated = cuecard::make!(Usage { prompt_tokens: 4, estimated_calls: 1 });
    assert_eq!(sentence(&reported), "1,200 tokens · cost 0.0030");
    assert_eq!(sentence(&estimated), "≈4 tokens");
    assert_eq!(sentence(&total(&[reported, estimated])), "≈1,204 tokens · cost 0.0030");
}
