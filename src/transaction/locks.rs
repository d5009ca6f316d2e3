//! Orders work within one process by the keys of the state that it touches.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::OwnedMutexGuard;

type Lock = Arc<tokio::sync::Mutex<()>>;

/// A first-come lock for each key that is in use.
#[derive(Default)]
pub struct KeyLocks(Mutex<HashMap<String, Lock>>);

/// Holds some keys until it is dropped.
pub struct KeyGuard<'a> {
    locks: &'a KeyLocks,
    keys: Vec<String>,
    held: Vec<OwnedMutexGuard<()>>,
}

impl KeyLocks {
    /// Takes the keys in sorted order, so that no two callers can wait for each other.
    pub async fn lock(&self, mut keys: Vec<String>) -> KeyGuard<'_> {
        keys.sort_unstable();
        keys.dedup();
        let mut guard = KeyGuard { locks: self, held: Vec::with_capacity(keys.len()), keys };
        guard.acquire().await;
        guard
    }

    fn table(&self) -> MutexGuard<'_, HashMap<String, Lock>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl KeyGuard<'_> {
    /// Lets the keys go until [`Self::acquire`] takes them again.
    pub(super) fn release(&mut self) {
        self.held.clear();
    }

    pub(super) async fn acquire(&mut self) {
        for key in &self.keys {
            let lock = self.locks.table().entry(key.clone()).or_default().clone();
            self.held.push(lock.lock_owned().await);
        }
    }

    /// Sorted, and each once.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }
}

impl Drop for KeyGuard<'_> {
    fn drop(&mut self) {
        self.held.clear();
        let mut table = self.locks.table();
        for key in &self.keys {
            if table.get(key).is_some_and(|lock| Arc::strong_count(lock) == 1) {
                table.remove(key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::KeyLocks;
    use std::time::Duration;

    fn keys(names: &[&str]) -> Vec<String> {
        names.iter().map(ToString::to_string).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_shared_key_makes_work_wait_and_no_key_is_left_behind() {
        let locks = KeyLocks::default();
        let try_lock = |names| tokio::time::timeout(Duration::from_secs(1), locks.lock(keys(names)));
        let first = locks.lock(keys(&["b", "a", "a"])).await;
        assert!(try_lock(&["c"]).await.is_ok());
        assert!(try_lock(&["0", "b"]).await.is_err());
        drop(first);
        assert!(try_lock(&["0", "b"]).await.is_ok());
        assert!(locks.table().is_empty());
    }
}
