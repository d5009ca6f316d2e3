//! Runs the jobs that have come due. Every node does, and each job runs once.
//!
//! A round waits for its quick jobs. One that calls a model runs on by itself under a lease, in a lane for its kind, so
//! that a slow model holds up neither the timers nor the other kinds.

use crate::error::{Error, Result};
use crate::memory::{summary, upkeep};
use crate::service::Service;
use crate::speech;
use crate::timers::{self, Pace};
use chrono::TimeDelta;
use cuecard::{Problem, engine::clock};
use cuecard_store::tables::jobs::{self, Job, Kind, Status};
use cuecard_store::tables::slow_jobs;
use futures::{StreamExt, stream};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tracing::Instrument;

const QUICK: [Kind; 6] = [Kind::Delay, Kind::Idle, Kind::Cron, Kind::Sweep, Kind::Tick, Kind::Postponed];
/// How many quick jobs of a kind one round takes.
const BATCH: u32 = 256;
/// How many quick jobs run together, so that they share commits and yet leave room for requests.
const AT_ONCE: usize = 12;

const LANES: [&[Kind]; 3] = [&[Kind::Delay, Kind::Idle, Kind::Tick], &[Kind::Speak], &[Kind::Upkeep, Kind::Summary]];
/// How many jobs of a lane one node runs at a time.
const LANE_WIDTH: usize = 32;
/// If the node that took a slow job dies, another runs it after this long.
const LEASE: TimeDelta = TimeDelta::seconds(20);
const RENEWAL: Duration = Duration::from_secs(5);
/// How long a job waits after its model was away, the first time and the second. Then it is given up.
const RETRIES: [TimeDelta; 2] = [TimeDelta::seconds(30), TimeDelta::minutes(5)];

/// The free places in each of [`LANES`].
#[derive(Clone)]
pub struct Lanes([Arc<Semaphore>; LANES.len()]);

impl Default for Lanes {
    fn default() -> Self {
        Self(LANES.map(|_| Arc::new(Semaphore::new(LANE_WIDTH))))
    }
}

/// Runs the quick jobs that are due, and starts the slow ones. Returns whether there were any quick ones.
pub async fn run(service: &Service, lanes: &Lanes) -> Result<bool> {
    let now = clock::now();
    let quick = Vec::from(QUICK.map(|kind| jobs::due(kind, now, BATCH)));
    let (quick, has_slow) = service.store.read((quick, slow_jobs::any_due(&LANES.concat(), now))).await?;
    if has_slow {
        start_slow(service, lanes).await?;
    }
    let runs: Vec<_> = quick.into_iter().flatten().map(|job| run_quick(service, job)).collect();
    let outcomes: Vec<Result<()>> = stream::iter(runs).buffer_unordered(AT_ONCE).collect().await;
    let has_run = !outcomes.is_empty();
    outcomes.into_iter().collect::<Result<()>>().map(|()| has_run)
}

async fn run_quick(service: &Service, job: Job) -> Result<()> {
    match timers::run(service, &job, Pace::Quick).instrument(tracing::info_span!("job", id = job.id)).await {
        // A job that can never run must not hold up those behind it.
        Err(error) if !error.is_transient() => give_up(service, &job, &error).await,
        outcome => outcome,
    }
}

async fn start_slow(service: &Service, lanes: &Lanes) -> Result<()> {
    let now = clock::now();
    let take = |(kinds, places): (&&[Kind], &Arc<Semaphore>)| {
        slow_jobs::take(kinds, places.available_permits() as u32, now, now + LEASE)
    };
    let takes: Vec<_> = LANES.iter().zip(&lanes.0).map(take).collect();
    for (jobs, places) in service.write(takes).await?.into_iter().zip(&lanes.0) {
        for job in jobs {
            let place = places.clone().acquire_owned().await.map_err(Error::internal)?;
            let (shared, span) = (service.clone(), tracing::info_span!("job", id = job.id));
            let work = async move {
                if let Err(error) = run_slow(&shared, &job).await {
                    tracing::debug!("a job runs again once its lease is over: {error}");
                }
                drop(place);
            };
            service.tasks.spawn(work.instrument(span));
        }
    }
    Ok(())
}

async fn run_slow(service: &Service, job: &Job) -> Result<()> {
    let work = async {
        match job.kind() {
            Kind::Speak => speech::run(service, job).await,
            Kind::Upkeep => upkeep::run(service, job).await,
            Kind::Summary => summary::run(service, job).await,
            _ => timers::run(service, job, Pace::Slow).await,
        }
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = service.stopping.cancelled() => Ok(()),
        () = keep_lease(service, job) => Ok(()),
    };
    let retry = RETRIES.get((job.attempts as usize).saturating_sub(1));
    match (outcome, retry) {
        (Ok(()), _) => {}
        (Err(error), _) if error.is_transient() => return Err(error),
        (Err(Error::Model(error)), Some(wait)) if error.calls_for_fallback() => {
            tracing::warn!("a job is tried again later, since its model failed: {error}");
            service.write(jobs::postpone(job, clock::now() + *wait)).await?;
        }
        (Err(error), _) => give_up(service, job, &error).await?,
    }
    service.write(slow_jobs::release(job)).await.map(drop)
}

/// Renews the job's lease for as long as it is polled.
async fn keep_lease(service: &Service, job: &Job) {
    loop {
        tokio::time::sleep(RENEWAL).await;
        // A failure is not fatal, since there are more renewals before the lease ends.
        _ = service.store.write(slow_jobs::hold(job, clock::now() + LEASE)).await;
    }
}

async fn give_up(service: &Service, job: &Job, error: &Error) -> Result<()> {
    tracing::error!(job = job.id, "a job failed: {error}");
    let cause = Problem::new("", "job_failed", error.message());
    let settle = jobs::settle(job.kind(), &job.id, Status::Failed, Some(&cause), clock::now());
    service.write((settle, speech::uncount(job))).await.map(drop)
}
