//! What import and export have in common.

use crate::error::Error;

/// An export's `format`.
pub const FORMAT: &str = "cuecard";
/// The `version` that is written. Every earlier one is read too.
pub const VERSION: u32 = 2;
/// The most that is read at once: a whole file or, of an export, one item.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// For the command line, whose user could read the database anyway.
    Full,
    /// For the API. No key or secret goes out, and a dropped file cannot hand out access or redirect the model.
    Public,
}

pub fn temporary_file_failed(cause: std::io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::internal(format!("a temporary file in {} failed (TMPDIR names the folder): {cause}", folder.display()))
}
