//! The first step of a turn: from the user's message to the prompt.

use super::placing::{self, Placed};
use super::rewinding::{Earlier, Rewinding};
use super::step::Stepping;
use super::{Closing, NewTurn, Progress, TurnHandle, later_steps, sources};
use super::{kept_history, past};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::memory_cache::Remembered;
use crate::service::Service;
use crate::state::{self, Context, Decision, Operation};
use crate::{json, models, recall, schedule, token};
use cuecard::api::{ChatMessage, Key, ToolStep, TurnRequest, Who};
use cuecard::engine::{LoadedState, SPEAKS_FIRST, clock};
use cuecard::model::{Event, Injection, Memory};
use cuecard::prompt::parts::Sources;
use cuecard::prompt::past::{Past, language, speaking_first};
use cuecard::prompt::recall::{EARLIER_LINES, PLACES, Query as Wanted, Vector};
use cuecard::turn::follow::{Placement, Seen};
use cuecard::turn::{Step, Turn, wording};
use cuecard::{make, text::clip, validate};
use cuecard_store::formats::turn::TurnPlan;
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::open_turns::{self, Head, Neighbour, OpenTurn};
use cuecard_store::tables::windows;
use cuecard_store::{Query, digest};
use serde_json::json;
use std::sync::Arc;

/// How many lines show whether a group's latest message is already recorded, and what a character has said first.
const LATEST_LINES: u32 = 24;
/// How many characters of a recalled memory the timeline keeps.
const MAX_RECALLED: usize = 200;

/// Runs the checkpoints up to the model's call, and then any tool steps that have already happened.
#[tracing::instrument(name = "turn", skip_all, fields(id))]
pub async fn begin(service: &Service, caller: &Caller, mut new: NewTurn) -> Result<Progress> {
    let once = new.once.take();
    let mut begin = Begin::new(service, caller, new)?;
    if let Some(progress) = begin.resume_after_tools(service).await? {
        return Ok(progress);
    }
    begin.meaning = begin.embed_message(service).await?;
    tracing::Span::current().record("id", &begin.id);
    let once = once.map(|once| once.quoting(&begin.transcript.key));
    state::run(service, begin, once).await
}

struct Begin {
    id: String,
    new: NewTurn,
    who: Who,
    transcript: TranscriptId,
    /// What a repeat of this request would share with it. Empty if nothing can tell.
    fingerprint: String,
    /// What the character goes by.
    names: Vec<String>,
    follows: bool,
    keeps_history: bool,
    /// The embedding of the message, for recall.
    meaning: Option<Vector>,
}

struct Loaded {
    placed: Placed,
    neighbours: Vec<Neighbour>,
    conversation: Conversation,
    earlier: Earlier,
    remembered: Arc<Remembered>,
    /// Without its lines.
    past: Past,
    /// The lines that the turn follows: its kept history, or else the latest, where it has a use for them.
    lines: Vec<Line>,
    earlier_prompt: Vec<Injection>,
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

/// As the first release made it, so that its latest turns can still be regenerated.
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
        _ => String::new(),
    }
}

fn last_lines(history: &[ChatMessage]) -> Vec<ChatMessage> {
    history[history.len().saturating_sub(EARLIER_LINES)..].to_vec()
}

/// What a timeline keeps of a memory.
fn excerpt(memory: &Memory) -> Memory {
    let mut excerpt = memory.clone();
    (excerpt.content, excerpt.title, excerpt.summary) =
        (clip(&memory.content, MAX_RECALLED), String::new(), String::new());
    excerpt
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
        if keeps_history {
            caller.check_transcripts()?;
        }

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
            meaning: None,
            who,
            new,
        })
    }

    /// What memories are recalled for.
    fn subject(&self) -> &str {
        self.new.unasked.as_ref().map_or(&self.new.request.message, |unasked| &unasked.instruction)
    }

    /// It is asked for before any lock is taken, and only if there are more memories than a prompt has places.
    async fn embed_message(&self, service: &Service) -> Result<Option<Vector>> {
        let library = service.library();
        if library.settings.embedding_model_id.is_empty() {
            return Ok(None);
        }
        let remembered = recall::remembered(service, &self.who).await?;
        if remembered.versions() <= PLACES {
            return Ok(None);
        }
        let lines = match self.new.request.history.as_ref().filter(|_| !self.keeps_history) {
            Some(history) => last_lines(history),
            None => {
                let lines = service.store.read(messages::latest(&self.transcript, EARLIER_LINES as u32)).await?;
                kept_history::messages(&lines, self.transcript.is_group(), &self.who.character_id, &library)
            }
        };
        Ok(recall::meaning(service, &self.who, &remembered, self.subject(), &lines).await)
    }

    /// Hands tool results to the open turn that waits for them. Results that it has had are a retry, which starts over.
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

    /// The root of the turn that this one repeats, ended or open. Otherwise a new one, which a retry would also get.
    fn root(&self, loaded: &Loaded, committed_turns: u64) -> String {
        let Who { character_id, user_id, conversation_id, .. } = &self.who;
        if loaded.placed.placement.continues.is_some() {
            return self.id.clone();
        }
        let is_same_request = |open: &&Neighbour| open.user_id == *user_id && open.request == self.fingerprint;
        let open = loaded.neighbours.iter().find(is_same_request).filter(|_| !self.fingerprint.is_empty());
        loaded.placed.repeated().map(|node| &node.root).or(open.map(|open| &open.root)).cloned().unwrap_or_else(|| {
            let own = if self.fingerprint.is_empty() { &self.id } else { &self.fingerprint };
            let after = loaded.placed.latest().map_or("", |latest| &latest.root);
            digest(&[character_id, user_id, conversation_id, own, after, &committed_turns.to_string()])
        })
    }

    /// Whether the transcript shows the message, and the reply.
    fn listing(&self, lines: &[Line]) -> (bool, bool) {
        let request = &self.new.request;
        if request.transcript == Some(false) {
            return (false, false);
        } else if self.new.part.is_some() || self.new.unasked.is_some() {
            return (false, true);
        } else if !self.transcript.is_group() {
            return (true, true);
        }
        // A bot that posts its lines to the group's route will post this reply there too.
        let spoken = || lines.iter().rev().filter(|line| line.role != Role::Narrator);
        if !self.keeps_history
            && request.transcript.is_none()
            && spoken().next().is_some_and(|line| line.turn_id.is_empty())
        {
            return (false, false);
        }
        // Several characters may answer one message, each in a turn of its own.
        let has_answered = |line: &Line| line.role == Role::Assistant && line.character_id == self.who.character_id;
        let asked = spoken().take_while(|line| !has_answered(line)).find(|line| line.role == Role::User);
        (!asked.is_some_and(|line| line.user_id == self.who.user_id && line.content == request.message), true)
    }

    fn plan(&self, loaded: &Loaded) -> TurnPlan {
        let (request, marks) = (&self.new.request, self.seen(&[]).marks());
        let Placement { parent_id, repeats, continues, take_back, put_back } = loaded.placed.placement.clone();
        let (lists_message, lists_reply) = self.listing(&loaded.lines);
        TurnPlan {
            group_id: request.group_id.clone(),
            channel: request.channel.clone(),
            user_name: clip(&request.user_name, 200),
            message_id: clip(&request.message_id, validate::MAX_ID_BYTES),
            parent_id,
            repeats,
            continues,
            take_back,
            put_back,
            known_until: loaded.placed.tree.newest,
            after_position: loaded.placed.latest().map_or(0, |latest| latest.position),
            history: marks.history,
            message: marks.message,
            opening: marks.opening,
            prefill: self.new.trailing.last().map(|line| wording::spoken(line)).unwrap_or_default(),
            starts_a_line: request.generation_type == "normal",
            keeps_history: self.keeps_history,
            lists_message,
            lists_reply,
            why: self.new.part.clone(),
            omits_sent: false,
            errand: self.new.unasked.as_ref().map(|unasked| unasked.errand.clone()),
        }
    }

    /// `kept` is the history, where Cuecard keeps it.
    fn past(&self, context: &Context, loaded: &Loaded, kept: Option<&[ChatMessage]>) -> Past {
        let (character_id, given) = (&self.who.character_id, self.new.request.history.as_deref());
        let lines = match kept.or(given) {
            Some(history) => last_lines(history),
            None => last_lines(&kept_history::messages(
                &loaded.lines,
                self.transcript.is_group(),
                character_id,
                context.library,
            )),
        };
        let said_first = match kept {
            Some(_) => Vec::new(),
            None => past::left_out(&loaded.lines, character_id, given.unwrap_or_default()),
        };
        Past { lines, said_first, ..loaded.past.clone() }
    }

    fn recall(&self, context: &Context, loaded: &Loaded, rewinding: &Rewinding, past: &Past) -> Vec<Memory> {
        let standing = loaded.remembered.standing(&rewinding.memories(), self.transcript.is_group(), context.now);
        if standing.is_empty() {
            return Vec::new();
        }
        let mut wanted = Wanted::new(self.subject(), &past.lines);
        wanted.vector.clone_from(&self.meaning);
        past.said_first.iter().for_each(|line| wanted.add_earlier(line));
        recall::choose(&wanted, &standing)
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
        let Self { who, transcript, .. } = self;
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let seen = self.seen(&names);
        let kept = self.keeps_history.then(|| kept_history::load(transcript, &who.character_id));
        let latest = (!self.keeps_history && transcript.is_group()).then(|| messages::latest(transcript, LATEST_LINES));
        let library = service.library();
        let (common, glimpse, neighbours, conversation, memories, (kept, latest)) = service
            .store
            .load((
                common,
                placing::glimpse(who, &seen),
                open_turns::in_scene(who, clock::now()),
                conversations::get(transcript),
                service.memories.check(who, &models::vector_model(&library)),
                (kept, latest),
            ))
            .await?;

        let placed = placing::place(service, who, &seen, glimpse).await?;
        let Placement { repeats, continues, take_back, put_back, .. } = &placed.placement;
        if continues.is_none() && seen.generation_type == "continue" && !seen.trailing.is_empty() {
            return Err(Error::NothingToContinue);
        }
        let ids: Vec<String> = repeats.iter().chain(continues).chain(take_back).chain(put_back).cloned().collect();
        let remembered = service.memories.catch_up(&service.store, memories).await?;
        // Lines after the latest turn's were said first. After a rewind there may be some before it, too.
        let may_have_said_first =
            !ids.is_empty() || conversation.last_position > placed.latest().map_or(0, |latest| latest.position + 1);
        let lacks_history = seen.history.is_none() && (library.rules.may_ask() || remembered.versions() > PLACES);
        let mut lines = kept.or(latest);
        let needs_lines = lines.is_none() && (may_have_said_first || lacks_history);
        let mut earlier = Earlier::default();
        if needs_lines || !ids.is_empty() {
            let named = Earlier::load(who, &ids, continues.as_ref(), placed.tree.newest);
            let latest = needs_lines.then(|| messages::latest(transcript, LATEST_LINES));
            let (named, latest) = service.store.load((named, latest)).await?;
            (earlier, lines) = (named, lines.or(latest));
        }
        let earlier_prompt = match continues {
            Some(id) => sources::earlier_prompt(service, id).await?,
            None => Vec::new(),
        };

        let (mut lines, hidden, is_unasked) = (lines.unwrap_or_default(), placed.hidden(), self.new.unasked.is_some());
        lines.retain(|line| !hidden.contains(&line.turn_id));
        if !is_unasked {
            past::drop_waiting_nudges(service, who, self.new.connector_id(), &mut lines).await?;
        }
        let character = library.characters.get(&who.character_id);
        let wanted = past::Wanted {
            who,
            transcript,
            hidden: &hidden,
            hidden_from: placed
                .tree
                .nodes
                .iter()
                .filter(|node| take_back.contains(&node.id))
                .map(|node| node.position)
                .min(),
            summary: self.keeps_history && character.is_some_and(|character| character.auto_memory_turns > 0),
            absence: character.is_some_and(|character| character.time_aware),
            is_unasked,
        };
        let past = wanted.load(service).await?;
        Ok((common, Loaded { placed, neighbours, conversation, earlier, remembered, past, lines, earlier_prompt }))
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

        let kept = self
            .keeps_history
            .then(|| kept_history::write(&loaded.lines, transcript.is_group(), &who.character_id, context.library));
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
        let stepping = Stepping { context, rewinding, conversation: &loaded.conversation, closing };
        let (mut progress, mut changes) =
            stepping.take(open, Step::Begin { sources: &sources, open_numbers: &open_numbers, tools: &new.tools })?;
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
