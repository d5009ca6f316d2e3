//! One store for SQLite and PostgreSQL. One thread writes, in batches that share a commit; a small pool reads.
//! Each file below adds the queries of one table to [`Tx`].

#[macro_use]
mod db;

mod claims;
mod documents;
mod history;
mod hooks;
pub mod jobs;
mod library;
mod lines;
mod memories;
mod postgres;
mod query;
mod records;
mod schema;
mod states;
pub mod tables;
mod writer;

pub use {
    db::{Cell, Db, Location, NEVER},
    documents::{Credential, Document, Overrides, Secret, Session},
    library::Library,
    query::Filter,
};

use crate::{metrics::Metrics, prelude::*};
use arc_swap::ArcSwap;
use std::cell::RefCell;
use std::sync::{Mutex, mpsc};
use tokio::sync::{Notify, Semaphore};

const READERS: usize = 4;
/// How long a request may wait for its turn at the database.
const PATIENCE: Duration = Duration::from_secs(10);
/// How soon a node notices what another has written.
pub const POLL: Duration = Duration::from_millis(200);

pub struct Store {
    shared: Arc<Shared>,
    writes: mpsc::SyncSender<writer::Write>,
    readers: Arc<Semaphore>,
}

pub struct Shared {
    pub location: Location,
    pub metrics: Metrics,
    /// Rung after a commit that logged a run, and after one that queued a job.
    pub logged: Notify,
    pub queued: Notify,
    library: ArcSwap<Library>,
    idle_readers: Mutex<Vec<Db>>,
}

/// A view of the database at one moment. Inside [`Store::write`] it is a transaction that no other writer overlaps.
pub struct Tx<'a> {
    pub db: &'a Db,
    pub now: Time,
    library: RefCell<Arc<Library>>,
    tally: RefCell<writer::Tally>,
}

impl<'a> Tx<'a> {
    fn new(db: &'a Db, library: Arc<Library>) -> Self {
        Self { db, now: clock::now(), library: library.into(), tally: RefCell::default() }
    }

    pub fn library(&self) -> Arc<Library> {
        self.library.borrow().clone()
    }
}

impl std::ops::Deref for Store {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Store {
    /// Connects, migrates and loads the library. `queue` bounds the writes that may wait.
    pub async fn open(location: Location, defaults: Settings, queue: usize) -> Result<Self> {
        let opening = tokio::task::spawn_blocking(move || {
            let db = location.connect()?;
            schema::migrate(&db)?;
            let library = Arc::new(Library::new(defaults)).caught_up(&db)?;
            Ok::<_, Failure>((location, db, library))
        });
        let (location, db, library) = opening.await.map_err(Failure::internal)??;
        let (metrics, logged, queued, idle_readers) = Default::default();
        let shared = Arc::new(Shared { location, metrics, logged, queued, library: library.into(), idle_readers });
        let writes = writer::start(shared.clone(), db, queue)?;
        Ok(Self { shared, writes, readers: Arc::new(Semaphore::new(READERS)) })
    }

    pub fn library(&self) -> Arc<Library> {
        self.shared.library.load_full()
    }

    /// Takes in the documents that other processes have saved.
    pub async fn refresh(&self) -> Result<()> {
        let library = self.read(|tx| tx.library().caught_up(tx.db)).await?;
        self.shared.publish(library);
        Ok(())
    }

    pub async fn read<T: Send + 'static>(&self, work: impl FnOnce(&Tx) -> Result<T> + Send + 'static) -> Result<T> {
        let permit = tokio::time::timeout(PATIENCE, self.readers.clone().acquire_owned()).await;
        let permit = permit.map_err(|_| Failure::overloaded())?;
        let shared = self.shared.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let idle = shared.idle_readers.lock().ok().and_then(|mut idle| idle.pop());
            let db = shared.location.reuse(idle)?;
            let result = work(&Tx::new(&db, shared.library.load_full()));
            if let Ok(mut idle) = shared.idle_readers.lock() {
                idle.push(db);
            }
            result
        });
        reading.await.map_err(Failure::internal)?
    }
}

impl Shared {
    fn publish(&self, library: Arc<Library>) {
        if library.version > self.library.load().version {
            self.library.rcu(|held| if library.version > held.version { &library } else { held }.clone());
        }
    }
}
