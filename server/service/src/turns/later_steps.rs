//! What can follow a turn's beginning: tools, the reply, or its failure.

use super::ending::Ended;
use super::rewinding::{Earlier, Rewinding};
use super::step::StepContext;
use super::timeline::{self, NO_SUCH_TURN};
use super::{Closing, OPEN_LIFE, Progress, TurnHandle};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::Message;
use cuecard::api::{ToolStep, Who};
use cuecard::engine::clock;
use cuecard::turn::Step;
use cuecard_store::Query;
use cuecard_store::formats::turn::StoredEffects;
use cuecard_store::tables::conversations::{self, Conversation};
use cuecard_store::tables::open_turns::{self, OpenTurn};
use cuecard_store::tables::turns::{self, Ending};
use cuecard_store::tables::{claims, jobs};
use tracing::Instrument;

const EXPIRED_AT_ONCE: u32 = 100;

pub async fn find(service: &Service, caller: &Caller, id: &str) -> Result<TurnHandle> {
    let handle = match service.store.load(open_turns::head(id)).await? {
        Some(head) => TurnHandle::of(&head),
        None => {
            let ended = service.store.load(turns::get(id)).await?.ok_or(NO_SUCH_TURN)?;
            let Who { character_id, user_id, conversation_id, .. } = ended.who;
            let (id, channel, known_until) = (ended.id, ended.channel, i64::MAX);
            TurnHandle { id, character_id, user_id, conversation_id, channel, known_until, ..TurnHandle::default() }
        }
    };
    caller.check(&handle.character_id, &handle.channel).map(|()| handle)
}

pub async fn use_tools(
    service: &Service,
    turn: &TurnHandle,
    steps: Vec<ToolStep>,
    closing: Closing,
) -> Result<Progress> {
    take(service, turn, Move::Tools { steps, exchange: None }, closing).await
}

/// Gives an open turn the results of its tools. `exchange` is the digest of all the tool steps in the request that
/// brought them.
pub(super) async fn hear_results(
    service: &Service,
    turn: &TurnHandle,
    steps: Vec<ToolStep>,
    exchange: String,
) -> Result<Progress> {
    take(service, turn, Move::Tools { steps, exchange: Some(exchange) }, Closing::default()).await
}

/// Commits the turn. `raw` is the reply as the model wrote it. Finishing a turn again returns what the first time did.
pub async fn finish(service: &Service, turn: &TurnHandle, raw: String, closing: Closing) -> Result<Progress> {
    match take(service, turn, Move::Finish { raw }, closing).await {
        Err(Error::TurnFinished) => {
            let end = timeline::end(service, &turn.id).await?.ok_or(Error::TurnFinished)?;
            Ok(Progress { turn: turn.clone(), end, ..Progress::default() })
        }
        outcome => outcome,
    }
}

/// Gives up an open turn, which then changes nothing. One that has failed already stays as it is.
pub async fn abandon(service: &Service, turn: &TurnHandle, cause: Message, closing: Closing) -> Result<()> {
    let also = closing.also.clone();
    match take(service, turn, Move::Fail { cause }, closing).await {
        Err(Error::TurnFailed | Error::TurnExpired) => Ok(service.store.write(also).await.map(drop)?),
        outcome => outcome.map(drop),
    }
}

pub async fn keep_alive(service: &Service, turn: &TurnHandle) -> Result<()> {
    let now = clock::now();
    let prolong =
        (open_turns::prolong(&turn.id, now, now + OPEN_LIFE), claims::prolong(&turn.who(), &turn.id, now + OPEN_LIFE));
    Ok(service.store.write(prolong).await.map(drop)?)
}

/// Moves the turns that nobody finished to the history. Returns whether there may be more.
pub async fn expire(service: &Service) -> Result<bool> {
    let heads = service.store.read(open_turns::expired(clock::now(), EXPIRED_AT_ONCE)).await?;
    for head in &heads {
        match abandon(service, &TurnHandle::of(head), Error::TurnExpired.message(), Closing::default()).await {
            Err(error) if error.is_transient() => return Err(error),
            // A row that cannot be read must not hold up those behind it.
            Err(_) => _ = service.store.write(open_turns::delete(&head.id)).await?,
            Ok(()) => {}
        }
    }
    Ok(heads.len() == EXPIRED_AT_ONCE as usize)
}

async fn take(service: &Service, turn: &TurnHandle, next: Move, mut closing: Closing) -> Result<Progress> {
    let once = closing.once.take().map(|once| once.quoting(&turn.transcript().key));
    let step = LaterStep { who: turn.who(), turn: turn.clone(), next, closing };
    state::run(service, step, once).instrument(tracing::info_span!("turn", id = turn.id)).await
}

enum Move {
    Tools { steps: Vec<ToolStep>, exchange: Option<String> },
    Finish { raw: String },
    Fail { cause: Message },
}

struct LaterStep {
    who: Who,
    turn: TurnHandle,
    next: Move,
    closing: Closing,
}

struct Loaded {
    /// The open turn, or the error that says why it can take no more steps.
    open: Result<OpenTurn>,
    earlier: Earlier,
    conversation: Conversation,
    /// Whether the `speak` job that the turn runs for has been dropped.
    is_called_off: bool,
}

impl Operation for LaterStep {
    type Loaded = Loaded;
    type Answer = Progress;

    fn who(&self) -> &Who {
        &self.who
    }

    fn turn_id(&self) -> &str {
        &self.turn.id
    }

    fn other_key(&self) -> Option<String> {
        state::transcript_key(&self.turn.transcript())
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Loaded)> {
        let TurnHandle { id, earlier_ids, continues, known_until, .. } = &self.turn;
        let earlier = Earlier::load(&self.who, earlier_ids, continues.as_ref(), *known_until);
        let is_wanted = self.turn.job_id.as_deref().map(jobs::is_pending);
        let query = (common, open_turns::get(id), earlier, conversations::get(&self.turn.transcript()), is_wanted);
        let (common, open, earlier, conversation, is_wanted) = service.store.load(query).await?;
        let open = match open {
            Some(open) => Ok(open),
            None => Err(match service.store.load(turns::get(id)).await?.map(|ended| ended.ending) {
                Some(Ending::Finished | Ending::Continued | Ending::SpokeFirst) => Error::TurnFinished,
                Some(Ending::Failed) => Error::TurnFailed,
                Some(Ending::Expired) => Error::TurnExpired,
                None => NO_SUCH_TURN,
            }),
        };
        Ok((common, Loaded { open, earlier, conversation, is_called_off: is_wanted == Some(false) }))
    }

    fn decide(&self, context: Context, loaded: &Loaded) -> Decision<Progress> {
        let mut open = loaded.open.clone()?;
        let is_expired = open.head.expires <= context.now;
        let rewinding = Rewinding::new(&open.head.plan, &open.head.root, &loaded.earlier);
        let chunk = self.closing.chunk.as_deref();
        let step = match &self.next {
            Move::Fail { cause } => {
                let regenerated = rewinding.replaced.is_some();
                let (ending, cause) = if is_expired {
                    (Ending::Expired, Error::TurnExpired.message())
                } else {
                    (Ending::Failed, cause.clone())
                };
                return Ok((Progress::default(), self.fail(&context, open, ending, regenerated, cause)));
            }
            _ if is_expired => return Err(Error::TurnExpired.into()),
            _ if loaded.is_called_off => return Err(Error::CalledOff.into()),
            Move::Tools { steps, exchange } => {
                open.head.awaits_tools |= exchange.is_none();
                open.heard.extend(exchange.clone());
                Step::Tools { chunk, steps }
            }
            Move::Finish { raw } => Step::Finish { chunk, raw },
        };
        StepContext { context, rewinding, conversation: &loaded.conversation, closing: &self.closing }.take(open, step)
    }
}

impl LaterStep {
    fn fail(&self, context: &Context, open: OpenTurn, ending: Ending, regenerated: bool, cause: Message) -> Changes {
        let mut changes = Changes::new(context);
        changes.quoted.clone_from(&open.turn.quoted);
        changes.statements.extend(self.closing.also.iter().cloned());
        changes.guarded([claims::release(&self.who, &self.turn.id)]);
        let effects = StoredEffects::default();
        let ended = Ended {
            open,
            ending,
            position: 0,
            regenerated,
            reply: String::new(),
            outbox_id: String::new(),
            effects,
            error: Some(cause),
        };
        ended.store(&self.closing, context.now, &mut changes);
        changes
    }
}
