//! Where each character's kept history starts in a transcript, and the summary of what lies before that.

use super::conversations::TranscriptId;
use super::messages::Line;
use crate::column::{Json, json};
use crate::{Query, Statement};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// The start of a statement that clears summaries, so that the next ones are made from the transcript.
pub(crate) const FORGET: &str = r#"UPDATE history_windows SET summary = '""', summed_until = 0"#;

#[derive(Clone, Debug, Default)]
pub struct Window {
    pub from_position: i64,
    pub summary: String,
    /// The summary is of lines before this position.
    pub summed_until: i64,
}

pub fn get(id: &TranscriptId, character_id: &str) -> impl Query<Output = Window> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        from_position: i64,
        summary: Json<String>,
        summed_until: i64,
    }
    let window =
        |Row { from_position, summary, summed_until }| Window { from_position, summary: summary.0, summed_until };
    let text = "SELECT from_position, summary, summed_until FROM history_windows
        WHERE conversation_key = ? AND character_id = ?";
    sql!(text, &id.key, character_id).first().map(move |row: Option<Row>| row.map(window).unwrap_or_default())
}

pub fn move_start(id: &TranscriptId, character_id: &str, from_position: i64) -> Statement {
    let text = "INSERT INTO history_windows (conversation_key, character_id, from_position) VALUES (?1, ?2, ?3)
        ON CONFLICT (conversation_key, character_id) DO UPDATE SET from_position = ?3";
    sql!(text, &id.key, character_id, from_position)
}

/// Stores the summary that folds these lines into the one of `old`. Changes nothing if that one or any of them is gone.
pub fn fold(id: &TranscriptId, character_id: &str, old: &Window, lines: &[Line], summary: &str) -> Statement {
    let until = lines.last().map_or(old.summed_until, |last| last.position + 1);
    let update = sql!(
        "UPDATE history_windows SET summary = ?, summed_until = ?
        WHERE conversation_key = ? AND character_id = ? AND summed_until = ? AND ? = (
            SELECT COUNT(*) FROM messages WHERE conversation_key = ? AND position >= ? AND taken_back = 0 AND id IN",
        json(summary),
        until,
        &id.key,
        character_id,
        old.summed_until,
        lines.len() as u64,
        &id.key,
        old.summed_until
    );
    update.list(lines.iter().map(|line| &line.id)).then(sql!(")"))
}

/// Forgets the summaries that reach past this position, whose line has been taken back or put back.
pub fn forget_summaries(conversation_key: &str, position: i64) -> Statement {
    sql!(FORGET).then(sql!("WHERE conversation_key = ? AND summed_until > ?", conversation_key, position))
}
