//! What the engine and the prompt both need in order to talk to a language model.

pub mod helper;
pub mod reasoning;
