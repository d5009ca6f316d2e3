//! Cuecard's server: the REST API, the OpenAI-compatible gateway, the store and the admin.
//!
//! To add actions of your own, write a `main` that registers them:
//!
//! ```no_run
//! fn main() -> Result<std::process::ExitCode, cuecard::Error> {
//!     let mut registry = cuecard::Registry::new();
//!     registry.register("ring_bell", |_params, context| async move {
//!         println!("a bell rings for {}", context.event.user_id);
//!         Ok(())
//!     })?;
//!     Ok(cuecard_server::run(registry))
//! }
//! ```
#![recursion_limit = "256"]

#[macro_use]
mod store;

mod app;
mod cli;
mod export;
mod failure;
mod gateway;
mod group;
mod http;
mod import;
mod json;
mod metrics;
mod outward;
mod routes;
mod runtime;
mod serve;
mod stored;
mod token;
mod turn;
mod workers;

pub use cli::run;

/// What nearly every module needs.
mod prelude {
    pub(crate) use crate::{
        app::App,
        failure::{Failure, Result},
        store::Tx,
    };
    pub(crate) use axum::http::StatusCode;
    pub(crate) use chrono::TimeDelta;
    pub(crate) use cuecard::{Problem, api::*, engine::clock, lenient, make, model::*, say, text::clip, validate};
    pub(crate) use serde::{Deserialize, Serialize};
    pub(crate) use serde_json::{Value, json};
    pub(crate) use std::{sync::Arc, time::Duration};
}
