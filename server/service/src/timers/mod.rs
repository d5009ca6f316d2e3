//! Runs idle timers, cron timers and delayed steps once they have come due.

mod firing;
mod sweeping;

use crate::error::Result;
use crate::schedule;
use crate::service::Service;
use crate::state::{self, Context};
use cuecard::engine::{Rule, clock};
use cuecard_store::tables::jobs::{Job, Kind};
use firing::FireTimer;
use sweeping::SweepStep;

/// Sets every cron time anew, since the server may have been started in another time zone.
pub async fn rezone(service: &Service) -> Result<()> {
    service.write(schedule::rezone(&service.library(), clock::now())).await.map(drop)
}

/// Whether a job may wait for the helper model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// If a hook needs the helper model, the job changes nothing and is left to be run as a slow job.
    Quick,
    Slow,
}

pub(crate) async fn run(service: &Service, job: &Job, pace: Pace) -> Result<()> {
    match job.kind() {
        Kind::Cron | Kind::Sweep => state::run(service, SweepStep::new(job.clone())?, None).await,
        _ => state::run(service, FireTimer::new(job.clone(), pace)?, None).await,
    }
}

fn enabled_rule<'a>(context: &Context<'a>, job: &Job) -> Option<&'a Rule> {
    context.library.rules.get(&job.hook_id).map(AsRef::as_ref).filter(|rule| rule.hook.enabled)
}
