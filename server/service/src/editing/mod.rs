//! Changing the library: what users write, checked and saved.

mod calls;
mod collections;
pub mod dependants;
mod edit;
mod hook_search;
pub mod hooks;
pub(crate) mod kept_prompts;
mod renames;
mod secrets;
mod stored;

pub use collections::{Saved, create, edited, fetch, update, validate};
pub use edit::{Edit, retry};
pub use stored::{Stored, check};
