//! Sends queued webhooks, signed as Standard Webhooks describes.

use crate::outward::guard::Forbidden;
use crate::store::jobs::{self, Job, Webhook};
use crate::{failure::causes, prelude::*, store::Filter};
use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use std::error::Error;
use tokio::sync::Semaphore;

const AT_ONCE: usize = 128;
const TIMEOUT: Duration = Duration::from_secs(15);
/// If the node that took a webhook dies, another sends it after this long.
const LEASE: TimeDelta = TimeDelta::seconds(20);
/// The seconds before each retry.
const BACK_OFF: [i64; 7] = [3, 15, 60, 300, 1800, 7200, 21_600];

enum Fault {
    ForNow(String),
    ForGood(String),
}

pub fn slots() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(AT_ONCE))
}

/// Starts to send as many as there are free slots for. Says whether it started any.
pub async fn send_due(app: App, slots: Arc<Semaphore>) -> Result<bool> {
    let free = slots.available_permits() as u32;
    if free == 0 || app.store.read(|tx| tx.due(jobs::WEBHOOK, Filter::any(), 1)).await?.is_empty() {
        return Ok(false);
    }
    for job in app.store.write(move |tx| tx.take_due(jobs::WEBHOOK, Filter::any(), free, LEASE)).await? {
        let (app, slot) = (app.clone(), slots.clone().acquire_owned().await);
        app.tasks.clone().spawn(async move {
            _ = attempt(&app, job).await;
            drop(slot);
        });
    }
    Ok(true)
}

async fn attempt(app: &App, job: Job) -> Result<bool> {
    let (status, error, wait) = match (send(app, &job).await, BACK_OFF.get(job.attempts() as usize)) {
        (Ok(()), _) => (jobs::DONE, String::new(), 0),
        (Err(Fault::ForNow(error)), Some(wait)) => (jobs::PENDING, error, *wait),
        (Err(Fault::ForNow(error) | Fault::ForGood(error)), _) => (jobs::FAILED, error, 0),
    };
    app.store
        .metrics
        .webhooks
        .get_or_create(&[("outcome", if status == jobs::PENDING { "retried" } else { status })])
        .inc();
    if status == jobs::FAILED {
        tracing::warn!(hook = job.hook_id(), error, "a webhook failed");
    }
    app.store
        .write(move |tx| tx.settle(jobs::WEBHOOK, job.id(), status, &error, tx.now + TimeDelta::seconds(wait)))
        .await
}

fn for_good(cause: impl std::fmt::Display) -> Fault {
    Fault::ForGood(cause.to_string())
}

async fn send(app: &App, job: &Job) -> Result<(), Fault> {
    let Webhook { url, secret, body } = job.body().map_err(for_good)?;
    let url = url.parse().map_err(for_good)?;
    app.clients.guard.check_url(&url).map_err(for_good)?;
    let timestamp = clock::now().timestamp().to_string();
    let mut request = app.clients.for_webhooks().map_err(for_good)?.post(url).timeout(TIMEOUT);
    if !secret.is_empty() {
        let key = app.library().secrets.get(&secret).and_then(|held| validate::secret_bytes(&held.secret));
        let key = key.ok_or_else(|| for_good("the webhook's secret is not stored here; enter it again"))?;
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).map_err(for_good)?;
        let signature = mac.chain_update([job.id(), &timestamp, &body].join(".")).finalize().into_bytes();
        request = request.header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
    }
    let request = request
        .header("content-type", "application/json")
        .header("webhook-id", job.id())
        .header("webhook-timestamp", timestamp);
    let response = request.body(body).send().await.map_err(|error| {
        match std::iter::successors(error.source(), |cause| Error::source(*cause)).find(|cause| cause.is::<Forbidden>())
        {
            Some(forbidden) => for_good(forbidden),
            None => Fault::ForNow(causes(&error.without_url())),
        }
    })?;
    match response.status() {
        status if status.is_success() => Ok(()),
        status @ StatusCode::GONE => Err(for_good(format!("the receiver answered {status}"))),
        status => Err(Fault::ForNow(format!("the receiver answered {status}"))),
    }
}
