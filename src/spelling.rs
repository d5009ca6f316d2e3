//! Suggests what a misspelt word was meant to be.

use crate::text::clip;
use crate::{Message, Problem};

/// The choice that a misspelt word most likely stands for.
fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word.trim(), 80).to_lowercase();
    let scored = choices.into_iter().map(|choice| (strsim::osa_distance(&word, &choice.to_lowercase()), choice));
    scored.filter(|(distance, choice)| distance * 3 <= choice.len().max(3)).min().map(|(_, choice)| choice)
}

/// "; did you mean …?", or nothing.
pub fn hint<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Message {
    nearest(word, choices).map_or(say!("", ""), |near| say!("; did you mean \"{near}\"?", "；是不是想写“{near}”？"))
}

pub(crate) fn not_a_choice(found: &str, choices: &[&str]) -> Problem {
    let Message { en, zh } = hint(found, choices.iter().copied());
    let (found, all) = (clip(found, 60), choices.join(", "));
    Problem::new("", "unknown_value", say!("\"{found}\" is not one of {all}{en}", "“{found}”不是可选的值（{all}）{zh}"))
}
