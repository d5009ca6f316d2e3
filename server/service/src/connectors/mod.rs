//! Characters on chat platforms.
//!
//! A [`platform`] only translates. What it hears is stored in the [`inbox`] before it is confirmed. Each chat's
//! messages are then taken in order, [`merging`] those that came together, by [`answering`], whose turn settles them
//! and queues the reply in one commit ([`settling`]). [`sending`] takes each chat's queue in order. The [`supervisor`]
//! runs all of this for a connector on the one node that holds its [`lease`].

mod access;
mod answering;
mod commands;
mod download;
pub mod editing;
mod inbox;
mod incoming;
mod lanes;
mod lease;
mod merging;
mod onebot;
mod platform;
mod record;
mod run;
mod sending;
mod settings;
mod settling;
mod splitting;
mod status;
mod supervisor;
mod telegram;
mod voice;

pub use onebot::admit_dial;
pub(crate) use settings::{check, hide_token, keep_token};
pub use supervisor::supervise;

#[cfg(test)]
mod tests;
