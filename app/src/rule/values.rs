//! Converts a draft's JSON values and the catalog's choices into what controls take.

use crate::prelude::*;
use cuecard::{catalog::Choice, lenient};

/// A value as a box shows it.
pub fn text(value: &Value) -> String {
    lenient::text(value).unwrap_or_else(|| if value.is_null() { String::new() } else { value.to_string() })
}

pub(super) fn words(value: &Value) -> Vec<String> {
    match value.as_array() {
        Some(items) => items.iter().map(text).collect(),
        None => lenient::split_list(&text(value)).map(String::from).collect(),
    }
}

/// The options of a [`Select`], from the catalog.
pub fn choices(choices: &[Choice]) -> Vec<(String, String)> {
    choices.iter().map(|choice| (choice.value.into(), choice.label.get(lang()).into())).collect()
}

pub(super) fn items(known: &[Choice]) -> Vec<Item> {
    choices(known).iter().map(|(value, label)| Item::new(value, label)).collect()
}

pub fn textual(value: Bind<Value>) -> Bind<String> {
    Bind::new(move || text(&value.get()), move |typed: String| value.set(typed.into()))
}
