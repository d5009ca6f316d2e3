//! The one writing thread. Whatever is waiting when a batch starts shares its commit, and no caller is answered before
//! that commit.

use super::{Db, Library, PATIENCE, Shared, Store};
use crate::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{sync::mpsc, time::Instant};
use tokio::sync::oneshot;

const MAX_BATCH: usize = 256;

/// What a batch has done, to announce once it is committed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub events: u64,
    /// In the order of [`STATUSES`].
    runs: [u64; 6],
    pub jobs: u64,
    /// In the order of [`TURN_OUTCOMES`].
    turns: [u64; 3],
}

const STATUSES: [Status; 6] =
    [Status::Success, Status::Partial, Status::Failed, Status::Timeout, Status::Denied, Status::Skipped];

const TURN_OUTCOMES: [&str; 3] = ["finished", "regenerated", "failed"];

impl Tx<'_> {
    pub(super) fn count_run(&self, status: Status) {
        self.tally
            .borrow_mut()
            .runs
            .iter_mut()
            .zip(STATUSES)
            .for_each(|(count, counted)| *count += u64::from(counted == status));
    }

    pub fn count_turn(&self, outcome: &str) {
        self.tally
            .borrow_mut()
            .turns
            .iter_mut()
            .zip(TURN_OUTCOMES)
            .for_each(|(count, counted)| *count += u64::from(counted == outcome));
    }
}

pub trait Pending: Send {
    fn run(&mut self, tx: &Tx) -> Result<()>;
    fn answer(self: Box<Self>, commit: Result<()>);
}

pub struct Write {
    queued_at: Instant,
    needs_savepoint: bool,
    pending: Box<dyn Pending>,
}

struct Request<F, T> {
    work: Option<F>,
    result: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Tx) -> Result<T> + Send, T: Send> Pending for Request<F, T> {
    fn run(&mut self, tx: &Tx) -> Result<()> {
        let guarded = |work: F| {
            catch_unwind(AssertUnwindSafe(|| work(tx))).unwrap_or_else(|_| Err(Failure::internal("a write panicked")))
        };
        let result = self.result.insert(self.work.take().map_or_else(|| Err(Failure::overloaded()), guarded));
        result.as_ref().map(drop).map_err(Failure::clone)
    }

    fn answer(self: Box<Self>, commit: Result<()>) {
        let result = self.result.unwrap_or_else(|| Err(Failure::overloaded()));
        let is_culprit = result.as_ref().is_err_and(|failure| failure.parts().0 == StatusCode::INTERNAL_SERVER_ERROR);
        _ = self.caller.send(if is_culprit { result } else { commit.and(result) });
    }
}

impl Store {
    /// Runs `work` in a transaction, and answers once that is committed. On an error nothing of it is kept.
    pub async fn write<T: Send + 'static>(&self, work: impl FnOnce(&Tx) -> Result<T> + Send + 'static) -> Result<T> {
        self.queue(true, work).await
    }

    /// [`Self::write`] for work that refuses only before its first write. That spares a savepoint, which costs as much
    /// as storing an event. Any later failure takes the whole batch with it.
    pub async fn decide_then_write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.queue(false, work).await
    }

    async fn queue<T: Send + 'static>(
        &self,
        needs_savepoint: bool,
        work: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (caller, answer) = oneshot::channel();
        let pending = Box::new(Request { work: Some(work), result: None, caller });
        if self.writes.try_send(Write { queued_at: Instant::now(), needs_savepoint, pending }).is_err() {
            self.metrics.overloads.inc();
            return Err(Failure::overloaded());
        }
        self.metrics.waiting_writes.inc();
        answer.await.map_err(Failure::internal)?
    }

    /// [`Self::write`], taken back at the end.
    pub async fn rehearse<T: Send + 'static>(&self, work: impl FnOnce(&Tx) -> Result<T> + Send + 'static) -> Result<T> {
        let (keep, mut kept) = oneshot::channel();
        let undone =
            self.write(move |tx| work(tx).map(|result| _ = keep.send(result)).and(Err::<(), _>(Failure::Held))).await;
        kept.try_recv().map_err(|_| undone.err().unwrap_or_else(Failure::overloaded))
    }
}

pub fn start(shared: Arc<Shared>, db: Db, queue: usize) -> Result<mpsc::SyncSender<Write>> {
    let (sender, waiting) = mpsc::sync_channel::<Write>(queue);
    let mut connection = Some(db);
    let work = move || {
        let mut was_failing = false;
        while let Ok(first) = waiting.recv() {
            let mut batch = vec![first];
            let committed = shared.location.reuse(connection.take()).and_then(|db| {
                let db = connection.insert(db);
                db.transaction(|| run(&shared, db, &mut batch, &waiting))
            });
            let outcome = committed.map(|(library, tally)| shared.announce(library, tally));
            if let Err(failure) = &outcome {
                shared.metrics.failed_commits.inc();
                batch.extend(waiting.try_iter().take(queue));
                if !was_failing {
                    tracing::error!("{failure}");
                }
            }
            was_failing = outcome.is_err();
            shared.metrics.waiting_writes.dec_by(batch.len() as i64);
            batch.into_iter().for_each(|write| write.pending.answer(outcome.clone()));
        }
    };
    std::thread::Builder::new().name("writer".into()).stack_size(16 << 20).spawn(work).map_err(Failure::internal)?;
    Ok(sender)
}

fn run(
    shared: &Shared,
    db: &Db,
    batch: &mut Vec<Write>,
    waiting: &mpsc::Receiver<Write>,
) -> Result<(Arc<Library>, Tally)> {
    let mut tx = Tx::new(db, shared.library.load_full().caught_up(db)?);
    for index in 0..MAX_BATCH {
        if index == batch.len() {
            batch.extend(waiting.try_recv());
        }
        let Some(Write { queued_at, needs_savepoint, pending }) = batch.get_mut(index) else { break };
        if queued_at.elapsed() > PATIENCE {
            continue;
        }
        tx.now = clock::now().max(tx.now + TimeDelta::microseconds(1));
        if !*needs_savepoint {
            match pending.run(&tx) {
                Err(failure) if failure.parts().0 == StatusCode::SERVICE_UNAVAILABLE => return Err(failure),
                Err(failure) if failure.parts().0.is_server_error() => {
                    return Err(Failure::database("a write in the same batch failed"));
                }
                _ => continue,
            }
        }
        let before = (tx.library(), *tx.tally.borrow());
        db.execute("SAVEPOINT one", &[])?;
        if pending.run(&tx).is_err() {
            // A full disk ends the whole transaction. This then fails too, and takes the batch with it.
            db.execute("ROLLBACK TO one", &[]).map_err(|_| Failure::database("a write failed; is the disk full?"))?;
            (*tx.library.get_mut(), *tx.tally.get_mut()) = before;
        }
        db.execute("RELEASE one", &[])?;
    }
    Ok((tx.library(), tx.tally.take()))
}

impl Shared {
    fn announce(&self, library: Arc<Library>, tally: Tally) {
        self.publish(library);
        self.metrics.commits.inc();
        self.metrics.events.inc_by(tally.events);
        for (count, status) in tally.runs.into_iter().zip(STATUSES).filter(|(count, _)| *count > 0) {
            self.metrics.runs.get_or_create(&[("status", status.key())]).inc_by(count);
        }
        for (count, outcome) in tally.turns.into_iter().zip(TURN_OUTCOMES).filter(|(count, _)| *count > 0) {
            self.metrics.turns.get_or_create(&[("outcome", outcome)]).inc_by(count);
        }
        for (count, bell) in [(tally.runs.iter().sum(), &self.logged), (tally.jobs, &self.queued)] {
            if count > 0 {
                bell.notify_waiters();
            }
        }
    }
}
