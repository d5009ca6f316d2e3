//! Webhooks: sending those that are due, and what the owner can see and do about them.

mod dispatch;
mod send;

pub use dispatch::dispatch;

use crate::error::{Error, Result};
use crate::service::Service;
use cuecard::api::{Delivery, DeliveryList, DeliveryStatus, Page, PausedReceiver};
use cuecard::{Message, engine::clock, make};
use cuecard_store::tables::deliveries;
use cuecard_store::tables::jobs::{self, Job, Kind, Status, Webhook};

/// Newest first.
pub async fn list(service: &Service, page: &Page) -> Result<DeliveryList> {
    let query = (deliveries::webhooks(page), deliveries::count_webhooks(), deliveries::paused());
    let (page, total, paused) = service.store.read(query).await?;
    let deliveries = page.items.into_iter().map(|job| delivery(job, &paused)).collect::<Result<_>>()?;
    Ok(make!(DeliveryList { deliveries, total: total as u64, next_cursor: page.next_cursor, paused }))
}

fn delivery(job: Job, paused_receivers: &[PausedReceiver]) -> Result<Delivery> {
    let Webhook { url, body, .. } = job.body()?;
    let status = match job.status() {
        Status::Pending => DeliveryStatus::Pending,
        Status::Done => DeliveryStatus::Delivered,
        Status::Failed => DeliveryStatus::Failed,
    };
    let Message { en: error, zh: error_zh } = job.error();
    let is_pending = status == DeliveryStatus::Pending;
    let paused = is_pending && paused_receivers.iter().any(|receiver| receiver.url == url);
    Ok(make!(Delivery {
        next_attempt_at: (is_pending && !paused).then(|| job.due()),
        created_at: job.created_at(),
        id: job.id,
        hook_id: job.hook_id,
        attempts: job.attempts as u32,
        error,
        error_zh,
        url,
        body,
        status,
        paused,
    }))
}

/// Sends a webhook again, under the same id. If its URL was paused, that is resumed too.
pub async fn resend(service: &Service, id: &str) -> Result<()> {
    let requeue = jobs::settle(Kind::Webhook, id, Status::Pending, None, clock::now());
    match service.write((requeue, deliveries::resume_receiver_of(id))).await? {
        (0, _) => Err(Error::NotFound("Delivery", "该投递")),
        _ => Ok(()),
    }
}

/// Lets the webhooks go that have waited since the URL answered 410.
pub async fn resume(service: &Service, url: &str) -> Result<()> {
    match service.write(deliveries::resume(url)).await? {
        0 => Err(Error::NotFound("Paused URL", "已暂停的地址")),
        _ => Ok(()),
    }
}
