//! One picture for each character that has one.

use crate::{Query, Statement};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize, Deserialize, FromRow)]
pub struct Picture {
    pub digest: String,
    pub media_type: String,
    /// The file, in base64.
    pub data: String,
}

pub fn get(character_id: &str) -> impl Query<Output = Option<Picture>> + use<> {
    sql!("SELECT digest, media_type, data FROM pictures WHERE character_id = ?", character_id).first()
}

/// Reads each picture's digest, by its character's id.
pub fn digests() -> impl Query<Output = BTreeMap<String, String>> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        character_id: String,
        digest: String,
    }
    let rows = sql!("SELECT character_id, digest FROM pictures").rows();
    rows.map(|rows: Vec<Row>| rows.into_iter().map(|row| (row.character_id, row.digest)).collect())
}

pub fn save(character_id: &str, picture: &Picture) -> Statement {
    let text = "INSERT INTO pictures VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (character_id) DO UPDATE SET digest = ?2, media_type = ?3, data = ?4";
    sql!(text, character_id, &picture.digest, &picture.media_type, &picture.data)
}

pub fn delete(character_id: &str) -> Statement {
    sql!("DELETE FROM pictures WHERE character_id = ?", character_id)
}
