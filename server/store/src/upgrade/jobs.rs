//! Fills in the columns that jobs did not have, from their bodies.

use super::{BATCH, Upgrade};
use crate::column::Word;
use crate::tables::jobs::{Kind, chat, silence};
use crate::{Result, Statement};
use cuecard::catalog::{IDLE, canonical_event};
use postgres_from_row::FromRow;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    kind: Word<Kind>,
    holder: String,
    character_id: String,
    user_id: String,
    body: String,
    /// For a message that waits, its hook. Otherwise empty.
    hook: String,
}

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let text = "SELECT seq, kind, holder, character_id, user_id, body,
            COALESCE((SELECT body FROM documents WHERE documents.kind = 'hook' AND documents.id = jobs.hook_id
                AND jobs.kind = 'message' AND jobs.status = 'pending'), '') AS hook
        FROM jobs WHERE seq > ? AND conversation_id = '' AND target = '' ORDER BY seq LIMIT ?";
    let mut after = 0;
    loop {
        let rows: Vec<Row> = upgrade.store.read(sql!(text, after, BATCH).rows()).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.seq;
        upgrade.commit(rows.iter().filter_map(completed).collect()).await?;
    }
}

/// Returns the statement that fills in a job's new columns, or `None` if there is nothing to add.
fn completed(job: &Row) -> Option<Statement> {
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let body = parse(&job.body);
    let (target, conversation_id) = match job.kind.0 {
        // Only the usual body of a webhook names its conversation.
        Kind::Webhook => (text(&body["url"]), text(&parse(&text(&body["body"]))["event"]["conversation_id"])),
        Kind::Delay => (String::new(), text(&body["event"]["conversation_id"])),
        _ => (String::new(), text(&body["conversation_id"])),
    };
    let is_nudge = canonical_event(&text(&parse(&job.hook)["event"])) == IDLE;
    let holder = if is_nudge {
        silence(&chat(&job.character_id, &job.user_id, &conversation_id, ""))
    } else {
        job.holder.clone()
    };
    let is_news = !target.is_empty() || !conversation_id.is_empty() || holder != job.holder;
    let update = "UPDATE jobs SET target = ?, conversation_id = ?, holder = ? WHERE seq = ?";
    is_news.then(|| sql!(update, target, conversation_id, holder, job.seq))
}
