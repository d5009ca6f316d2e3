//! Characters on chat platforms.
//!
//! A [`platform`] only translates. What it receives is stored in the [`inbox`] before it is confirmed. [`answering`]
//! takes each chat's messages in order, [`merging`] those that came together. The turn's commit marks them as handled
//! and queues the reply ([`settling`]). [`sending`] takes each chat's queue in order. The [`supervisor`] runs all of
//! this for a connector on the one node that holds its [`lease`].

mod access;
mod answering;
mod commands;
mod download;
pub mod editing;
mod inbox;
mod incoming;
mod kinds;
mod lanes;
mod lease;
mod lookup;
mod merging;
mod onebot;
mod platform;
mod record;
mod running;
mod sending;
mod settings;
mod settling;
mod speakers;
mod splitting;
mod status;
mod supervisor;
mod telegram;

pub use onebot::admit_dial;
pub(crate) use settings::{check, hide_token, keep_token};
pub use supervisor::supervise;

#[cfg(test)]
mod tests;
