//! Each hook as it stood from one save to the next.

use crate::column::{NEVER, json};
use crate::{Commit, Query, Statement};
use cuecard::model::{Hook, Time};
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::collections::HashMap;

const KEPT: u32 = 100;

/// The newest revision of a hook that is not stored now.
#[derive(Deserialize, FromRow)]
pub struct Orphan {
    hook_id: String,
    pub revision: i64,
    /// Empty unless the revision has no end, as when an import has brought it ahead of its hook.
    pub body: String,
}

/// Stores the hook as a new revision, ends the one before it, and drops the oldest.
pub fn add(hook: &Hook, now: Time) -> Commit {
    vec![
        end(&hook.id, now),
        sql!("DELETE FROM revisions WHERE hook_id = ? AND revision <= ?", &hook.id, hook.revision.saturating_sub(KEPT)),
        sql!(
            "INSERT INTO revisions VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (hook_id, revision) DO UPDATE SET at = ?3, ended = ?4, body = ?5",
            &hook.id,
            hook.revision,
            now,
            NEVER,
            json(hook)
        ),
    ]
}

pub fn end(hook_id: &str, now: Time) -> Statement {
    sql!("UPDATE revisions SET ended = ? WHERE hook_id = ? AND ended = ?", now, hook_id, NEVER)
}

/// Reads the newest revision of each hook that is not stored now, by the hook's id.
pub fn orphans() -> impl Query<Output = HashMap<String, Orphan>> {
    let text = "SELECT hook_id, revision, CASE WHEN ended = ? THEN body ELSE '' END AS body FROM revisions
        WHERE NOT EXISTS (SELECT 1 FROM documents WHERE kind = 'hook' AND id = hook_id AND documents.body <> '')
        ORDER BY revision";
    sql!(text, NEVER).rows().map(|rows: Vec<Orphan>| rows.into_iter().map(|row| (row.hook_id.clone(), row)).collect())
}

/// Newest first.
pub fn of(hook_id: &str) -> impl Query<Output = Vec<Hook>> + use<> {
    hooks(sql!("SELECT body AS text FROM revisions WHERE hook_id = ? ORDER BY revision DESC", hook_id))
}

/// The ids of the hooks that have been saved since a moment.
pub fn saved_since(then: Time) -> impl Query<Output = Vec<String>> {
    sql!("SELECT DISTINCT hook_id AS text FROM revisions WHERE at > ?", then).texts()
}

/// The revisions that stood at a moment, and have ended since.
pub fn ended_since(then: Time) -> impl Query<Output = Vec<Hook>> {
    hooks(sql!("SELECT body AS text FROM revisions WHERE at <= ?1 AND ended > ?1 AND ended < ?2", then, NEVER))
}

/// A revision that this version cannot read is left out.
fn hooks(statement: Statement) -> impl Query<Output = Vec<Hook>> {
    statement.texts().map(|bodies| bodies.iter().filter_map(|body| serde_json::from_str(body).ok()).collect())
}
