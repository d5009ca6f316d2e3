//! The list of characters' pictures.

use super::paging::{Order, Table};
use super::{Item, unless_stored};
use crate::{Commit, Query, Statement, digest};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

/// A picture is served under its type, so an export cannot bring one that a browser would run.
const MEDIA_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

#[derive(Serialize, Deserialize, FromRow)]
pub struct Picture {
    character_id: String,
    media_type: String,
    /// The file, in base64.
    data: String,
}

impl Item for Picture {
    const TABLE: Table = Table { name: "pictures", order: Order::By(&["character_id"]), long: &["data"] };
    const IDENTITY: &[&str] = &["/character_id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        sql!("SELECT character_id, media_type, data").then(rows).rows()
    }

    fn store(self) -> Result<Commit, String> {
        let Self { character_id, media_type, data } = self;
        if !MEDIA_TYPES.contains(&media_type.as_str()) {
            return Err(format!("a picture's media_type is one of {}", MEDIA_TYPES.join(", ")));
        }
        let insert = sql!("INSERT INTO pictures VALUES (?, ?, ?, ?)", character_id, digest(&[&data]), media_type, data);
        Ok(vec![unless_stored(insert)])
    }
}
