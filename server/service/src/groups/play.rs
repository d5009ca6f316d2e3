//! The server plays a group: it records the user's line, and has the narrator and the speakers say theirs.
//!
//! The parts that are yet to be said are stored with the conversation, so a play that fails or is left can go on later.

use super::lines::{self, Chat, Recorded, may_play};
use super::moment::{Moment, News, alternatives};
use super::script::{Casting, Script, Written, castings};
use crate::caller::Caller;
use crate::chat;
use crate::error::{Error, Result};
use crate::idempotency::{self, Idempotency};
use crate::service::Service;
use crate::turns::{self, Carried, Closing, NewTurn, PlayedPart, Said};
use cuecard::api::{Part, PlayAnswer, PlayEvent, PlayRequest, StepKind, Who};
use cuecard::engine::{clock, injections::stack};
use cuecard::model::{Author, Effects, Group, GroupLine, Why};
use cuecard::world::{self, Decision, Scene, Strategy};
use cuecard::{Problem, make, say};
use cuecard_store::tables::conversations::{self, WaitingPart};
use cuecard_store::tables::messages::{Line, Role};
use std::sync::Arc;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;

const MOST_REPLIES: u32 = 20;

/// A play that is under way, on a task of its own, so that a client that hangs up leaves no line without its events.
pub struct Playing {
    /// What happens, as it does. Once this is dropped, no further part is begun.
    pub events: UnboundedReceiver<PlayEvent>,
    task: JoinHandle<Result<PlayAnswer>>,
}

impl Playing {
    pub async fn answer(self) -> Result<PlayAnswer> {
        self.task.await.map_err(Error::internal)?
    }
}

pub async fn play(
    service: &Service,
    caller: &Caller,
    id: &str,
    request: PlayRequest,
    once: Option<Idempotency>,
) -> Result<Playing> {
    if request.max_replies > MOST_REPLIES {
        let message = say!("must be from 0 to {MOST_REPLIES}", "应在 0 到 {MOST_REPLIES} 之间");
        return Err(Problem::new("/max_replies", "out_of_range", message).into());
    }
    if request.line.as_ref().is_some_and(|line| line.trim().is_empty()) {
        return Err(Problem::new("/line", "required", say!("the line is empty", "台词不能为空")).into());
    }
    let group = lines::cast(service, caller, id, &request.channel).await?;
    let chat = Chat::new(group, &request.conversation_id, &request.user_id, &request.user_name, &request.channel)?;
    let once = once.map(|once| once.quoting(&chat.transcript.key));
    let (sender, events) = mpsc::unbounded_channel();
    let (caller, carried, direction) = (caller.clone(), None, Direction::default());
    let player = Player { service: service.clone(), caller, chat, request, once, events: sender, carried, direction };
    let task = service.tasks.spawn(async move {
        let Player { service, chat, once, .. } = &player;
        let author = Author::of(&chat.user_id, chat.conversation_id());
        idempotency::answer_once(service, once.as_ref(), &author, player.run()).await
    });
    Ok(Playing { events, task })
}

/// What a platform knows of a line that its words do not say.
#[derive(Default)]
pub(crate) struct Direction {
    /// The member who answers as if the line had mentioned it.
    pub addressee: Option<String>,
    /// A command is not narrated.
    pub is_command: bool,
}

/// Plays a line that a connector has brought, on the caller's task. If that is cut off, the same `once` goes on after
/// the last part that was committed.
pub(crate) async fn play_carried(
    service: &Service,
    group: Group,
    request: PlayRequest,
    direction: Direction,
    carried: Carried,
    once: Idempotency,
) -> Result<PlayAnswer> {
    let mut chat = Chat::new(group, &request.conversation_id, &request.user_id, &request.user_name, &request.channel)?;
    chat.connector_id.clone_from(&carried.connector_id);
    let (once, carried) = (Some(once.quoting(&chat.transcript.key)), Some(carried));
    let (events, _listening) = mpsc::unbounded_channel();
    Player { service: service.clone(), caller: Caller::admin(), chat, request, once, events, carried, direction }
        .run()
        .await
}

struct Player {
    service: Service,
    caller: Caller,
    chat: Chat,
    request: PlayRequest,
    once: Option<Idempotency>,
    events: UnboundedSender<PlayEvent>,
    carried: Option<Carried>,
    direction: Direction,
}

impl Player {
    async fn run(&self) -> Result<PlayAnswer> {
        let Self { service, chat, request, .. } = self;
        let _alone = service.locks.lock(vec![format!("play/{}", chat.transcript.key)]).await;
        let mut answer = PlayAnswer::default();
        let mut parts = self.open(&mut answer).await?;
        let (mut words, mut replies) = (request.line.as_deref(), 0);
        loop {
            if let Some(group) = service.library().groups.get(&chat.group.id) {
                parts.retain(|waiting| may_play(group, &waiting.part));
            }
            service.write(conversations::set_waiting(&chat.transcript, &parts)).await?;
            let is_left = self.events.is_closed() || service.stopping.is_cancelled();
            let Some(part) = parts.first_mut().filter(|_| !is_left && (words.is_some() || !request.by_hand)) else {
                break;
            };
            replies += u32::from(part.part.kind == StepKind::Speaker);
            self.say(&mut parts, words.take(), &mut answer).await?;
            parts.remove(0);
            if answer.blocked.is_some() {
                parts.clear();
            } else if parts.is_empty() && (1..request.max_replies).contains(&replies) {
                parts = self.plan(&Moment::load(service, chat, None).await?, true).await?;
            }
        }
        answer.waiting = parts.into_iter().map(|waiting| waiting.part).collect();
        Ok(answer)
    }

    /// Records the user's line, if there is one, and answers the parts to play.
    async fn open(&self, answer: &mut PlayAnswer) -> Result<Vec<WaitingPart>> {
        let Self { service, chat, request, .. } = self;
        let step = |name: &str| self.once.as_ref().map(|once| once.step(name));
        if request.message.trim().is_empty() {
            let moment = Moment::load(service, chat, None).await?;
            return match &moment.waiting[..] {
                [_, rest @ ..] if request.skip => Ok(rest.to_vec()),
                [] if !request.skip && request.max_replies > 0 => self.plan(&moment, false).await,
                waiting => Ok(waiting.to_vec()),
            };
        }

        let recorded = chat.record(service, chat.line(Role::User, "", &request.message), step("line")).await?;
        let moment = Moment::load(service, chat, Some(&recorded)).await?;
        let Recorded { line, .. } = recorded;
        self.show(line.clone(), answer);
        let heard = moment.tell(service, News::Received(&line), Some(&line), step("received")).await?;
        self.pass_on("received", &heard.effects, answer).await?;
        if answer.blocked.is_some() || request.max_replies == 0 {
            answer.logs = heard.logs;
            return Ok(Vec::new());
        }
        // A retry of a play that failed halfway goes on with the parts that it left.
        if moment.waiting.first().is_some_and(|waiting| waiting.cue_id == line.id) {
            return Ok(moment.waiting);
        }
        let mut parts = self.plan(&moment, true).await?;
        parts.iter_mut().for_each(|part| part.directions.clone_from(&heard.effects.prompt));
        if let Some(first) = parts.first_mut() {
            first.part.why.logs = heard.logs;
        }
        Ok(parts)
    }

    /// The parts that answer the latest line: everyone whom a user mentions or else one member, with the narrator's.
    async fn plan(&self, moment: &Moment<'_>, is_new: bool) -> Result<Vec<WaitingPart>> {
        let mut scene = moment.scene(&self.service).await?;
        if let Some(id) = &self.direction.addressee {
            scene.message.insert_str(0, &format!("@{} ", moment.profile(id).name));
        }
        let decision = moment.decide(&self.service, &scene, is_new && !self.direction.is_command).await?;
        let alternatives = if self.request.compare { alternatives(&scene)? } else { Vec::new() };
        let mentioned = if scene.from_user { world::mentions(&scene) } else { Vec::new() };
        let script = Script::new(moment);
        let part = |casting: Casting, decision: Decision| {
            let Written { kind, speaker_id, name, .. } = script.write(casting, &[]);
            let why = make!(Why { decision, alternatives: alternatives.clone() });
            WaitingPart {
                id: clock::new_id("part"),
                part: make!(Part { kind, speaker_id, name, why }),
                cue_id: moment.cue().map(|line| line.id.clone()).unwrap_or_default(),
                trigger: if let Casting::Narrator { trigger } = casting { trigger.into() } else { String::new() },
                ..WaitingPart::default()
            }
        };
        let mut parts = Vec::new();
        for casting in castings(&decision) {
            match casting {
                Casting::Speaker(_) if !mentioned.is_empty() => {
                    for id in &mentioned {
                        let own = if *id == decision.speaker_id { decision.clone() } else { as_mentioned(&scene, id)? };
                        parts.push(part(Casting::Speaker(id), own));
                    }
                }
                _ => parts.push(part(casting, decision.clone())),
            }
        }
        Ok(parts)
    }

    /// Plays the first part, with these words or else the model's. Its hooks hear of it only now, and only once.
    async fn say(&self, parts: &mut [WaitingPart], words: Option<&str>, answer: &mut PlayAnswer) -> Result<()> {
        let Self { service, chat, .. } = self;
        let moment = Moment::load(service, chat, None).await?;
        let cue = moment.lines.iter().find(|line| line.id == parts[0].cue_id).or(moment.cue());
        if !parts[0].is_announced {
            let WaitingPart { part, trigger, directions, is_announced, .. } = &mut parts[0];
            let news = if part.kind == StepKind::Speaker {
                News::Selected(&part.why.decision)
            } else {
                News::Narration(trigger)
            };
            // A connector's play has no part twice, and must not tell of one twice when it is taken up again.
            let step = format!("{:?} {} {trigger}", part.kind, part.speaker_id);
            let once = self.once.as_ref().filter(|_| self.carried.is_some()).map(|once| once.step(&step));
            let heard = moment.tell(service, news, cue, once).await?;
            (*directions, *is_announced) = (stack(directions.iter().chain(&heard.effects.prompt)), true);
            part.why.logs.extend(heard.logs);
            self.pass_on(&step, &heard.effects, answer).await?;
            if answer.blocked.is_some() {
                return Ok(());
            }
            service.write(conversations::set_waiting(&chat.transcript, parts)).await?;
        }

        _ = self.events.send(make!(PlayEvent { part: Some(parts[0].part.clone()) }));
        let line = if parts[0].part.kind == StepKind::Speaker {
            self.speak(&moment, parts, cue, words, answer).await?
        } else {
            Some(self.narrate(&moment, parts, words).await?)
        };
        let Some(line) = line else { return Ok(()) };
        self.show(line.clone(), answer);
        if answer.blocked.is_none() {
            let moment = Moment::load(service, chat, None).await?;
            let heard = moment.tell(service, News::Received(&line), Some(&line), None).await?;
            self.pass_on(&line.id, &heard.effects, answer).await?;
        }
        Ok(())
    }

    /// Notes what the hooks of one of the group's events have to say, which a connector sends at once. `step` tells
    /// the event from the play's others.
    async fn pass_on(&self, step: &str, effects: &Effects, answer: &mut PlayAnswer) -> Result<()> {
        answer.blocked.clone_from(&effects.blocked);
        answer.said.extend(effects.said.iter().cloned());
        let Some(carried) = &self.carried else { return Ok(()) };
        let reply = effects.blocked.as_ref().map(|blocked| blocked.reply.clone()).unwrap_or_default();
        let part = Some(PlayedPart { id: step.into(), name: String::new(), is_last: false });
        let commit = (carried.on_commit)(Said { reply, effects: effects.clone(), part, ..Said::default() });
        if !commit.is_empty() {
            self.service.write(commit).await?;
            self.service.queued.notify_waiters();
        }
        Ok(())
    }

    /// What a connector commits with the first of the parts. The others are stored then too, so that none is said twice.
    fn carried_part(&self, parts: &[WaitingPart]) -> Option<Carried> {
        let (carried, (first, rest)) = (self.carried.clone()?, parts.split_first()?);
        let (first, rest, transcript) = (first.clone(), rest.to_vec(), self.chat.transcript.clone());
        let on_line = carried.on_commit.clone();
        let on_commit = move |said: Said| {
            let rest = if said.effects.blocked.is_some() { &[] } else { &rest[..] };
            let part = PlayedPart { id: first.id.clone(), name: first.part.name.clone(), is_last: rest.is_empty() };
            [conversations::set_waiting(&transcript, rest), on_line(Said { part: Some(part), ..said })].concat()
        };
        Some(Carried { on_commit: Arc::new(on_commit), ..carried })
    }

    /// A member's line goes through a turn with the user whose line it answers.
    async fn speak(
        &self,
        moment: &Moment<'_>,
        parts: &[WaitingPart],
        cue: Option<&GroupLine>,
        words: Option<&str>,
        answer: &mut PlayAnswer,
    ) -> Result<Option<GroupLine>> {
        let Self { service, caller, chat, .. } = self;
        let (waiting, carried) = (&parts[0], self.carried_part(parts));
        let (script, speaker_id) = (Script::new(moment), &waiting.part.speaker_id);
        let mut request = script.turn(speaker_id, cue);
        request.message_id.clone_from(&waiting.id);
        if let Some(cue) = cue.filter(|cue| !cue.user_id.is_empty()) {
            (request.user_id, request.user_name) = (cue.user_id.clone(), cue.user_name.clone());
        }
        let about = self.about(speaker_id, &request.user_id);
        let turn =
            NewTurn { request, with_card: true, part: Some(waiting.part.why.clone()), carried, ..NewTurn::default() };
        let turn_id;
        (turn_id, answer.blocked) = match words {
            Some(words) => {
                let mut progress = turns::begin(service, caller, turn).await?;
                if progress.is_open {
                    progress = turns::finish(service, &progress.turn, words.into(), Closing::default()).await?;
                }
                (progress.turn.id, progress.end.effects.blocked)
            }
            None => {
                let messages = script.write(Casting::Speaker(speaker_id), &waiting.directions).messages;
                let spoken =
                    chat::speak(service, caller, Some(turn), &about, messages, Some(&|text| self.show_text(text)))
                        .await?;
                (spoken.turn_id, spoken.blocked)
            }
        };
        Ok(Moment::load(service, chat, None).await?.lines.into_iter().rfind(|line| line.turn_id == turn_id))
    }

    async fn narrate(&self, moment: &Moment<'_>, parts: &[WaitingPart], words: Option<&str>) -> Result<GroupLine> {
        let (Self { service, caller, chat, .. }, waiting) = (self, &parts[0]);
        let Written { speaker_id, messages, .. } =
            Script::new(moment).write(Casting::Narrator { trigger: &waiting.trigger }, &waiting.directions);
        let content = match words {
            Some(words) => words.into(),
            None => {
                let about = self.about(&speaker_id, &chat.user_id);
                chat::speak(service, caller, None, &about, messages, Some(&|text| self.show_text(text))).await?.reply
            }
        };
        let line = Line { why: Some(waiting.part.why.clone()), ..chat.line(Role::Narrator, &speaker_id, &content) };
        let said = Said { reply: content, ..Said::default() };
        let also = self.carried_part(parts).map(|carried| (carried.on_commit)(said)).unwrap_or_default();
        Ok(chat.record_with(service, line, also, None).await?.line)
    }

    fn about(&self, character_id: &str, user_id: &str) -> Who {
        make!(Who {
            character_id: self.service.library().character_id(character_id).into(),
            user_id: user_id.into(),
            conversation_id: self.chat.conversation_id().into()
        })
    }

    fn show_text(&self, text: &str) {
        if self.request.stream {
            _ = self.events.send(make!(PlayEvent { text: Some(text.into()) }));
        }
    }

    fn show(&self, line: GroupLine, answer: &mut PlayAnswer) {
        _ = self.events.send(make!(PlayEvent { line: Some(line.clone()) }));
        answer.lines.push(line);
    }
}

/// The decision for a member who speaks because the line mentions them.
fn as_mentioned(scene: &Scene, id: &str) -> Result<Decision> {
    let mut scene = scene.clone();
    (scene.strategy, scene.character_ids) = (Strategy::Mention, vec![id.into()]);
    let mut decision = world::decide(&scene)?;
    (decision.should_narrate_before, decision.should_narrate_after, decision.narrate_trigger) = Default::default();
    Ok(decision)
}
