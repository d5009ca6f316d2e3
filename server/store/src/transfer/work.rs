//! The lists of the server's own work: hooks' revisions, jobs, and the webhook URLs that are paused.

use super::paging::{Order, Table};
use super::{Item, end, unless_stored};
use crate::column::{Json, Micros, Word, json, word};
use crate::formats::speech::{Postponed, Speak};
use crate::tables::jobs::{Kind, Status, Webhook};
use crate::{Commit, Query, Statement};
use cuecard::api::{OutboxMessage, Who};
use cuecard::engine::Delayed;
use cuecard::make;
use cuecard::model::{Event, Hook, Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A hook as it stood for a time.
#[derive(Serialize, Deserialize)]
pub struct HookRevision {
    hook: Hook,
    from: Time,
    until: Option<Time>,
}

impl Item for HookRevision {
    const TABLE: Table = Table { name: "revisions", order: Order::By(&["hook_id"]), long: &["body"] };
    const IDENTITY: &[&str] = &["/hook/id", "/hook/revision"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            at: Micros,
            ended: i64,
            body: Json<Hook>,
        }
        let item = |Row { at, ended, body }| Self { hook: body.0, from: at.0, until: end(ended) };
        sql!("SELECT at, ended, body").then(rows).then(sql!(", revision")).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let Self { hook, from, until } = self;
        // A hook that is here has a history of its own, whose numbers go on from its latest revision.
        Ok(vec![unless_stored(sql!(
            "INSERT INTO revisions (hook_id, revision, at, ended, body) SELECT ?1, ?2, ?3, ?4, ?5
            WHERE NOT EXISTS (SELECT 1 FROM documents WHERE kind = 'hook' AND id = ?1 AND body <> '')",
            &hook.id,
            hook.revision,
            from,
            until,
            json(&hook)
        ))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    id: String,
    kind: Kind,
    status: Status,
    hook_id: String,
    /// The key by which the job can be cancelled: a turn's root, or a chat's silence.
    holder: String,
    #[serde(flatten)]
    who: Who,
    channel: String,
    /// The connector that is to send a message, and how many of its bytes have gone out.
    #[serde(default)]
    connector_id: String,
    #[serde(default)]
    progress: u32,
    due_at: Time,
    attempts: u32,
    error: String,
    created_at: Time,
    /// The job's body, whose shape depends on its kind.
    work: Value,
}

impl Item for Job {
    const TABLE: Table = Table { name: "jobs", order: Order::AsStored, long: &["body"] };
    const IDENTITY: &[&str] = &["/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            id: String,
            kind: Word<Kind>,
            status: Word<Status>,
            hook_id: String,
            holder: String,
            character_id: String,
            user_id: String,
            conversation_id: String,
            channel: String,
            connector_id: String,
            progress: i64,
            due: Micros,
            attempts: i64,
            error: String,
            at: Micros,
            body: Json<Value>,
        }
        let item = |row: Row| Self {
            id: row.id,
            kind: row.kind.0,
            status: row.status.0,
            hook_id: row.hook_id,
            holder: row.holder,
            who: make!(Who {
                character_id: row.character_id,
                user_id: row.user_id,
                conversation_id: row.conversation_id
            }),
            channel: row.channel,
            connector_id: row.connector_id,
            progress: row.progress as u32,
            due_at: row.due.0,
            attempts: row.attempts as u32,
            error: row.error,
            created_at: row.at.0,
            work: row.body.0,
        };
        let columns = "SELECT id, kind, status, hook_id, holder, character_id, user_id, conversation_id, channel, due,
            attempts, error, at, body, connector_id, progress";
        // A hook gets its next cron time when it is saved.
        let is_own = |job: &Self| job.kind != Kind::Cron;
        sql!(columns).then(rows).each(item).map(move |jobs| jobs.into_iter().filter(is_own).collect())
    }

    fn store(self) -> Result<Commit, String> {
        let no_target = String::new;
        let target = match self.kind {
            Kind::Webhook => Webhook::deserialize(&self.work).map(|webhook| webhook.url),
            Kind::Message => OutboxMessage::deserialize(&self.work).map(|_| no_target()),
            Kind::Delay => Delayed::deserialize(&self.work).map(|_| no_target()),
            Kind::Speak => Speak::deserialize(&self.work).map(|_| no_target()),
            Kind::Postponed => Postponed::deserialize(&self.work).map(|_| no_target()),
            Kind::Idle | Kind::Tick | Kind::Upkeep | Kind::Summary => {
                Event::deserialize(&self.work).map(|_| no_target())
            }
            Kind::Cron | Kind::Sweep => Ok(no_target()),
        };
        Ok(vec![unless_stored(sql!(
            "INSERT INTO jobs (id, kind, status, hook_id, holder, target, character_id, user_id, conversation_id, channel,
                due, attempts, error, at, body, lease, connector_id, progress)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            self.id,
            word(&self.kind),
            word(&self.status),
            self.hook_id,
            self.holder,
            target.map_err(|cause| cause.to_string())?,
            self.who.character_id,
            self.who.user_id,
            self.who.conversation_id,
            self.channel,
            self.due_at,
            self.attempts,
            self.error,
            self.created_at,
            json(&self.work),
            self.kind.first_lease(),
            self.connector_id,
            self.progress
        ))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct PausedReceiver {
    url: String,
    paused_at: Time,
}

impl Item for PausedReceiver {
    const TABLE: Table = Table { name: "paused_receivers", order: Order::By(&["url"]), long: &["url"] };
    const IDENTITY: &[&str] = &["/url"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            url: String,
            at: Micros,
        }
        sql!("SELECT url, at").then(rows).each(|Row { url, at }| Self { url, paused_at: at.0 })
    }

    fn store(self) -> Result<Commit, String> {
        Ok(vec![unless_stored(sql!("INSERT INTO paused_receivers (url, at) VALUES (?, ?)", self.url, self.paused_at))])
    }
}
