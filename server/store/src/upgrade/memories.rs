//! Gives each memory the key by which its fact is known when it is told again.

use super::{BATCH, Upgrade};
use crate::Result;
use cuecard::{model::Memory, prompt::facts};
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    body: String,
}

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let mut after = 0;
    loop {
        let page = sql!("SELECT seq, body FROM memories WHERE seq > ? ORDER BY seq LIMIT ?", after, BATCH);
        let rows: Vec<Row> = upgrade.store.read(page.rows()).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.seq;
        let set_fact = |row: &Row| {
            let memory: Memory = serde_json::from_str(&row.body).ok()?;
            Some(sql!("UPDATE memories SET fact = ? WHERE seq = ?", facts::key(&memory.content), row.seq))
        };
        upgrade.commit(rows.iter().filter_map(set_fact).collect()).await?;
    }
}
