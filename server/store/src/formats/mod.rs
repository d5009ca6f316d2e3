//! The JSON that is stored in a row's larger columns. A field here is never renamed or retyped.
//!
//! Where these formats hold one of the engine's own types, `tests.rs` pins that type's stored form.

pub mod events;
pub mod speech;
mod texts;
pub mod turn;

pub use texts::Texts;
pub(crate) use texts::escaped;

#[cfg(test)]
mod tests;
