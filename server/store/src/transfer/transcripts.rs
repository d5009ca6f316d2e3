//! The lists of what was said.

use super::paging::{Order, Table};
use super::{Item, unless_stored};
use crate::column::{Flag, Json, Micros, Word, json};
use crate::tables::conversations::{TranscriptId, WaitingPart};
use crate::tables::messages::Role;
use crate::{Commit, Query, Statement};
use cuecard::api::Who;
use cuecard::make;
use cuecard::model::{Time, Why};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Transcript {
    /// What messages and turns call it by. It follows from the other ids.
    id: String,
    #[serde(flatten)]
    who: Who,
    group_id: String,
    channel: String,
    user_name: String,
    /// `None` while it shows no line.
    active_at: Option<Time>,
    last_position: u32,
    turn_count: u32,
    last_speaker: String,
    waiting: Vec<WaitingPart>,
}

impl Item for Transcript {
    const TABLE: Table = Table { name: "conversations", order: Order::By(&["key"]), long: &["waiting"] };
    const IDENTITY: &[&str] = &["/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            key: String,
            character_id: String,
            user_id: String,
            conversation_id: String,
            group_id: String,
            channel: String,
            user_name: String,
            active_at: Micros,
            last_position: i64,
            turn_count: i64,
            last_speaker: String,
            waiting: String,
        }
        let item = |row: Row| Self {
            id: row.key,
            who: make!(Who {
                character_id: row.character_id,
                user_id: row.user_id,
                conversation_id: row.conversation_id
            }),
            group_id: row.group_id,
            channel: row.channel,
            user_name: row.user_name,
            active_at: Some(row.active_at.0).filter(|time| *time != Time::UNIX_EPOCH),
            last_position: row.last_position as u32,
            turn_count: row.turn_count as u32,
            last_speaker: row.last_speaker,
            waiting: serde_json::from_str(&row.waiting).unwrap_or_default(),
        };
        let columns = "SELECT key, character_id, user_id, conversation_id, group_id, channel, user_name, active_at,
            last_position, turn_count, last_speaker, waiting";
        sql!(columns).then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let TranscriptId { key, who, group_id } = TranscriptId::of(&self.who, &self.group_id);
        if key != self.id {
            return Err(
                "this transcript's id is not the one that its character, user, conversation and group give".into()
            );
        }
        Ok(vec![unless_stored(sql!(
            "INSERT INTO conversations (key, character_id, user_id, conversation_id, group_id, channel, user_name, active_at,
                last_position, turn_count, last_speaker, waiting) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            key,
            who.character_id,
            who.user_id,
            who.conversation_id,
            group_id,
            self.channel,
            self.user_name,
            self.active_at.unwrap_or(Time::UNIX_EPOCH),
            self.last_position,
            self.turn_count,
            self.last_speaker,
            if self.waiting.is_empty() { String::new() } else { json(&self.waiting) }
        ))])
    }
}

/// Where a character's kept history starts.
#[derive(Serialize, Deserialize)]
pub struct HistoryStart {
    transcript_id: String,
    character_id: String,
    position: u32,
    /// Of the lines before `summed_until`.
    #[serde(default)]
    summary: String,
    #[serde(default)]
    summed_until: u32,
}

impl Item for HistoryStart {
    const TABLE: Table =
        Table { name: "history_windows", order: Order::By(&["conversation_key", "character_id"]), long: &["summary"] };
    const IDENTITY: &[&str] = &["/transcript_id", "/character_id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            conversation_key: String,
            character_id: String,
            from_position: i64,
            summary: Json<String>,
            summed_until: i64,
        }
        let item = |Row { conversation_key, character_id, from_position, summary, summed_until }| Self {
            transcript_id: conversation_key,
            character_id,
            position: from_position as u32,
            summary: summary.0,
            summed_until: summed_until as u32,
        };
        sql!("SELECT conversation_key, character_id, from_position, summary, summed_until").then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let text = "INSERT INTO history_windows (conversation_key, character_id, from_position, summary, summed_until)
            VALUES (?, ?, ?, ?, ?)";
        let Self { transcript_id, character_id, position, summary, summed_until } = self;
        Ok(vec![unless_stored(sql!(text, transcript_id, character_id, position, json(&summary), summed_until))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    id: String,
    transcript_id: String,
    position: u32,
    role: Role,
    content: String,
    turn_id: String,
    character_id: String,
    user_id: String,
    user_name: String,
    /// Whether the transcript shows it. If not, it is kept for its turn's history alone.
    listed: bool,
    taken_back: bool,
    never_expires: bool,
    created_at: Time,
    why: Option<Why>,
    /// The outbox message that delivers it, if the character said it first.
    #[serde(default)]
    outbox_id: String,
}

impl Item for Message {
    const TABLE: Table = Table { name: "messages", order: Order::AsStored, long: &["content", "why"] };
    const IDENTITY: &[&str] = &["/transcript_id", "/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            id: String,
            conversation_key: String,
            position: i64,
            role: Word<Role>,
            content: Json<String>,
            turn_id: String,
            character_id: String,
            user_id: String,
            user_name: String,
            listed: Flag,
            taken_back: Flag,
            never_expires: Flag,
            at: Micros,
            why: String,
            outbox_id: String,
        }
        let item = |row: Row| Self {
            id: row.id,
            transcript_id: row.conversation_key,
            position: row.position as u32,
            role: row.role.0,
            content: row.content.0,
            turn_id: row.turn_id,
            character_id: row.character_id,
            user_id: row.user_id,
            user_name: row.user_name,
            listed: row.listed.0,
            taken_back: row.taken_back.0,
            never_expires: row.never_expires.0,
            created_at: row.at.0,
            why: serde_json::from_str(&row.why).ok(),
            outbox_id: row.outbox_id,
        };
        let columns = "SELECT id, conversation_key, position, role, content, turn_id, character_id, user_id, user_name,
            listed, taken_back, never_expires, at, why, outbox_id";
        sql!(columns).then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let insert = sql!(
            "INSERT INTO messages (id, conversation_key, position, role, content, turn_id, character_id, user_id, user_name,
                listed, taken_back, never_expires, at, why, outbox_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            self.id,
            &self.transcript_id,
            self.position,
            self.role.name(),
            json(&self.content),
            self.turn_id,
            self.character_id,
            self.user_id,
            self.user_name,
            self.listed,
            self.taken_back,
            self.never_expires,
            self.created_at,
            self.why.as_ref().map(json).unwrap_or_default(),
            self.outbox_id
        );
        // A transcript that was here already must count the line, or its next one would come before it.
        let count = "UPDATE conversations SET last_position = ?1 WHERE key = ?2 AND last_position < ?1";
        Ok(vec![insert, sql!(count, self.position, self.transcript_id)])
    }
}
