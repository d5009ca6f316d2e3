//! The one path of everything that changes state: load, fetch, decide, commit. `Manager` and the server both take it.
//!
//! Work is ordered by the keys of the state that it touches. Within a process [`KeyLocks`] sees to that. Between
//! processes a commit is refused if someone else has changed that state since the load, and the work starts over.

mod locks;

pub use locks::{KeyGuard, KeyLocks};

use crate::Registry;
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::engine::calls::{Answers, Call};
use crate::engine::questions::{self, MAX_QUESTIONS};
use crate::llm::helper::HelperPrompt;
use std::time::Duration;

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

    /// Keeps other processes off the state while a custom action runs. Returns false if one has changed it already.
    fn reserve(&mut self, loaded: &mut Self::Loaded, time: Duration)
    -> impl Future<Output = Result<bool, Self::Error>>;

    /// Puts a question to the helper model. The error is the cause, as a hook's log will show it.
    fn ask(&mut self, _prompt: &HelperPrompt) -> impl Future<Output = Result<String, crate::Message>> {
        std::future::ready(Err(say!("there is no model to ask outside the server", "服务器之外没有可以询问的模型")))
    }

    fn rank(&mut self, query: &LeaderboardQuery) -> impl Future<Output = Result<Vec<LeaderboardRow>, Self::Error>>;

    /// Stores the decision. Returns `None` if another process has changed the state since the load.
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
                    keys.release();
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
