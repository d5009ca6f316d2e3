//! The one path of everything that changes state: load, fetch, decide, commit. `Manager` and the server both take it.
//!
//! Work is ordered by the keys of the state that it touches. Within a process [`KeyLocks`] sees to that. Between
//! processes a commit is refused if someone else has changed that state since the load, and the work starts over.

use crate::Registry;
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::engine::custom::{Answers, Call};
use crate::engine::questions::{self, MAX_QUESTIONS};
use crate::prompt::helper::HelperPrompt;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::sync::OwnedMutexGuard;

/// Why a decision could not be made.
pub enum Halt<E> {
    /// The engine needs the answer of a custom action or of the helper model, and will be asked again with it.
    Call(Box<Call>),
    Refused(E),
}

impl<E> From<Box<Call>> for Halt<E> {
    fn from(call: Box<Call>) -> Self {
        Self::Call(call)
    }
}

/// One piece of work on some state.
pub trait Transaction {
    type Loaded;
    /// A plain value that says what to store, and what to answer.
    type Decided;
    type Answer;
    type Error;

    fn load(&mut self) -> impl Future<Output = Result<Self::Loaded, Self::Error>>;

    /// Does no I/O, and may be called any number of times.
    fn decide(&self, loaded: &Self::Loaded, answers: &Answers) -> Result<Self::Decided, Halt<Self::Error>>;

    /// Keeps other processes off the state while a custom action runs. Answers false if one has changed it already.
    fn reserve(&mut self, loaded: &mut Self::Loaded, time: Duration)
    -> impl Future<Output = Result<bool, Self::Error>>;

    /// Puts a question to the helper model. The error is the cause, as a hook's log will show it.
    fn ask(&mut self, _prompt: &HelperPrompt) -> impl Future<Output = Result<String, String>> {
        std::future::ready(Err("there is no model to ask outside the server".into()))
    }

    fn rank(&mut self, query: &LeaderboardQuery) -> impl Future<Output = Result<Vec<LeaderboardRow>, Self::Error>>;

    /// Answers nothing if another process has changed the state since the load.
    fn commit(
        &mut self,
        loaded: Self::Loaded,
        decided: Self::Decided,
    ) -> impl Future<Output = Result<Option<Self::Answer>, Self::Error>>;
}

/// Takes the work through to its commit. The caller holds its keys, which are let go while a model is asked.
pub async fn run<T: Transaction>(
    mut work: T,
    actions: &Registry,
    keys: &mut KeyGuard<'_>,
) -> Result<T::Answer, T::Error> {
    let (mut answers, mut questions_put) = (Answers::default(), 0);
    'load: loop {
        let mut loaded = work.load().await?;
        let decided = loop {
            let call = match work.decide(&loaded, &answers) {
                Ok(decided) => break decided,
                Err(Halt::Refused(error)) => return Err(error),
                Err(Halt::Call(call)) => call,
            };
            match *call {
                Call::Action(call) => {
                    if !work.reserve(&mut loaded, call.time_left).await? {
                        continue 'load;
                    }
                    actions.answer(*call, &mut answers).await;
                }
                Call::Leaderboard(query) => {
                    let rows = work.rank(&query).await?;
                    answers.note_leaderboard(query, rows);
                }
                // Each new load can lead to other questions than the engine has counted.
                Call::Question(question) if questions_put >= MAX_QUESTIONS => {
                    answers.note(question, Err(questions::over_the_limit()));
                }
                Call::Question(question) => {
                    questions_put += 1;
                    keys.held.clear();
                    let answer = work.ask(&question.prompt).await;
                    answers.note(question, answer);
                    keys.acquire().await;
                    continue 'load;
                }
            }
        };
        if let Some(answer) = work.commit(loaded, decided).await? {
            return Ok(answer);
        }
    }
}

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
    async fn acquire(&mut self) {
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
    use super::*;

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
