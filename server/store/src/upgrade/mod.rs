//! What migration 2 leaves to be done in Rust: the first release's JSON becomes rows of the new tables.
//!
//! The work is committed in batches, each of which removes or changes what it has converted. So an upgrade that is
//! killed goes on where it was, by starting over. Each batch has a number, and only one node can commit it.

mod authors;
mod cards;
mod hooks;
mod jobs;
mod latest;
mod lines;
mod memories;
mod old;
mod open_turns;
mod turns;

#[cfg(test)]
mod tests;

use crate::column::json;
use crate::tables::documents::{self, Save};
use crate::tables::idempotency_keys::{self, Answered};
use crate::{Commit, Query, Result, Statement, Store};
use cuecard::api::{EventAnswer, Settings};
use cuecard::model::{Author, Object, Time};
use serde_json::value::RawValue;
use std::time::Duration;

const BATCH: u32 = 200;
/// The batch number of an upgrade that has finished.
const FINISHED: i64 = 0;
/// How long another node's upgrade must stand still before this one takes it up.
const STANDSTILL: Duration = Duration::from_millis(500);

struct Upgrade<'a> {
    store: &'a Store,
    batch: i64,
}

pub async fn finish(store: &Store) -> Result<()> {
    let mut batch = store.read(meta("upgrade_batch")).await?;
    while batch != FINISHED {
        let mut upgrade = Upgrade { store, batch };
        let Err(error) = upgrade.run().await else { break };
        batch = store.read(meta("upgrade_batch")).await?;
        if batch == upgrade.batch {
            return Err(error);
        }
        batch = wait_for_other_node(store, batch).await?;
    }
    Ok(())
}

async fn wait_for_other_node(store: &Store, mut batch: i64) -> Result<i64> {
    while batch != FINISHED {
        tokio::time::sleep(STANDSTILL).await;
        let before = std::mem::replace(&mut batch, store.read(meta("upgrade_batch")).await?);
        if before == batch {
            break;
        }
    }
    Ok(batch)
}

fn meta(key: &str) -> impl Query<Output = i64> + use<> {
    sql!("SELECT value AS number FROM meta WHERE key = ?", key).number()
}

impl Upgrade<'_> {
    async fn run(&mut self) -> Result<()> {
        if self.store.read(meta("upgraded_from")).await? == 1 {
            self.keep_transcripts_as_long_as_history().await?;
            // Before `authors`, which saves books in the new form.
            cards::convert(self).await?;
            authors::convert(self).await?;
            hooks::convert(self).await?;
            lines::convert(self).await?;
            memories::convert(self).await?;
            jobs::convert(self).await?;
            self.convert_idempotency_keys().await?;
            turns::convert(self).await?;
            latest::convert(self).await?;
            open_turns::convert(self).await?;
        }
        let leftovers = sql!("DELETE FROM records WHERE key NOT LIKE 'budget:%' AND key NOT LIKE 'link:%'");
        self.commit_and_go_to(FINISHED, vec![leftovers, sql!("DROP TABLE lines")]).await
    }

    /// Does nothing for no statements, so that every batch is a step forward.
    async fn commit(&mut self, statements: Commit) -> Result<()> {
        if statements.is_empty() { Ok(()) } else { self.commit_and_go_to(self.batch + 1, statements).await }
    }

    /// Conflicts if another node has committed this batch.
    async fn commit_and_go_to(&mut self, next: i64, statements: Commit) -> Result<()> {
        let text = "UPDATE meta SET value = CASE WHEN value = ? THEN ? END WHERE key = 'upgrade_batch'";
        self.store.write((sql!(text, self.batch, next), statements)).await?;
        self.batch = next;
        Ok(())
    }

    /// Sets `transcript_days` to the old retention, so that the upgrade does not make the server keep what users say
    /// for longer.
    async fn keep_transcripts_as_long_as_history(&mut self) -> Result<()> {
        let stored = sql!("SELECT body AS text FROM documents WHERE kind = 'settings' AND id = 'settings'").texts();
        let (stored, version) = self.store.read((stored, documents::latest_version())).await?;
        let mut settings: Object = stored.first().and_then(|body| serde_json::from_str(body).ok()).unwrap_or_default();
        if settings.contains_key("transcript_days") {
            return Ok(());
        }
        let days = settings.get("retention_days").cloned().unwrap_or(Settings::default().retention_days.into());
        settings.insert("transcript_days".into(), days);
        let save = Save { kind: "settings", id: "settings".into(), body: json(&settings) };
        self.commit(documents::save(vec![save], version)).await
    }

    async fn convert_idempotency_keys(&mut self) -> Result<()> {
        loop {
            let records = self.store.read(old::records("once:", BATCH)).await?;
            if records.is_empty() {
                return Ok(());
            }
            let converted = records.iter().filter_map(idempotency_key);
            self.commit(converted.chain([old::delete(&records)]).collect()).await?;
        }
    }
}

fn idempotency_key(record: &old::Record) -> Option<Statement> {
    let (request, answer): (String, Box<RawValue>) = record.read()?;
    let event = serde_json::from_str::<EventAnswer>(answer.get()).ok()?.event;
    let author = Author::of(&event.user_id, &event.conversation_id);
    let answered = Answered { request, answer: answer.get().into() };
    Some(idempotency_keys::add(record.name(), answered, &[author], "", Time::MAX_UTC, record.expires()))
}
