//! The things Cuecard stores and runs.

mod action;
mod character;
mod command;
mod condition;
mod effects;
mod event;
mod group;
mod hook;
mod lore;
mod numbers;
mod state;

pub use {
    action::*, character::*, command::*, condition::*, effects::*, event::*, group::*, hook::*, lore::*, numbers::*,
    state::*,
};

/// A JSON object whose keys keep their order.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// A moment, in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;
