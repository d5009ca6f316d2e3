//! The rules by which state and scores are added up.

use crate::lenient;
use serde_json::Value;

/// Rounds away the noise of binary fractions, so that 0.1 + 0.2 reaches a threshold of 0.3 and reads as 0.3.
pub(crate) fn tidy(value: f64) -> f64 {
    if value.abs() < 1e6 { (value * 1e9).round() / 1e9 + 0.0 } else { value }
}

/// The number in a variable. One that is not set counts as 0, and text that is not a number gives `None`.
pub(crate) fn amount(variable: &Value) -> Option<f64> {
    if variable.is_null() { Some(0.0) } else { lenient::number(variable) }
}
