//! What is stored about a character and its users, read and set by hand: state, its ledger and marks.

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::api::{ConversationList, ConversationQuery, Ledger, LedgerQuery, MarkQuery, Page, StateAnswer, Who};
use cuecard::engine::{LoadedState, Owners, clock, decide};
use cuecard::model::{Character, Event, State, StatePatch, Time};
use cuecard::{Problem, make, validate};
use cuecard_store::Query;
use cuecard_store::tables::{claims, ledger, participants, states};
use std::sync::Arc;

pub(crate) fn check(who: &Who) -> Result<(), Problem> {
    validate::ids(&[
        ("/character_id", &who.character_id),
        ("/user_id", &who.user_id),
        ("/conversation_id", &who.conversation_id),
    ])
}

pub async fn state(service: &Service, caller: &Caller, who: &Who) -> Result<StateAnswer> {
    caller.check_character(&who.character_id)?;
    let slots = states::load(&who.character_id, &Owners::of(&who.user_id, &who.conversation_id));
    let (slots, channels) =
        service.store.load((slots, caller.has_channels().then(|| participants::channels(who)))).await?;
    // A key that is limited to some channels may read the state of those who have talked on one of them.
    let verdicts = channels.iter().flatten().map(|channel| caller.check_channel(channel));
    verdicts.reduce(Result::or).unwrap_or(Ok(()))?;
    let library = service.library();
    let (character, now) = (library.characters.get(&who.character_id).map(Arc::as_ref), clock::now());
    Ok(describe(LoadedState::open(slots, character, now), character, now))
}

fn describe(loaded: LoadedState, character: Option<&Character>, now: Time) -> StateAnswer {
    let all = character.map(|character| character.tiers.clone()).unwrap_or_default();
    let tiers =
        all.iter().filter_map(|(field, _)| Some((field.into(), all.of(field, &loaded.state)?.name.clone()))).collect();
    make!(StateAnswer { tiers, muted_until: loaded.mute(now).map(|mute| mute.until), state: loaded.state })
}

/// Sets the patch's values, and runs no hook.
pub async fn set_state(service: &Service, who: Who, patch: StatePatch) -> Result<State> {
    check(&who)?;
    state::run(service, SetState { who, patch: Some(patch) }, None).await
}

pub async fn unmute(service: &Service, who: Who) -> Result<()> {
    check(&who)?;
    state::run(service, SetState { who, patch: None }, None).await.map(drop)
}

struct SetState {
    who: Who,
    /// Nothing ends the user's mute.
    patch: Option<StatePatch>,
}

impl Operation for SetState {
    type Loaded = ();
    type Answer = State;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, ())> {
        Ok((service.store.load(common).await?, ()))
    }

    fn decide(&self, context: Context, (): &()) -> Decision<State> {
        let lookup = context.lookup();
        let outcome = match &self.patch {
            Some(patch) => decide::edit(context.setup(&lookup), &self.who, patch).map_err(Error::from)?,
            None => decide::unmute(context.setup(&lookup)),
        };
        let (state, mut changes) = (outcome.state.clone(), Changes::new(&context));
        changes.conclude(outcome, &Event::default());
        changes.statements.push(participants::introduce(&self.who));
        Ok((state, changes))
    }
}

pub async fn ledger(service: &Service, who: &Who, query: &LedgerQuery, page: &Page) -> Result<Ledger> {
    Ok(service.store.read(ledger::list(who, query, page)).await?)
}

pub async fn participants(service: &Service, query: &ConversationQuery) -> Result<ConversationList> {
    Ok(service.store.read(participants::list(query)).await?)
}

/// Answers how many were reset.
pub async fn reset_marks(service: &Service, query: &MarkQuery) -> Result<u64> {
    service.write(claims::reset(query)).await
}
