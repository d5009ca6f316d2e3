//! What every request and worker shares.

use crate::client::{Clients, Guard};
use crate::error::{Error, Result};
use crate::library::Library;
use crate::memory_cache::MemoryCache;
use crate::metrics::Metrics;
use crate::sockets::Dials;
use arc_swap::ArcSwap;
use cuecard::transaction::KeyLocks;
use cuecard::{Registry, api::Settings};
use cuecard_store::tables::documents;
use cuecard_store::{Query, Store};
use std::sync::{Arc, atomic::AtomicI64};
use std::time::Duration;
use tokio::sync::{Mutex, Notify, Semaphore, SemaphorePermit};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How soon a node notices what another has written.
pub const POLL: Duration = Duration::from_millis(200);
/// How many documents are read at a time, which bounds the memory that loading takes.
const DOCUMENTS_AT_ONCE: u32 = 1000;

#[derive(Clone)]
pub struct Service(Arc<Shared>);

pub struct Shared {
    pub store: Store,
    pub registry: Registry,
    pub clients: Clients,
    pub metrics: Metrics,
    pub admin_token: String,
    pub stopping: CancellationToken,
    /// Work that outlives its request, and that a shutdown waits for.
    pub tasks: TaskTracker,
    /// Notified after a commit that stored a run or a line.
    pub logged: Notify,
    /// Notified after a commit that queued a job which is due.
    pub queued: Notify,
    pub locks: KeyLocks,
    /// The names of characters under which stored state has been found, so that the database is asked only once for
    /// each.
    pub(crate) names_with_state: ArcSwap<imbl::HashSet<String>>,
    pub dials: Dials,
    pub(crate) memories: MemoryCache,
    /// The Unix time until which turns do not wait for the embedding model, after it was too slow.
    pub(crate) embedding_resumes: AtomicI64,
    library: ArcSwap<Library>,
    catching_up: Mutex<()>,
    queue: Semaphore,
}

pub struct Options {
    /// The settings that hold where none are stored.
    pub defaults: Settings,
    pub registry: Registry,
    pub admin_token: String,
    pub webhook_guard: Guard,
    /// How many changes may be under way or waiting before more are refused.
    pub queue: usize,
}

impl std::ops::Deref for Service {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Service {
    pub async fn start(store: Store, options: Options) -> Result<Self> {
        let service = Self(Arc::new(Shared {
            store,
            registry: options.registry,
            clients: Clients::new(options.webhook_guard),
            metrics: Metrics::default(),
            admin_token: options.admin_token,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            logged: Notify::new(),
            queued: Notify::new(),
            locks: KeyLocks::default(),
            names_with_state: ArcSwap::default(),
            dials: Dials::default(),
            memories: MemoryCache::default(),
            embedding_resumes: AtomicI64::new(0),
            library: ArcSwap::from_pointee(Library::new(options.defaults)),
            catching_up: Mutex::new(()),
            queue: Semaphore::new(options.queue),
        }));
        service.refresh().await?;
        Ok(service)
    }

    /// Returns the library as this node holds it, which may lag behind another node's saves by [`POLL`].
    pub fn library(&self) -> Arc<Library> {
        self.library.load_full()
    }

    /// The library with all that any process has saved so far.
    pub async fn refresh(&self) -> Result<Arc<Library>> {
        self.library_at(self.store.load(documents::latest_version()).await?).await
    }

    /// The library, caught up to this version at least.
    pub(crate) async fn library_at(&self, version: i64) -> Result<Arc<Library>> {
        let library = self.library();
        if library.version >= version {
            return Ok(library);
        }
        let _alone = self.catching_up.lock().await;
        let mut library = self.library();
        let mut has_more = library.version < version;
        while has_more {
            let saved = self.store.read(documents::saved_after(library.version, DOCUMENTS_AT_ONCE)).await?;
            has_more = saved.len() == DOCUMENTS_AT_ONCE as usize;
            saved.iter().for_each(|document| Arc::make_mut(&mut library).take_in(document));
        }
        self.library.store(library.clone());
        Ok(library)
    }

    /// Runs a write that depends on no loaded state. It takes a place in the queue, and so can be refused as
    /// overloaded.
    pub async fn write<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        let _place = self.admit()?;
        Ok(self.store.write(query).await?)
    }

    /// Takes a place in the queue, or fails if it is full. Refusing at once keeps a flood from piling up in memory.
    pub(crate) fn admit(&self) -> Result<Place<'_>> {
        let Ok(permit) = self.queue.try_acquire() else {
            self.metrics.overloads.inc();
            return Err(Error::Overloaded);
        };
        self.metrics.waiting_writes.inc();
        Ok(Place { metrics: &self.metrics, _permit: permit })
    }
}

pub(crate) struct Place<'a> {
    metrics: &'a Metrics,
    _permit: SemaphorePermit<'a>,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.metrics.waiting_writes.dec();
    }
}
