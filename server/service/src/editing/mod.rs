//! Changing the library: what users write, checked and saved.

mod collections;
mod edit;
pub mod hooks;
pub(crate) mod kept_prompts;
mod secrets;
mod stored;

pub use collections::{Saved, create, delete, edited, fetch, update};
pub use edit::{Edit, retry};
pub use stored::{Stored, check};
