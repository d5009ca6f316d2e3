//! The table `lines` becomes the transcripts of groups.

use super::{BATCH, Upgrade};
use crate::column::json;
use crate::tables::conversations::{self, TranscriptId};
use crate::tables::messages::Role;
use crate::{Commit, Result};
use cuecard::model::GroupLine;
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    group_id: String,
    body: String,
}

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    loop {
        let oldest = sql!("SELECT seq, group_id, body FROM lines ORDER BY seq LIMIT ?", BATCH);
        let rows: Vec<Row> = upgrade.store.read(oldest.rows()).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        let converted = rows.iter().flat_map(message);
        upgrade.commit(converted.chain([sql!("DELETE FROM lines WHERE seq <= ?", last.seq)]).collect()).await?;
    }
}

/// Converts a line. It never expires, since the first release kept lines for good. It is not counted, since the group's
/// document has counted it. Its position is its old key, so that a cursor of the first release still works.
fn message(row: &Row) -> Commit {
    let Ok(line) = serde_json::from_str::<GroupLine>(&row.body) else {
        tracing::warn!("a line of the group {} is damaged, and was left behind", row.group_id);
        return Commit::new();
    };
    let role = match (line.narrator, line.speaker_id.is_empty()) {
        (true, _) => Role::Narrator,
        (_, true) => Role::User,
        (_, false) => Role::Assistant,
    };
    let transcript = TranscriptId::of_group(&row.group_id, "");
    let insert = sql!(
        "INSERT INTO messages (id, conversation_key, position, role, turn_id, character_id, user_id, user_name, listed,
            taken_back, never_expires, at, content, why) VALUES (?, ?, ?, ?, '', ?, ?, '', 1, 0, 1, ?, ?, '')",
        line.id,
        &transcript.key,
        row.seq,
        role.name(),
        line.speaker_id,
        line.user_id,
        line.created_at,
        json(&line.content)
    );
    vec![insert, conversations::advance(&transcript, row.seq, "", "", Some(line.created_at))]
}
