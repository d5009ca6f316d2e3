//! What characters remember about users. A memory whose turn is taken back is only hidden, since the turn may come back.

use crate::column::{Json, json};
use crate::{Query, Statement};
use cuecard::api::{MemoryList, Page, Who};
use cuecard::model::{Memory, Time};
use cuecard::text::{Folded, clip};
use cuecard::{engine::Owners, make};
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    body: Json<Memory>,
}

/// A memory as recall searches it.
#[derive(Deserialize, FromRow)]
pub struct Candidate {
    pub seq: i64,
    pub folded: String,
}

fn owner(who: &Who) -> String {
    Owners::of(&who.user_id, &who.conversation_id).bond
}

fn theirs(who: &Who, now: Time) -> Statement {
    sql!("FROM memories WHERE character_id = ? AND owner = ? AND expires > ?", &who.character_id, owner(who), now)
}

/// `turn_id` is the turn that wrote it, if any.
pub fn add(who: &Who, turn_id: &str, memory: &Memory) -> Statement {
    let folded = Folded::new(&clip(&format!("{} {} {}", memory.title, memory.summary, memory.content), 1000));
    sql!(
        "INSERT INTO memories (id, character_id, owner, user_id, turn_id, expires, folded, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        &memory.id,
        &who.character_id,
        owner(who),
        &who.user_id,
        turn_id,
        memory.expires_at(),
        folded.as_str(),
        json(memory)
    )
}

pub fn list(who: &Who, page: &Page, now: Time) -> impl Query<Output = MemoryList> + use<> {
    let standing = theirs(who, now).then(sql!("AND taken_back = 0"));
    let total = sql!("SELECT COUNT(*) AS number").then(standing.clone()).number();
    let rows = sql!("SELECT seq, body").then(standing).page(page, 200, |row: &Row| row.seq, |row| row.body.0);
    (total, rows).map(|(total, rows)| {
        make!(MemoryList { memories: rows.items, total: total as u64, next_cursor: rows.next_cursor })
    })
}

/// The newest memories as they will stand once some turns are taken back and others put back, newest first.
pub fn candidates(
    who: &Who,
    take_back: &[String],
    put_back: &[String],
    now: Time,
    limit: u32,
) -> impl Query<Output = Vec<Candidate>> + use<> {
    sql!("SELECT seq, folded")
        .then(theirs(who, now))
        .then(sql!("AND CASE WHEN turn_id IN"))
        .list(take_back)
        .then(sql!("THEN 1 WHEN turn_id IN"))
        .list(put_back)
        .then(sql!("THEN 0 ELSE taken_back END = 0 ORDER BY seq DESC LIMIT ?", limit))
        .rows()
}

/// Oldest first.
pub fn by_seq(seqs: Vec<i64>) -> impl Query<Output = Vec<Memory>> {
    let rows = sql!("SELECT seq, body FROM memories WHERE seq IN").list(seqs).then(sql!("ORDER BY seq")).rows();
    rows.map(|rows: Vec<Row>| rows.into_iter().map(|row| row.body.0).collect())
}

pub fn set_taken_back(who: &Who, turn_ids: &[&str], is_taken_back: bool) -> Statement {
    let text = "UPDATE memories SET taken_back = ? WHERE character_id = ? AND owner = ? AND turn_id IN";
    sql!(text, is_taken_back, &who.character_id, owner(who)).list(turn_ids.iter().copied())
}

pub fn exists(id: &str) -> impl Query<Output = bool> + use<> {
    sql!("SELECT COUNT(*) AS number FROM memories WHERE id = ?", id).number().map(|count| count > 0)
}

pub fn delete(id: &str) -> Statement {
    sql!("DELETE FROM memories WHERE id = ?", id)
}

pub fn ids_of(character_id: &str) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT id AS text FROM memories WHERE character_id = ?", character_id).texts()
}
