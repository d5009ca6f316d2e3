//! The jobs that wait for a model. A node holds each under a lease while it runs, so that no other calls the model too.

use super::jobs::{COLUMNS, Job, Kind, UNLEASED};
use crate::column::word;
use crate::{Query, Statement};
use cuecard::model::Time;

fn waiting(kinds: &[Kind], now: Time) -> Statement {
    let rest = sql!("AND status = 'pending' AND due <= ? AND lease BETWEEN ? AND ?", now, UNLEASED, now);
    sql!("FROM jobs WHERE kind IN").list(kinds.iter().map(word)).then(rest)
}

pub fn any_due(kinds: &[Kind], now: Time) -> impl Query<Output = bool> + use<> {
    sql!("SELECT seq AS number").then(waiting(kinds, now)).then(sql!("LIMIT 1")).number().map(|seq| seq > 0)
}

/// Takes the jobs that have waited longest. It counts an attempt at each, and leases it until `until`.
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

/// Turns a quick job into a slow one, for when its hooks need the helper model.
pub fn make_slow(job: &Job) -> Statement {
    sql!("UPDATE jobs SET lease = ? WHERE seq = ? AND lease = 0", UNLEASED, job.seq)
}

/// Ends the lease, so that any node may take the job.
pub fn release(job: &Job) -> Statement {
    sql!("UPDATE jobs SET lease = ? WHERE seq = ?", UNLEASED, job.seq)
}
