//! The jobs that wait for a model. A node holds each under a lease while it runs, so that no other calls the model too.

use super::jobs::{COLUMNS, Job, Kind};
use crate::column::word;
use crate::{Query, Statement};
use cuecard::model::Time;

/// The `lease` of a slow job that no node holds. That of a quick job is 0.
pub(crate) const FREE: i64 = 1;

fn waiting(kinds: &[Kind], now: Time) -> Statement {
    let rest = sql!("AND status = 'pending' AND due <= ? AND lease BETWEEN ? AND ?", now, FREE, now);
    sql!("FROM jobs WHERE kind IN").list(kinds.iter().map(word)).then(rest)
}

pub fn any_due(kinds: &[Kind], now: Time) -> impl Query<Output = bool> + use<> {
    sql!("SELECT seq AS number").then(waiting(kinds, now)).then(sql!("LIMIT 1")).number().map(|seq| seq > 0)
}

/// Counts an attempt at the jobs that have waited longest, and holds them `until` then.
pub fn take(kinds: &[Kind], limit: u32, now: Time, until: Time) -> impl Query<Output = Vec<Job>> + use<> {
    // PostgreSQL checks the outer condition again once it has waited for a row, so two nodes never take the same job.
    sql!("UPDATE jobs SET lease = ?, attempts = attempts + 1 WHERE seq IN (SELECT seq", until)
        .then(waiting(kinds, now))
        .then(sql!(format!("ORDER BY due, seq LIMIT ?) AND lease <= ? RETURNING {COLUMNS}"), limit, now))
        .rows()
}

pub fn hold(job: &Job, until: Time) -> Statement {
    sql!("UPDATE jobs SET lease = ? WHERE seq = ?", until, job.seq)
}

/// For a quick job that has come to a question.
pub fn make_slow(job: &Job) -> Statement {
    sql!("UPDATE jobs SET lease = ? WHERE seq = ? AND lease = 0", FREE, job.seq)
}

/// Leaves the job to any node.
pub fn release(job: &Job) -> Statement {
    sql!("UPDATE jobs SET lease = ? WHERE seq = ?", FREE, job.seq)
}
