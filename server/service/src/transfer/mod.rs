//! Moving data in and out: Cuecard's own exports, NekoBot's files, character cards and lorebooks.

mod export;
mod import;
pub(crate) mod pack;
mod portable;
pub mod share;
mod terms;
mod upload;

#[cfg(test)]
mod damage_tests;
#[cfg(test)]
mod tests;

pub use export::{export, nekobot};
pub use import::{Bundle, Source, import};
pub use terms::{Access, MAX_FILE_BYTES};
pub use upload::{Upload, may_start_an_export};
