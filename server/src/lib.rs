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

mod cli;
mod commands;
mod config;
mod http;
mod output;
mod serve;

pub use cli::run;
