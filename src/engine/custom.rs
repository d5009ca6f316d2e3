//! Actions that the host program adds.

use crate::model::{Event, Object, State};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{future::Future, pin::Pin, sync::Arc};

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

    /// Adds an action. It is given the action's JSON, with templates rendered. A built-in type cannot be replaced.
    pub fn register<F, Fut>(&mut self, name: &str, action: F) -> Result<(), crate::Error>
    where
        F: Fn(Object, ActionContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        if crate::catalog::action_info(name).is_some() {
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

    /// Makes the call and notes its answer. A panic in the action is a failure of that action alone.
    #[doc(hidden)]
    pub async fn answer(&self, call: Call, answers: &mut Answers) {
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

/// A custom action that must be run before the engine can go on.
#[derive(Debug)]
pub struct Call {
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
}

/// How each call so far went, attempt by attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answers(BTreeMap<String, Vec<(Outcome, Duration)>>);

impl Answers {
    pub(super) fn get(&self, key: &str, attempt: usize) -> Option<&(Outcome, Duration)> {
        self.0.get(key)?.get(attempt)
    }

    /// Takes in the calls that worked in `earlier`, so that a regenerated turn does not make them again.
    pub fn inherit(&mut self, earlier: &Answers) {
        let worked =
            earlier.0.iter().filter(|(_, attempts)| attempts.iter().any(|(outcome, _)| *outcome == Outcome::Worked));
        for (key, _) in worked {
            self.0.entry(key.clone()).or_insert_with(|| vec![(Outcome::Worked, Duration::ZERO)]);
        }
    }
}
