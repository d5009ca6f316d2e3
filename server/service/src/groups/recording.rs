//! Records a line in a cast's chat.

use super::lines::{group_line, with_conversation};
use crate::error::Result;
use crate::idempotency::Idempotency;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::api::Who;
use cuecard::model::{Group, GroupLine};
use cuecard::{make, validate};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::jobs;
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::{Commit, Query};
use serde::{Deserialize, Serialize};

/// One conversation of a cast, with the user and the channel of the current request.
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

    /// Adds a line to the transcript. A user's line also drops the parts that were waiting to be played.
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

        let Group { mut turn_count, mut last_speaker, .. } = with_conversation(group, transcript, conversation);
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
