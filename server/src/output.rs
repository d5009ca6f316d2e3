//! What the commands write: lines, private files and errors.

use std::io::{self, Write};
use std::{error::Error, fmt::Display, fs, path::Path};

/// A command's result, whose error is shown to whoever ran it.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Names the file in an error.
pub fn at<E: Display>(path: &Path) -> impl FnOnce(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Makes or empties a file. A new one can be read only by its owner.
pub fn create_private(path: &Path) -> Result<fs::File, String> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path).map_err(at(path))
}

pub fn write_private(path: &Path, content: &[u8]) -> Result<(), String> {
    create_private(path)?.write_all(content).map_err(at(path))
}
