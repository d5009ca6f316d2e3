//! Starts the webhooks that are due. Each URL and each host has only a share of the slots, so one that hangs delays
//! no other.

use super::send::attempt;
use crate::error::Result;
use crate::service::{POLL, Service};
use chrono::TimeDelta;
use cuecard::engine::clock;
use cuecard_store::tables::{deliveries, jobs::Job};
use std::collections::HashMap;
use tokio::task::{Id, JoinSet};
use tracing::Instrument;
use url::Url;

const FOR_A_URL: usize = 16;
const FOR_A_HOST: usize = 128;
const IN_ALL: usize = 512;
/// If the node that took a webhook dies, another sends it after this long.
const LEASE: TimeDelta = TimeDelta::seconds(20);

/// The URL and the host whose limits a webhook counts against.
#[derive(Clone)]
struct Receiver {
    url: String,
    origin: String,
}

impl Receiver {
    fn new(url: String) -> Self {
        let origin = Url::parse(&url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        Self { url, origin }
    }

    /// How many more webhooks may go to it beside those under way.
    fn room<'a>(&self, under_way: impl Iterator<Item = &'a Self>) -> usize {
        let (mut for_url, mut for_host, mut in_all) = (FOR_A_URL, FOR_A_HOST, IN_ALL);
        for other in under_way {
            for_url = for_url.saturating_sub((other.url == self.url).into());
            for_host = for_host.saturating_sub((other.origin == self.origin).into());
            in_all = in_all.saturating_sub(1);
        }
        for_url.min(for_host).min(in_all)
    }
}

/// Runs until the server stops, and then waits for the webhooks under way.
pub async fn dispatch(service: Service) {
    let mut attempts = JoinSet::new();
    let mut under_way = HashMap::<Id, Receiver>::new();
    while !service.stopping.is_cancelled() {
        let taken = take_due(&service, &under_way).await;
        for job in taken.inspect_err(|error| tracing::debug!("webhooks wait: {error}")).unwrap_or_default() {
            let receiver = Receiver::new(job.target.clone());
            let span = tracing::info_span!("job", kind = "webhook", id = job.id, hook = job.hook_id);
            under_way.insert(attempts.spawn(attempt(service.clone(), job).instrument(span)).id(), receiver);
        }
        let first_ended = tokio::select! {
            Some(ended) = attempts.join_next_with_id() => Some(ended),
            () = tokio::time::sleep(POLL) => None,
        };
        for ended in first_ended.into_iter().chain(std::iter::from_fn(|| attempts.try_join_next_with_id())) {
            under_way.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
        }
    }
    while attempts.join_next().await.is_some() {}
}

async fn take_due(service: &Service, under_way: &HashMap<Id, Receiver>) -> Result<Vec<Job>> {
    let now = clock::now();
    let (mut takes, mut planned) = (Vec::new(), Vec::new());
    for receiver in service.store.read(deliveries::due_receivers(now)).await?.into_iter().map(Receiver::new) {
        let room = receiver.room(under_way.values().chain(&planned));
        if room > 0 {
            takes.push(deliveries::take_webhooks(&receiver.url, room as u32, now, now + LEASE));
            planned.extend(std::iter::repeat_n(receiver, room));
        }
    }
    if takes.is_empty() {
        return Ok(Vec::new());
    }
    Ok(service.store.write(takes).await?.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn busy(urls: impl Iterator<Item = String>) -> Vec<Receiver> {
        urls.flat_map(|url| std::iter::repeat_n(Receiver::new(url), FOR_A_URL)).collect()
    }

    #[test]
    fn a_full_url_leaves_room_on_its_host_and_a_full_host_leaves_room_for_others() {
        let room = |url: &str, under_way: &[Receiver]| Receiver::new(url.into()).room(under_way.iter());
        let one_url = busy(["http://a.test/0".into()].into_iter());
        assert_eq!([room("http://a.test/0", &one_url), room("http://a.test/1", &one_url)], [0, FOR_A_URL]);
        let one_host = busy((0..8).map(|path| format!("http://a.test/{path}")));
        assert_eq!([room("http://a.test/8", &one_host), room("http://b.test/", &one_host)], [0, FOR_A_URL]);
        assert_eq!(room("http://b.test/", &busy((0..32).map(|host| format!("http://{host}.test/")))), 0);
    }
}
