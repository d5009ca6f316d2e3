//! What every node holds in memory: hooks, characters, books, keys and the like. Each save has a version, and a deleted
//! document stays with an empty body, so that other nodes can catch up.

use crate::{Commit, Query, Statement};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// The kind of an entry that a hook has added to a book. Adding one does not get in the way of other saves.
pub const LORE: &str = "lore";

#[derive(Deserialize, FromRow)]
pub struct Document {
    pub kind: String,
    pub id: String,
    /// The version that created it, which orders lists.
    pub place: i64,
    pub version: i64,
    pub body: String,
}

/// A document to save or, with an empty body, to delete.
#[derive(Clone)]
pub struct Save {
    pub kind: &'static str,
    pub id: String,
    pub body: String,
}

pub fn latest_version() -> impl Query<Output = i64> {
    sql!("SELECT value AS number FROM meta WHERE key = 'library_version'").number()
}

/// In the order in which they were saved.
pub fn saved_after(version: i64, limit: u32) -> impl Query<Output = Vec<Document>> {
    sql!(
        "SELECT kind, id, place, version, body FROM documents WHERE version > ? ORDER BY version LIMIT ?",
        version,
        limit
    )
    .rows()
}

/// Nothing for one that was never saved, or has been deleted.
pub fn get(kind: &str, id: &str) -> impl Query<Output = Option<Document>> + use<> {
    let text = "SELECT kind, id, place, version, body FROM documents WHERE kind = ? AND id = ? AND body <> ''";
    sql!(text, kind, id).first()
}

/// Gives a document that is saved again after its deletion the place that it had.
pub fn set_place(kind: &str, id: &str, place: i64) -> Statement {
    sql!("UPDATE documents SET place = ? WHERE kind = ? AND id = ?", place, kind, id)
}

/// Conflicts if someone else has saved a document since `loaded_version`, unless all that either side saves is lore.
pub fn save(documents: Vec<Save>, loaded_version: i64) -> Commit {
    if documents.is_empty() {
        return Commit::new();
    }
    // This row stays locked until the commit, so versions become visible in their order.
    let mut commit =
        vec![sql!("UPDATE meta SET value = value + ? WHERE key = 'library_version'", documents.len() as u64)];
    if documents.iter().any(|document| document.kind != LORE) {
        commit.push(sql!(
            "UPDATE meta SET value = NULL WHERE key = 'library_version'
            AND EXISTS (SELECT 1 FROM documents WHERE version > ? AND kind <> ?)",
            loaded_version,
            LORE
        ));
    }
    let saves_to_come = (0..documents.len() as u64).rev();
    commit.extend(documents.into_iter().zip(saves_to_come).map(|(Save { kind, id, body }, to_come)| {
        sql!(
            "INSERT INTO documents (kind, id, place, version, body)
            SELECT ?1, ?2, value - ?3, value - ?3, ?4 FROM meta WHERE key = 'library_version'
            ON CONFLICT (kind, id) DO UPDATE SET version = excluded.version, body = excluded.body,
                place = CASE WHEN documents.body = '' THEN excluded.place ELSE documents.place END",
            kind,
            id,
            to_come,
            body
        )
    }));
    commit
}
