//! What keeps memories in order outside turns. `recall` picks them for a turn, and `state` stores those that hooks
//! write.

pub mod by_hand;
pub(crate) mod embedding;
pub(crate) mod summary;
pub(crate) mod upkeep;

#[cfg(test)]
mod tests;
