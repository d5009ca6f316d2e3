//! Secrets: making them, hashing them, and the admin token's file.

use crate::prelude::*;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use std::{error::Error, fs, io::Write, path::Path};

pub fn random(prefix: &str) -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(Failure::internal)?;
    Ok(format!("{prefix}{}", URL_SAFE_NO_PAD.encode(bytes)))
}

pub fn digest(parts: &[&str]) -> String {
    let hasher = parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0xFF]));
    URL_SAFE_NO_PAD.encode(hasher.finalize())
}

/// The token kept in the data folder, which the first start makes.
pub fn admin(folder: &Path) -> Result<String, Box<dyn Error>> {
    let path = folder.join("admin-token");
    let kept = fs::read_to_string(&path).unwrap_or_default();
    let kept = kept.trim_start_matches('\u{FEFF}').trim();
    if !kept.is_empty() {
        return Ok(kept.into());
    }
    let token = random("cca_")?;
    write_private(&path, format!("{token}\n").as_bytes())?;
    Ok(token)
}

/// Writes a file that only its owner can read.
pub fn write_private(path: &Path, content: &[u8]) -> Result<(), String> {
    let mut options = fs::OpenOptions::new();
    options.write(true).create(true).truncate(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .open(path)
        .and_then(|mut file| file.write_all(content))
        .map_err(|error| format!("{}: {error}", path.display()))
}
