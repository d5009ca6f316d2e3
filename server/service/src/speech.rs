//! Runs a `speak` job: a turn with no user's message, whose commit puts the reply in the outbox.

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::service::Service;
use crate::turns::{NewTurn, Unasked};
use crate::{chat, initiative, state};
use cuecard::api::TurnRequest;
use cuecard::engine::clock;
use cuecard::make;
use cuecard_store::Statement;
use cuecard_store::formats::speech::Speak;
use cuecard_store::formats::turn::SpeakJob;
use cuecard_store::tables::jobs::{self, Job, Kind, Status};
use cuecard_store::tables::participants;

pub async fn run(service: &Service, job: &Job) -> Result<()> {
    let Speak { chat, instruction, holder, is_counted } = job.body()?;
    let (who, library) = (state::who(&chat), service.library());
    let limits = library.characters.get(&who.character_id).and_then(|character| character.initiative.as_ref());
    // A job that had to wait, as while the server was down, may have run into the quiet hours.
    let quiet = limits.and_then(|limits| initiative::quiet_until(limits, library.zone, clock::now()));
    if let Some(until) = quiet.filter(|_| is_counted) {
        return service.write((jobs::start_afresh(job), jobs::postpone(job, until))).await.map(drop);
    }

    let participant = service.store.read(participants::get(&who)).await?;
    let (known_name, known_channel) = participant.map(|known| (known.user_name, known.channel)).unwrap_or_default();
    let or_known = |given: &str, known: String| if given.is_empty() { known } else { given.into() };
    let request = make!(TurnRequest {
        character_id: who.character_id.clone(),
        user_id: who.user_id.clone(),
        conversation_id: who.conversation_id.clone(),
        group_id: chat.group_id.clone(),
        user_name: or_known(&chat.text("user_name"), known_name),
        channel: or_known(&chat.channel(), known_channel),
        keep_history: Some(true),
    });
    let errand = SpeakJob { job_id: job.id.clone(), hook_id: job.hook_id.clone(), holder };
    let turn = NewTurn {
        request,
        with_card: true,
        unasked: Some(Unasked { errand, instruction, connector_id: chat.connector_id }),
        ..NewTurn::default()
    };
    let is_wanted = library.rules.get(&job.hook_id).is_some_and(|rule| rule.hook.enabled);
    let has_spoken = is_wanted
        && match chat::speak(service, &Caller::admin(), Some(turn), &who, Vec::new(), None).await {
            Ok(spoken) => spoken.blocked.is_none(),
            Err(Error::CalledOff) => return Ok(()),
            Err(error) => return Err(error),
        };
    if !has_spoken {
        service.write((jobs::settle(Kind::Speak, &job.id, Status::Done, None, clock::now()), uncount(job))).await?;
    }
    Ok(())
}

/// Takes a job out of the count of unanswered messages, for when it ends with nothing said.
pub fn uncount(job: &Job) -> Option<Statement> {
    let speak = job.body::<Speak>().ok().filter(|speak| speak.is_counted)?;
    Some(participants::count_unanswered(&state::who(&speak.chat), -1))
}
