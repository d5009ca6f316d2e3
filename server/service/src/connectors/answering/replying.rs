//! Gives a cue to the character or to the cast.

use super::cue::Cue;
use crate::caller::Caller;
use crate::connectors::settling::Settlement;
use crate::error::{Error, Result};
use crate::groups::Direction;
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

/// If it fails, nothing has been settled.
pub async fn reply(cue: &Cue<'_>, may_call_model: bool) -> Result<()> {
    let answering = async {
        let pictures = if may_call_model { pictures(cue).await } else { Vec::new() };
        let has_pictures = !pictures.is_empty();
        match attempt(cue, carried(&cue.settlement, pictures, may_call_model)).await {
            // A model that cannot see still gets the words.
            Err(Error::Model(ModelError::Rejected(_) | ModelError::Reported(_))) if has_pictures => {
                attempt(cue, carried(&cue.settlement, Vec::new(), may_call_model)).await
            }
            outcome => outcome,
        }
    };
    cue.run.typing(&cue.last().conversation_id, Box::pin(answering)).await?;
    if !cue.is_command {
        cue.run.note_reply();
    }
    Ok(())
}

/// Records a line that asks for no answer. A cast's hooks hear of every line, and may have something to say to it.
pub async fn overhear(cue: &Cue<'_>) -> Result<()> {
    record(cue, true).await
}

/// Records a line to which nothing may be said, not even by a hook.
pub async fn only_record(cue: &Cue<'_>) -> Result<()> {
    record(cue, false).await
}

async fn record(cue: &Cue<'_>, may_speak: bool) -> Result<()> {
    if let Some(cast) = cue.voice.cast.as_ref().filter(|_| !cue.voice.character_ids.is_empty()) {
        let mut carried = carried(&cue.settlement, Vec::new(), false);
        if !may_speak {
            carried.on_commit = Arc::new(|_| Commit::new());
        }
        let answer = play(cue, cast.clone(), carried, 0).await?;
        return settle_if_waiting(cue, may_speak && has_words(&answer)).await;
    }
    let character_id = if cue.settlement.event.group_id.is_empty() { cue.voice.first() } else { "" };
    let lines = cue.texts().iter().map(|text| cue.line(Role::User, character_id, text)).collect();
    cue.record(lines, cue.settlement.finish(false)).await
}

async fn pictures(cue: &Cue<'_>) -> Vec<String> {
    let references: Vec<&String> = cue.messages().flat_map(|message| &message.pictures).take(MOST_PICTURES).collect();
    let downloads: Vec<_> = references.into_iter().map(|reference| cue.run.platform.picture(reference)).collect();
    futures::future::join_all(downloads).await.into_iter().flatten().collect()
}

fn carried(settlement: &Settlement, pictures: Vec<String>, may_call_model: bool) -> Carried {
    let (connector_id, settlement) = (settlement.event.connector_id.clone(), settlement.clone());
    let on_commit = Arc::new(move |said| settlement.commit(said));
    Carried { connector_id, pictures: pictures.into(), may_call_model, on_commit }
}

async fn attempt(cue: &Cue<'_>, carried: Carried) -> Result<()> {
    match &cue.voice.cast {
        None => take_turn(cue, carried).await,
        Some(_) if cue.voice.character_ids.is_empty() => only_record(cue).await,
        Some(cast) => play_parts(cue, cast, carried).await,
    }
}

async fn take_turn(cue: &Cue<'_>, carried: Carried) -> Result<()> {
    let (event, message) = (&cue.settlement.event, cue.texts().join("\n"));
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
        message_id: cue.turn_key.clone(),
        attachments: cue.messages().flat_map(|message| &message.pictures).map(|_| picture()).collect(),
        keep_history: Some(true),
    });
    let turn = NewTurn { request, with_card: true, carried: Some(carried), ..NewTurn::default() };
    let messages = vec![make!(ChatMessage { role: "user".into(), content: message })];
    chat::speak(&cue.run.service, &Caller::admin(), Some(turn), &state::who(event), messages, None).await?;
    // The turn's commit has done this, unless the model asked for tools that nobody offered it.
    settle_if_waiting(cue, false).await
}

async fn play_parts(cue: &Cue<'_>, cast: &Group, carried: Carried) -> Result<()> {
    let answer = play(cue, cast.clone(), carried, 1).await?;
    if !answer.waiting.is_empty() {
        // The server is stopping, and whoever runs the connector next plays the rest.
        return Err(Error::Overloaded);
    }
    // The last part's commit has settled the messages, unless nobody was picked or a hook stopped the play.
    settle_if_waiting(cue, has_words(&answer)).await
}

fn has_words(answer: &PlayAnswer) -> bool {
    !answer.said.is_empty() || answer.blocked.as_ref().is_some_and(|blocked| !blocked.reply.is_empty())
}

async fn settle_if_waiting(cue: &Cue<'_>, is_answered: bool) -> Result<()> {
    let store = &cue.run.service.store;
    if store.load(inbox::still_waits(cue.settlement.key())).await? {
        store.write(cue.settlement.finish(is_answered)).await?;
    }
    Ok(())
}

async fn play(cue: &Cue<'_>, cast: Group, carried: Carried, max_replies: u32) -> Result<PlayAnswer> {
    let event = &cue.settlement.event;
    let request = make!(PlayRequest {
        message: cue.texts().join("\n"),
        user_id: event.user_id.clone(),
        user_name: event.text("user_name").into(),
        conversation_id: event.conversation_id.clone(),
        channel: event.channel().into(),
        max_replies,
    });
    let once = Idempotency::new(&Caller::admin(), &cue.turn_key, &());
    let direction = Direction { addressee: cue.addressee.clone(), is_command: cue.is_command };
    groups::play_carried(&cue.run.service, cast, request, direction, carried, once).await
}
