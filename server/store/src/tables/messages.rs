//! What was said. A turn's message is at its position and its reply at the next; alternates share a position.

use super::conversations::TranscriptId;
use crate::column::{Flag, Json, Micros, Word, json, time, word};
use crate::formats::Texts;
use crate::query::page_limit;
use crate::{Paged, Query, Statement};
use cuecard::api::Page;
use cuecard::model::{Time, Why};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, ops::Range};

const SELECT: &str =
    "SELECT id, position, role, turn_id, character_id, user_id, user_name, taken_back, at, content, why,
    outbox_id FROM messages";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    User,
    Assistant,
    Narrator,
}

impl Role {
    pub fn name(self) -> String {
        word(&self)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub id: String,
    pub position: i64,
    pub role: Role,
    /// Empty for a line that a group's route recorded.
    pub turn_id: String,
    pub character_id: String,
    /// Who wrote it or, for a reply, who was answered.
    pub user_id: String,
    pub user_name: String,
    pub taken_back: bool,
    pub at: Time,
    pub content: String,
    pub why: Option<Why>,
    /// The outbox message that delivers it, if the character said it first.
    pub outbox_id: String,
}

#[derive(Deserialize, FromRow)]
struct Row {
    id: String,
    position: i64,
    role: Word<Role>,
    turn_id: String,
    character_id: String,
    user_id: String,
    user_name: String,
    taken_back: Flag,
    at: Micros,
    content: Json<String>,
    why: String,
    outbox_id: String,
}

/// Turns rows that were read newest first into lines, oldest first.
fn oldest_first(rows: Vec<Row>) -> Vec<Line> {
    let line = |row: Row| Line {
        id: row.id,
        position: row.position,
        role: row.role.0,
        turn_id: row.turn_id,
        character_id: row.character_id,
        user_id: row.user_id,
        user_name: row.user_name,
        taken_back: row.taken_back.0,
        at: row.at.0,
        content: row.content.0,
        why: serde_json::from_str(&row.why).ok(),
        outbox_id: row.outbox_id,
    };
    rows.into_iter().rev().map(line).collect()
}

/// Stores a line. One that is not `listed` is left out of the transcript, and kept only for its turn's timeline.
pub fn add(conversation_key: &str, line: &Line, listed: bool) -> Statement {
    sql!(
        "INSERT INTO messages (id, conversation_key, position, role, turn_id, character_id, user_id, user_name, listed,
            taken_back, never_expires, at, content, why, outbox_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)",
        &line.id,
        conversation_key,
        line.position,
        line.role.name(),
        &line.turn_id,
        &line.character_id,
        &line.user_id,
        &line.user_name,
        listed,
        line.taken_back,
        line.at,
        json(&line.content),
        line.why.as_ref().map(json).unwrap_or_default(),
        &line.outbox_id
    )
}

/// The latest page, oldest first. Its cursor is a position, so alternates are never split between pages.
pub fn page(id: &TranscriptId, with_taken_back: bool, page: &Page) -> impl Query<Output = Paged<Line>> + use<> {
    let limit = page_limit(page, 200);
    let shown = sql!("WHERE conversation_key = ? AND listed = 1", &id.key)
        .and("taken_back = ?", (!with_taken_back).then_some(false))
        .and("position < ?", page.cursor);
    let first = sql!("AND position >= COALESCE((SELECT DISTINCT position FROM messages")
        .then(shown.clone())
        .then(sql!("ORDER BY position DESC LIMIT 1 OFFSET ?), 0)", limit));
    let rows = sql!(SELECT).then(shown).then(first).then(sql!("ORDER BY position DESC, seq DESC")).rows();
    rows.map(move |rows: Vec<Row>| {
        let mut items = oldest_first(rows);
        // One position more than was asked for has been read, which shows whether there is an earlier page.
        let positions = items.chunk_by(|one, next| one.position == next.position);
        let surplus =
            if positions.clone().count() > limit as usize { positions.take(1).map(<[Line]>::len).sum() } else { 0 };
        items.drain(..surplus);
        Paged { next_cursor: items.first().filter(|_| surplus > 0).map(|line| line.position), items }
    })
}

pub fn count_visible(id: &TranscriptId) -> impl Query<Output = i64> + use<> {
    let text = "SELECT COUNT(*) AS number FROM messages WHERE conversation_key = ? AND listed = 1 AND taken_back = 0";
    sql!(text, &id.key).number()
}

/// The characters who have a line in a group's transcript.
pub fn speakers(id: &TranscriptId) -> impl Query<Output = Vec<String>> + use<> {
    let text = "SELECT DISTINCT character_id AS text FROM messages WHERE conversation_key = ? AND role = 'assistant'";
    let speakers = id.is_group().then(|| sql!(text, &id.key).texts());
    Query::map(speakers, Option::unwrap_or_default)
}

/// The channels on which the transcript's turns came.
pub fn channels(id: &TranscriptId) -> impl Query<Output = Vec<String>> + use<> {
    let text = "SELECT DISTINCT turns.channel AS text FROM messages JOIN turns ON turns.id = messages.turn_id
        WHERE messages.conversation_key = ? AND turns.channel <> ''";
    sql!(text, &id.key).texts()
}

/// The latest visible lines, oldest first.
pub fn latest(id: &TranscriptId, limit: u32) -> impl Query<Output = Vec<Line>> + use<> {
    let visible = sql!(
        "WHERE conversation_key = ? AND listed = 1 AND taken_back = 0 ORDER BY position DESC LIMIT ?",
        &id.key,
        limit
    );
    sql!(SELECT).then(visible).rows().map(oldest_first)
}

/// [`latest`], from where the character's kept history starts.
pub fn in_window(id: &TranscriptId, character_id: &str, limit: u32) -> impl Query<Output = Vec<Line>> + use<> {
    let visible = sql!(
        "WHERE conversation_key = ? AND listed = 1 AND taken_back = 0 AND position >=
            COALESCE((SELECT from_position FROM history_windows WHERE conversation_key = ? AND character_id = ?), 0)
        ORDER BY position DESC LIMIT ?",
        &id.key,
        &id.key,
        character_id,
        limit
    );
    sql!(SELECT).then(visible).rows().map(oldest_first)
}

/// The latest visible lines in a range of positions, oldest first.
pub fn between(id: &TranscriptId, positions: Range<i64>, limit: u32) -> impl Query<Output = Vec<Line>> + use<> {
    let text = "WHERE conversation_key = ? AND listed = 1 AND taken_back = 0 AND position >= ? AND position < ?
        ORDER BY position DESC LIMIT ?";
    sql!(SELECT).then(sql!(text, &id.key, positions.start, positions.end, limit)).rows().map(oldest_first)
}

/// When the user last began a turn in this transcript, other than these.
pub fn last_turn_at(id: &TranscriptId, user_id: &str, except: &[String]) -> impl Query<Output = Option<Time>> + use<> {
    let text = "SELECT at AS number FROM messages WHERE conversation_key = ? AND user_id = ? AND role = 'user'
        AND taken_back = 0 AND position > 0 AND turn_id NOT IN";
    let latest = sql!(text, &id.key, user_id).list(except.iter().map(String::as_str).chain([""]));
    latest.then(sql!("ORDER BY position DESC LIMIT 1")).number().map(|at| (at > 0).then(|| time(at)))
}

/// Reads the message and the reply of each turn, by its id. A turn whose lines have been cleared is left out.
pub fn of_turns(turn_ids: &[String]) -> impl Query<Output = HashMap<String, Texts>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Said {
        turn_id: String,
        role: Word<Role>,
        content: Json<String>,
    }
    let said = sql!(
        "SELECT turn_id, role, content FROM turns JOIN messages ON messages.conversation_key = turns.conversation_key
            AND messages.position IN (turns.position, turns.position + 1) AND messages.turn_id = turns.id
        WHERE turns.id IN"
    );
    said.list(turn_ids).rows().map(|rows: Vec<Said>| {
        let mut all = HashMap::<String, Texts>::new();
        for Said { turn_id, role, content } in rows {
            let texts = all.entry(turn_id).or_default();
            *(if role.0 == Role::User { &mut texts.message } else { &mut texts.reply }) = content.0;
        }
        all
    })
}

fn of_turn(conversation_key: &str, position: i64, turn_id: &str) -> Statement {
    sql!(
        "WHERE conversation_key = ? AND position IN (?, ?) AND turn_id = ?",
        conversation_key,
        position,
        position + 1,
        turn_id
    )
}

pub fn set_taken_back(conversation_key: &str, position: i64, turn_id: &str, is_taken_back: bool) -> Statement {
    sql!("UPDATE messages SET taken_back = ?", is_taken_back).then(of_turn(conversation_key, position, turn_id))
}

pub fn set_reply(conversation_key: &str, position: i64, turn_id: &str, reply: &str) -> Statement {
    sql!("UPDATE messages SET content = ?", json(reply))
        .then(of_turn(conversation_key, position, turn_id))
        .then(sql!("AND role <> 'user'"))
}
