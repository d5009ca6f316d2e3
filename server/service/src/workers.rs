//! What the server does by itself. Every node runs all of it, and the store sees that each job runs once.

use crate::error::Result;
use crate::service::{POLL, Service};
use crate::{connectors, due_jobs, memory, retention, trash, turns, webhooks};
use std::time::Duration;

pub fn start(service: &Service) {
    let seconds = Duration::from_secs;
    repeat(service, POLL, |service| async move { service.refresh().await.map(|_| false) });
    let lanes = due_jobs::Lanes::default();
    repeat(service, POLL, move |service| {
        let lanes = lanes.clone();
        async move { due_jobs::run(&service, &lanes).await }
    });
    repeat(service, POLL, |service| async move { memory::embedding::catch_up(&service).await });
    repeat(service, seconds(5), |service| async move { turns::expire(&service).await });
    repeat(service, seconds(1), |service| async move { retention::limit_history(&service).await });
    repeat(service, seconds(10), |service| async move { retention::limit_jobs(&service).await });
    repeat(service, seconds(60), |service| async move { retention::expire_history(&service).await });
    repeat(service, seconds(600), |service| async move { retention::expire_transcripts(&service).await });
    repeat(service, seconds(15), |service| async move { retention::drop_unused_secrets(&service).await });
    repeat(service, seconds(60), |service| async move { trash::expire(&service).await.map(|()| false) });
    service.tasks.spawn(webhooks::dispatch(service.clone()));
    service.tasks.spawn(connectors::supervise(service.clone()));
}

/// Runs `round` until the server stops: again at once while it says that there is more, and otherwise after a pause.
fn repeat<F: Future<Output = Result<bool>> + Send>(
    service: &Service,
    pause: Duration,
    round: impl Fn(Service) -> F + Send + 'static,
) {
    let (tasks, service) = (&service.tasks, service.clone());
    tasks.spawn(async move {
        while !service.stopping.is_cancelled() {
            match round(service.clone()).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::debug!("background work waits: {error}"),
            }
            service.stopping.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
    });
}
