//! The right to run a connector, which one node has at a time.

use super::status::Status;
use crate::error::Result;
use crate::service::Service;
use cuecard::engine::clock;
use cuecard::model::Time;
use cuecard_store::tables::connector_leases;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout, timeout_at};

/// If the node that runs a connector dies, another takes over after this long.
const LIFE: Duration = Duration::from_secs(7);
const RENEWAL: Duration = Duration::from_secs(2);
/// How long before its lease ends a node that could not renew it stops, which allows for clocks that differ.
const MARGIN: Duration = Duration::from_secs(1);

pub struct Lease<'a> {
    service: &'a Service,
    connector_id: &'a str,
    holder: i64,
    renewed: Instant,
    /// How long to wait before starting work, so that the node from which the lease was taken can notice and stop.
    pub handover: Duration,
}

impl<'a> Lease<'a> {
    /// Takes the lease, or returns `None` while another node has it. A node that the platform has dialled takes it even
    /// then, since only that node has the socket.
    pub async fn take(service: &'a Service, connector_id: &'a str) -> Result<Option<Self>> {
        let (renewed, now, holder) = (Instant::now(), clock::now(), fastrand::i64(..));
        let (expired_by, handover) = match service.store.read(connector_leases::get(connector_id, now)).await? {
            None => (now, Duration::ZERO),
            Some(other) if service.dials.has(connector_id) => (other.held_until, RENEWAL + MARGIN),
            Some(_) => return Ok(None),
        };
        let changed = service.store.write(connector_leases::take(connector_id, holder, end(), expired_by)).await?;
        Ok((changed > 0).then_some(Self { service, connector_id, holder, renewed, handover }))
    }

    /// Keeps renewing the lease, at once when the status changes, and returns when the lease is lost.
    pub async fn keep(&self, status: &Status) {
        let (mut renewed, mut health) = (self.renewed, status.watch());
        health.mark_changed();
        loop {
            _ = timeout(RENEWAL, health.changed()).await;
            let began = Instant::now();
            let renewal = connector_leases::renew(self.connector_id, self.holder, end(), &health.borrow_and_update());
            let deadline = renewed + LIFE - MARGIN;
            match timeout_at(deadline, self.service.store.write(renewal)).await {
                Ok(Ok(1..)) => renewed = began,
                Ok(Err(_)) if began < deadline => {
                    sleep(MARGIN / 4).await;
                    health.mark_changed();
                }
                _ => return,
            }
        }
    }

    /// Gives the lease back. If that fails, the lease expires by itself.
    pub async fn release(self) {
        _ = timeout(MARGIN, self.service.store.write(connector_leases::release(self.connector_id, self.holder))).await;
    }
}

fn end() -> Time {
    clock::now() + LIFE
}
