//! Reading and editing hooks and workflows. A draft is its JSON and nothing else: each control reads and writes one
//! place in it, so the visual view cannot lose what it does not understand.

mod actions;
mod asking;
mod conditions;
mod control;
mod cron;
mod draft;
mod editor;
mod fields;
mod inserts;
mod kind;
mod names;
mod numbers;
mod schedule;
pub mod sentence;
#[cfg(test)]
mod tests;
mod tree;
mod values;
mod variables;

pub use {
    actions::actions,
    conditions::conditions,
    control::control,
    draft::{Draft, child, put},
    editor::{Editor, editable},
    inserts::all_actions,
    kind::{HOOK, Kind, WORKFLOW},
    names::{Names, Source, event_items, zones},
    schedule::time_box,
    tree::Node,
    values::{choices, text, textual},
};

use leptos::prelude::*;

/// One part of a rule's form, beside the word that opens it. The class is `when`, `if`, `then` or `more`.
pub fn step(class: &'static str, word: &'static str, content: AnyView) -> AnyView {
    view! { <section class=format!("step {class}")><h2 class="keyword">{word}</h2><div class="card">{content}</div></section> }.into_any()
}
