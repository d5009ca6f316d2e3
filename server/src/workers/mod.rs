//! What the server does by itself. Every node runs all of it, and the store sees that each job runs once.

mod retention;
mod webhooks;

use crate::store::{Filter, POLL, jobs};
use crate::{prelude::*, runtime};

const BATCH: u32 = 128;

pub fn start(app: &App) {
    repeat(app, POLL, |app| async move { app.store.refresh().await.map(|()| false) });
    repeat(app, POLL, run_due);
    let slots = webhooks::slots();
    repeat(app, POLL, move |app| webhooks::send_due(app, slots.clone()));
    repeat(app, Duration::from_secs(1), retention::by_count);
    repeat(app, Duration::from_secs(60), retention::by_age);
}

/// Runs `round` until the server stops: again at once while it says that there is more, and otherwise after a pause.
fn repeat<F: Future<Output = Result<bool>> + Send>(
    app: &App,
    pause: Duration,
    round: impl Fn(App) -> F + Send + 'static,
) {
    let app = app.clone();
    app.tasks.clone().spawn(async move {
        while !app.stopping.is_cancelled() {
            if !round(app.clone())
                .await
                .inspect_err(|failure| tracing::debug!("background work waits: {failure}"))
                .unwrap_or(false)
            {
                app.stopping.run_until_cancelled(tokio::time::sleep(pause)).await;
            }
        }
    });
}

/// Runs the timers and delayed steps that are due, together, so that they share commits.
async fn run_due(app: App) -> Result<bool> {
    let kinds = [jobs::DELAY, jobs::IDLE, jobs::CRON, jobs::TICK];
    let find = move |tx: &Tx| kinds.iter().map(|kind| tx.due(kind, Filter::any(), BATCH)).collect::<Result<Vec<_>>>();
    let due: Vec<_> = app.store.read(find).await?.into_iter().flatten().collect();
    let runs = due.iter().map(|job| run(&app, job.kind().into(), job.id().into()));
    futures::future::try_join_all(runs).await.map(|ran| !ran.is_empty())
}

async fn run(app: &App, kind: String, id: String) -> Result<()> {
    let job = (kind.clone(), id.clone());
    match app.transact(move |tx, attempt| runtime::run_job(tx, attempt, &job.0, &job.1)).await {
        // A job that can never run must not hold up those behind it.
        Err(failure) if failure.parts().0 != StatusCode::SERVICE_UNAVAILABLE => {
            tracing::error!(job = id, "a job failed: {failure}");
            app.store.write(move |tx| tx.settle(&kind, &id, jobs::FAILED, &failure.to_string(), tx.now)).await.map(drop)
        }
        outcome => outcome,
    }
}
