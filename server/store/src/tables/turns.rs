//! The turns that have ended, as a tree, each with the effects that it had.

use crate::column::{Flag, Json, Micros, Word, json, word};
use crate::digest::quotes;
use crate::formats::turn::StoredEffects;
use crate::{Query, Statement};
use cuecard::api::Who;
use cuecard::model::{Author, Time};
use cuecard::turn::follow::{Fate, Marks, Node};
use cuecard::{Message, make};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

const SELECT: &str = "SELECT id, parent_id, root, character_id, user_id, conversation_id, channel, conversation_key,
    position, status, taken_back, regenerated, message_id, request, history, message, opening, replies, runs, at, error,
    effects, upkeep FROM turns";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Finished,
    /// It only extended its parent's reply, and is no part of the tree.
    Continued,
    /// The character spoke unasked. No history can end at it, so it is no part of the tree either.
    SpokeFirst,
    Failed,
    Expired,
}

impl Ending {
    pub fn has_committed(self) -> bool {
        matches!(self, Self::Finished | Self::Continued | Self::SpokeFirst)
    }
}

#[derive(Clone, Default)]
pub struct EndedTurn {
    pub id: String,
    pub parent_id: String,
    pub root: String,
    pub who: Who,
    pub channel: String,
    pub conversation_key: String,
    /// 0 for a turn that has no place in the transcript.
    pub position: i64,
    pub ending: Ending,
    pub taken_back: bool,
    pub regenerated: bool,
    pub message_id: String,
    pub marks: Marks,
    pub runs: u64,
    pub at: Time,
    pub error: Option<Message>,
    pub effects: StoredEffects,
    /// The run of memory upkeep that has read it, if any.
    pub upkeep: String,
}

impl EndedTurn {
    /// Returns the sources whose memories are taken back and put back with this turn: the turn itself, and the upkeep
    /// that read it.
    pub fn memory_sources(&self) -> impl Iterator<Item = String> {
        [&self.id, &self.upkeep].into_iter().filter(|source| !source.is_empty()).cloned()
    }
}

#[derive(Deserialize, FromRow)]
struct Row {
    id: String,
    parent_id: String,
    root: String,
    character_id: String,
    user_id: String,
    conversation_id: String,
    channel: String,
    conversation_key: String,
    position: i64,
    status: Word<Ending>,
    taken_back: Flag,
    regenerated: Flag,
    message_id: String,
    request: String,
    history: i64,
    message: i64,
    opening: i64,
    replies: Json<Vec<i64>>,
    runs: i64,
    at: Micros,
    /// Empty, or the cause in English and in Chinese as a JSON list.
    error: String,
    effects: Json<StoredEffects>,
    upkeep: String,
}

impl From<Row> for EndedTurn {
    fn from(row: Row) -> Self {
        let Row { request, history, message, opening, character_id, user_id, conversation_id, .. } = row;
        Self {
            id: row.id,
            parent_id: row.parent_id,
            root: row.root,
            who: make!(Who { character_id, user_id, conversation_id }),
            channel: row.channel,
            conversation_key: row.conversation_key,
            position: row.position,
            ending: row.status.0,
            taken_back: row.taken_back.0,
            regenerated: row.regenerated.0,
            message_id: row.message_id,
            marks: Marks { request, history, message, opening, replies: row.replies.0 },
            runs: row.runs as u64,
            at: row.at.0,
            error: serde_json::from_str(&row.error).ok().map(|(en, zh)| Message { en, zh }),
            effects: row.effects.0,
            upkeep: row.upkeep,
        }
    }
}

pub(crate) fn select(condition: Statement) -> impl Query<Output = Vec<EndedTurn>> {
    sql!(SELECT).then(condition).each(|row: Row| EndedTurn::from(row))
}

fn of_chat(who: &Who) -> Statement {
    let text = "WHERE character_id = ? AND user_id = ? AND conversation_id = ?";
    sql!(text, &who.character_id, &who.user_id, &who.conversation_id)
}

/// Stores an ended turn. `quoted` are the people whose words its effects may hold.
pub fn add(turn: &EndedTurn, quoted: &[Author]) -> Statement {
    sql!(
        "INSERT INTO turns (id, parent_id, root, character_id, user_id, conversation_id, channel, conversation_key, position,
            status, taken_back, regenerated, message_id, request, history, message, opening, replies, runs, quotes, at,
            error, effects, upkeep) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        &turn.id,
        &turn.parent_id,
        &turn.root,
        &turn.who.character_id,
        &turn.who.user_id,
        &turn.who.conversation_id,
        &turn.channel,
        &turn.conversation_key,
        turn.position,
        word(&turn.ending),
        turn.taken_back,
        turn.regenerated,
        &turn.message_id,
        &turn.marks.request,
        turn.marks.history,
        turn.marks.message,
        turn.marks.opening,
        json(&turn.marks.replies),
        turn.runs,
        quotes(quoted),
        turn.at,
        turn.error.as_ref().map(|Message { en, zh }| json(&[en, zh])).unwrap_or_default(),
        json(&turn.effects),
        &turn.upkeep
    )
}

pub fn get(id: &str) -> impl Query<Output = Option<EndedTurn>> + use<> {
    select(sql!("WHERE id = ?", id)).map(|mut turns| turns.pop())
}

pub fn by_id(ids: &[String]) -> impl Query<Output = Vec<EndedTurn>> + use<> {
    select(sql!("WHERE id IN").list(ids))
}

/// The chat's turns that have finished since the one with this key, oldest first.
pub fn finished_since(who: &Who, seq: i64) -> impl Query<Output = Vec<EndedTurn>> + use<> {
    select(of_chat(who).then(sql!("AND seq > ? AND status = 'finished' ORDER BY seq", seq)))
}

/// The newest part of a chat's tree.
#[derive(Default)]
pub struct Tree {
    /// Oldest first.
    pub nodes: Vec<Node>,
    /// The `seq` of the newest node.
    pub newest: i64,
}

pub fn tree(who: &Who, limit: u32) -> impl Query<Output = Tree> + use<> {
    #[derive(Deserialize, FromRow)]
    struct NodeRow {
        seq: i64,
        id: String,
        parent_id: String,
        root: String,
        position: i64,
        status: Word<Ending>,
        taken_back: Flag,
        request: String,
        history: i64,
        message: i64,
        opening: i64,
        replies: Json<Vec<i64>>,
    }
    let node = |row: NodeRow| {
        let NodeRow { id, parent_id, root, position, request, history, message, opening, .. } = row;
        let fate = match row.status.0 {
            Ending::Failed | Ending::Expired => Fate::Failed,
            _ if row.taken_back.0 => Fate::TakenBack,
            _ => Fate::Stands,
        };
        let marks = Marks { request, history, message, opening, replies: row.replies.0 };
        Node { id, parent_id, root, position, fate, marks }
    };
    sql!("SELECT seq, id, parent_id, root, position, status, taken_back, request, history, message, opening, replies FROM turns")
        .then(of_chat(who))
        .then(sql!("AND status NOT IN ('continued', 'spoke_first') ORDER BY seq DESC LIMIT ?", limit))
        .rows()
        .map(move |rows: Vec<NodeRow>| Tree {
            newest: rows.first().map_or(0, |row| row.seq),
            nodes: rows.into_iter().rev().map(node).collect(),
        })
}

/// Whether a turn before the newest `skipped`, and among the newest `limit`, has one of these openings.
pub fn has_older_opening(who: &Who, openings: &[i64], skipped: u32, limit: u32) -> impl Query<Output = bool> + use<> {
    sql!("SELECT COUNT(*) AS number FROM (SELECT opening FROM turns")
        .then(of_chat(who))
        .then(sql!("ORDER BY seq DESC LIMIT ? OFFSET ?) AS older WHERE opening IN", limit, skipped))
        .list(openings.iter().copied())
        .number()
        .map(|count| count > 0)
}

pub fn take_back(id: &str) -> Statement {
    sql!("UPDATE turns SET taken_back = 1 WHERE id = ?", id)
}

/// Marks a turn as no longer taken back, with the `effects` that it has from now on.
pub fn put_back(id: &str, effects: &StoredEffects) -> Statement {
    sql!("UPDATE turns SET taken_back = 0, effects = ? WHERE id = ?", json(effects), id)
}

pub fn set_replies(id: &str, replies: &[i64]) -> Statement {
    sql!("UPDATE turns SET replies = ? WHERE id = ?", json(replies), id)
}

/// Those of the chat's `limit` latest standing turns that no upkeep has read, newest first.
pub fn unread(who: &Who, limit: u32) -> impl Query<Output = Vec<String>> + use<> {
    let latest = sql!("AND status = 'finished' AND taken_back = 0 ORDER BY seq DESC LIMIT ?", limit);
    sql!("SELECT id AS text FROM (SELECT seq, id, upkeep FROM turns")
        .then(of_chat(who))
        .then(latest)
        .then(sql!(") AS latest WHERE upkeep = '' ORDER BY seq DESC"))
        .texts()
}

/// Returns the id of a run of upkeep, which is made from the latest turn that it read.
pub fn upkeep_of(latest_turn_id: &str) -> String {
    format!("upkeep:{latest_turn_id}")
}

pub fn mark_read(ids: &[String], upkeep: &str) -> Statement {
    sql!("UPDATE turns SET upkeep = ? WHERE id IN", upkeep).list(ids)
}

/// Leaves the turns of an upkeep that was taken back to be read again. Its latest turn stays marked if it was taken
/// back too, so that the upkeep's work returns with it.
pub fn mark_unread(who: &Who, upkeep: &str) -> Statement {
    let marked = sql!("AND upkeep = ? AND NOT (taken_back = 1 AND upkeep = 'upkeep:' || id)", upkeep);
    sql!("UPDATE turns SET upkeep = ''").then(of_chat(who)).then(marked)
}
