//! A posted event.

use crate::caller::Caller;
use crate::error::Result;
use crate::idempotency::Idempotency;
use crate::names;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use chrono::TimeDelta;
use cuecard::api::{EventAnswer, EventRequest, Who};
use cuecard::engine::{Budget, Owners, clock, decide};
use cuecard::model::{Author, Event, StatePatch};
use cuecard_store::tables::records;
use cuecard_store::{Query, digest};

/// How long the events that share a `turn_id` share a budget.
const BUDGET_LIFE: TimeDelta = TimeDelta::hours(1);

pub async fn post(
    service: &Service,
    caller: &Caller,
    request: EventRequest,
    once: Option<Idempotency>,
) -> Result<EventAnswer> {
    let (mut event, context) = request.into_event()?;
    names::resolve(service, &mut event.character_id).await?;
    caller.check(&event.character_id, &event.channel())?;
    state::run(service, Post { context: Some(context), ..Post::new(event) }, once).await
}

/// Runs the hooks of an event that the server itself raises.
pub async fn raise(service: &Service, event: Event) -> Result<EventAnswer> {
    raise_quoting(service, event, Vec::new(), None).await
}

/// [`raise`], for an event that holds the words of others than its user.
pub(crate) async fn raise_quoting(
    service: &Service,
    mut event: Event,
    quoted: Vec<Author>,
    once: Option<Idempotency>,
) -> Result<EventAnswer> {
    names::resolve(service, &mut event.character_id).await?;
    state::run(service, Post { quoted, ..Post::new(event) }, once).await
}

struct Post {
    who: Who,
    event: Event,
    context: Option<StatePatch>,
    quoted: Vec<Author>,
    /// Set if the event has a turn id.
    budget_key: Option<String>,
}

impl Post {
    fn new(event: Event) -> Self {
        let budget_key = (!event.turn_id.is_empty()).then(|| {
            let scene = Owners::of(&event.user_id, &event.conversation_id).scene;
            format!("budget:{}", digest(&[&scene, &event.turn_id]))
        });
        Self { who: state::who(&event), event, context: None, quoted: Vec::new(), budget_key }
    }
}

impl Operation for Post {
    /// What the earlier events of its turn have used.
    type Loaded = Option<Budget>;
    type Answer = EventAnswer;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let used = self.budget_key.as_ref().map(|key| records::get(key, clock::now()));
        let (common, used) = service.store.load((common, used)).await?;
        Ok((common, used.flatten()))
    }

    fn decide(&self, context: Context, used: &Option<Budget>) -> Decision<EventAnswer> {
        let lookup = context.lookup();
        let (answer, outcome) =
            decide::event(context.setup(&lookup), &self.event, self.context.as_ref(), used.as_ref())?;
        let mut changes = Changes::new(&context);
        changes.quoted.extend(self.quoted.iter().cloned());
        changes.quoted.extend(context.prompt_authors());
        if let Some(key) = self.budget_key.as_ref().filter(|_| used.as_ref() != Some(&outcome.work.budget)) {
            changes.guarded([records::set(key, context.now + BUDGET_LIFE, &outcome.work.budget)]);
        }
        changes.conclude(outcome, &self.event);
        changes.note_activity(&self.event, false);
        Ok((answer, changes))
    }
}
