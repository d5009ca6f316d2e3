//! Actions that the host program adds, and the answers to all that the engine hands back to its host.

use super::questions::Question;
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::catalog::{self, NEWER_ACTIONS};
use crate::model::{Event, Object, State};
use crate::prompt::helper;
use crate::text::clip;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{future::Future, pin::Pin, sync::Arc};

/// How many characters of the helper model's answer are kept.
const MAX_ANSWER: usize = 4000;

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Handler = dyn Fn(Object, ActionContext) -> Pin<Box<dyn Future<Output = Result<(), Failure>> + Send>> + Send + Sync;

/// What a custom action is told about the run that it is part of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ActionContext {
    pub hook_id: String,
    /// The `id` is final for an event that was posted. Any other gets its own at the commit.
    pub event: Event,
    /// The state as the actions before this one left it.
    pub state: State,
}

/// Custom actions, by the `type` that hooks name them with.
///
/// They may do I/O. They run outside transactions, are left out of dry runs and are never undone. Other events on the
/// same state wait while one runs, so an action should not itself emit an event for that character and user.
#[derive(Clone, Default)]
pub struct Registry(BTreeMap<String, Arc<Handler>>);

impl Registry {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an action. It is given the action's JSON, with templates rendered. A built-in type cannot be replaced,
    /// but for those, such as `say` and `mute`, that programs could register before they were built in.
    pub fn register<F, Fut>(&mut self, name: &str, action: F) -> Result<(), crate::Error>
    where
        F: Fn(Object, ActionContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        if catalog::action_info(name).is_some() && !NEWER_ACTIONS.contains(&name) {
            return Err(crate::Problem::new(
                "",
                "reserved_id",
                say!("\"{name}\" is a built-in action", "“{name}”是内置动作"),
            )
            .into());
        }
        self.0.insert(name.into(), Arc::new(move |params, context| Box::pin(action(params, context))));
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Makes the call and notes its answer. A panic in the action is a failure of that action alone.
    #[doc(hidden)]
    pub async fn answer(&self, call: ActionCall, answers: &mut Answers) {
        let began = Instant::now();
        let outcome = match self.0.get(&call.name).cloned() {
            None => Outcome::Failed("this program has not registered that action".into()),
            Some(handler) => {
                let mut task = tokio::spawn(async move { handler(call.params, call.context).await });
                match tokio::time::timeout(call.time_left, &mut task).await {
                    Ok(Ok(Ok(()))) => Outcome::Worked,
                    Ok(Ok(Err(failure))) => Outcome::Failed(failure.to_string()),
                    Ok(Err(_)) => Outcome::Failed("the action panicked".into()),
                    Err(_) => {
                        task.abort();
                        Outcome::TimedOut
                    }
                }
            }
        };
        answers.0.entry(call.key).or_default().push((outcome, began.elapsed()));
    }
}

/// What the host must do before the engine can go on.
#[derive(Debug)]
pub enum Call {
    Action(Box<ActionCall>),
    Question(Question),
    Leaderboard(LeaderboardQuery),
}

/// A custom action to run.
#[derive(Debug)]
pub struct ActionCall {
    pub(super) key: String,
    pub(super) name: String,
    pub(super) params: Object,
    pub(super) context: ActionContext,
    pub time_left: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Outcome {
    Worked,
    Failed(String),
    TimedOut,
    /// The helper model's words.
    Answered(String),
}

/// How each call so far went, attempt by attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Answers(
    BTreeMap<String, Vec<(Outcome, Duration)>>,
    /// Leaderboards are not stored with a turn, since they name other users and soon grow old.
    #[serde(skip)]
    Vec<(LeaderboardQuery, Vec<LeaderboardRow>)>,
);

impl Answers {
    pub(super) fn get(&self, key: &str, attempt: usize) -> Option<&(Outcome, Duration)> {
        self.0.get(key)?.get(attempt)
    }

    /// The model's words or why there are none, once the question has been put.
    pub(super) fn to_question(&self, key: &str) -> Option<Result<&str, &str>> {
        match &self.get(key, 0)?.0 {
            Outcome::Answered(words) => Some(Ok(words)),
            Outcome::Failed(cause) => Some(Err(cause)),
            Outcome::Worked | Outcome::TimedOut => None,
        }
    }

    pub fn note(&mut self, question: Question, answer: Result<String, String>) {
        let outcome = match answer {
            Ok(raw) => Outcome::Answered(clip(helper::answer(&raw), MAX_ANSWER)),
            Err(cause) => Outcome::Failed(cause),
        };
        self.0.insert(question.key, vec![(outcome, Duration::ZERO)]);
    }

    pub(super) fn to_leaderboard(&self, query: &LeaderboardQuery) -> Option<&[LeaderboardRow]> {
        self.1.iter().find(|(asked, _)| asked == query).map(|(_, rows)| rows.as_slice())
    }

    pub fn note_leaderboard(&mut self, query: LeaderboardQuery, rows: Vec<LeaderboardRow>) {
        self.1.push((query, rows));
    }

    /// Takes in the calls that worked in `earlier`, so that a regenerated turn does not make them again.
    pub fn inherit(&mut self, earlier: &Answers) {
        let has_worked =
            |(outcome, _): &&(Outcome, Duration)| matches!(outcome, Outcome::Worked | Outcome::Answered(_));
        for (key, attempts) in &earlier.0 {
            if let Some((outcome, _)) = attempts.iter().find(has_worked) {
                self.0.entry(key.clone()).or_insert_with(|| vec![(outcome.clone(), Duration::ZERO)]);
            }
        }
    }
}
