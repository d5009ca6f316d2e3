//! Chooses the world-book entries that the latest lines call for, as SillyTavern does.

mod book;
mod groups;
mod keys;
mod review;
mod search;
pub mod timers;

pub use book::Book;
pub use keys::{pattern_error, pattern_parts};
pub use review::{check_conditions, review, understands};
pub use search::{Chosen, Found, Scene, is_constant, select};

#[cfg(test)]
mod tests;
