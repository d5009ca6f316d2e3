//! Reads amounts that are templates.

use crate::{lenient, model::Action};
use serde_json::Value;

/// The template, if an amount is one.
pub fn formula(amount: &Value) -> Option<&str> {
    amount.as_str().filter(|text| text.contains("{{") || text.contains("{%"))
}

/// An action with the formula, if there is one, for each of its amounts.
pub(super) fn computed(action: Action, formulas: Vec<Option<String>>) -> Action {
    if formulas.iter().all(Option::is_none) { action } else { Action::Computed { action: action.into(), formulas } }
}

/// An action that has one amount, which has already been checked.
pub(super) fn with_amount(amount: &Value, action: impl FnOnce(f64) -> Action) -> Action {
    computed(action(lenient::number(amount).unwrap_or_default()), vec![formula(amount).map(String::from)])
}
