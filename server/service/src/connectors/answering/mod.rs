//! Deals with a chat's waiting messages, one turn at a time: answers them, or only records them.

mod cue;
mod replying;

use super::access::{self, Access};
use super::commands::{self, BuiltIn};
use super::incoming::Incoming;
use super::merging::{self, Next, Waiting};
use super::run::Run;
use super::settling::{self, Editable};
use super::voice::Voice;
use crate::caller::Caller;
use crate::error::Result;
use crate::service::POLL;
use crate::transcripts;
use chrono::TimeDelta;
use cue::Cue;
use cuecard::api::{Connector, TranscriptQuery};
use cuecard::engine::clock;
use cuecard::make;
use cuecard::turn::follow;
use cuecard_store::digest;
use cuecard_store::tables::inbox::{self, Status};
use cuecard_store::tables::messages::Role;
use cuecard_store::tables::{records, turns};

/// How far ahead in a chat's queue more messages of one user are looked for.
const LOOKAHEAD: u32 = 64;
const GROUP_REPLIES_PER_MINUTE: u32 = 20;
const PRIVATE_REPLIES_PER_MINUTE: u32 = 60;

/// Returns when no message waits in the chat.
pub async fn work_off(run: &Run, conversation_id: &str) -> Result<()> {
    loop {
        let connector = run.settings()?;
        let voice = Voice::of(run.service.library(), &connector);
        let waiting = load(run, &voice, conversation_id).await?;
        let (window, now) = (TimeDelta::milliseconds(connector.merge_ms.into()), clock::now());
        let taken: Vec<Waiting> = match merging::next(&waiting, window, now) {
            Next::Take(places) => places.into_iter().filter_map(|place| waiting.get(place).cloned()).collect(),
            Next::WaitUntil(end) => {
                // A command ends the wait, so the queue is looked at again soon.
                tokio::time::sleep((end - now).to_std().unwrap_or_default().min(POLL)).await;
                continue;
            }
        };
        let Some(cue) = Cue::new(run, connector, voice, taken) else { return Ok(()) };
        let settlement = cue.settlement.clone();
        match deal_with(cue).await {
            // A message that can never be dealt with must not hold up those behind it.
            Err(error) if !error.is_passing() => {
                run.service.store.write(settlement.finish(false)).await?;
                run.note_failure(&error).await?;
            }
            outcome => outcome?,
        }
    }
}

async fn load(run: &Run, voice: &Voice, conversation_id: &str) -> Result<Vec<Waiting>> {
    let mut waiting = Vec::new();
    for row in run.service.store.load(inbox::waiting(&run.id, conversation_id, LOOKAHEAD)).await? {
        let Ok(mut message) = row.body::<Incoming>() else {
            tracing::error!("a stored message cannot be read, and is passed over");
            run.service.store.write(inbox::settle(&row.key, Status::Heard, clock::now())).await?;
            continue;
        };
        // The chat may have moved since the message came.
        message.conversation_id = conversation_id.into();
        let is_command = commands::has_slash(&message.typed()) || cue::commanded(run, voice, &message).is_some();
        let stands_alone = is_command || message.is_edit || cue::is_stale(&message);
        waiting.push(Waiting { received_at: row.received_at(), key: row.key, message, stands_alone });
    }
    Ok(waiting)
}

async fn deal_with(mut cue: Cue<'_>) -> Result<()> {
    let Incoming { user_id, conversation_id, is_edit, .. } = cue.last();
    if access::of(&cue.connector, user_id, conversation_id) != Access::Allowed {
        return pass_over(&cue).await;
    }
    if *is_edit {
        return regenerate(cue).await;
    }
    cue.complete().await?;
    if cue::is_stale(cue.last()) || cue.last().is_from_bot || is_too_busy(&cue).await? {
        return replying::only_record(&cue).await;
    }
    match cue.built_in() {
        Some(BuiltIn::Reset) => reset(&cue).await,
        Some(BuiltIn::Start) => greet(&cue).await,
        None if cue.wants_answer() => answer(&cue).await,
        None => replying::overhear(&cue).await,
    }
}

/// Settles a message that leaves no trace.
async fn pass_over(cue: &Cue<'_>) -> Result<()> {
    let settle = |key: &String| inbox::settle(key, Status::Heard, clock::now());
    cue.run.service.store.write(cue.settlement.keys.iter().map(settle).collect::<Vec<_>>()).await?;
    Ok(())
}

/// The cap that ends a loop with another bot.
async fn is_too_busy(cue: &Cue<'_>) -> Result<bool> {
    let usual = if cue.last().is_group { GROUP_REPLIES_PER_MINUTE } else { PRIVATE_REPLIES_PER_MINUTE };
    let cap = cue.connector.replies_per_minute.unwrap_or(usual);
    let answers = inbox::answers_since(&cue.run.id, &cue.last().conversation_id, clock::now() - TimeDelta::minutes(1));
    Ok(cap > 0 && cue.run.service.store.load(answers).await? >= i64::from(cap))
}

async fn has_replies_left(cue: &Cue<'_>) -> Result<bool> {
    let Connector { id, daily_reply_limit, .. } = &*cue.connector;
    let midnight = clock::start_of_day(clock::now(), cue.voice.library.zone);
    let replies = inbox::model_replies_since(id, &cue.last().user_id, midnight);
    Ok(*daily_reply_limit == 0 || cue.run.service.store.load(replies).await? < i64::from(*daily_reply_limit))
}

/// A user who has had the day's replies can still give the commands that hooks answer without a model.
async fn answer(cue: &Cue<'_>) -> Result<()> {
    let may_call_model = has_replies_left(cue).await?;
    if !may_call_model && !cue.is_command {
        return replying::only_record(cue).await;
    }
    match replying::reply(cue, may_call_model).await {
        Err(error) if !error.is_passing() => {
            replying::only_record(cue).await?;
            if may_call_model { cue.run.note_failure(&error).await } else { Ok(()) }
        }
        outcome => outcome,
    }
}

/// An edit of the message that the chat's latest turn answered runs that turn again. Any other edit changes nothing.
async fn regenerate(mut cue: Cue<'_>) -> Result<()> {
    let (event, edit) = (&cue.settlement.event, cue.last().clone());
    let kept = records::get::<Editable>(&settling::editable_key(event), clock::now());
    let (kept, tree) = cue.run.service.store.load((kept, turns::tree(&crate::state::who(event), 8))).await?;
    let is_meant = |kept: &Editable| {
        let is_changed =
            |old: &Incoming| old.id == edit.id && (&old.pieces, &old.pictures) != (&edit.pieces, &edit.pictures);
        let is_latest = follow::latest(&tree.nodes).is_some_and(|turn| turn.marks.request == digest(&[&kept.turn_key]));
        is_latest && kept.messages.iter().any(is_changed)
    };
    let Some(mut kept) = kept.filter(is_meant) else { return pass_over(&cue).await };
    if cue::is_stale(&edit) || !has_replies_left(&cue).await? {
        return pass_over(&cue).await;
    }
    kept.messages.iter_mut().filter(|old| old.id == edit.id).for_each(|old| *old = edit.clone());
    kept.edits += 1;
    cue.take_up(kept);
    cue.complete().await?;
    replying::reply(&cue, true).await
}

async fn greet(cue: &Cue<'_>) -> Result<()> {
    let Incoming { user_name, conversation_id, .. } = cue.last();
    let Some((character_id, greeting)) = cue.voice.greeting(user_name, conversation_id) else {
        return answer(cue).await;
    };
    let mut also = cue.settlement.queue("greeting", character_id, &cue.voice.label(character_id), &greeting);
    also.extend(cue.settlement.finish(true));
    cue.record(vec![cue.line(Role::Assistant, character_id, &greeting)], also).await?;
    cue.run.service.queued.notify_waiters();
    Ok(())
}

/// State and memories stay. The messages after it wait, so clearing again after a crash loses nothing.
async fn reset(cue: &Cue<'_>) -> Result<()> {
    let (service, event) = (&cue.run.service, cue.settlement.event.clone());
    let character = cue.voice.library.characters.get(cue.voice.first());
    let lang = character.map(|character| character.lang("")).unwrap_or_default();
    let done = lang.pick("The chat has been cleared.", "聊天记录已清空。");
    let query = make!(TranscriptQuery {
        character_id: event.character_id,
        user_id: event.user_id,
        conversation_id: event.conversation_id,
        group_id: event.group_id
    });
    transcripts::clear(service, &Caller::admin(), &query).await?;
    service.store.write((cue.settlement.queue("reset", "", "", done), cue.settlement.finish(true))).await?;
    service.queued.notify_waiters();
    Ok(())
}
