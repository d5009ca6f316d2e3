//! Runs the engine against the store. The engine decides, inside the writer's transaction, and a [`Stage`] commits.

pub mod dry_run;
pub mod events;
mod stage;
mod timers;

pub use stage::{Outcome, Stage, who};
pub use timers::run_job;

use crate::{prelude::*, token};
use cuecard::engine::{Owners, custom::Answers};

/// What one piece of work carries from try to try while its custom actions are answered.
#[derive(Default)]
pub struct Attempt {
    pub answers: Answers,
    /// Names this work on the leases it takes. Empty when the program has no custom actions, and so needs none.
    id: String,
    leases: Vec<String>,
}

impl Attempt {
    /// Fails with [`Failure::Held`] while another event's custom action runs on this state.
    fn enter(&mut self, tx: &Tx, who: &Who) -> Result<()> {
        if self.id.is_empty() {
            return Ok(());
        }
        let leases = Owners::contended(&who.character_id, &who.user_id, &who.conversation_id)
            .map(|key| format!("lease:{}", token::digest(&[&key])));
        for key in &leases {
            if tx.record::<String>(key)?.is_some_and(|holder| holder != self.id) {
                return Err(Failure::Held);
            }
        }
        self.leases = leases.into();
        Ok(())
    }

    fn lease(&self, tx: &Tx, life: TimeDelta) -> Result<()> {
        self.leases.iter().try_for_each(|key| tx.set_record(key, "", life, &self.id))
    }
}

impl App {
    /// Runs `step` in a transaction. When the engine stops for a custom action, that runs with no transaction open and
    /// `step` starts over with the answer, so `step` must write nothing until it has decided.
    pub async fn transact<T: Send + 'static>(
        &self,
        step: impl Fn(&Tx, &mut Attempt) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.registry.names().next().is_none() {
            return self.tries(Attempt::default(), step).await;
        }
        // On a task of its own, so that a client that hangs up leaves no action half accounted for.
        let (app, attempt) = (self.clone(), Attempt { id: clock::new_id("try"), ..Attempt::default() });
        self.tasks.spawn(async move { app.tries(attempt, step).await }).await.map_err(Failure::internal)?
    }

    async fn tries<T: Send + 'static, F>(&self, mut attempt: Attempt, mut step: F) -> Result<T>
    where
        F: Fn(&Tx, &mut Attempt) -> Result<T> + Send + 'static,
    {
        let began = std::time::Instant::now();
        loop {
            let one_try = move |tx: &Tx| {
                let leased = !attempt.leases.is_empty();
                let result = match step(tx, &mut attempt) {
                    Err(failure @ Failure::Refused(..)) => return Err(failure),
                    result => result,
                };
                match &result {
                    Err(Failure::Call(call)) => {
                        attempt.lease(tx, clock::seconds(call.time_left.as_secs_f64() + 5.0))?
                    }
                    Ok(_) if leased => attempt.lease(tx, TimeDelta::zero())?,
                    _ => {}
                }
                Ok((result, attempt, step))
            };
            let result;
            (result, attempt, step) = self.store.decide_then_write(one_try).await?;
            match result {
                Err(Failure::Call(call)) => self.registry.answer(*call, &mut attempt.answers).await,
                Err(Failure::Held) if began.elapsed() < Duration::from_secs(90) => {
                    tokio::time::sleep(Duration::from_millis(15)).await
                }
                result => return result,
            }
        }
    }
}
