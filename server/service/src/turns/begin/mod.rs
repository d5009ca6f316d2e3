//! The first step of a turn: from the user's message to the prompt.

mod loading;
mod planning;
mod recalling;

use super::rewinding::Rewinding;
use super::step::StepContext;
use super::{Closing, NewTurn, Progress, TurnHandle, kept_history, later_steps, sources};
use crate::caller::Caller;
use crate::error::Result;
use crate::service::Service;
use crate::state::{self, Context, Decision, Operation};
use crate::{json, schedule, token, transcripts};
use cuecard::api::{ChatMessage, Key, ToolStep, TurnRequest, Who};
use cuecard::engine::{LoadedState, SPEAKS_FIRST, clock};
use cuecard::model::Event;
use cuecard::prompt::parts::Sources;
use cuecard::prompt::past::{language, speaking_first};
use cuecard::prompt::recall::Vector;
use cuecard::turn::follow::Seen;
use cuecard::turn::{Step, Turn, wording};
use cuecard::{make, text::clip, validate};
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::open_turns::{self, Head, OpenTurn};
use cuecard_store::tables::windows;
use cuecard_store::{Query, digest};
use loading::Loaded;
use recalling::excerpt;
use serde_json::json;
use std::sync::Arc;

/// Runs the checkpoints up to the model's call, and then any tool steps that have already happened.
#[tracing::instrument(name = "turn", skip_all, fields(id))]
pub async fn begin(service: &Service, caller: &Caller, mut new: NewTurn) -> Result<Progress> {
    let once = new.once.take();
    let mut begin = Begin::new(service, caller, new)?;
    if begin.keeps_history {
        transcripts::check_access(service, caller, &begin.transcript).await?;
    }
    if let Some(progress) = begin.resume_after_tools(service).await? {
        return Ok(progress);
    }
    begin.query_vector = begin.embed_message(service).await?;
    tracing::Span::current().record("id", &begin.id);
    let once = once.map(|once| once.quoting(&begin.transcript.key));
    state::run(service, begin, once).await
}

struct Begin {
    id: String,
    new: NewTurn,
    who: Who,
    transcript: TranscriptId,
    /// A digest that a repeat of this request would also have. Empty if repeats cannot be recognised.
    fingerprint: String,
    /// The character's names, aliases and id.
    names: Vec<String>,
    follows: bool,
    keeps_history: bool,
    /// The embedding of the message, for recall.
    query_vector: Option<Vector>,
}

fn fill_in(request: &mut TurnRequest, key: &Key) {
    let TurnRequest { character_id, user_id, conversation_id, channel, keep_history, .. } = request;
    let defaults = [&key.character_id, &key.user_id, &key.conversation_id, &key.channel];
    for (given, default) in [character_id, user_id, conversation_id, channel].into_iter().zip(defaults) {
        if given.is_empty() {
            given.clone_from(default);
        }
    }
    keep_history.get_or_insert(key.keep_history);
}

/// Returns the digest by which a repeat of the request is recognised. It is made as in the first release, so that turns
/// from before an upgrade can still be regenerated.
fn fingerprint(new: &NewTurn, keeps_history: bool) -> String {
    let TurnRequest { message_id, history, message, attachments, .. } = &new.request;
    match history {
        _ if !message_id.is_empty() => digest(&[message_id]),
        Some(history) if !keeps_history => {
            let trailing =
                new.trailing.iter().map(|line| make!(ChatMessage { role: "assistant".into(), content: line.clone() }));
            let trailing: Vec<_> = trailing.collect();
            let lines: Vec<_> = history.iter().chain(&trailing).collect();
            digest(&[&json::text(&lines), message, &json::text(attachments)])
        }
        _ => new.retry_fingerprint.clone(),
    }
}

fn tools_digest(tools: &[ToolStep]) -> String {
    digest(&[&json::text(&tools)])
}

impl Begin {
    fn new(service: &Service, caller: &Caller, mut new: NewTurn) -> Result<Self> {
        let request = &mut new.request;
        caller.key.iter().for_each(|key| fill_in(request, key));
        validate::ids(&[
            ("/character_id", &request.character_id),
            ("/user_id", &request.user_id),
            ("/conversation_id", &request.conversation_id),
            ("/group_id", &request.group_id),
            ("/channel", &request.channel),
        ])?;
        let library = service.library();
        let character = library.character(&request.character_id);
        let who = make!(Who {
            character_id: library.character_id(&request.character_id).into(),
            user_id: request.user_id.clone(),
            conversation_id: request.conversation_id.clone(),
        });
        caller.check(&who.character_id, &request.channel)?;
        let keeps_history = request.keep_history == Some(true);

        let names = character.into_iter().flat_map(|it| [&it.name, &it.nickname].into_iter().chain(&it.aliases));
        let follows =
            caller.key.as_ref().is_none_or(|key| key.follow_chat.unwrap_or(!request.generation_type.is_empty()));
        Ok(Self {
            id: token::random("turn_")?,
            transcript: TranscriptId::of(&who, &request.group_id),
            names: names.chain([&who.character_id]).cloned().collect(),
            follows: follows && !keeps_history,
            fingerprint: fingerprint(&new, keeps_history),
            keeps_history,
            query_vector: None,
            who,
            new,
        })
    }

    /// Returns the text that memories are recalled for: the message, or the instruction of a `speak`.
    fn subject(&self) -> &str {
        self.new.unasked.as_ref().map_or(&self.new.request.message, |unasked| &unasked.instruction)
    }

    /// Hands the request's tool results to the open turn that waits for them. Returns `None` if none does, or if it has
    /// had these results already, in which case the request is a retry and begins a new attempt.
    async fn resume_after_tools(&self, service: &Service) -> Result<Option<Progress>> {
        if self.new.results.is_empty() {
            return Ok(None);
        }
        let lines = self.keeps_history.then(|| kept_history::load(&self.transcript, &self.who.character_id));
        let waiting = open_turns::awaiting_tools(&self.who, &self.fingerprint, clock::now());
        let (waiting, lines) = service.store.load((waiting, lines)).await?;
        let exchange = tools_digest(&self.new.tools);
        let message = wording::digest(&self.new.request.message);
        let is_meant = |open: &OpenTurn| open.head.plan.message == message && !open.heard.contains(&exchange);
        let Some(OpenTurn { head, .. }) = waiting.filter(is_meant) else { return Ok(None) };

        let mut progress =
            later_steps::hear_results(service, &TurnHandle::of(&head), self.new.results.clone(), exchange).await?;
        let library = service.library();
        if let Some(mut lines) = lines {
            lines.retain(|line| !head.plan.take_back.contains(&line.turn_id));
            let kept = kept_history::write(&lines, self.transcript.is_group(), &self.who.character_id, &library);
            self.supply(&mut progress, kept.messages);
        }
        let history = progress.history.as_deref().or(self.new.request.history.as_deref()).unwrap_or_default();
        let character = library.characters.get(&self.who.character_id).map(Arc::as_ref);
        progress.lang = language(character, history, self.subject());
        Ok(Some(progress))
    }

    fn supply(&self, progress: &mut Progress, history: Vec<ChatMessage>) {
        let TurnRequest { user_name, user_id, .. } = &self.new.request;
        progress.history = Some(history);
        progress.speaker_name = (self.transcript.is_group() && self.new.unasked.is_none())
            .then(|| kept_history::user_label(user_name, user_id).into());
    }

    fn seen<'a>(&'a self, names: &'a [&'a str]) -> Seen<'a> {
        let request = &self.new.request;
        Seen {
            history: request.history.as_deref(),
            message: &request.message,
            trailing: &self.new.trailing,
            request: &self.fingerprint,
            generation_type: &request.generation_type,
            has_conversation_id: !self.who.conversation_id.is_empty(),
            names,
            follows: self.follows,
            is_kept: self.keeps_history,
        }
    }

    fn event(&self) -> Event {
        let TurnRequest { user_name, group_id, channel, message, .. } = &self.new.request;
        let mut payload = json::object(json!({"channel": channel, "message": message}));
        payload.extend((!user_name.is_empty()).then(|| ("user_name".into(), clip(user_name, 200).into())));
        let Who { character_id, user_id, conversation_id, .. } = self.who.clone();
        make!(Event {
            character_id,
            user_id,
            conversation_id,
            group_id: group_id.clone(),
            connector_id: self.new.connector_id().into(),
            turn_id: self.id.clone(),
            payload,
            metadata: self.new.unasked.iter().map(|_| (SPEAKS_FIRST.into(), true.into())).collect(),
        })
    }
}

impl Operation for Begin {
    type Loaded = Loaded;
    type Answer = Progress;

    fn who(&self) -> &Who {
        &self.who
    }

    fn turn_id(&self) -> &str {
        &self.id
    }

    fn other_key(&self) -> Option<String> {
        state::transcript_key(&self.transcript)
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Loaded)> {
        self.read(service, common).await
    }

    fn decide(&self, context: Context, loaded: &Loaded) -> Decision<Progress> {
        let Self { who, transcript, new, .. } = self;
        let character = context.library.characters.get(&who.character_id).map(Arc::as_ref);
        let before = LoadedState::open(context.stored.slots.clone(), character, context.now);
        let (root, plan) = (self.root(loaded, before.scene.turns), self.plan(loaded));
        let rewinding = Rewinding::new(&plan, &root, &loaded.earlier);

        let other_attempt = loaded.neighbours.iter().find(|open| open.root == root).map(|open| open.number as u64);
        let turn = Turn {
            event: self.event(),
            root: root.clone(),
            number: rewinding.replaced.map(|replaced| replaced.effects.number).or(other_attempt).unwrap_or(0),
            is_continuation: plan.continues.is_some(),
            prompt: loaded.earlier_prompt.clone(),
            ..Turn::default()
        };
        let head = Head {
            id: self.id.clone(),
            who: who.clone(),
            root,
            request: self.fingerprint.clone(),
            plan,
            ..Head::default()
        };

        let kept = self.keeps_history.then(|| {
            let lines = self.without_own_message(&loaded.lines);
            kept_history::write(&lines, transcript.is_group(), &who.character_id, context.library)
        });
        let history = kept.as_ref().map(|kept| &kept.messages).or(new.request.history.as_ref());
        let history: Vec<&str> = history.into_iter().flatten().map(|line| line.content.as_str()).collect();
        let past = self.past(&context, loaded, kept.as_ref().map(|kept| kept.messages.as_slice()));
        let memories = self.recall(&context, loaded, &rewinding, &past);
        let recalled = memories.iter().map(excerpt).collect();
        let open = OpenTurn { head, turn, recalled, heard: vec![tools_digest(&new.tools)], ..OpenTurn::default() };
        let books = sources::books(&rewinding.library(context.library), &who.character_id);
        let sources = Sources {
            request: &new.request,
            history: &history,
            with_card: new.with_card,
            memories: &memories,
            past: &past,
            books: &books,
        };
        let open_numbers: Vec<u64> = loaded.neighbours.iter().map(|open| open.number as u64).collect();

        let closing = &Closing { carried: new.carried.clone(), ..Closing::default() };
        let step_context = StepContext { context, rewinding, conversation: &loaded.conversation, closing };
        let (mut progress, mut changes) = step_context
            .take(open, Step::Begin { sources: &sources, open_numbers: &open_numbers, tools: &new.tools })?;
        progress.lang = language(character, &past.lines, &new.request.message);
        progress.instruction = new.unasked.as_ref().map(|unasked| speaking_first(&unasked.instruction, progress.lang));
        if let Some(kept) = kept {
            if let Some(start) = kept.new_start {
                let sums_up = character.is_some_and(|character| character.auto_memory_turns > 0);
                changes.statements.push(windows::move_start(transcript, &who.character_id, start));
                changes
                    .statements
                    .extend(sums_up.then(|| schedule::summary(&state::addressed_like(&self.event()), context.now)));
            }
            self.supply(&mut progress, kept.messages);
        }
        Ok((progress, changes))
    }
}
