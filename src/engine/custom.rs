//! Actions that the host program adds.

pub use super::calls::{ActionCall, ActionContext, Answers, Call};

use super::calls::CallOutcome;
use crate::catalog::{self, NEWER_ACTIONS};
use crate::model::Object;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Instant;

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Handler = dyn Fn(Object, ActionContext) -> Pin<Box<dyn Future<Output = Result<(), Failure>> + Send>> + Send + Sync;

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
            None => CallOutcome::Failed("this program has not registered that action".into()),
            Some(handler) => {
                let mut task = tokio::spawn(async move { handler(call.params, call.context).await });
                match tokio::time::timeout(call.time_left, &mut task).await {
                    Ok(Ok(Ok(()))) => CallOutcome::Worked,
                    Ok(Ok(Err(failure))) => CallOutcome::Failed(failure.to_string()),
                    Ok(Err(_)) => CallOutcome::Failed("the action panicked".into()),
                    Err(_) => {
                        task.abort();
                        CallOutcome::TimedOut
                    }
                }
            }
        };
        answers.note_attempt(call.key, outcome, began.elapsed());
    }
}
