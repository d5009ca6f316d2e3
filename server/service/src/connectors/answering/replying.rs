//! Hands a batch of messages to the connector's character or cast.

use super::batch::Batch;
use crate::caller::Caller;
use crate::connectors::settling::Settlement;
use crate::error::{Error, Result};
use crate::groups::PlatformHints;
use crate::idempotency::Idempotency;
use crate::model_error::ModelError;
use crate::turns::{Carried, NewTurn};
use crate::{chat, groups, state};
use cuecard::api::{Attachment, ChatMessage, PlayAnswer, PlayRequest, TurnRequest};
use cuecard::make;
use cuecard::model::{Event, Group};
use cuecard_store::Commit;
use cuecard_store::tables::inbox;
use cuecard_store::tables::messages::Role;
use std::sync::Arc;

const MOST_PICTURES: usize = 10;

/// Takes a turn for the batch. After an error its messages are still waiting.
pub async fn reply(batch: &Batch<'_>, may_call_model: bool) -> Result<()> {
    let answering = async {
        let pictures = if may_call_model { pictures(batch).await } else { Vec::new() };
        let has_pictures = !pictures.is_empty();
        match attempt(batch, carried(&batch.settlement, pictures, may_call_model)).await {
            // A model that refuses pictures is asked again with the text alone.
            Err(Error::Model(ModelError::Rejected(_) | ModelError::Reported(_))) if has_pictures => {
                attempt(batch, carried(&batch.settlement, Vec::new(), may_call_model)).await
            }
            outcome => outcome,
        }
    };
    batch.running.typing(&batch.last().conversation_id, Box::pin(answering)).await?;
    if !batch.is_command {
        batch.running.note_reply();
    }
    Ok(())
}

/// Records messages that call for no reply. A cast's hooks still run for them, and may say something.
pub async fn overhear(batch: &Batch<'_>) -> Result<()> {
    record(batch, true).await
}

/// Records messages, and sends nothing in return, even if a hook has something to say.
pub async fn only_record(batch: &Batch<'_>) -> Result<()> {
    record(batch, false).await
}

async fn record(batch: &Batch<'_>, may_speak: bool) -> Result<()> {
    if let Some(cast) = batch.speakers.cast.as_ref().filter(|_| !batch.speakers.character_ids.is_empty()) {
        let mut carried = carried(&batch.settlement, Vec::new(), false);
        if !may_speak {
            carried.on_commit = Arc::new(|_| Commit::new());
        }
        let answer = play(batch, cast.clone(), carried, 0).await?;
        return settle_if_waiting(batch, may_speak && has_words(&answer)).await;
    }
    let character_id = if batch.settlement.event.group_id.is_empty() { batch.speakers.first() } else { "" };
    let lines = batch.texts().iter().map(|text| batch.line(Role::User, character_id, text)).collect();
    batch.record(lines, batch.settlement.finish(false)).await
}

async fn pictures(batch: &Batch<'_>) -> Vec<String> {
    let references: Vec<&String> = batch.messages().flat_map(|message| &message.pictures).take(MOST_PICTURES).collect();
    let downloads: Vec<_> = references.into_iter().map(|reference| batch.running.platform.picture(reference)).collect();
    futures::future::join_all(downloads).await.into_iter().flatten().collect()
}

fn carried(settlement: &Settlement, pictures: Vec<String>, may_call_model: bool) -> Carried {
    let (connector_id, settlement) = (settlement.event.connector_id.clone(), settlement.clone());
    let on_commit = Arc::new(move |said| settlement.commit(said));
    Carried { connector_id, pictures: pictures.into(), may_call_model, on_commit }
}

async fn attempt(batch: &Batch<'_>, carried: Carried) -> Result<()> {
    match &batch.speakers.cast {
        None => take_turn(batch, carried).await,
        Some(_) if batch.speakers.character_ids.is_empty() => only_record(batch).await,
        Some(cast) => play_parts(batch, cast, carried).await,
    }
}

async fn take_turn(batch: &Batch<'_>, carried: Carried) -> Result<()> {
    let (event, message) = (&batch.settlement.event, batch.texts().join("\n"));
    let Event { character_id, user_id, conversation_id, group_id, .. } = event.clone();
    let picture = || make!(Attachment { kind: "image".into() });
    let request = make!(TurnRequest {
        character_id,
        user_id,
        user_name: event.text("user_name").into(),
        conversation_id,
        group_id,
        channel: event.channel().into(),
        message: message.clone(),
        message_id: batch.turn_key.clone(),
        attachments: batch.messages().flat_map(|message| &message.pictures).map(|_| picture()).collect(),
        keep_history: Some(true),
    });
    let turn = NewTurn { request, with_card: true, carried: Some(carried), ..NewTurn::default() };
    let messages = vec![make!(ChatMessage { role: "user".into(), content: message })];
    chat::speak(&batch.running.service, &Caller::admin(), Some(turn), &state::who(event), messages, None).await?;
    // The turn's commit has settled the messages, unless the model asked for tools, which leaves the turn open.
    settle_if_waiting(batch, false).await
}

async fn play_parts(batch: &Batch<'_>, cast: &Group, carried: Carried) -> Result<()> {
    let answer = play(batch, cast.clone(), carried, 1).await?;
    if !answer.waiting.is_empty() {
        // The server is stopping, and whoever runs the connector next plays the rest.
        return Err(Error::Overloaded);
    }
    let has_lines = answer.lines.iter().any(|line| line.narrator || !line.speaker_id.is_empty());
    settle_if_waiting(batch, has_lines || has_words(&answer)).await
}

fn has_words(answer: &PlayAnswer) -> bool {
    !answer.said.is_empty() || answer.blocked.as_ref().is_some_and(|blocked| !blocked.reply.is_empty())
}

async fn settle_if_waiting(batch: &Batch<'_>, is_answered: bool) -> Result<()> {
    let store = &batch.running.service.store;
    if store.load(inbox::still_waits(batch.settlement.key())).await? {
        store.write(batch.settlement.finish(is_answered)).await?;
    }
    Ok(())
}

async fn play(batch: &Batch<'_>, cast: Group, carried: Carried, max_replies: u32) -> Result<PlayAnswer> {
    let event = &batch.settlement.event;
    let request = make!(PlayRequest {
        message: batch.texts().join("\n"),
        user_id: event.user_id.clone(),
        user_name: event.text("user_name").into(),
        conversation_id: event.conversation_id.clone(),
        channel: event.channel().into(),
        max_replies,
    });
    let once = Idempotency::new(&Caller::admin(), &batch.turn_key, &());
    let hints =
        PlatformHints { addressee: batch.addressee.clone(), typed: Some(batch.typed()), is_command: batch.is_command };
    groups::play_carried(&batch.running.service, cast, request, hints, carried, once).await
}
