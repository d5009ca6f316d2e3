//! Runs one task, a lane, for each chat that has work. One chat's work runs in order, and different chats' side by
//! side. The database says which chats have work, so a node that takes a connector over goes on where the last one
//! stopped.

use super::running::RunningConnector;
use super::{answering, sending};
use crate::error::Result;
use crate::service::POLL;
use cuecard::engine::clock;
use cuecard_store::Query;
use cuecard_store::tables::{inbox, outgoing};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::{Id, JoinSet};
use tokio::time::sleep;
use tracing::Instrument;

/// How many chats are worked on at a time. The others wait in the database.
const AT_ONCE: usize = 1000;
/// A short pause between reads of the busy chats, so that a burst of messages costs one read.
const READ_INTERVAL: Duration = Duration::from_millis(5);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// Answers waiting messages until the connector stops. A turn that this cuts short is later taken again from its start.
pub async fn answer(running: &Arc<RunningConnector>) {
    let lane = |running: Arc<RunningConnector>, chat: String| async move { answering::drain(&running, &chat).await };
    dispatch(running, &running.inbox.filled, || inbox::busy_chats(&running.id), lane).await.shutdown().await;
}

/// Sends queued messages until the connector stops. A message that is under way then is waited for, so that it is not
/// sent twice.
pub async fn send(running: &Arc<RunningConnector>) {
    let lane = |running: Arc<RunningConnector>, chat: String| async move { sending::drain(&running, &chat).await };
    let mut lanes =
        dispatch(running, &running.service.queued, || outgoing::busy_chats(&running.id, clock::now()), lane).await;
    while lanes.join_next().await.is_some() {}
}

/// Starts a lane for each busy chat that has none, until the connector stops. Returns the lanes that are still running.
async fn dispatch<Q, F>(
    running: &Arc<RunningConnector>,
    news: &Notify,
    busy_chats: impl Fn() -> Q,
    lane: impl Fn(Arc<RunningConnector>, String) -> F,
) -> JoinSet<()>
where
    Q: Query<Output = Vec<String>>,
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (mut lanes, mut chats, mut has_lane) = (JoinSet::new(), HashMap::<Id, String>::new(), HashSet::new());
    while !running.stop.is_cancelled() {
        let notified = news.notified();
        // While the database is away, there is nothing to do but wait.
        for chat in running.service.store.read(busy_chats()).await.unwrap_or_default() {
            if has_lane.len() < AT_ONCE && has_lane.insert(chat.clone()) {
                let work = paced(lane(running.clone(), chat.clone())).in_current_span();
                chats.insert(lanes.spawn(work).id(), chat);
            }
        }
        sleep(READ_INTERVAL).await;
        let first_ended = tokio::select! {
            Some(ended) = lanes.join_next_with_id() => Some(ended),
            () = notified => None,
            () = sleep(POLL) => None,
        };
        for ended in first_ended.into_iter().chain(std::iter::from_fn(|| lanes.try_join_next_with_id())) {
            let chat = chats.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            has_lane.remove(&chat.unwrap_or_default());
        }
    }
    lanes
}

/// Runs a lane, and pauses after a failure so that the lane is not started again at once.
async fn paced(lane: impl Future<Output = Result<()>>) {
    if let Err(error) = lane.await {
        tracing::debug!("a chat waits: {error}");
        sleep(PAUSE_AFTER_ERROR).await;
    }
}
