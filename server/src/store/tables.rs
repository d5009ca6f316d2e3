//! The rows of every table but `documents`, out to an export and in again.

use super::{Cell, db::Row};
use crate::prelude::*;
use cuecard::engine::{Record, Slot};
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

const NUMBERS: &[&str] = &["revision", "at", "ended", "expires", "fired", "test", "due", "attempts"];

pub struct Table {
    pub name: &'static str,
    pub columns: &'static str,
    order: &'static str,
    /// Whether the last column is a body that the server can read.
    readable: fn(&str) -> bool,
}

fn is<T: DeserializeOwned>(body: &str) -> bool {
    serde_json::from_str::<T>(body).is_ok()
}

const fn table(name: &'static str, columns: &'static str, order: &'static str, readable: fn(&str) -> bool) -> Table {
    Table { name, columns, order, readable }
}

#[rustfmt::skip]
pub const TABLES: &[Table] = &[
    table("revisions", "hook_id, revision, at, ended, body", "1, 2", is::<Hook>),
    table("states", "character_id, owner, body", "1, 2", is::<Slot>),
    table("conversations", "character_id, user_id, conversation_id, group_id, channel, at", "1, 2, 3", |_| true),
    table("claims", "hook_id, slot, holder, reserved_by, character_id, user_id, conversation_id, at, expires", "at, 1, 2", |_| true),
    table("memories", "id, character_id, owner, user_id, holder, expires, folded, body", "seq", is::<Memory>),
    table("ledger", "character_id, owner, user_id, at, body", "seq", is::<Change>),
    table("events", "id, event_type, character_id, user_id, conversation_id, turn_id, fired, test, at, body", "seq", is::<Record>),
    table("logs", "id, hook_id, event_id, event_type, status, character_id, user_id, conversation_id, test, at, body", "seq", is::<ExecutionLog>),
    table("lines", "group_id, user_id, body", "seq", is::<GroupLine>),
    table("jobs", "id, kind, status, hook_id, holder, character_id, user_id, channel, due, attempts, error, at, body", "seq", is::<Value>),
    table("records", "key, user_id, expires, body", "1", is::<Value>),
];

#[derive(Serialize, Deserialize)]
pub struct Dump {
    columns: String,
    rows: Vec<Row>,
}

impl Table {
    fn fits(&self, row: &Row) -> bool {
        let numeric = self.columns.split(", ").map(|column| NUMBERS.contains(&column));
        numeric.eq(row.0.iter().map(|cell| matches!(cell, Cell::Int(_)))) && (self.readable)(row.text(row.0.len() - 1))
    }
}

impl Tx<'_> {
    pub fn dump(&self, table: &Table) -> Result<Dump> {
        let Table { name, columns, order, .. } = table;
        Ok(Dump {
            columns: (*columns).into(),
            rows: self.db.query(&format!("SELECT {columns} FROM {name} ORDER BY {order}"), &[])?,
        })
    }

    /// Adds the rows that are not there yet. Answers how many were left out because a different row has their key.
    pub fn load(&self, table: &Table, dump: &Dump) -> Result<u64> {
        let Table { name, columns, .. } = table;
        if let Some(index) = dump.rows.iter().position(|row| dump.columns != *columns || !table.fits(row)) {
            let message = say!("this row does not fit the table {name}", "这一行与 {name} 表不符");
            return Err(Problem::new(&format!("/tables/{name}/rows/{index}"), "bad_row", message).into());
        }
        let (hasher, mut held) = (RandomState::new(), HashMap::<u64, u32>::new());
        self.dump(table)?.rows.iter().for_each(|row| *held.entry(hasher.hash_one(row)).or_default() += 1);
        let places = vec!["?"; columns.split(", ").count()].join(", ");
        let sql = format!("INSERT INTO {name} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING");
        let mut clashes = 0;
        for row in &dump.rows {
            match held.get_mut(&hasher.hash_one(row)).filter(|copies| **copies > 0) {
                Some(copies) => *copies -= 1,
                None => clashes += 1 - self.db.execute(&sql, &row.0)?,
            }
        }
        Ok(clashes)
    }
}
