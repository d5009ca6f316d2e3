//! What leaves the server later: messages that a bot fetches, and webhooks.

use super::prelude::*;
use crate::store::jobs::{self, Job, Webhook};
use crate::store::{Filter, POLL};
use tokio::time::{Instant, timeout};

pub fn routes() -> Routes {
    route_list![poll, acknowledge, deliveries, resend]
}

#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct Poll {
    /// Seconds to wait for a message, at most 120.
    wait: f64,
    /// Seconds until an unsettled message comes again; 60 if absent.
    lease: Option<f64>,
    channel: String,
    character_id: String,
}

impl Poll {
    fn filter(&self, now: Time) -> Filter<'_> {
        Filter::new("at > ?", args![now - jobs::MESSAGE_LIFE])
            .equal(&[("channel", &self.channel), ("character_id", &self.character_id)])
    }
}

/// Wait for messages that characters send first
#[utoipa::path(get, path = "/api/outbox", params(Poll), responses((status = 200, body = Outbox)))]
async fn poll(app: App, Query(poll): Query<Poll>) -> Reply<Outbox> {
    let deadline = Instant::now() + Duration::from_secs_f64(poll.wait.clamp(0.0, 120.0));
    let (lease, poll) = (clock::seconds(poll.lease.unwrap_or(60.0).clamp(1.0, 86_400.0)), Arc::new(poll));
    loop {
        let (queued, looking, taking) = (app.store.queued.notified(), poll.clone(), poll.clone());
        let mut taken = Vec::new();
        if !app.store.read(move |tx| tx.due(jobs::MESSAGE, looking.filter(tx.now), 1)).await?.is_empty() {
            taken = app.store.write(move |tx| tx.take_due(jobs::MESSAGE, taking.filter(tx.now), 100, lease)).await?;
        }
        if !taken.is_empty() || Instant::now() >= deadline || app.stopping.is_cancelled() {
            return Ok(Json(make!(Outbox {
                total: taken.len() as u64,
                messages: taken.iter().map(Job::body).collect::<Result<_>>()?
            })));
        }
        _ = timeout(POLL, queued).await;
    }
}

/// Settle a message, so that it does not come again
#[utoipa::path(post, path = "/api/outbox/{id}/ack", responses((status = 200, body = Success)))]
async fn acknowledge(app: App, Path(id): Path) -> Reply<Success> {
    let found = app.store.write(move |tx| tx.settle(jobs::MESSAGE, &id, jobs::DONE, "", tx.now)).await?;
    found.then(|| Json(Success::default())).ok_or_else(|| Failure::missing("Message", "消息"))
}

fn delivery(job: &Job) -> Result<Delivery> {
    let Webhook { url, body, .. } = job.body()?;
    let status = match job.status() {
        jobs::DONE => DeliveryStatus::Delivered,
        jobs::FAILED => DeliveryStatus::Failed,
        _ => DeliveryStatus::Pending,
    };
    Ok(make!(Delivery {
        id: job.id().into(),
        hook_id: job.hook_id().into(),
        url,
        body,
        status,
        attempts: job.attempts(),
        error: job.error().into(),
        next_attempt_at: (status == DeliveryStatus::Pending).then(|| job.due()),
        created_at: job.created_at(),
    }))
}

/// List webhooks, newest first
#[utoipa::path(get, path = "/api/deliveries", params(Page), responses((status = 200, body = DeliveryList)))]
async fn deliveries(app: App, Query(page): Query<Page>) -> Reply<DeliveryList> {
    let list = move |tx: &Tx| {
        let filter = Filter::new("kind = ?", args![jobs::WEBHOOK]);
        let (total, (jobs, next_cursor)) = (tx.count("jobs", &filter)?, tx.jobs(filter, &page)?);
        Ok(make!(DeliveryList { deliveries: jobs.iter().map(delivery).collect::<Result<_>>()?, total, next_cursor }))
    };
    app.store.read(list).await.map(Json)
}

/// Send a webhook again, under the same id
#[utoipa::path(post, path = "/api/deliveries/{id}/resend", responses((status = 200, body = Success)))]
async fn resend(app: App, Path(id): Path) -> Reply<Success> {
    let found = app.store.write(move |tx| tx.settle(jobs::WEBHOOK, &id, jobs::PENDING, "", tx.now)).await?;
    found.then(|| Json(Success::default())).ok_or_else(|| Failure::missing("Delivery", "该投递"))
}
