//! Stores an export's long lists, a batch at a time. What is here already stays as it is, so an import that was cut
//! short can be run again.

use super::export_file::ExportFile;
use super::lists::damaged;
use crate::error::Result;
use crate::transfer::portable::canonical;
use cuecard::{Problem, say};
use cuecard_store::transfer::{Cursor, List};
use cuecard_store::{Commit, Store};
use serde_json::Value;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

/// A batch is small, since the server's own writes wait behind it.
const BATCH_ITEMS: usize = 200;
const BATCH_BYTES: usize = 1 << 20;

/// What became of one list.
#[derive(Default)]
pub struct Tally {
    pub items: u64,
    /// The items that are stored here in another form.
    differing: u64,
}

impl Tally {
    pub fn warning(&self, list: &List) -> Option<Problem> {
        let count = self.differing;
        let message = say!(
            "{count} rows differ from those stored here, which were kept",
            "有 {count} 行数据与现有的不同，已保留现有的"
        );
        (count > 0).then(|| Problem::new(&format!("/{}", list.name), "kept_stored", message))
    }
}

pub async fn import(store: &Store, file: &mut ExportFile, list: &List, dry_run: bool) -> Result<Tally> {
    let mut tally = Tally::default();
    if !file.has(list.name) {
        return Ok(tally);
    }
    let mut held = Held::load(store, list).await?;
    let (mut batch, mut bytes) = (Vec::<Commit>::new(), 0);
    for item in file.items(list.name)? {
        let (path, item) = item?;
        let incoming = list.read(item).map_err(|cause| damaged(&path, cause))?;
        tally.items += 1;
        match held.take(list, &incoming.item) {
            Some(is_the_same) => tally.differing += u64::from(!is_the_same),
            None if dry_run => {}
            None => {
                bytes += incoming.bytes();
                batch.push(incoming.commit);
            }
        }
        if batch.len() >= BATCH_ITEMS || bytes >= BATCH_BYTES {
            store.write(std::mem::take(&mut batch)).await?;
            bytes = 0;
        }
        tokio::task::coop::consume_budget().await;
    }
    if !batch.is_empty() {
        store.write(batch).await?;
    }
    Ok(tally)
}

/// The items that are stored here, as hashes: a few dozen bytes for each, whatever its size.
#[derive(Default)]
struct Held {
    hasher: RandomState,
    by_identity: HashMap<u64, Copies>,
}

struct Copies {
    count: u32,
    content: u64,
}

impl Held {
    async fn load(store: &Store, list: &List) -> Result<Self> {
        let (mut held, snapshot, mut cursor) = (Self::default(), store.snapshot().await?, Cursor::default());
        while let Some(items) = list.page(&snapshot, &mut cursor).await? {
            for item in &items {
                let (identity, content) = (held.hash(&list.identity(item)), held.hash(item));
                held.by_identity.entry(identity).or_insert(Copies { count: 0, content }).count += 1;
            }
        }
        Ok(held)
    }

    fn hash(&self, part: &impl serde::Serialize) -> u64 {
        self.hasher.hash_one(canonical(part))
    }

    /// Pairs the item with a stored copy that has no partner yet. Returns whether the two are the same, or `None` if
    /// there is no such copy.
    fn take(&mut self, list: &List, item: &Value) -> Option<bool> {
        if self.by_identity.is_empty() {
            return None;
        }
        let identity = self.hash(&list.identity(item));
        let copies = self.by_identity.get_mut(&identity)?;
        copies.count = copies.count.checked_sub(1)?;
        let content = copies.content;
        Some(content == self.hash(item))
    }
}
