//! The one writing thread. Whatever is waiting when a batch starts shares its commit, and no caller is answered before
//! that commit.

use crate::{Counters, Error, PATIENCE, Query, Result};
use rusqlite::Connection;
use std::sync::{Arc, mpsc};
use std::time::Instant;
use tokio::sync::oneshot;

const MAX_BATCH: usize = 256;

pub struct Writer(mpsc::Sender<Request>);

enum Request {
    Load(Box<dyn Waiting>),
    Write(Box<dyn Waiting>),
}

/// A query whose caller waits.
trait Waiting: Send {
    /// Runs the query and keeps its result. It may be run again after a rollback.
    fn run(&mut self, db: &Connection) -> Result<()>;
    /// Hands the result over, unless the transaction around it has failed.
    fn answer(self: Box<Self>, transaction: Result<()>);
}

struct Caller<Q: Query> {
    query: Q,
    since: Instant,
    result: Result<Q::Output>,
    reply: oneshot::Sender<Result<Q::Output>>,
}

impl<Q: Query> Waiting for Caller<Q> {
    fn run(&mut self, mut db: &Connection) -> Result<()> {
        self.result = if self.since.elapsed() > PATIENCE { Err(Error::Overloaded) } else { self.query.output(&mut db) };
        self.result.as_ref().map(drop).map_err(Error::clone)
    }

    fn answer(self: Box<Self>, transaction: Result<()>) {
        _ = self.reply.send(transaction.and(self.result));
    }
}

impl Writer {
    pub fn start(db: Connection, counters: Arc<Counters>) -> Result<Self> {
        let (sender, requests) = mpsc::channel();
        let thread = std::thread::Builder::new().name("writer".into()).stack_size(16 << 20);
        thread.spawn(move || serve(&db, &requests, &counters)).map_err(Error::unavailable)?;
        Ok(Self(sender))
    }

    pub async fn load<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.send(Request::Load, query).await
    }

    pub async fn write<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.send(Request::Write, query).await
    }

    async fn send<Q: Query>(&self, kind: fn(Box<dyn Waiting>) -> Request, query: Q) -> Result<Q::Output> {
        let (reply, answer) = oneshot::channel();
        let caller = Caller { query, since: Instant::now(), result: Err(Error::Overloaded), reply };
        self.0.send(kind(Box::new(caller))).map_err(Error::unavailable)?;
        answer.await.map_err(Error::unavailable)?
    }
}

fn serve(db: &Connection, requests: &mpsc::Receiver<Request>, counters: &Counters) {
    let mut was_failing = false;
    while let Ok(first) = requests.recv() {
        let mut writes = answer_loads(db, [first].into_iter().chain(requests.try_iter()));
        if writes.is_empty() {
            continue;
        }
        let outcome = commit(db, &mut writes);
        counters.count(&outcome);
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::error!("the database is unavailable: {error}");
        }
        was_failing = outcome.is_err();
        writes.into_iter().for_each(|write| write.answer(outcome.clone()));
    }
}

/// Answers the loads at once, from what is committed, and gathers the writes of the next batch.
fn answer_loads(db: &Connection, requests: impl Iterator<Item = Request>) -> Vec<Box<dyn Waiting>> {
    let (mut writes, mut moment) = (Vec::new(), None);
    for request in requests.take(MAX_BATCH) {
        match request {
            Request::Write(write) => writes.push(write),
            Request::Load(mut load) => {
                let began = moment.get_or_insert_with(|| run(db, "BEGIN")).clone();
                _ = load.run(db);
                load.answer(began);
            }
        }
    }
    roll_back(db);
    writes
}

/// A savepoint costs as much as storing an event, so the batch is first tried without any. If a write then fails, the
/// batch starts over with one around each write, and the bad one fails alone.
fn commit(db: &Connection, writes: &mut [Box<dyn Waiting>]) -> Result<()> {
    let mut all_at_once = || writes.iter_mut().try_for_each(|write| write.run(db));
    match transaction(db, &mut all_at_once) {
        Err(Error::Unavailable(cause)) => Err(Error::Unavailable(cause)),
        Err(_) => transaction(db, || writes.iter_mut().try_for_each(|write| on_its_own(db, write.as_mut()))),
        Ok(()) => Ok(()),
    }
}

fn on_its_own(db: &Connection, write: &mut dyn Waiting) -> Result<()> {
    run(db, "SAVEPOINT one")?;
    match write.run(db) {
        // A full disk ends the whole transaction.
        Err(Error::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
        Err(_) => run(db, "ROLLBACK TO one")?,
        Ok(()) => {}
    }
    run(db, "RELEASE one")
}

fn transaction(db: &Connection, work: impl FnOnce() -> Result<()>) -> Result<()> {
    run(db, "BEGIN IMMEDIATE").and_then(|()| work()).and_then(|()| run(db, "COMMIT")).inspect_err(|_| roll_back(db))
}

fn roll_back(db: &Connection) {
    if !db.is_autocommit() {
        _ = run(db, "ROLLBACK");
    }
}

fn run(db: &Connection, sql: &str) -> Result<()> {
    Ok(db.prepare_cached(sql)?.execute([]).map(drop)?)
}
