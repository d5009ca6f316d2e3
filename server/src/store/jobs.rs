//! The one table of work that comes due later: webhooks, outbox messages, delayed steps and timers.

use super::{Filter, db::Row};
use crate::{json, prelude::*};

pub const WEBHOOK: &str = "webhook";
pub const MESSAGE: &str = "message";
pub const DELAY: &str = "delay";
pub const IDLE: &str = "idle";
/// A hook's next cron time, which becomes a [`TICK`] for each active conversation.
pub const CRON: &str = "cron";
pub const TICK: &str = "tick";

pub const PENDING: &str = "pending";
pub const DONE: &str = "done";
pub const FAILED: &str = "failed";

/// How long a message waits in the outbox.
pub const MESSAGE_LIFE: TimeDelta = TimeDelta::days(1);

const COLUMNS: &str = "id, kind, status, hook_id, due, attempts, error, at, body";

/// A job to queue.
pub struct NewJob<'a, T> {
    pub id: &'a str,
    pub kind: &'a str,
    pub hook_id: &'a str,
    /// The turn that queued it, if any.
    pub holder: &'a str,
    pub event: &'a Event,
    pub due: Time,
    pub body: &'a T,
}

/// A stored job.
pub struct Job(Row);

impl Job {
    pub fn id(&self) -> &str {
        self.0.text(1)
    }

    pub fn kind(&self) -> &str {
        self.0.text(2)
    }

    pub fn status(&self) -> &str {
        self.0.text(3)
    }

    pub fn hook_id(&self) -> &str {
        self.0.text(4)
    }

    pub fn due(&self) -> Time {
        self.0.time(5)
    }

    pub fn attempts(&self) -> u32 {
        self.0.int(6) as u32
    }

    pub fn error(&self) -> &str {
        self.0.text(7)
    }

    pub fn created_at(&self) -> Time {
        self.0.time(8)
    }

    pub fn body<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.0.json(9)
    }
}

/// The body of a [`WEBHOOK`].
#[derive(Serialize, Deserialize)]
pub struct Webhook {
    pub url: String,
    /// A reference to a stored secret, or empty.
    pub secret: String,
    pub body: String,
}

impl Tx<'_> {
    /// Does nothing if the id has been queued before, which is what keeps a regenerated turn from sending twice.
    pub fn queue<T: Serialize>(&self, job: &NewJob<T>) -> Result<()> {
        let sql = "INSERT INTO jobs (id, kind, status, hook_id, holder, character_id, user_id, channel, due, attempts, error, at, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '', ?, ?) ON CONFLICT (id) DO NOTHING";
        let Event { character_id, user_id, .. } = job.event;
        let channel = job.event.channel();
        self.tally.borrow_mut().jobs += u64::from(job.due <= self.now);
        let row = args![
            job.id,
            job.kind,
            PENDING,
            job.hook_id,
            job.holder,
            character_id,
            user_id,
            &*channel,
            job.due,
            self.now,
            json::text(job.body)
        ];
        self.db.execute(sql, row).map(drop)
    }

    /// Pending jobs of a kind whose time has come, the longest waiting first.
    pub fn due(&self, kind: &str, filter: Filter, limit: u32) -> Result<Vec<Job>> {
        let Filter { sql, mut args } =
            filter.equal(&[("kind", kind), ("status", PENDING)]).and("due <= ?", Some(self.now));
        args.push(limit.into());
        let rows =
            self.db.query(&format!("SELECT seq, {COLUMNS} FROM jobs WHERE {sql} ORDER BY due, seq LIMIT ?"), &args)?;
        Ok(rows.into_iter().map(Job).collect())
    }

    /// [`Self::due`], each counted as an attempt and hidden from other takers for the length of the lease.
    pub fn take_due(&self, kind: &str, filter: Filter, limit: u32, lease: TimeDelta) -> Result<Vec<Job>> {
        let jobs = self.due(kind, filter, limit)?;
        for job in &jobs {
            self.db.execute(
                "UPDATE jobs SET due = ?, attempts = attempts + 1 WHERE id = ?",
                args![self.now + lease, job.id()],
            )?;
        }
        Ok(jobs)
    }

    /// Newest first.
    pub fn jobs(&self, filter: Filter, page: &Page) -> Result<(Vec<Job>, Option<i64>)> {
        let (rows, cursor) = self.rows("jobs", COLUMNS, filter, page, 50)?;
        Ok((rows.into_iter().map(Job).collect(), cursor))
    }

    /// Says whether there is such a job.
    pub fn settle(&self, kind: &str, id: &str, status: &str, error: &str, due: Time) -> Result<bool> {
        self.tally.borrow_mut().jobs += u64::from(status == PENDING);
        let sql = "UPDATE jobs SET status = ?, error = ?, due = ? WHERE kind = ? AND id = ?";
        Ok(self.db.execute(sql, args![status, error, due, kind, id])? > 0)
    }

    pub fn drop_job(&self, id: &str) -> Result<u64> {
        self.db.execute("DELETE FROM jobs WHERE id = ?", args![id])
    }
}
