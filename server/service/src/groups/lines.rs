//! Reads a cast and its chat from the store, and clears that chat.

use crate::caller::Caller;
use crate::editing::{Edit, Stored, retry};
use crate::error::Result;
use crate::service::Service;
use crate::state;
use cuecard::api::{GroupHistory, Page, Part, StepKind};
use cuecard::model::{Group, GroupLine};
use cuecard::{Problem, make, say};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::versions;

/// Returns the group, if the caller may use all its members on this channel.
pub(super) async fn cast(service: &Service, caller: &Caller, id: &str, channel: &str) -> Result<Group> {
    let library = service.refresh().await?;
    let group = Group::find(&library, id)?;
    for member in group.character_ids.iter().chain([&group.narrator_id]).filter(|id| !id.is_empty()) {
        caller.check(library.character_id(member), channel)?;
    }
    if group.character_ids.iter().all(String::is_empty) {
        return Err(Problem::new(
            "/character_ids",
            "empty_cast",
            say!("this group has no members", "这个群聊还没有成员"),
        )
        .into());
    }
    Ok(group)
}

/// Whether the part's speaker has been neither muted nor taken out of the cast since it was planned.
pub(super) fn may_play(group: &Group, Part { kind, speaker_id, .. }: &Part) -> bool {
    let is_member = *kind == StepKind::Speaker && group.character_ids.contains(speaker_id);
    (is_member || *speaker_id == group.narrator_id) && !group.members.get(speaker_id).is_some_and(|member| member.muted)
}

/// Returns the group with the turn count and the last speaker of one of its conversations. The group's default
/// conversation counts on from the values in the group's document, and any other from zero.
pub(super) fn with_conversation(group: &Group, transcript: &TranscriptId, conversation: &Conversation) -> Group {
    let mut group = group.clone();
    if transcript.who.conversation_id != group.id {
        (group.turn_count, group.last_speaker) = Default::default();
    }
    group.turn_count = group.turn_count.saturating_add(conversation.turn_count);
    if !conversation.last_speaker.is_empty() {
        group.last_speaker.clone_from(&conversation.last_speaker);
    }
    group
}

/// Returns the groups, each with the turn count and the last speaker of its default conversation.
pub async fn with_progress(service: &Service, groups: Vec<Group>) -> Result<Vec<Group>> {
    let own: Vec<TranscriptId> = groups.iter().map(|group| TranscriptId::of_group(&group.id, "")).collect();
    let conversations = service.store.read(own.iter().map(conversations::get).collect::<Vec<_>>()).await?;
    let all = groups.iter().zip(&own).zip(&conversations);
    Ok(all.map(|((group, transcript), conversation)| with_conversation(group, transcript, conversation)).collect())
}

pub(super) fn group_line(line: Line) -> GroupLine {
    let Line { id, role, turn_id, character_id, user_id, user_name, at, content, why, .. } = line;
    let speaker_id = if role == Role::User { String::new() } else { character_id };
    make!(GroupLine {
        id,
        speaker_id,
        user_id,
        user_name,
        narrator: role == Role::Narrator,
        content,
        turn_id,
        why,
        created_at: at
    })
}

/// The latest lines, oldest first.
pub async fn history(service: &Service, id: &str, conversation_id: &str, page: &Page) -> Result<GroupHistory> {
    let group = Group::find(&*service.refresh().await?, id)?;
    let transcript = TranscriptId::of_group(id, conversation_id);
    let query = (
        messages::page(&transcript, false, page),
        messages::count_visible(&transcript),
        conversations::get(&transcript),
    );
    let (lines, total, conversation) = service.store.read(query).await?;
    Ok(make!(GroupHistory {
        messages: lines.items.into_iter().map(group_line).collect(),
        total: total as u64,
        next_cursor: lines.next_cursor,
        waiting: conversation
            .waiting
            .into_iter()
            .map(|waiting| waiting.part)
            .filter(|part| may_play(&group, part))
            .collect(),
    }))
}

pub async fn clear(service: &Service, id: &str, conversation_id: &str) -> Result<()> {
    let transcript = &TranscriptId::of_group(id, conversation_id);
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let mut group = Group::find(&edit.library, id)?;
        if transcript.who.conversation_id == id && (group.turn_count > 0 || !group.last_speaker.is_empty()) {
            (group.turn_count, group.last_speaker) = Default::default();
            edit.put(&group);
        }
        let raised = state::transcript_key(transcript).map(|key| versions::raise(&key));
        raised.into_iter().chain(conversations::clear(transcript)).for_each(|statement| edit.also(statement));
        edit.commit().await
    })
    .await?;
    service.logged.notify_waiters();
    Ok(())
}
