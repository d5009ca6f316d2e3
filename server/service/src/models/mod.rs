//! The models that Cuecard calls: which ones there are, how a call goes, and what the calls cost.

mod answer;
mod call;
mod choice;
pub mod editing;
mod passthrough;
mod provider;
mod questions;
mod reply;
mod request;
mod stream;
mod usage;
mod vectors;

pub use answer::{Choice, Completion, Content, Delta, Field};
pub(crate) use call::{Call, CallEvent, Listener};
pub use choice::{DEFAULT, helper_id, timeout};
pub(crate) use choice::{Preference, route};
pub use passthrough::{Embeddings, embed, listed_by_provider};
pub(crate) use questions::ask_helper;
pub use questions::{ask, test};
pub(crate) use reply::{Reply, tool_step};
pub(crate) use request::{Message, Request, Role};
pub use usage::usage;
pub(crate) use usage::{estimate_tokens, save as save_usage};
pub(crate) use vectors::{embedding_model, vector_model, vectors};
