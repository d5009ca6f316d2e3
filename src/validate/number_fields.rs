//! Reads the name of one of a state's numbers.

use crate::Problem;
use crate::catalog::{RELATIONSHIP_FIELDS, STATS};
use crate::model::Stat;
use crate::spelling::{hint, not_a_choice};

/// `affection` or `vars.coins`, for a number that may be written without its `vars.`.
pub fn number_field(written: &str) -> Result<String, Problem> {
    let written = written.trim();
    let stats = || STATS.iter().map(|stat| stat.value);
    if let Some(stat) = STATS.iter().find(|stat| stat.value == written || stat.label.zh == written) {
        Ok(stat.value.into())
    } else if written.strip_prefix("vars.").is_some_and(|name| !name.is_empty()) {
        Ok(written.into())
    } else if ["", "vars.", "mood"].contains(&written) || !hint(written, stats()).en.is_empty() {
        Err(not_a_choice(written, &stats().chain(["vars.NAME"]).collect::<Vec<_>>()))
    } else {
        Ok(format!("vars.{written}"))
    }
}

/// [`number_field`], for a number that a user has. Energy and the mood's intensity belong to a conversation.
pub fn ranked_field(written: &str) -> Result<String, Problem> {
    let field = number_field(written)?;
    if Stat::from_key(&field).is_some_and(|stat| !stat.is_relationship()) {
        let choices = RELATIONSHIP_FIELDS.iter().map(|stat| stat.value).chain(["vars.NAME"]);
        return Err(not_a_choice(&field, &choices.collect::<Vec<_>>()));
    }
    Ok(field)
}
