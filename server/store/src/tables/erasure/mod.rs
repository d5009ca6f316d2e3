//! A person's own rows in every table. [`quotations`] has their words in the rows of others.

pub mod quotations;

use super::windows;
use crate::column::Json;
use crate::digest::quotes;
use crate::query::containing;
use crate::{Commit, Query, Statement};
use cuecard::api::Who;
use cuecard::engine::{Owners, Record};
use cuecard::{make, model::Author};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// The person's rows, in a table that has both ids.
fn theirs(person: &Author) -> Statement {
    match person.user_id.as_str() {
        "" => sql!("user_id = '' AND conversation_id = ?", &person.conversation_id),
        user_id => sql!("user_id = ?", user_id),
    }
}

/// The person's rows in `messages`.
fn their_lines(person: &Author) -> Statement {
    match person.user_id.as_str() {
        "" => sql!(
            "user_id = '' AND conversation_key IN (SELECT key FROM conversations WHERE conversation_id = ?)",
            &person.conversation_id
        ),
        user_id => sql!("user_id = ?", user_id),
    }
}

/// A pattern that finds the person in a `quotes` column.
fn mark(person: &Author) -> String {
    containing(&quotes([person]))
}

#[derive(Deserialize, FromRow)]
struct ChatRow {
    character_id: String,
    user_id: String,
    conversation_id: String,
}

fn chats(select: Statement) -> impl Query<Output = Vec<Who>> {
    let who =
        |ChatRow { character_id, user_id, conversation_id }| make!(Who { character_id, user_id, conversation_id });
    select.each(who)
}

/// Where a person has been.
pub struct Whereabouts {
    pub chats: Vec<Who>,
    /// The ids of the conversations in which no other user took part.
    pub private: Vec<String>,
    /// The keys of the transcripts that they share with others.
    pub groups: Vec<String>,
}

pub fn whereabouts(person: &Author) -> impl Query<Output = Whereabouts> + use<> {
    let ids =
        |table| sql!(format!("SELECT character_id, user_id, conversation_id FROM {table} WHERE")).then(theirs(person));
    let all = ids("participants").then(sql!("UNION")).then(ids("open_turns"));
    let private = sql!("SELECT DISTINCT conversation_id AS text FROM participants AS own WHERE").then(theirs(person)).then(sql!(
        "AND NOT EXISTS (SELECT 1 FROM participants WHERE conversation_id = own.conversation_id AND user_id NOT IN (?, ''))",
        &person.user_id
    ));
    let groups = sql!("SELECT key AS text FROM conversations WHERE group_id <> '' AND key IN (SELECT conversation_key FROM messages WHERE")
        .then(their_lines(person))
        .then(sql!(")"));
    (chats(all), private.texts(), groups.texts()).map(|(chats, private, groups)| Whereabouts { chats, private, groups })
}

/// Some of what a person has said, and the key to go on from if there may be more.
pub struct Said {
    pub texts: Vec<String>,
    pub next: Option<i64>,
}

const SAID_AT_ONCE: u32 = 500;

fn said<R: crate::query::Row>(
    select: Statement,
    after: i64,
    read: fn(R) -> (i64, String),
) -> impl Query<Output = Said> {
    select.then(sql!("AND seq > ? ORDER BY seq LIMIT ?", after, SAID_AT_ONCE)).rows().map(move |rows: Vec<R>| {
        let (keys, texts): (Vec<i64>, Vec<String>) = rows.into_iter().map(read).unzip();
        Said { next: keys.last().copied().filter(|_| keys.len() == SAID_AT_ONCE as usize), texts }
    })
}

pub fn said_in_lines(person: &Author, after: i64) -> impl Query<Output = Said> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        seq: i64,
        content: Json<String>,
    }
    let select = sql!("SELECT seq, content FROM messages WHERE role = 'user' AND").then(their_lines(person));
    said(select, after, |row: Row| (row.seq, row.content.0))
}

/// Reads a page of the person's messages from posted events, the only place where format 1 kept them.
pub fn said_in_events(person: &Author, after: i64) -> impl Query<Output = Said> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        seq: i64,
        body: String,
    }
    let select = sql!("SELECT seq, body FROM events WHERE origin = 'event' AND").then(theirs(person));
    said(select, after, |row: Row| {
        let record: Record = serde_json::from_str(&row.body).unwrap_or_default();
        (row.seq, record.event.text("message").into())
    })
}

fn delete(table: &str, condition: Statement) -> Statement {
    sql!(format!("DELETE FROM {table} WHERE")).then(condition)
}

/// Removes the work that could still write in the person's name.
pub fn stop_work(person: &Author) -> Commit {
    ["inbox", "knocks", "open_turns", "jobs"].map(|table| delete(table, theirs(person))).into()
}

/// Removes the person's rows, and the state of the conversations that only they took part in.
pub fn erase(person: &Author, whereabouts: &Whereabouts) -> Commit {
    let Owners { scene, bond } = Owners::of(&person.user_id, &person.conversation_id);
    let by_owner = match person.user_id.as_str() {
        "" => sql!("user_id = '' AND owner IN (?, ?)", &scene, &bond),
        user_id => sql!("user_id = ?", user_id),
    };
    let own_chats = theirs(person).then(sql!("AND group_id = ''"));
    let their_turns = sql!("turn_id IN (SELECT id FROM turns WHERE").then(theirs(person)).then(sql!(")"));
    let their_keys =
        sql!("conversation_key IN (SELECT key FROM conversations WHERE").then(own_chats.clone()).then(sql!(")"));
    // These come first, since they find their rows through rows that are deleted below.
    let mut commit = vec![
        delete("timelines", their_turns),
        delete("history_windows", their_keys),
        delete("messages", their_lines(person)),
    ];
    commit.extend(stop_work(person));
    commit.extend(["participants", "claims", "events", "logs", "turns"].map(|table| delete(table, theirs(person))));
    commit.extend(["memories", "ledger"].map(|table| delete(table, by_owner.clone())));
    commit.push(delete("conversations", own_chats));

    let scenes = whereabouts.private.iter().map(|conversation_id| Owners::of(&person.user_id, conversation_id).scene);
    let mut owners: Vec<String> = scenes.chain([bond]).collect();
    if !person.user_id.is_empty() {
        owners.push(scene);
        commit.push(delete("records", theirs(person)));
        commit.push(sql!("UPDATE model_calls SET user_id = '' WHERE").then(theirs(person)));
    }
    commit.extend(owners.chunks(1000).map(|owners| delete("states", sql!("owner IN").list(owners))));
    for key in &whereabouts.groups {
        commit.push(sql!("UPDATE conversations SET waiting = '' WHERE key = ? AND waiting <> ''", key));
        commit.push(sql!(windows::FORGET).then(sql!("WHERE conversation_key = ? AND summed_until > 0", key)));
    }
    commit
}
