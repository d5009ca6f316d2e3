//! What characters say first, for bots to fetch.

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::service::{POLL, Service};
use chrono::TimeDelta;
use cuecard::{api::OutboxMessage, engine::clock};
use cuecard_store::tables::deliveries::{self, MessageFilter};
use cuecard_store::tables::jobs::{self, Job, Kind, Status};
use std::time::Duration;
use tokio::time::{Instant, timeout};

const BATCH: u32 = 100;

/// An empty id matches all that the caller may have.
pub struct Poll {
    pub character_id: String,
    pub channel: String,
    /// How long to wait for a message.
    pub wait: Duration,
    /// How long until a message that is not acknowledged comes again.
    pub lease: TimeDelta,
}

pub async fn poll(service: &Service, caller: &Caller, poll: Poll) -> Result<Vec<OutboxMessage>> {
    let Poll { character_id, channel, wait, lease } = poll;
    let limits = caller.key.as_ref().map(|key| (key.character_ids.clone(), key.channels.clone()));
    let (allowed_characters, allowed_channels) = limits.unwrap_or_default();
    let filter = MessageFilter { character_id, channel, allowed_characters, allowed_channels };
    let deadline = Instant::now() + wait;
    loop {
        let (queued, now) = (service.queued.notified(), clock::now());
        let mut taken = Vec::new();
        if service.store.read(deliveries::has_message(&filter, now)).await? {
            taken = service.write(deliveries::take_messages(&filter, BATCH, now, now + lease)).await?;
        }
        if !taken.is_empty() || Instant::now() >= deadline || service.stopping.is_cancelled() {
            return Ok(taken.iter().map(Job::body).collect::<Result<_, _>>()?);
        }
        _ = timeout(POLL, queued).await;
    }
}

/// Settles a message, so that it does not come again.
pub async fn acknowledge(service: &Service, caller: &Caller, id: &str) -> Result<()> {
    let addressee = service.store.read(deliveries::addressee(id)).await?;
    let addressee = addressee.ok_or_else(|| Error::NotFound("Message", "消息"))?;
    caller.check(&addressee.character_id, &addressee.channel)?;
    service.write(jobs::settle(Kind::Message, id, Status::Done, None, clock::now())).await?;
    Ok(())
}
