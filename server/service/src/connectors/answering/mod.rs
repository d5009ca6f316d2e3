//! Deals with a chat's waiting messages, one turn at a time: answers them, or only records them.

mod batch;
mod replying;

use super::access::{self, Access};
use super::commands::{self, BuiltIn};
use super::incoming::Incoming;
use super::merging::{self, Next, Waiting};
use super::running::RunningConnector;
use super::settling::{self, EditableTurn};
use super::speakers::Speakers;
use crate::caller::Caller;
use crate::error::Result;
use crate::service::POLL;
use crate::transcripts;
use batch::Batch;
use chrono::TimeDelta;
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

/// Handles the chat's waiting messages, and returns when none is left.
pub async fn drain(running: &RunningConnector, conversation_id: &str) -> Result<()> {
    loop {
        let connector = running.settings()?;
        let speakers = Speakers::of(running.service.library(), &connector);
        let waiting = load(running, &speakers, conversation_id).await?;
        let (window, now) = (TimeDelta::milliseconds(connector.merge_ms.into()), clock::now());
        let taken: Vec<Waiting> = match merging::next(&waiting, window, now) {
            Next::Take(places) => places.into_iter().filter_map(|place| waiting.get(place).cloned()).collect(),
            Next::WaitUntil(end) => {
                // A command ends the wait, so the queue is looked at again soon.
                tokio::time::sleep((end - now).to_std().unwrap_or_default().min(POLL)).await;
                continue;
            }
        };
        let Some(batch) = Batch::new(running, connector, speakers, taken) else { return Ok(()) };
        let settlement = batch.settlement.clone();
        match handle(batch).await {
            // A message that can never be dealt with must not hold up those behind it.
            Err(error) if !error.is_transient() => {
                running.service.store.write(settlement.finish(false)).await?;
                running.note_failure(&error).await?;
            }
            outcome => outcome?,
        }
    }
}

async fn load(running: &RunningConnector, speakers: &Speakers, conversation_id: &str) -> Result<Vec<Waiting>> {
    let mut waiting = Vec::new();
    for row in running.service.store.load(inbox::waiting(&running.id, conversation_id, LOOKAHEAD)).await? {
        let Ok(mut message) = row.body::<Incoming>() else {
            tracing::error!("a stored message cannot be read, and is passed over");
            running.service.store.write(inbox::settle(&row.key, Status::Heard, clock::now())).await?;
            continue;
        };
        // The chat may have moved since the message came.
        message.conversation_id = conversation_id.into();
        let is_command =
            commands::has_slash(&message.typed()) || batch::commanded(running, speakers, &message).is_some();
        let stands_alone = is_command || message.is_edit || batch::is_stale(&message);
        waiting.push(Waiting { received_at: row.received_at(), key: row.key, message, stands_alone });
    }
    Ok(waiting)
}

async fn handle(mut batch: Batch<'_>) -> Result<()> {
    let Incoming { user_id, conversation_id, is_edit, .. } = batch.last();
    if access::of(&batch.connector, user_id, conversation_id) != Access::Allowed {
        return pass_over(&batch).await;
    }
    if *is_edit {
        return regenerate(batch).await;
    }
    batch.find_addressee().await?;
    if batch::is_stale(batch.last()) || batch.last().is_from_bot || is_too_busy(&batch).await? {
        return replying::only_record(&batch).await;
    }
    match batch.built_in() {
        Some(BuiltIn::Reset) => reset(&batch).await,
        Some(BuiltIn::Start) => greet(&batch).await,
        None if batch.wants_answer() => answer(&batch).await,
        None => replying::overhear(&batch).await,
    }
}

/// Marks the messages as handled, without recording them in the transcript.
async fn pass_over(batch: &Batch<'_>) -> Result<()> {
    let settle = |key: &String| inbox::settle(key, Status::Heard, clock::now());
    batch.running.service.store.write(batch.settlement.keys.iter().map(settle).collect::<Vec<_>>()).await?;
    Ok(())
}

/// Whether the chat has had its most replies for a minute. This is what ends a loop with another bot. Commands are
/// counted for each user, since many may check in at once.
async fn is_too_busy(batch: &Batch<'_>) -> Result<bool> {
    let usual = if batch.last().is_group { GROUP_REPLIES_PER_MINUTE } else { PRIVATE_REPLIES_PER_MINUTE };
    let cap = batch.connector.replies_per_minute.unwrap_or(usual);
    let Incoming { conversation_id, user_id, .. } = batch.last();
    let (user_id, since) = (batch.is_command.then_some(user_id), clock::now() - TimeDelta::minutes(1));
    let answers = inbox::answers_since(&batch.running.id, conversation_id, user_id, since);
    Ok(cap > 0 && batch.running.service.store.load(answers).await? >= i64::from(cap))
}

async fn has_replies_left(batch: &Batch<'_>) -> Result<bool> {
    let Connector { id, daily_reply_limit, .. } = &*batch.connector;
    let midnight = clock::start_of_day(clock::now(), batch.speakers.library.zone);
    let replies = inbox::model_replies_since(id, &batch.last().user_id, midnight);
    Ok(*daily_reply_limit == 0 || batch.running.service.store.load(replies).await? < i64::from(*daily_reply_limit))
}

/// A user who has had the day's replies can still give the commands that hooks answer without a model.
async fn answer(batch: &Batch<'_>) -> Result<()> {
    let may_call_model = has_replies_left(batch).await?;
    if !may_call_model && !batch.is_command {
        return replying::only_record(batch).await;
    }
    match replying::reply(batch, may_call_model).await {
        Err(error) if !error.is_transient() => {
            replying::only_record(batch).await?;
            if may_call_model { batch.running.note_failure(&error).await } else { Ok(()) }
        }
        outcome => outcome,
    }
}

/// An edit of the message that the chat's latest turn answered runs that turn again, unless it makes a command of
/// it. Any other edit changes nothing.
async fn regenerate(mut batch: Batch<'_>) -> Result<()> {
    let (event, edit) = (&batch.settlement.event, batch.last().clone());
    let kept = records::get::<EditableTurn>(&settling::editable_key(event), clock::now());
    let (kept, tree) = batch.running.service.store.load((kept, turns::tree(&crate::state::who(event), 8))).await?;
    let is_meant = |kept: &EditableTurn| {
        let is_changed =
            |old: &Incoming| old.id == edit.id && (&old.pieces, &old.pictures) != (&edit.pieces, &edit.pictures);
        let is_latest = follow::latest(&tree.nodes).is_some_and(|turn| turn.marks.request == digest(&[&kept.turn_key]));
        is_latest && kept.messages.iter().any(is_changed)
    };
    let Some(mut kept) = kept.filter(is_meant) else { return pass_over(&batch).await };
    if batch::is_stale(&edit) || !has_replies_left(&batch).await? {
        return pass_over(&batch).await;
    }
    kept.messages.iter_mut().filter(|old| old.id == edit.id).for_each(|old| *old = edit.clone());
    kept.edits += 1;
    batch.replace_with_edited(kept);
    batch.find_addressee().await?;
    if batch.is_command {
        return pass_over(&batch).await;
    }
    replying::reply(&batch, true).await
}

async fn greet(batch: &Batch<'_>) -> Result<()> {
    let Incoming { user_name, conversation_id, .. } = batch.last();
    let Some((character_id, greeting)) = batch.speakers.greeting(user_name, conversation_id) else {
        return answer(batch).await;
    };
    let mut also = batch.settlement.queue("greeting", character_id, &batch.speakers.label(character_id), &greeting);
    also.extend(batch.settlement.finish(true));
    batch.record(vec![batch.line(Role::Assistant, character_id, &greeting)], also).await?;
    batch.running.service.queued.notify_waiters();
    Ok(())
}

/// Clears the chat's transcript, and leaves state and memories. Later messages wait until this one is settled, so
/// clearing again after a crash loses nothing.
async fn reset(batch: &Batch<'_>) -> Result<()> {
    let (service, event) = (&batch.running.service, batch.settlement.event.clone());
    let character = batch.speakers.library.characters.get(batch.speakers.first());
    let lang = character.map(|character| character.lang("")).unwrap_or_default();
    let done = lang.pick("The chat has been cleared.", "聊天记录已清空。");
    let query = make!(TranscriptQuery {
        character_id: event.character_id,
        user_id: event.user_id,
        conversation_id: event.conversation_id,
        group_id: event.group_id
    });
    transcripts::clear(service, &Caller::admin(), &query).await?;
    service.store.write((batch.settlement.queue("reset", "", "", done), batch.settlement.finish(true))).await?;
    service.queued.notify_waiters();
    Ok(())
}
