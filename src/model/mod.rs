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
mod memory;
mod numbers;
mod state;
mod written;

pub use {
    action::*, character::*, command::*, condition::*, effects::*, event::*, group::*, hook::*, lore::*, memory::*,
    numbers::*, state::*, written::*,
};

/// A JSON object whose keys keep their order.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// A moment, in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;
