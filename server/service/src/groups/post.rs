//! One line at a time, for a bot that calls its own model: records the line, and returns the parts that follow it.

use super::lines;
use super::recording::Chat;
use super::script::{Performer, Script, performers};
use super::snapshot::{ChatSnapshot, GroupEvent, alternatives};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::idempotency::{self, Idempotency};
use crate::service::Service;
use cuecard::api::{EventAnswer, GroupAnswer, GroupMessage};
use cuecard::engine::injections::stack;
use cuecard::model::{Author, Group, Injection};
use cuecard::{Problem, make, say};
use cuecard_store::tables::messages::Role;

pub async fn post(
    service: &Service,
    caller: &Caller,
    id: &str,
    message: GroupMessage,
    once: Option<Idempotency>,
) -> Result<GroupAnswer> {
    let group = lines::cast(service, caller, id, &message.channel).await?;
    let role = role(&group, &message)?;
    let chat = Chat::new(group, &message.conversation_id, &message.user_id, &message.user_name, &message.channel)?;
    let (shared, once) = (service.clone(), once.map(|once| once.quoting(&chat.transcript.key)));
    // It runs as a task of its own, so that the line's events are raised even if the client hangs up.
    let task = async move {
        let author = Author::of(&chat.user_id, chat.conversation_id());
        idempotency::answer_once(&shared, once.as_ref(), &author, answer(&shared, &chat, role, &message, once.as_ref()))
            .await
    };
    service.tasks.spawn(task).await.map_err(Error::internal)?
}

fn role(group: &Group, GroupMessage { speaker_id, narrator, .. }: &GroupMessage) -> Result<Role> {
    let is_member = group.character_ids.contains(speaker_id);
    if !(speaker_id.is_empty() || is_member || *speaker_id == group.narrator_id) {
        let message = say!("\"{speaker_id}\" is not in this group", "“{speaker_id}”不在这个群聊里");
        return Err(Problem::new("/speaker_id", "unknown_speaker", message).into());
    }
    Ok(match (*narrator, speaker_id.is_empty()) {
        (false, true) => Role::User,
        (false, false) if is_member => Role::Assistant,
        _ => Role::Narrator,
    })
}

async fn answer(
    service: &Service,
    chat: &Chat,
    role: Role,
    message: &GroupMessage,
    once: Option<&Idempotency>,
) -> Result<GroupAnswer> {
    let step = |name: &str| once.map(|once| once.step(name));
    let mut recorded = None;
    if !message.message.trim().is_empty() {
        recorded =
            Some(chat.record(service, chat.line(role, &message.speaker_id, &message.message), step("line")).await?);
    }
    let snapshot = ChatSnapshot::load(service, chat, recorded.as_ref()).await?;
    let (line, scene) = (recorded.map(|recorded| recorded.line), snapshot.scene(service).await?);
    let is_narration = line.as_ref().is_some_and(|line| line.narrator);
    let decision = snapshot.decide(service, &scene, line.is_some() && !is_narration).await?;

    let group_events = [
        ("received", line.as_ref().map(GroupEvent::Received)),
        // After the narrator's line, the speaker who was picked before it still speaks next.
        ("selected", (!decision.speaker_id.is_empty() && !is_narration).then_some(GroupEvent::Selected(&decision))),
        (
            "narration",
            (!decision.narrate_trigger.is_empty()).then_some(GroupEvent::Narration(&decision.narrate_trigger)),
        ),
    ];
    let mut answer = make!(GroupAnswer { turn_count: snapshot.group.turn_count });
    let mut directions: [Vec<Injection>; 3] = Default::default();
    for ((name, group_event), added) in group_events.into_iter().zip(&mut directions) {
        let Some(group_event) = group_event.filter(|_| answer.effects.blocked.is_none()) else { continue };
        let EventAnswer { logs, effects, .. } =
            snapshot.raise(service, group_event, line.as_ref().or(snapshot.cue()), step(name)).await?;
        answer.logs.extend(logs);
        answer.effects.prompt = stack(answer.effects.prompt.iter().chain(&effects.prompt));
        answer.effects.messages.extend(effects.messages);
        answer.effects.changes.extend(effects.changes);
        answer.effects.blocked = effects.blocked;
        *added = effects.prompt;
    }

    if answer.effects.blocked.is_none() {
        let (script, [received, selected, narration]) = (Script::new(&snapshot), &directions);
        let write = |performer| {
            let own = if matches!(performer, Performer::Speaker(_)) { selected } else { narration };
            script.step(script.write(performer, &stack(received.iter().chain(own))))
        };
        answer.steps = performers(&decision).into_iter().map(write).collect();
    }
    if message.compare {
        answer.alternatives = alternatives(&scene)?;
    }
    (answer.line, answer.decision) = (line, decision);
    Ok(answer)
}
