//! One row for each transcript.

use crate::column::{Json, Micros, json};
use crate::formats::escaped;
use crate::query::{containing, given};
use crate::{Commit, Query, Statement, digest};
use cuecard::api::{Chat, ChatList, ChatQuery, Part, Who};
use cuecard::{make, model::Time, text::clip};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

/// Names a transcript. A group's has no character or user.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptId {
    pub key: String,
    pub who: Who,
    pub group_id: String,
}

impl TranscriptId {
    /// A private transcript belongs to a character, a user and a conversation together. A group's belongs to the group
    /// and the conversation alone.
    pub fn of(who: &Who, group_id: &str) -> Self {
        let who = match group_id {
            "" => who.clone(),
            _ => make!(Who { conversation_id: given(&who.conversation_id).unwrap_or(group_id).into() }),
        };
        let mut key = digest(&[&who.character_id, &who.user_id, &who.conversation_id, group_id]);
        // The key is shortened because every line and turn stores it. 132 bits are still unique.
        key.truncate(22);
        Self { key, who, group_id: group_id.into() }
    }

    pub fn of_group(group_id: &str, conversation_id: &str) -> Self {
        Self::of(&make!(Who { conversation_id: conversation_id.into() }), group_id)
    }

    pub fn is_group(&self) -> bool {
        !self.group_id.is_empty()
    }
}

/// How far a transcript has come.
#[derive(Clone, Default)]
pub struct Conversation {
    pub last_position: i64,
    /// The lines that a cast's own routes have recorded, the narrator's aside.
    pub turn_count: u64,
    pub last_speaker: String,
    pub channel: String,
    pub waiting: Vec<WaitingPart>,
}

/// A part of a group's play that is yet to be said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WaitingPart {
    /// Unique to the part, so that playing it again regenerates it.
    pub id: String,
    pub part: Part,
    /// The line that it answers.
    pub cue_id: String,
    /// Why the narrator steps in.
    pub trigger: String,
    /// What hooks have added to its prompt so far.
    pub directions: Vec<cuecard::model::Injection>,
    /// Whether the hooks have been told that its turn has come.
    pub is_announced: bool,
}

pub fn get(id: &TranscriptId) -> impl Query<Output = Conversation> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        last_position: i64,
        turn_count: i64,
        last_speaker: String,
        channel: String,
        waiting: String,
    }
    let text = "SELECT last_position, turn_count, last_speaker, channel, waiting FROM conversations WHERE key = ?";
    sql!(text, &id.key).first().map(|row: Option<Row>| {
        let conversation = |Row { last_position, turn_count, last_speaker, channel, waiting }| {
            let waiting = serde_json::from_str(&waiting).unwrap_or_default();
            Conversation { last_position, turn_count: turn_count as u64, last_speaker, channel, waiting }
        };
        row.map(conversation).unwrap_or_default()
    })
}

/// Notes new lines up to a position. `listed_at` is their time, if the transcript shows any of them.
pub fn advance(id: &TranscriptId, position: i64, channel: &str, user_name: &str, listed_at: Option<Time>) -> Statement {
    sql!(
        "INSERT INTO conversations (key, character_id, user_id, conversation_id, group_id, channel, user_name, active_at,
            last_position, turn_count, last_speaker, waiting) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0, '', '')
        ON CONFLICT (key) DO UPDATE SET channel = COALESCE(NULLIF(?6, ''), conversations.channel),
            user_name = COALESCE(NULLIF(?7, ''), conversations.user_name),
            active_at = COALESCE(NULLIF(?8, 0), conversations.active_at),
            last_position = CASE WHEN conversations.last_position > ?9 THEN conversations.last_position ELSE ?9 END",
        &id.key,
        &id.who.character_id,
        &id.who.user_id,
        &id.who.conversation_id,
        &id.group_id,
        channel,
        if id.is_group() { "" } else { user_name },
        listed_at.unwrap_or(Time::UNIX_EPOCH),
        position
    )
}

/// Notes what a platform calls a group. It is kept in `user_name`, for which a group has no other use.
pub fn set_title(id: &TranscriptId, title: &str) -> Statement {
    sql!("UPDATE conversations SET user_name = ?1 WHERE key = ?2 AND user_name <> ?1", clip(title, 200), &id.key)
}

/// Counts a cast's line. `speaker_id` is empty for a user's.
pub fn count_line(id: &TranscriptId, speaker_id: &str) -> Statement {
    let text =
        "UPDATE conversations SET turn_count = turn_count + 1, last_speaker = COALESCE(NULLIF(?, ''), last_speaker)
        WHERE key = ?";
    sql!(text, speaker_id, &id.key)
}

pub fn set_waiting(id: &TranscriptId, parts: &[WaitingPart]) -> Commit {
    let waiting = if parts.is_empty() { String::new() } else { json(parts) };
    vec![advance(id, 0, "", "", None), sql!("UPDATE conversations SET waiting = ? WHERE key = ?", waiting, &id.key)]
}

/// Deletes the transcript's lines. Its row stays, hidden from the list of chats, so that no position is given out
/// twice.
pub fn clear(id: &TranscriptId) -> Commit {
    clear_where(sql!("key = ?", &id.key))
}

/// Clears every chat of a cast.
pub fn clear_group(group_id: &str) -> Commit {
    clear_where(sql!("group_id = ?", group_id))
}

/// Takes a cast's chats out of the list, and keeps their lines.
pub fn hide_group(group_id: &str) -> Statement {
    sql!("UPDATE conversations SET active_at = 0 WHERE group_id = ?", group_id)
}

/// Reverses [`hide_group`].
pub fn show_group(group_id: &str) -> Statement {
    let text = "UPDATE conversations SET active_at = COALESCE(
        (SELECT MAX(at) FROM messages WHERE conversation_key = conversations.key AND listed = 1), 0) WHERE group_id = ?";
    sql!(text, group_id)
}

fn clear_where(condition: Statement) -> Commit {
    let keys =
        sql!("WHERE conversation_key IN (SELECT key FROM conversations WHERE").then(condition.clone()).then(sql!(")"));
    vec![
        sql!("DELETE FROM messages").then(keys.clone()),
        sql!("DELETE FROM history_windows").then(keys),
        sql!("UPDATE conversations SET active_at = 0, turn_count = 0, last_speaker = '', waiting = '' WHERE")
            .then(condition),
    ]
}

#[derive(Deserialize, FromRow)]
struct Listed {
    character_id: String,
    user_id: String,
    user_name: String,
    conversation_id: String,
    group_id: String,
    channel: String,
    active_at: Micros,
    latest: Json<String>,
}

/// Most recent first. A search also finds the chats of `named`, the characters and groups whose names match.
pub fn list(query: &ChatQuery, named: &[String]) -> impl Query<Output = ChatList> + use<> {
    const VISIBLE: &str = "FROM messages WHERE conversation_key = conversations.key AND listed = 1 AND taken_back = 0";
    let spoke_there =
        format!("(character_id = ? OR group_id <> '' AND EXISTS (SELECT 1 {VISIBLE} AND character_id = ?))");
    let mut matching = sql!("FROM conversations WHERE active_at > 0")
        .and("channel = ?", query.channel.as_ref())
        .and(&spoke_there, query.character_id.as_ref());
    if let Some(text) = query.q.as_deref().map(str::trim).and_then(given) {
        let in_lines =
            format!("OR EXISTS (SELECT 1 {VISIBLE} AND LOWER(content || user_name) LIKE LOWER(?) ESCAPE '!'))");
        // Lines are stored as JSON strings, so the text is escaped alike before it is sought in them.
        matching = matching
            .then(sql!(
                "AND (LOWER(user_name || ' ' || user_id || ' ' || conversation_id || ' ' || character_id || ' ' || group_id)
                LIKE LOWER(?) ESCAPE '!' OR character_id || group_id IN",
                containing(text)
            ))
            .list(named)
            .then(sql!(in_lines, containing(&escaped(text))));
    }
    let total = sql!("SELECT COUNT(*) AS number").then(matching.clone()).number();
    let page = sql!(format!(
        "SELECT character_id, user_id, user_name, conversation_id, group_id, channel, active_at,
        COALESCE((SELECT content {VISIBLE} ORDER BY position DESC LIMIT 1), '\"\"') AS latest FROM (SELECT *"
    ))
    .then(matching)
    .then(sql!(
        "ORDER BY active_at DESC LIMIT ? OFFSET ?) AS conversations ORDER BY active_at DESC",
        query.limit.min(1000),
        query.offset
    ));
    let channels =
        sql!("SELECT DISTINCT channel AS text FROM conversations WHERE active_at > 0 AND channel <> '' ORDER BY 1");
    (total, page.rows::<Listed>(), channels.texts()).map(|(total, page, channels)| {
        let chat =
            |Listed { character_id, user_id, user_name, conversation_id, group_id, channel, active_at, latest }| {
                let (preview, active_at) = (clip(&latest.0, 120), active_at.0);
                let (user_name, title) =
                    if group_id.is_empty() { (user_name, String::new()) } else { (String::new(), user_name) };
                make!(Chat {
                    character_id,
                    user_id,
                    user_name,
                    title,
                    conversation_id,
                    group_id,
                    channel,
                    preview,
                    active_at
                })
            };
        make!(ChatList { chats: page.into_iter().map(chat).collect(), total: total as u64, channels })
    })
}
