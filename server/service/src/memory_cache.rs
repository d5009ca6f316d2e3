//! Users' memories as recall searches them, kept between turns so that a turn reads only what has changed.
//!
//! Nothing has to tell the cache of a change. Each use compares a checksum with the database's, so the writes of other
//! nodes, an erasure and an import are all noticed the same way.

use crate::error::{Error, Result};
use cuecard::api::Who;
use cuecard::engine::Owners;
use cuecard::model::{Time, Visibility};
use cuecard::prompt::recall::Candidate;
use cuecard_store::tables::memories::{self, Checksum, Rewind, Version};
use cuecard_store::{Query, Store};
use hashlink::LruCache;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MOST_BYTES: usize = 48 << 20;
/// How many changed rows come with a turn's own read. If there are more, they are read on a connection that holds up no
/// write.
const FEW: u32 = 64;

#[derive(Clone)]
pub struct Entry {
    pub version: Arc<Version>,
    pub candidate: Arc<Candidate>,
    bytes: usize,
}

impl Entry {
    fn new(mut version: Version, vector_model: &str) -> Self {
        /// An allowance for the entry's ids and short fields, and for the allocator's overhead.
        const REST: usize = 256;
        let vector = version.embedding.vector.take().filter(|_| version.embedding.model == vector_model);
        let (memory, candidate) = (&version.memory, Candidate::new(&version.memory, vector));
        let texts = memory.content.len() + memory.title.len() + memory.summary.len();
        let bytes = size_of::<Version>() + candidate.bytes() + texts + REST;
        Self { version: version.into(), candidate: candidate.into(), bytes }
    }
}

impl AsRef<Version> for Entry {
    fn as_ref(&self) -> &Version {
        &self.version
    }
}

/// Every version of one user's memories.
#[derive(Default)]
pub struct UserMemories {
    /// Newest first.
    entries: Vec<Entry>,
    /// The embedding model that the entries' vectors are from.
    vector_model: String,
    checksum: Checksum,
    latest_change: Option<i64>,
    bytes: usize,
}

impl UserMemories {
    /// Returns the memories that a chat may recall once it is rewound, newest first, and each fact once.
    pub fn standing(&self, rewind: &Rewind, is_group: bool, now: Time) -> Vec<&Entry> {
        let mut standing = rewind.standing(&self.entries, now);
        standing.retain(|entry| !is_group || entry.version.memory.visibility == Visibility::Shared);
        // The first release stored a fact as often as it was told.
        let mut facts = foldhash::HashSet::with_capacity_and_hasher(standing.len(), Default::default());
        facts.extend(standing.iter().filter(|entry| entry.version.memory.pinned).map(|entry| entry.version.fact));
        standing.retain(|entry| entry.version.memory.pinned || facts.insert(entry.version.fact));
        standing
    }

    pub fn versions(&self) -> usize {
        self.entries.len()
    }

    pub fn has_vectors(&self) -> bool {
        self.entries.iter().any(|entry| entry.candidate.has_vector())
    }

    fn empty(vector_model: &str) -> Arc<Self> {
        Arc::new(Self { vector_model: vector_model.into(), ..Self::default() })
    }

    fn with(self: Arc<Self>, changed: Vec<Version>) -> Arc<Self> {
        if changed.is_empty() {
            return self;
        }
        let changed = changed.into_iter().map(|version| Entry::new(version, &self.vector_model));
        let mut entries: Vec<Entry> = changed.chain(self.entries.iter().cloned()).collect();
        // The sort is stable, so of two copies of a row the new one stays.
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.version.seq));
        entries.dedup_by_key(|entry| entry.version.seq);
        let versions = || entries.iter().map(Entry::as_ref);
        Arc::new(Self {
            vector_model: self.vector_model.clone(),
            checksum: Checksum::of(versions()),
            latest_change: versions().map(|version| version.changed).max(),
            bytes: entries.iter().map(|entry| entry.bytes).sum(),
            entries,
        })
    }
}

/// What the cache held, and what the database said of it.
pub struct Check {
    who: Who,
    held: Arc<UserMemories>,
    changed: Vec<Version>,
    checksum: Checksum,
}

pub struct MemoryCache(Mutex<Held>);

struct Held {
    users: LruCache<String, Arc<UserMemories>>,
    bytes: usize,
}

impl Default for MemoryCache {
    fn default() -> Self {
        Self(Mutex::new(Held { users: LruCache::new_unbounded(), bytes: 0 }))
    }
}

fn key(who: &Who) -> String {
    Owners::key(&who.character_id, &Owners::of(&who.user_id, &who.conversation_id).bond)
}

impl MemoryCache {
    /// The first half of [`Self::get`], to share a round trip with other reads.
    pub fn check(&self, who: &Who, vector_model: &str) -> impl Query<Output = Check> + use<> {
        let held = self.held().users.get(&key(who)).filter(|held| held.vector_model == vector_model).cloned();
        let (held, who) = (held.unwrap_or_else(|| UserMemories::empty(vector_model)), who.clone());
        let query = (memories::changed_since(&who, held.latest_change, FEW), memories::checksum(&who));
        query.map(move |(changed, checksum)| Check { who: who.clone(), held: held.clone(), changed, checksum })
    }

    /// The second half of [`Self::get`]. It reads from the database only if many rows have changed, or some were
    /// deleted.
    pub async fn catch_up(&self, store: &Store, check: Check) -> Result<Arc<UserMemories>> {
        let Check { who, held, changed, checksum } = check;
        let has_more = changed.len() == FEW as usize;
        let mut current =
            if has_more { read_onto(store, &who, held.clone()).await? } else { held.clone().with(changed) };
        let was_read_whole = held.entries.is_empty();
        if current.checksum != checksum && !was_read_whole {
            current = read_onto(store, &who, UserMemories::empty(&held.vector_model)).await?;
        }
        if !Arc::ptr_eq(&current, &held) {
            self.keep(key(&who), current.clone());
        }
        Ok(current)
    }

    pub async fn get(&self, store: &Store, who: &Who, vector_model: &str) -> Result<Arc<UserMemories>> {
        self.catch_up(store, store.read(self.check(who, vector_model)).await?).await
    }

    fn keep(&self, key: String, remembered: Arc<UserMemories>) {
        let mut held = self.held();
        held.bytes -= held.users.remove(&key).map_or(0, |old| old.bytes);
        while held.bytes + remembered.bytes > MOST_BYTES
            && let Some((_, oldest)) = held.users.remove_lru()
        {
            held.bytes -= oldest.bytes;
        }
        if !remembered.entries.is_empty() {
            held.bytes += remembered.bytes;
            held.users.insert(key, remembered);
        }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn read_onto(store: &Store, who: &Who, held: Arc<UserMemories>) -> Result<Arc<UserMemories>> {
    let changed = store.read(memories::changed_since(who, held.latest_change, u32::MAX)).await?;
    tokio::task::spawn_blocking(move || held.with(changed)).await.map_err(Error::internal)
}
