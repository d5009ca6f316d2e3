//! An export of format 1 holds the first release's tables as they were. Its rows are put into a database of that
//! format, which is then upgraded like any other, so that one conversion serves both.

use crate::migrate::{self, MIGRATIONS};
use crate::sqlite::DIALECT;
use crate::{Error, Location, Result, Store, causes};
use cuecard::engine::{Record, Slot};
use cuecard::model::{Change, ExecutionLog, GroupLine, Hook, Memory};
use rusqlite::{Connection, params_from_iter, types::Value as Cell};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::path::PathBuf;

const NUMBERS: &[&str] = &["revision", "at", "ended", "expires", "fired", "test", "due", "attempts"];

pub struct OldTable {
    pub name: &'static str,
    pub columns: &'static str,
    /// Whether the last column is a body that the server can read.
    is_readable: fn(&str) -> bool,
}

fn is<T: DeserializeOwned>(body: &str) -> bool {
    serde_json::from_str::<T>(body).is_ok()
}

const fn table(name: &'static str, columns: &'static str, is_readable: fn(&str) -> bool) -> OldTable {
    OldTable { name, columns, is_readable }
}

#[rustfmt::skip]
pub const TABLES: &[OldTable] = &[
    table("revisions", "hook_id, revision, at, ended, body", is::<Hook>),
    table("states", "character_id, owner, body", is::<Slot>),
    table("conversations", "character_id, user_id, conversation_id, group_id, channel, at", |_| true),
    table("claims", "hook_id, slot, holder, reserved_by, character_id, user_id, conversation_id, at, expires", |_| true),
    table("memories", "id, character_id, owner, user_id, holder, expires, folded, body", is::<Memory>),
    table("ledger", "character_id, owner, user_id, at, body", is::<Change>),
    table("events", "id, event_type, character_id, user_id, conversation_id, turn_id, fired, test, at, body", is::<Record>),
    table("logs", "id, hook_id, event_id, event_type, status, character_id, user_id, conversation_id, test, at, body", is::<ExecutionLog>),
    table("lines", "group_id, user_id, body", is::<GroupLine>),
    table("jobs", "id, kind, status, hook_id, holder, character_id, user_id, channel, due, attempts, error, at, body", is::<Value>),
    table("records", "key, user_id, expires, body", is::<Value>),
];

impl OldTable {
    /// Returns the row's cells, or `None` if it does not fit the table.
    fn cells(&self, row: Value) -> Option<Vec<Cell>> {
        let Value::Array(values) = row else { return None };
        let columns: Vec<&str> = self.columns.split(", ").collect();
        if values.len() != columns.len() || !(self.is_readable)(values.last()?.as_str().unwrap_or_default()) {
            return None;
        }
        let cell = |(value, column): (Value, &str)| match (value, NUMBERS.contains(&column)) {
            // JavaScript rounds the time that never comes up, to just past the largest integer.
            (Value::Number(number), true) => number.as_i64().or(number.as_f64().map(|n| n as i64)).map(Cell::Integer),
            (Value::String(text), false) => Some(Cell::Text(text)),
            _ => None,
        };
        values.into_iter().zip(columns).map(cell).collect()
    }
}

/// A temporary SQLite database of format 1.
pub struct OldDatabase {
    db: Connection,
    path: PathBuf,
}

impl OldDatabase {
    /// `path` names a file that does not exist yet.
    pub fn create(path: PathBuf) -> Result<Self> {
        let db = Connection::open(&path)?;
        db.execute_batch("PRAGMA synchronous = OFF; BEGIN")?;
        db.execute_batch(&MIGRATIONS[0].replace("SERIAL", DIALECT.serial))?;
        db.execute_batch("UPDATE meta SET value = 1 WHERE key = 'schema_version'")?;
        Ok(Self { db, path })
    }

    /// Returns false if the row does not fit the table.
    pub fn add_row(&self, table: &OldTable, row: Value) -> Result<bool> {
        let Some(cells) = table.cells(row) else { return Ok(false) };
        let OldTable { name, columns, .. } = table;
        let places = vec!["?"; cells.len()].join(", ");
        let text = format!("INSERT INTO {name} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING");
        self.db.prepare_cached(&text)?.execute(params_from_iter(cells))?;
        Ok(true)
    }

    /// Adds a hook or a world book, which the upgrade needs in order to convert the rows.
    pub fn add_document(&self, kind: &str, id: &str, body: &str) -> Result<()> {
        let text =
            "INSERT INTO documents SELECT ?1, ?2, COALESCE(MAX(version), 0) + 1, COALESCE(MAX(version), 0) + 1, ?3
            FROM documents WHERE true ON CONFLICT DO NOTHING";
        self.db.prepare_cached(text)?.execute([kind, id, body])?;
        Ok(())
    }

    pub async fn upgrade(self) -> Result<Store> {
        let Self { mut db, path } = self;
        // Migrating it here spares the copy that opening an old database keeps.
        let migrate = move || {
            db.execute_batch("COMMIT")?;
            let mut runners = migrate::runners(Some(1), &DIALECT)?.into_iter();
            runners.try_for_each(|runner| {
                runner.run(&mut db).map(drop).map_err(|error| Error::Unavailable(causes(&error)))
            })
        };
        tokio::task::spawn_blocking(migrate).await.map_err(Error::unavailable)??;
        Store::open(Location::File(path)).await
    }
}
