//! The server plays a group: it records the user's line, and has the narrator and the speakers say theirs.
//!
//! The parts that are yet to be said are stored with the conversation, so a play that fails or is left can go on later.

mod performing;
mod planning;
mod resuming;

use super::lines::{self, may_play};
use super::recording::Chat;
use super::snapshot::ChatSnapshot;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::idempotency::{self, Idempotency};
use crate::service::Service;
use crate::turns::{Carried, PlayedPart, Said};
use cuecard::api::{PlayAnswer, PlayEvent, PlayRequest, StepKind};
use cuecard::model::{Author, Effects, Group, GroupLine};
use cuecard::{Problem, make, say};
use cuecard_store::tables::conversations;
use resuming::Position;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinHandle;

const MOST_REPLIES: u32 = 20;

/// A play that is under way. It runs as a task of its own, so that each line's events are raised even if the client
/// hangs up.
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
    let (caller, carried, hints) = (caller.clone(), None, PlatformHints::default());
    let player = Player { service: service.clone(), caller, chat, request, once, events: sender, carried, hints };
    let task = service.tasks.spawn(async move {
        let Player { service, chat, once, .. } = &player;
        let author = Author::of(&chat.user_id, chat.conversation_id());
        idempotency::answer_once(service, once.as_ref(), &author, player.run()).await
    });
    Ok(Playing { events, task })
}

/// What a platform knows about a user's line beyond its text.
#[derive(Default)]
pub(crate) struct PlatformHints {
    /// The member who answers as if the line had mentioned it.
    pub addressee: Option<String>,
    /// The words that the user typed, without the names that stand for mentions. Only these can name a member.
    pub typed: Option<String>,
    /// A command is not narrated.
    pub is_command: bool,
}

/// Plays a line that a connector has brought, on the caller's task. If that is cut off, the same `once` goes on after
/// the last part that was committed.
pub(crate) async fn play_carried(
    service: &Service,
    group: Group,
    request: PlayRequest,
    hints: PlatformHints,
    carried: Carried,
    once: Idempotency,
) -> Result<PlayAnswer> {
    let mut chat = Chat::new(group, &request.conversation_id, &request.user_id, &request.user_name, &request.channel)?;
    chat.connector_id.clone_from(&carried.connector_id);
    let (once, carried) = (Some(once.quoting(&chat.transcript.key)), Some(carried));
    let (events, _listening) = mpsc::unbounded_channel();
    Player { service: service.clone(), caller: Caller::admin(), chat, request, once, events, carried, hints }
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
    hints: PlatformHints,
}

impl Player {
    async fn run(&self) -> Result<PlayAnswer> {
        let Self { service, chat, request, .. } = self;
        let _alone = service.locks.lock(vec![format!("play/{}", chat.transcript.key)]).await;
        let mut answer = PlayAnswer::default();
        let Position { mut parts, said, mut mark } = self.open(&mut answer).await?;
        let mut words = request.line.as_deref().filter(|_| said.is_empty());
        let mut replies = said.iter().filter(|line| !line.narrator).count() as u32;
        loop {
            // A member who ignores the user does not keep the others from answering.
            answer
                .blocked
                .take_if(|blocked| blocked.is_mute && parts.iter().any(|it| it.part.kind == StepKind::Speaker));
            if answer.blocked.is_some() {
                parts.clear();
            } else if parts.is_empty() && (1..request.max_replies).contains(&replies) {
                parts = self.plan(&ChatSnapshot::load(service, chat, None).await?, true).await?;
            }
            if let Some(group) = service.library().groups.get(&chat.group.id) {
                parts.retain(|waiting| may_play(group, &waiting.part));
            }
            service.write((conversations::set_waiting(&chat.transcript, &parts), mark.take())).await?;
            let is_left = self.events.is_closed() || service.stopping.is_cancelled();
            let Some(part) = parts.first_mut().filter(|_| !is_left && (words.is_some() || !request.by_hand)) else {
                break;
            };
            replies += u32::from(part.part.kind == StepKind::Speaker);
            self.say(&mut parts, words.take(), &mut answer).await?;
            parts.remove(0);
        }
        answer.waiting = parts.into_iter().map(|waiting| waiting.part).collect();
        Ok(answer)
    }

    /// Adds to the answer what the hooks of a group's event said, and queues it at once if a connector carries the
    /// play. `step` tells this event from the play's others.
    async fn pass_on(&self, step: &str, effects: &Effects, answer: &mut PlayAnswer) -> Result<()> {
        answer.blocked.clone_from(&effects.blocked);
        answer.said.extend(effects.said.iter().cloned());
        let Some(carried) = &self.carried else { return Ok(()) };
        let reply = effects.blocked.as_ref().map(|blocked| blocked.reply.clone()).unwrap_or_default();
        let part = Some(PlayedPart { id: step.into(), name: String::new() });
        let commit = (carried.on_commit)(Said { reply, effects: effects.clone(), part, ..Said::default() });
        if !commit.is_empty() {
            self.service.write(commit).await?;
            self.service.queued.notify_waiters();
        }
        Ok(())
    }

    fn show(&self, line: GroupLine, answer: &mut PlayAnswer) {
        _ = self.events.send(make!(PlayEvent { line: Some(line.clone()) }));
        answer.lines.push(line);
    }
}
