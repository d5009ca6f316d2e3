//! A turn around a call to a model. The gateway and group play both go through here.
//!
//! A client's request is read ([`incoming`]) into who is talking ([`identity`]) and what they said ([`reading`]). An
//! [`exchange`] begins the turn, adds its [`prompt`], calls the model, passes the stream through a [`relay`], and ends
//! the turn.

mod exchange;
mod identity;
mod incoming;
mod lines;
mod outlet;
mod prompt;
mod quirks;
mod reading;
mod relay;
mod speak;
mod verdict;

#[cfg(test)]
mod damage_tests;

pub use exchange::start;
pub use identity::Headers;
pub use incoming::{Chat, model_names};
pub use outlet::{Delivery, Head, Spoken, Update};
pub use speak::speak;
