//! One exchange with a model: begins the turn, calls the model, and ends the turn with the reply.

use super::incoming::Chat;
use super::outlet::{Delivery, Outlet, Spoken, Update};
use super::verdict::{Verdict, add_said, saying};
use super::{prompt, relay};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model_error::ModelError;
use crate::models::{self, Call, Completion, Preference, Reply};
use crate::service::Service;
use crate::turns::{self, Carried, Closing, Progress, TurnHandle};
use crate::{events, idempotency, json};
use cuecard::api::Who;
use cuecard::engine::{SPEAKS_FIRST, clock};
use cuecard::model::{Author, Event};
use cuecard::prompt::{cue, reasoning};
use cuecard::turn::wording;
use cuecard::{Problem, catalog, make, say};
use cuecard_store::Commit;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::mpsc::{self, Receiver};

/// A request whose messages are larger than this, as with pictures, is not kept in the turn's timeline.
const MAX_SENT_BYTES: usize = 1 << 20;
/// How many updates may wait for a slow client before the model's stream is no longer read.
const UPDATES_AHEAD: usize = 64;

/// Runs the exchange as a task of its own, so that no commit is cut short. Dropping the receiver gives the turn up.
pub fn start(service: &Service, caller: &Caller, mut chat: Chat) -> Receiver<Update> {
    let (updates, receiver) = mpsc::channel(UPDATES_AHEAD);
    let mut exchange = Exchange {
        service: service.clone(),
        caller: caller.clone(),
        outlet: Outlet::new(service.clone(), updates, chat.streams()),
        about: std::mem::take(&mut chat.about),
        carried: chat.turn.as_ref().and_then(|turn| turn.carried.clone()),
        sent: None,
        records: Commit::new(),
        has_fallen_back: false,
        outage: None,
    };
    service.tasks.spawn(async move {
        let ending = exchange.run_once(chat).await;
        exchange.outlet.send(Update::End(exchange.outlet.head.clone(), Box::new(ending))).await;
        if let Some(outage) = exchange.outage
            && let Err(error) = events::raise(&exchange.service, outage).await
        {
            tracing::warn!(%error, "model.failed was not raised");
        }
    });
    receiver
}

struct Exchange {
    service: Service,
    caller: Caller,
    outlet: Outlet,
    about: Who,
    carried: Option<Carried>,
    /// The messages as the model got them, for the admin's timeline.
    sent: Option<String>,
    /// The usage that has yet to be committed.
    records: Commit,
    /// Whether the first model has failed. That is an outage, whatever the last one answers.
    has_fallen_back: bool,
    /// The event to raise once the turn is over, if every model has failed.
    outage: Option<Event>,
}

/// What a repeat of the request under the same `Idempotency-Key` gets.
#[derive(Serialize, Deserialize)]
struct KeptAnswer {
    turn_id: String,
    whole: Completion,
}

impl Exchange {
    async fn run_once(&mut self, mut chat: Chat) -> Result<Delivery> {
        let Some(once) = chat.once.take() else { return self.run(chat).await };
        let (service, author) = (self.service.clone(), Author::of(&self.about.user_id, &self.about.conversation_id));
        let mut fresh = None;
        let running = Box::pin(async {
            let delivery = fresh.insert(self.run(chat).await).as_ref().map_err(Error::clone)?;
            let spoken = delivery.outcome.as_ref().map_err(Error::clone)?;
            Ok(KeptAnswer { turn_id: spoken.turn_id.clone(), whole: delivery.whole.clone() })
        });
        let kept = idempotency::answer_once(&service, Some(&once), &author, running).await;
        fresh.unwrap_or_else(|| {
            let KeptAnswer { turn_id, whole } = kept?;
            self.outlet.head.turn_id = turn_id;
            Ok(Delivery { whole, rest_of_stream: None, outcome: Ok(Spoken::default()) })
        })
    }

    /// Runs the exchange. However it goes, the turn is ended or left waiting for tools, and the usage is recorded.
    async fn run(&mut self, chat: Chat) -> Result<Delivery> {
        let ending = self.deliver(chat).await;
        let failure = ending.as_ref().map_or_else(Some, |delivery| delivery.outcome.as_ref().err());
        if let (Some(turn), Some(failure)) = (self.outlet.open_turn.take(), failure) {
            // A turn that cannot be given up now expires by itself.
            if turns::abandon(&self.service, &turn, failure.message(), self.closing(None)).await.is_ok() {
                self.records.clear();
            }
        }
        models::save_usage(&self.service, std::mem::take(&mut self.records)).await;
        ending
    }

    async fn deliver(&mut self, mut chat: Chat) -> Result<Delivery> {
        let progress = self.begin(&mut chat).await?;
        if let Some(blocked) = progress.as_ref().filter(|progress| !progress.is_open) {
            let envelope =
                json!({"id": clock::new_id("chatcmpl"), "created": clock::now().timestamp(), "model": chat.model_name});
            let whole = saying(
                Completion { rest: json::object(envelope), ..Completion::default() },
                &wording::followed_by(&blocked.end.reply, &blocked.end.effects.said),
            );
            return Ok(Delivery { whole, rest_of_stream: None, outcome: Ok(spoken(blocked)) });
        }
        if self.carried.as_ref().is_some_and(|carried| !carried.may_call_model) {
            let message = say!("this user has had today's replies", "该用户今天的回复次数已用完");
            return Err(Problem::new("", "daily_reply_limit", message).into());
        }
        let turn = progress.map(|progress| progress.turn).unwrap_or_default();
        let service = self.service.clone();
        let (whole, reply) = match self.call(&service, &chat).await {
            Err(Error::Model(error)) if error.is_outage() || self.has_fallen_back => {
                self.outage = Some(self.outage_event(&error, &turn));
                return Err(Error::Model(error));
            }
            called => called?,
        };
        drop(chat);

        let is_relayed = whole.is_none() && self.outlet.streams;
        let (verdict, outcome) = match reply.check() {
            Ok(()) => self.close(&reply, is_relayed).await.map(|(verdict, spoken)| (verdict, Ok(spoken)))?,
            Err(flaw) if self.outlet.relay.holds_reply => (Verdict::Withheld, Err(Error::Model(flaw))),
            Err(flaw) => (Verdict::Unchanged, Err(Error::Model(flaw))),
        };
        let mut whole = verdict.apply(whole.unwrap_or_else(|| reply.to_whole()));
        let mut rest_of_stream = is_relayed.then(|| std::mem::take(&mut self.outlet.relay).end(&whole, &verdict));
        if let Some(spoken) = outcome.as_ref().ok().filter(|spoken| !spoken.said.is_empty()) {
            let added = add_said(&mut whole, &spoken.said);
            rest_of_stream.iter_mut().for_each(|chunks| relay::add_text(chunks, &whole, &added));
        }
        Ok(Delivery { whole, rest_of_stream, outcome })
    }

    /// Begins the turn, or goes on with the one that waits for these tool results, and amends the request.
    async fn begin(&mut self, chat: &mut Chat) -> Result<Option<Progress>> {
        let Some(turn) = chat.turn.take() else { return Ok(None) };
        let progress = match turns::begin(&self.service, &self.caller, turn).await {
            Err(Error::NothingToContinue) => return Ok(None),
            begun => begun?,
        };
        self.outlet.head.turn_id.clone_from(&progress.turn.id);
        if progress.is_open {
            self.outlet.open_turn = Some(progress.turn.clone());
            self.outlet.relay.holds_reply = progress.holds_reply;
            prompt::amend(&mut chat.request.messages, chat.asked.clone(), &progress);
            let is_kept = self.caller.is_admin() && chat.request.messages_bytes() <= MAX_SENT_BYTES;
            self.sent = is_kept.then(|| prompt::as_sent(&chat.request.messages));
            // The pictures are added after the copy for the timeline has been made, so that they are not stored.
            self.carried.iter().for_each(|carried| prompt::add_pictures(&mut chat.request.messages, &carried.pictures));
        }
        Ok(Some(progress))
    }

    /// Calls the model. Returns its answer, unless that came as a stream, and the reply that it held.
    async fn call(&mut self, service: &Service, chat: &Chat) -> Result<(Option<Completion>, Reply)> {
        let library = service.library();
        let model_id = library.characters.get(&self.about.character_id).map_or("", |character| &character.model_id);
        let route = models::route(&library, Preference { model_id, name: &chat.model_name })?;
        drop(library);

        let (mut call, client) = (Call::new(service, &chat.request, route), self.outlet.updates.clone());
        let called = tokio::select! {
            biased;
            () = client.closed() => Err(Problem::new("", "client_gone", say!("the client went away", "客户端已断开")).into()),
            called = call.run(&mut self.outlet) => called,
        };
        self.records = call.records(&self.about, &self.outlet.head.turn_id);
        self.has_fallen_back = call.has_fallen_back();
        self.outlet.head.headers = call.headers;
        Ok((called?, call.reply))
    }

    /// Commits the turn or, if the model asks for tools, leaves it open for their results.
    async fn close(&mut self, reply: &Reply, is_relayed: bool) -> Result<(Verdict, Spoken)> {
        let Some(turn) = &self.outlet.open_turn else {
            return Ok((Verdict::Unchanged, Spoken { reply: wording::spoken(&reply.text), ..Spoken::default() }));
        };
        let closing = self.closing(is_relayed.then(|| self.outlet.relay.first_piece.clone()));
        let progress = if reply.calls.is_empty() {
            turns::finish(&self.service, turn, reply.text.clone(), closing).await?
        } else {
            turns::use_tools(&self.service, turn, reply.tool_steps(), closing).await?
        };
        self.outlet.open_turn = None;
        self.records.clear();
        let verdict = match &progress.end.reply {
            _ if progress.is_open => Verdict::Unchanged,
            text if !reply.calls.is_empty() => Verdict::Blocked(text.clone()),
            text if reasoning::split(text) == reasoning::split(&cue::read(&reply.text, "").0) => Verdict::Unchanged,
            text => Verdict::Rewritten(text.clone()),
        };
        Ok((verdict, spoken(&progress)))
    }

    fn closing(&self, chunk: Option<String>) -> Closing {
        Closing {
            chunk,
            sent: self.sent.clone(),
            also: self.records.clone(),
            carried: self.carried.clone(),
            once: None,
        }
    }

    fn outage_event(&self, error: &ModelError, turn: &TurnHandle) -> Event {
        let Problem { code, message, message_zh, .. } = error.problem();
        let turn_id = &self.outlet.head.turn_id;
        let payload = json!({"channel": turn.channel, "turn_id": turn_id, "code": code, "error": message, "error_zh": message_zh});
        let Who { character_id, user_id, conversation_id, .. } = self.about.clone();
        let (kind, source) = (catalog::MODEL_FAILED.into(), "ai_pipeline".into());
        // If the character was speaking first, the event is marked so. It then does not count as activity in the chat,
        // and cannot start another attempt to speak.
        let metadata = turn.job_id.iter().map(|_| (SPEAKS_FIRST.into(), true.into())).collect();
        let connector_id = self.carried.as_ref().map(|carried| carried.connector_id.clone()).unwrap_or_default();
        make!(Event {
            kind,
            source,
            metadata,
            character_id,
            user_id,
            conversation_id,
            connector_id,
            payload: json::object(payload)
        })
    }
}

fn spoken(progress: &Progress) -> Spoken {
    let Progress { turn, end, .. } = progress;
    let said = if progress.is_open { Vec::new() } else { end.effects.said.clone() };
    Spoken { reply: wording::spoken(&end.reply), said, turn_id: turn.id.clone(), blocked: end.effects.blocked.clone() }
}
