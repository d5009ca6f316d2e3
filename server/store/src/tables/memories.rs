//! What characters remember about users.
//!
//! A row is one version of a memory. A turn or an upkeep that tells a fact again, corrects it or drops it adds a
//! version, so that taking its work back is only a matter of hiding its rows. A memory's newest version that is not
//! hidden counts.

use crate::column::{Flag, Json, Micros, json};
use crate::{Commit, Query, Statement};
use cuecard::api::{MemoryList, Page, Who};
use cuecard::model::{Memory, Time};
use cuecard::prompt::{facts, recall::Vector};
use cuecard::{engine::Owners, make};
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::collections::HashSet;

const SELECT: &str =
    "SELECT seq, changed, fact, turn_id, taken_back, removed, expires, vector_model, vector, body FROM memories";
/// Finds, as `later`, the versions that have taken the place of a row of `memories`.
pub(crate) const LATER: &str =
    "SELECT 1 FROM memories AS later WHERE later.id = memories.id AND later.seq > memories.seq
    AND later.character_id || later.owner = memories.character_id || memories.owner AND later.taken_back = 0";

#[derive(Clone, Debug)]
pub struct Version {
    pub seq: i64,
    /// Rises, among one user's rows, whenever the row is written.
    pub changed: i64,
    /// The [`facts::key`] of its content.
    pub fact: i64,
    /// The turn or the upkeep that wrote it. Empty if nothing can take it back.
    pub source: String,
    pub taken_back: bool,
    /// Whether it says that the memory is gone.
    pub removed: bool,
    pub expires: Time,
    pub embedding: Embedding,
    pub memory: Memory,
}

impl AsRef<Version> for Version {
    fn as_ref(&self) -> &Version {
        self
    }
}

#[derive(Clone, Debug, Default)]
pub struct Embedding {
    /// A digest of the embedding model that was asked. Empty if none has been.
    pub model: String,
    /// `None` if the model would not take the text.
    pub vector: Option<Vector>,
}

impl Embedding {
    fn text(&self) -> String {
        self.vector.as_ref().map(Vector::to_text).unwrap_or_default()
    }
}

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    changed: i64,
    fact: i64,
    turn_id: String,
    taken_back: Flag,
    removed: Flag,
    expires: Micros,
    vector_model: String,
    vector: String,
    body: Json<Memory>,
}

impl From<Row> for Version {
    fn from(row: Row) -> Self {
        Self {
            seq: row.seq,
            changed: row.changed,
            fact: row.fact,
            source: row.turn_id,
            taken_back: row.taken_back.0,
            removed: row.removed.0,
            expires: row.expires.0,
            embedding: Embedding { model: row.vector_model, vector: Vector::from_text(&row.vector) },
            memory: row.body.0,
        }
    }
}

/// The sources whose versions are about to be hidden, and those whose versions are about to be shown again.
#[derive(Clone, Debug, Default)]
pub struct Rewind {
    pub take_back: HashSet<String>,
    pub put_back: HashSet<String>,
}

impl Rewind {
    fn hides(&self, version: &Version) -> bool {
        self.take_back.contains(&version.source) || version.taken_back && !self.put_back.contains(&version.source)
    }

    /// Of these versions, newest first, the ones that count once the chat is rewound.
    pub fn standing<'a, T: AsRef<Version>>(&self, versions: &'a [T], now: Time) -> Vec<&'a T> {
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(versions.len(), Default::default());
        let counts = |one: &&'a T| {
            let version: &'a Version = (*one).as_ref();
            !self.hides(version) && seen.insert(&version.memory.id) && !version.removed && version.expires > now
        };
        versions.iter().filter(counts).collect()
    }

    pub fn statements(&self, who: &Who) -> Commit {
        let set = |(sources, is_taken_back): (&HashSet<String>, bool)| {
            let update = sql!("UPDATE memories SET taken_back = ?, changed =", is_taken_back).then(next_change(who));
            (!sources.is_empty()).then(|| update.then(theirs(who)).then(sql!("AND turn_id IN")).list(sources))
        };
        [(&self.take_back, true), (&self.put_back, false)].into_iter().filter_map(set).collect()
    }
}

fn owner(who: &Who) -> String {
    Owners::of(&who.user_id, &who.conversation_id).bond
}

fn theirs(who: &Who) -> Statement {
    sql!("WHERE character_id = ? AND owner = ?", &who.character_id, owner(who))
}

fn next_change(who: &Who) -> Statement {
    sql!("(SELECT COALESCE(MAX(changed), 0) + 1 FROM memories").then(theirs(who)).then(sql!(")"))
}

/// A version to store.
pub struct NewVersion<'a> {
    pub memory: &'a Memory,
    pub source: &'a str,
    pub taken_back: bool,
    pub removed: bool,
    pub embedding: Embedding,
}

impl<'a> NewVersion<'a> {
    pub fn of(memory: &'a Memory, source: &'a str) -> Self {
        Self { memory, source, taken_back: false, removed: false, embedding: Embedding::default() }
    }

    pub fn add(&self, who: &Who) -> Statement {
        let insert = sql!(
            "INSERT INTO memories (id, character_id, owner, user_id, turn_id, taken_back, removed, expires, fact,
                vector_model, vector, body, changed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,",
            &self.memory.id,
            &who.character_id,
            owner(who),
            &who.user_id,
            self.source,
            self.taken_back,
            self.removed,
            self.memory.expires_at(),
            facts::key(&self.memory.content),
            &self.embedding.model,
            self.embedding.text(),
            json(self.memory)
        );
        insert.then(next_change(who)).then(sql!(")"))
    }

    /// Overwrites the version `seq` with this one, and deletes the memory's other versions.
    pub fn settle(&self, who: &Who, seq: i64) -> Commit {
        let others = "DELETE FROM memories WHERE id = ? AND seq <> ? AND character_id || owner = ?";
        let update = sql!(
            "UPDATE memories SET turn_id = ?, expires = ?, fact = ?, vector_model = ?, vector = ?, body = ?, changed =",
            self.source,
            self.memory.expires_at(),
            facts::key(&self.memory.content),
            &self.embedding.model,
            self.embedding.text(),
            json(self.memory)
        );
        vec![
            update.then(next_change(who)).then(sql!("WHERE seq = ?", seq)),
            sql!(others, &self.memory.id, seq, format!("{}{}", who.character_id, owner(who))),
        ]
    }
}

/// Lists the user's current memories, newest first.
pub fn list(who: &Who, page: &Page, now: Time) -> impl Query<Output = MemoryList> + use<> {
    let counts = format!("AND expires > ? AND taken_back = 0 AND removed = 0 AND NOT EXISTS ({LATER})");
    let standing = theirs(who).then(sql!(counts, now));
    let total = sql!("SELECT COUNT(*) AS number FROM memories").then(standing.clone()).number();
    let rows = sql!(SELECT).then(standing).page(page, 200, |row: &Row| row.seq, |row| row.body.0);
    (total, rows).map(|(total, rows)| {
        make!(MemoryList { memories: rows.items, total: total as u64, next_cursor: rows.next_cursor })
    })
}

/// Differs once any of a user's rows has been added, written or deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, FromRow)]
pub struct Checksum {
    number: i64,
    total: i64,
}

impl Checksum {
    pub fn of<'a>(versions: impl Iterator<Item = &'a Version>) -> Self {
        let add = |sum: Self, one: &Version| Self { number: sum.number + 1, total: sum.total + one.seq + one.changed };
        versions.fold(Self::default(), add)
    }
}

pub fn checksum(who: &Who) -> impl Query<Output = Checksum> + use<> {
    let text = "SELECT COUNT(*) AS number, CAST(COALESCE(SUM(seq + changed), 0) AS BIGINT) AS total FROM memories";
    sql!(text).then(theirs(who)).first().map(Option::unwrap_or_default)
}

/// The rows that have been written since this change or, without one, all.
pub fn changed_since(who: &Who, change: Option<i64>, limit: u32) -> impl Query<Output = Vec<Version>> + use<> {
    let newer = sql!("AND changed > ? ORDER BY changed LIMIT ?", change.unwrap_or(-1), limit);
    sql!(SELECT).then(theirs(who)).then(newer).each(<Version as From<Row>>::from)
}

/// Every version, newest first, of the user's memories that have one of these ids or have ever held one of these facts.
pub fn named(who: &Who, ids: &[String], facts: &[i64]) -> impl Query<Output = Vec<Version>> + use<> {
    // The owner is compared as an expression, which no index fits, so that the rows are found by their ids and facts.
    let is_theirs = sql!("character_id || owner = ?", format!("{}{}", who.character_id, owner(who)));
    let holding = sql!("SELECT id FROM memories WHERE fact IN")
        .list(facts.iter().copied())
        .then(sql!("AND owner = ? UNION SELECT id FROM memories WHERE id IN", owner(who)))
        .list(ids);
    let condition = sql!("WHERE").then(is_theirs).then(sql!("AND id IN (")).then(holding).then(sql!(")"));
    sql!(SELECT).then(condition).then(sql!("ORDER BY seq DESC")).each(<Version as From<Row>>::from)
}

#[derive(Deserialize, FromRow)]
struct Owned {
    seq: i64,
    character_id: String,
    owner: String,
    user_id: String,
    body: Json<Memory>,
}

/// A version, with whose it is.
pub struct Found {
    pub seq: i64,
    pub who: Who,
    pub memory: Memory,
}

fn found(condition: Statement) -> impl Query<Output = Vec<Found>> {
    let found = |Owned { seq, character_id, owner, user_id, body }| Found {
        seq,
        who: super::states::who(character_id, &owner, user_id),
        memory: body.0,
    };
    sql!("SELECT seq, character_id, owner, user_id, body FROM memories").then(condition).each(found)
}

/// Whose memory has this id.
pub fn owner_of(id: &str) -> impl Query<Output = Option<Who>> + use<> {
    found(sql!("WHERE id = ? LIMIT 1", id)).map(|mut found| found.pop().map(|found| found.who))
}

/// Finds some versions that have no embedding from this model yet.
pub fn without_embedding(model: &str, limit: u32) -> impl Query<Output = Vec<Found>> + use<> {
    // Two ranges, since no index serves `<>`.
    let side = |sign| found(sql!(format!("WHERE vector_model {sign} ? ORDER BY vector_model LIMIT ?"), model, limit));
    (side('<'), side('>')).map(move |(below, above)| below.into_iter().chain(above).take(limit as usize).collect())
}

/// Changes nothing if the memory has been reworded since it was read.
pub fn set_embedding(found: &Found, embedding: &Embedding) -> Statement {
    sql!("UPDATE memories SET vector_model = ?, vector = ?, changed =", &embedding.model, embedding.text())
        .then(next_change(&found.who))
        .then(sql!("WHERE seq = ? AND fact = ?", found.seq, facts::key(&found.memory.content)))
}

/// Deletes a memory with all its versions.
pub fn delete(id: &str) -> Statement {
    sql!("DELETE FROM memories WHERE id = ?", id)
}

pub fn ids_of(character_id: &str) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT id AS text FROM memories WHERE character_id = ?", character_id).texts()
}
