//! Event-driven behaviour for AI chat characters.
//!
//! A [`Hook`](model::Hook) says: when this event happens and these conditions hold, do these things. This crate holds
//! the types that the server, the admin and Rust bots share, and the engine that runs hooks. It does no I/O.
//!
//! To run hooks inside your own program, start at [`Manager`]. To talk to a Cuecard server, use the types in [`api`].
//! To pick the next speaker of a group chat, see [`world`].

#[macro_use]
mod macros;

pub mod api;
mod arithmetic;
#[cfg(feature = "engine")]
mod bus;
#[doc(hidden)]
pub mod catalog;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod clock;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod engine;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod facts;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod imported;
#[doc(hidden)]
pub mod lenient;
#[cfg(feature = "engine")]
mod llm;
#[cfg(feature = "engine")]
mod manager;
pub mod model;
mod problem;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod prompt;
#[cfg(feature = "engine")]
mod record;
mod spelling;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod template;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod text;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod transaction;
#[cfg(feature = "engine")]
#[doc(hidden)]
pub mod turn;
#[doc(hidden)]
pub mod validate;
pub mod world;

#[cfg(feature = "engine")]
pub use {
    bus::{EventBus, SubscriptionId},
    engine::custom::{ActionContext, Registry},
    manager::{Manager, Snapshot},
};
pub use {problem::Error, problem::Problem};
#[doc(hidden)]
pub use {problem::Lang, problem::Message};
