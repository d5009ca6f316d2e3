//! Reading and clearing what was said.

use crate::caller::Caller;
use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use crate::{groups, history, state};
use cuecard::api::{ChatList, ChatQuery, Page, Transcript, TranscriptMessage, TranscriptQuery, Who};
use cuecard::{make, validate};
use cuecard_store::tables::conversations::{self, TranscriptId};
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::versions;

/// How many characters and groups a search by name takes in.
const MOST_NAMED: usize = 1000;

/// The transcript that a query names, if the caller may use it.
async fn find(service: &Service, caller: &Caller, query: &TranscriptQuery) -> Result<TranscriptId> {
    let TranscriptQuery { character_id, user_id, conversation_id, group_id, .. } = query;
    validate::ids(&[
        ("/character_id", character_id),
        ("/user_id", user_id),
        ("/conversation_id", conversation_id),
        ("/group_id", group_id),
    ])?;
    let library = service.library();
    let (user_id, conversation_id) = (user_id.clone(), conversation_id.clone());
    let who = make!(Who { character_id: library.character_id(character_id).into(), user_id, conversation_id });
    let id = TranscriptId::of(&who, group_id);
    check_access(service, caller, &id).await.map(|()| id)
}

/// A key may read a transcript only if its limits take in every character and every channel in it.
pub(crate) async fn check_access(service: &Service, caller: &Caller, id: &TranscriptId) -> Result<()> {
    caller.check_transcripts()?;
    if !caller.is_limited() {
        return Ok(());
    }
    let channels = caller.has_channels().then(|| messages::channels(id));
    let (conversation, speakers, channels) =
        service.store.read((conversations::get(id), messages::speakers(id), channels)).await?;
    let library = service.library();
    let cast = library.groups.get(&id.group_id).map(|group| group.character_ids.as_slice()).unwrap_or_default();
    let named = (!id.is_group()).then_some(&id.who.character_id);
    speakers.iter().chain(cast).chain(named).try_for_each(|character| caller.check_character(character))?;
    let latest = (conversation.last_position > 0).then_some(&conversation.channel);
    channels.iter().flatten().chain(latest).try_for_each(|channel| caller.check_channel(channel))
}

/// The latest page, oldest first.
pub async fn read(service: &Service, caller: &Caller, query: &TranscriptQuery, page: &Page) -> Result<Transcript> {
    let (id, with_details) = (find(service, caller, query).await?, query.details);
    if with_details {
        caller.check_role(cuecard::api::Role::Admin)?;
    }
    let (lines, total) =
        service.store.read((messages::page(&id, with_details, page), messages::count_visible(&id))).await?;
    let replies = lines.items.iter().filter(|line| with_details && line.role != Role::User && !line.turn_id.is_empty());
    let turn_ids: Vec<String> = replies.map(|line| line.turn_id.clone()).collect();
    let mut turns =
        service.store.read((!turn_ids.is_empty()).then(|| history::summaries(&turn_ids))).await?.unwrap_or_default();

    let message = |line: Line| {
        make!(TranscriptMessage {
            turn: (line.role != Role::User).then(|| turns.remove(&line.turn_id)).flatten(),
            spoke_first: !line.outbox_id.is_empty(),
            id: line.id,
            role: line.role.name(),
            content: line.content,
            user_id: line.user_id,
            user_name: line.user_name,
            character_id: line.character_id,
            turn_id: line.turn_id,
            created_at: line.at,
            position: line.position,
            taken_back: line.taken_back,
        })
    };
    let messages = lines.items.into_iter().map(message).collect();
    Ok(make!(Transcript { messages, total: total as u64, next_cursor: lines.next_cursor }))
}

/// Deletes the transcript's lines. State and memories stay.
pub async fn clear(service: &Service, caller: &Caller, query: &TranscriptQuery) -> Result<()> {
    let id = find(service, caller, query).await?;
    if service.library().groups.get(&id.group_id).is_some() {
        return groups::clear(service, &id.group_id, &id.who.conversation_id).await;
    }
    service.write((state::transcript_key(&id).map(|key| versions::raise(&key)), conversations::clear(&id))).await?;
    service.logged.notify_waiters();
    Ok(())
}

pub async fn chats(service: &Service, query: &ChatQuery) -> Result<ChatList> {
    let named = query.q.as_deref().map(|text| named(&service.library(), text)).unwrap_or_default();
    Ok(service.store.read(conversations::list(query, &named)).await?)
}

/// The ids of the characters and groups whose names hold the text.
fn named(library: &Library, text: &str) -> Vec<String> {
    let text = text.trim().to_lowercase();
    let characters = library.characters.iter().map(|character| (&character.id, &character.name));
    let all = characters.chain(library.groups.iter().map(|group| (&group.id, &group.name)));
    all.filter(|(_, name)| name.to_lowercase().contains(&text)).take(MOST_NAMED).map(|(id, _)| id.clone()).collect()
}
