//! Who speaks next.

mod scene;

pub use scene::*;
