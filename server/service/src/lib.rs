//! What Cuecard's server does, with no knowledge of HTTP or of SQL.
//!
//! Each module is functions that take the [`Service`]. A change of a character's state goes through `state`, and a
//! change of the [`library`] through [`editing`].
#![recursion_limit = "256"]

pub mod auth;
mod caller;
pub mod cards;
pub mod characters;
pub mod chat;
pub mod client;
pub mod connectors;
pub mod dry_run;
mod due_jobs;
pub mod editing;
pub mod erasure;
mod error;
pub mod events;
pub mod game;
pub mod groups;
pub mod history;
pub mod idempotency;
mod initiative;
pub mod json;
pub mod keys;
pub mod leaderboard;
pub mod library;
pub mod live;
pub mod memory;
mod memory_cache;
pub mod metrics;
pub mod model_error;
pub mod models;
pub mod names;
pub mod outbox;
pub mod outgoing;
pub mod pictures;
mod raw_json;
mod recall;
mod retention;
pub mod revert;
mod schedule;
mod service;
pub mod settings;
pub mod sockets;
mod speech;
mod state;
#[cfg(test)]
mod testing;
pub mod timers;
pub mod token;
pub mod transcripts;
pub mod transfer;
pub mod trash;
pub mod turns;
pub mod webhooks;
pub mod workers;

pub use caller::Caller;
pub use cuecard_store::{Error as StoreError, Location, PostgresUrl, Store, digest};
pub use error::{Error, Result};
pub use service::{Options, POLL, Service};
