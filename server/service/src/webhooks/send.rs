//! One attempt at a webhook, signed as Standard Webhooks describes.

use crate::client::Forbidden;
use crate::library::Library;
use crate::service::Service;
use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, TimeDelta};
use cuecard::model::{Action, Time};
use cuecard::{Message, Problem, engine::clock, say, validate::secret_bytes};
use cuecard_store::causes;
use cuecard_store::tables::deliveries;
use cuecard_store::tables::jobs::{self, Job, Kind, Status, Webhook};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{StatusCode, header::RETRY_AFTER};
use std::{error::Error, fmt::Display, time::Duration};

const TIMEOUT: Duration = Duration::from_secs(15);
/// The seconds before each retry.
const BACK_OFF: [i64; 7] = [3, 15, 60, 300, 1800, 7200, 21_600];
const MAX_RETRY_AFTER: TimeDelta = TimeDelta::days(1);

struct Fault {
    cause: Message,
    next_step: NextStep,
}

enum NextStep {
    /// Worth another try, no sooner than this.
    Retry(TimeDelta),
    GiveUp,
    /// The receiver wants no more.
    Gone,
}

fn give_up(cause: Message) -> Fault {
    Fault { cause, next_step: NextStep::GiveUp }
}

fn unsendable(cause: impl Display) -> Fault {
    give_up(say!("the webhook cannot be sent: {cause}", "无法发送 Webhook：{cause}"))
}

fn no_secret() -> Fault {
    give_up(say!(
        "the webhook's secret is not stored here; enter it again",
        "这里没有保存该 Webhook 的密钥，请重新填写"
    ))
}

/// Sends a job that has just been taken, and stores what came of it.
pub async fn attempt(service: Service, job: Job) {
    let sent = send(&service, &job).await;
    let now = clock::now();
    let back_off = BACK_OFF.get((job.attempts - 1) as usize).copied().map(TimeDelta::seconds);
    let (status, outcome, due) = match (&sent, back_off) {
        (Ok(()), _) => (Status::Done, "done", now),
        (Err(Fault { next_step: NextStep::Retry(asked), .. }), Some(usual)) => {
            (Status::Pending, "retried", now + usual.max(*asked))
        }
        (Err(_), _) => (Status::Failed, "failed", now),
    };
    let pause =
        matches!(sent, Err(Fault { next_step: NextStep::Gone, .. })).then(|| deliveries::pause(&job.target, now));
    let error = sent.err().map(|fault| Problem::new("", "undelivered", fault.cause));
    service.metrics.webhooks.get_or_create(&[("outcome", outcome)]).inc();
    if let Some(error) = error.as_ref().filter(|_| status == Status::Failed) {
        tracing::warn!(error = error.message, is_paused = pause.is_some(), "a webhook failed");
    }
    let settle = jobs::settle(Kind::Webhook, &job.id, status, error.as_ref(), due);
    if let Err(error) = service.store.write((settle, pause)).await {
        tracing::debug!("a webhook will be sent again, since its outcome was not stored: {error}");
    }
}

async fn send(service: &Service, job: &Job) -> Result<(), Fault> {
    let webhook: Webhook = job.body().map_err(unsendable)?;
    let url = webhook.url.parse().map_err(unsendable)?;
    service.clients.guard.check_url(&url).map_err(|forbidden| give_up(forbidden.message()))?;
    let timestamp = clock::now().timestamp().to_string();
    let mut request = service.clients.for_webhooks().map_err(unsendable)?.post(url).timeout(TIMEOUT);
    if !webhook.secret.is_empty() {
        // Another node may have stored the secret, and queued this, a moment ago.
        let library = match service.library() {
            library if library.secrets.get(&webhook.secret).is_some() => library,
            library => service.refresh().await.unwrap_or(library),
        };
        let secret = secret_of(&library, &webhook).ok_or_else(no_secret)?;
        request = request
            .header("webhook-signature", signatures(secret, &[job.id.as_str(), &timestamp, &webhook.body].join(".")));
    }
    let request = request
        .header("content-type", "application/json")
        .header("webhook-id", &job.id)
        .header("webhook-timestamp", timestamp);
    let response = request.body(webhook.body).send().await.map_err(unreached)?;
    let next_step = match response.status() {
        status if status.is_success() => return Ok(()),
        StatusCode::GONE => NextStep::Gone,
        _ => {
            let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
            NextStep::Retry(asked.and_then(|text| retry_after(text, clock::now())).unwrap_or_default())
        }
    };
    let status = response.status();
    Err(Fault { cause: say!("the receiver answered {status}", "接收方的回答是 {status}"), next_step })
}

fn unreached(error: reqwest::Error) -> Fault {
    let mut sources = std::iter::successors(error.source(), |cause| Error::source(*cause));
    if let Some(forbidden) = sources.find_map(|cause| cause.downcast_ref::<Forbidden>()) {
        return give_up(forbidden.message());
    }
    let cause = if error.is_timeout() {
        let seconds = TIMEOUT.as_secs();
        say!("the receiver timed out after {seconds} seconds", "接收方在 {seconds} 秒内没有回答")
    } else {
        let detail = causes(&error.without_url());
        say!("the receiver could not be reached: {detail}", "无法连接接收方：{detail}")
    };
    Fault { cause, next_step: NextStep::Retry(TimeDelta::zero()) }
}

/// Returns the secret to sign with. If the webhook's own has been replaced and deleted since it was queued, it takes
/// the one that a hook now has for the same URL.
fn secret_of<'a>(library: &'a Library, webhook: &Webhook) -> Option<&'a str> {
    let current = |action: &Action| match action {
        Action::Webhook { url, secret, .. } if *url == webhook.url => library.secrets.get(secret),
        _ => None,
    };
    let held = library.secrets.get(&webhook.secret).or_else(|| library.actions().find_map(current));
    held.map(|held| held.secret.as_str())
}

/// A secret without the `whsec_` prefix is its own key. If it is base64, Standard Webhooks' libraries decode it all
/// the same, so the header then holds a signature for each reading.
fn signatures(secret: &str, signed: &str) -> String {
    let keys = [secret_bytes(secret), secret_bytes(&format!("whsec_{secret}"))];
    let sign = |key: Vec<u8>| {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).ok()?.chain_update(signed);
        Some(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
    };
    keys.into_iter().flatten().filter_map(sign).collect::<Vec<_>>().join(" ")
}

/// Reads a `Retry-After` header, which is a number of seconds or a date.
fn retry_after(text: &str, now: Time) -> Option<TimeDelta> {
    let wait = match text.trim().parse::<u64>() {
        Ok(seconds) => TimeDelta::seconds(seconds.min(u32::MAX.into()) as i64),
        Err(_) => DateTime::parse_from_rfc2822(text.trim()).ok()?.to_utc() - now,
    };
    Some(wait.min(MAX_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_base64_secret_is_signed_both_ways() {
        let (as_text, decoded) = (signatures("a key", "body"), signatures("whsec_YSBrZXk=", "body"));
        assert_eq!((&as_text, as_text.matches("v1,").count()), (&decoded, 1));
        let bare = signatures("YSBrZXk=", "body");
        let (first, second) = bare.split_once(' ').unwrap();
        assert_eq!((first, second), (signatures("whsec_WVNCclpYaz0=", "body").as_str(), decoded.as_str()));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_a_day() {
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        let waits =
            ["8", "Tue, 01 Jan 2030 00:02:00 GMT", "99999999999999999", "soon"].map(|text| retry_after(text, now));
        assert_eq!(waits.map(|wait| wait.map(|wait| wait.num_seconds())), [Some(8), Some(120), Some(86_400), None]);
    }
}
