//! A cast's chat in the store: recording a line, reading them, and starting afresh.

use crate::caller::Caller;
use crate::editing::{Edit, Stored, retry};
use crate::error::Result;
use crate::idempotency::Idempotency;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::api::{GroupHistory, Page, Part, StepKind, Who};
use cuecard::model::{Group, GroupLine};
use cuecard::{Problem, make, say, validate};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::{jobs, versions};
use cuecard_store::{Commit, Query};
use serde::{Deserialize, Serialize};

/// A cast in one of its conversations, as one request reaches it.
#[derive(Clone)]
pub(super) struct Chat {
    pub group: Group,
    pub transcript: TranscriptId,
    pub user_id: String,
    pub user_name: String,
    pub channel: String,
    /// Empty unless the request came through a connector.
    pub connector_id: String,
}

/// Where a chat stood once a line was recorded.
#[derive(Serialize, Deserialize)]
pub(super) struct Recorded {
    pub line: GroupLine,
    pub position: i64,
    pub turn_count: u64,
    pub last_speaker: String,
}

/// The cast, if the caller may use all of it on this channel.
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

/// The group with the count and the last speaker of one of its conversations. In its own, the document's values are
/// where they started from.
pub(super) fn progressed(group: &Group, transcript: &TranscriptId, conversation: &Conversation) -> Group {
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

/// The groups as their own conversations have left them.
pub async fn with_progress(service: &Service, groups: Vec<Group>) -> Result<Vec<Group>> {
    let own: Vec<TranscriptId> = groups.iter().map(|group| TranscriptId::of_group(&group.id, "")).collect();
    let conversations = service.store.read(own.iter().map(conversations::get).collect::<Vec<_>>()).await?;
    let all = groups.iter().zip(&own).zip(&conversations);
    Ok(all.map(|((group, transcript), conversation)| progressed(group, transcript, conversation)).collect())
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

impl Chat {
    pub fn new(group: Group, conversation_id: &str, user_id: &str, user_name: &str, channel: &str) -> Result<Self> {
        validate::ids(&[("/user_id", user_id), ("/conversation_id", conversation_id), ("/channel", channel)])?;
        let transcript = TranscriptId::of_group(&group.id, conversation_id);
        let user_name = cuecard::text::clip(user_name, 200);
        Ok(Self {
            group,
            transcript,
            user_id: user_id.into(),
            user_name,
            channel: channel.into(),
            connector_id: String::new(),
        })
    }

    pub fn conversation_id(&self) -> &str {
        &self.transcript.who.conversation_id
    }

    /// A line of this request's user, before it is recorded.
    pub fn line(&self, role: Role, speaker_id: &str, content: &str) -> Line {
        let (user_id, user_name) = (self.user_id.clone(), self.user_name.clone());
        Line { role, character_id: speaker_id.into(), user_id, user_name, content: content.into(), ..Line::default() }
    }

    /// A user's line also drops the parts that were open.
    pub async fn record(&self, service: &Service, line: Line, once: Option<Idempotency>) -> Result<Recorded> {
        self.record_with(service, line, Commit::new(), once).await
    }

    /// [`Self::record`], with more to commit.
    pub async fn record_with(
        &self,
        service: &Service,
        line: Line,
        also: Commit,
        once: Option<Idempotency>,
    ) -> Result<Recorded> {
        let who = make!(Who { user_id: line.user_id.clone(), conversation_id: self.conversation_id().into() });
        state::run(service, Record { who, chat: self.clone(), line, also }, once).await
    }
}

struct Record {
    who: Who,
    chat: Chat,
    line: Line,
    also: Commit,
}

impl Operation for Record {
    type Loaded = Conversation;
    type Answer = Recorded;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Conversation)> {
        Ok(service.store.load((common, conversations::get(&self.chat.transcript))).await?)
    }

    fn decide(&self, context: Context, conversation: &Conversation) -> Decision<Recorded> {
        let Chat { group, transcript, channel, .. } = &self.chat;
        let position = conversation.last_position + 1;
        let line = Line { id: cuecard::engine::clock::new_id("line"), position, at: context.now, ..self.line.clone() };
        let mut changes = Changes::new(&context);
        changes.guarded([
            messages::add(&transcript.key, &line, true),
            conversations::advance(transcript, position, channel, "", Some(context.now)),
        ]);
        changes.guarded(self.also.iter().cloned());
        changes.news.has_lines = true;
        changes.news.has_due_jobs = !self.also.is_empty();

        let Group { mut turn_count, mut last_speaker, .. } = progressed(group, transcript, conversation);
        if line.role != Role::Narrator {
            changes.guarded([conversations::count_line(transcript, &line.character_id)]);
            turn_count = turn_count.saturating_add(1);
        }
        match line.role {
            Role::Assistant => last_speaker.clone_from(&line.character_id),
            Role::User => {
                changes.drop_nudges(&jobs::chat("", "", self.chat.conversation_id(), &self.chat.connector_id));
                changes.guarded(
                    conversations::set_waiting(transcript, &[])
                        .into_iter()
                        .filter(|_| !conversation.waiting.is_empty()),
                );
            }
            Role::Narrator => {}
        }
        Ok((Recorded { line: group_line(line), position, turn_count, last_speaker }, changes))
    }
}
