//! Hashes that are stored, and so must come out the same in every release.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use cuecard::{model::Author, text::stable_hash};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

/// SHA-256 of the parts, as 43 characters.
pub fn digest(parts: &[&str]) -> String {
    let hasher = parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0xFF]));
    URL_SAFE_NO_PAD.encode(hasher.finalize())
}

/// Returns the value of a `quotes` column: a hash of each author, so that `LIKE` can find a person's rows without the
/// column naming them.
pub(crate) fn quotes<'a>(authors: impl IntoIterator<Item = &'a Author>) -> String {
    let marks = authors.into_iter().map(|author| stable_hash(&[&author.user_id, &author.conversation_id]));
    marks.collect::<BTreeSet<_>>().iter().map(|mark| format!("{mark:016x}")).collect::<Vec<_>>().join(" ")
}
