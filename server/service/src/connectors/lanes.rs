//! One chat's work runs in order, and different chats' side by side. The database says which chats have any, so a
//! node that takes a connector over goes on where the last one stopped.

use super::run::Run;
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
/// Gathers the news of a busy moment into one read.
const BREATHER: Duration = Duration::from_millis(5);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(1);

/// A turn that is cut short when the connector stops is taken again from its start.
pub async fn answer(run: &Arc<Run>) {
    let lane = |run: Arc<Run>, chat: String| async move { answering::work_off(&run, &chat).await };
    dispatch(run, &run.inbox.filled, || inbox::busy_chats(&run.id), lane).await.shutdown().await;
}

/// A message that is under way when the connector stops is waited for, so that it does not go twice.
pub async fn send(run: &Arc<Run>) {
    let lane = |run: Arc<Run>, chat: String| async move { sending::work_off(&run, &chat).await };
    let mut lanes = dispatch(run, &run.service.queued, || outgoing::busy_chats(&run.id, clock::now()), lane).await;
    while lanes.join_next().await.is_some() {}
}

/// Starts a lane for each busy chat that has none, until the connector stops. Answers those that still run.
async fn dispatch<Q, F>(
    run: &Arc<Run>,
    news: &Notify,
    busy_chats: impl Fn() -> Q,
    lane: impl Fn(Arc<Run>, String) -> F,
) -> JoinSet<()>
where
    Q: Query<Output = Vec<String>>,
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (mut lanes, mut chats, mut running) = (JoinSet::new(), HashMap::<Id, String>::new(), HashSet::new());
    while !run.stop.is_cancelled() {
        let notified = news.notified();
        // While the database is away, there is nothing to do but wait.
        for chat in run.service.store.read(busy_chats()).await.unwrap_or_default() {
            if running.len() < AT_ONCE && running.insert(chat.clone()) {
                let work = paced(lane(run.clone(), chat.clone())).in_current_span();
                chats.insert(lanes.spawn(work).id(), chat);
            }
        }
        sleep(BREATHER).await;
        let first_ended = tokio::select! {
            Some(ended) = lanes.join_next_with_id() => Some(ended),
            () = notified => None,
            () = sleep(POLL) => None,
        };
        for ended in first_ended.into_iter().chain(std::iter::from_fn(|| lanes.try_join_next_with_id())) {
            let chat = chats.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            running.remove(&chat.unwrap_or_default());
        }
    }
    lanes
}

/// A lane that has failed is started again, but not at once.
async fn paced(lane: impl Future<Output = Result<()>>) {
    if let Err(error) = lane.await {
        tracing::debug!("a chat waits: {error}");
        sleep(PAUSE_AFTER_ERROR).await;
    }
}
