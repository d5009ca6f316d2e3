pub mod card;
pub mod container;
mod lorebook;
