//! Keeps one task on this node for each connector that is switched on. It runs the connector while it has the lease.

use super::lease::Lease;
use super::onebot::OneBot;
use super::platform::{Lost, Platform};
use super::run::Run;
use super::settings::connect_alike;
use super::telegram::Telegram;
use super::{lanes, onebot};
use crate::service::{POLL, Service};
use cuecard::api::{Connector, ConnectorKind};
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

fn platform(service: &Service, connector: &Connector) -> Box<dyn Platform> {
    match connector.kind {
        ConnectorKind::Onebot => Box::new(OneBot::new(service, connector)),
        _ => Box::new(Telegram::new(service, connector)),
    }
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
            let run = Arc::new(Run::new(&service, &connector.id, platform(&service, &connector), stop.clone()));
            work(&run, &lease).await;
            lease.release().await;
        }
        stop.run_until_cancelled(sleep(STANDBY)).await;
    }
}

/// Returns when the connector is stopped or its lease is lost.
async fn work(run: &Arc<Run>, lease: &Lease<'_>) {
    let chats = async {
        run.stop.run_until_cancelled(sleep(lease.handover)).await;
        tokio::join!(lanes::answer(run), lanes::send(run))
    };
    let out_of_grace = async {
        run.stop.cancelled().await;
        sleep(GRACE).await;
    };
    tokio::select! {
        () = lease.keep(&run.inbox.status) => tracing::info!("a connector's lease has ended on this node"),
        () = listen(run) => {}
        _ = chats => {}
        () = out_of_grace => {}
    }
}

/// Connects again and again, and never returns.
async fn listen(run: &Run) {
    let (status, mut pause) = (&run.inbox.status, FIRST_PAUSE);
    loop {
        let lost = run.platform.listen(&run.inbox).await;
        pause = if status.is_connected() { FIRST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        let (error, wait) = match lost {
            Lost::Dropped => (None, FIRST_PAUSE),
            Lost::Unreachable(error) => (Some(error), pause),
            Lost::Refused(error, wait) => (Some(error), wait),
        };
        match error {
            Some(error) if status.failing(error.clone()) => tracing::warn!("a connector is down: {error}"),
            Some(_) => {}
            None => status.connecting(),
        }
        sleep(wait).await;
    }
}
