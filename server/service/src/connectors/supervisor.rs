//! Keeps one task on this node for each connector that is switched on. It runs the connector while it has the lease.

use super::kinds::describe;
use super::lease::Lease;
use super::platform::Disconnect;
use super::running::RunningConnector;
use super::settings::connect_alike;
use super::{lanes, onebot};
use crate::service::{POLL, Service};
use cuecard::api::Connector;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

/// How often a node looks whether a connector's lease is free.
const STANDBY: Duration = Duration::from_millis(500);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a connector that is stopped waits to learn whether the messages under way have arrived.
const GRACE: Duration = Duration::from_secs(5);

struct Task {
    connector: Connector,
    stop: CancellationToken,
    handle: JoinHandle<()>,
}

/// Runs until the server stops. A connector's new task starts only once its old one has ended.
pub async fn supervise(service: Service) {
    let mut tasks = HashMap::<String, Task>::new();
    while !service.stopping.is_cancelled() {
        let library = service.library();
        for (id, task) in &tasks {
            if !library.connectors.get(id).is_some_and(|now| now.enabled && connect_alike(now, &task.connector)) {
                task.stop.cancel();
            }
        }
        tasks.retain(|_, task| !task.handle.is_finished());
        for connector in library.connectors.iter().filter(|connector| connector.enabled) {
            tasks.entry(connector.id.clone()).or_insert_with(|| start(&service, connector));
        }
        drop(library);
        service.dials.retain(|id, token| onebot::is_welcome(&service.library(), id, token));
        service.stopping.run_until_cancelled(sleep(POLL)).await;
    }
}

fn start(service: &Service, connector: &Connector) -> Task {
    let stop = service.stopping.child_token();
    let task = stand_by(service.clone(), connector.clone(), stop.clone());
    let handle = service.tasks.spawn(task.instrument(tracing::info_span!("connector", id = connector.id)));
    Task { connector: connector.clone(), stop, handle }
}

async fn stand_by(service: Service, connector: Connector, stop: CancellationToken) {
    while !stop.is_cancelled() {
        if let Ok(Some(lease)) = Lease::take(&service, &connector.id).await {
            let platform = (describe(connector.kind).open)(&service, &connector);
            let running = Arc::new(RunningConnector::new(&service, &connector.id, platform, stop.clone()));
            work(&running, &lease).await;
            lease.release().await;
        }
        stop.run_until_cancelled(sleep(STANDBY)).await;
    }
}

/// Runs the connector until it is stopped or its lease is lost.
async fn work(running: &Arc<RunningConnector>, lease: &Lease<'_>) {
    let chats = async {
        running.stop.run_until_cancelled(sleep(lease.handover)).await;
        tokio::join!(lanes::answer(running), lanes::send(running))
    };
    let out_of_grace = async {
        running.stop.cancelled().await;
        sleep(GRACE).await;
    };
    tokio::select! {
        () = lease.keep(&running.inbox.status) => tracing::info!("a connector's lease has ended on this node"),
        () = listen(running) => {}
        _ = chats => {}
        () = out_of_grace => {}
    }
}

/// Connects again and again, and never returns.
async fn listen(running: &RunningConnector) {
    let (status, mut pause) = (&running.inbox.status, FIRST_PAUSE);
    loop {
        let disconnect = running.platform.listen(&running.inbox).await;
        pause = if status.is_connected() { FIRST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        let (error, wait) = match disconnect {
            Disconnect::Dropped => (None, FIRST_PAUSE),
            Disconnect::Unreachable(error) => (Some(error), pause),
            Disconnect::Refused(error, wait) => (Some(error), wait),
        };
        match error {
            Some(error) if status.failing(error.clone()) => tracing::warn!("a connector is down: {error}"),
            Some(_) => {}
            None => status.connecting(),
        }
        sleep(wait).await;
    }
}
