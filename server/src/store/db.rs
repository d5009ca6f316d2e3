//! A connection to either database, behind the little that both share: SQL with `?` or `?1`, integers and text.
//! Times are microseconds since 1970, and no column is ever null.

use super::postgres::Postgres;
use crate::prelude::*;
use rusqlite::types::{Assign, ValueRef};
use serde::de::DeserializeOwned;
use std::{borrow::Cow, path::PathBuf};

/// The time of something that does not expire.
pub const NEVER: i64 = i64::MAX;

/// The parameters of a statement.
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::store::Cell::from($value)),*] };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Int(i64),
    Text(Cow<'a, str>),
}

macro_rules! cells {
    ($($from:ty: $value:ident => $cell:expr),*) => {
        $(impl<'a> From<$from> for Cell<'a> {
            fn from($value: $from) -> Self {
                $cell
            }
        })*
    };
}

cells!(
    i64: number => Self::Int(number),
    u32: number => Self::Int(number.into()),
    bool: flag => Self::Int(flag.into()),
    Time: time => Self::Int(time.timestamp_micros()),
    Option<Time>: time => Self::Int(time.map_or(NEVER, |time| time.timestamp_micros())),
    &'a str: text => Self::Text(text.into()),
    &'a String: text => Self::Text(text.into()),
    String: text => Self::Text(text.into())
);

impl rusqlite::ToSql for Cell<'_> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Int(number) => number.to_sql(to),
            Self::Text(text) => text.to_sql(to),
        }
    }
}

#[derive(Hash, Serialize, Deserialize)]
pub struct Row(pub Vec<Cell<'static>>);

impl Row {
    pub fn int(&self, column: usize) -> i64 {
        if let Some(Cell::Int(number)) = self.0.get(column) { *number } else { 0 }
    }

    pub fn text(&self, column: usize) -> &str {
        if let Some(Cell::Text(text)) = self.0.get(column) { text } else { "" }
    }

    pub fn time(&self, column: usize) -> Time {
        Time::from_timestamp_micros(self.int(column)).unwrap_or_default()
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(self.text(column))
            .map_err(|error| Failure::internal(format!("a stored row is damaged: {error}")))
    }
}

pub enum Location {
    File(PathBuf),
    Postgres(Box<tokio_postgres::Config>, tokio::runtime::Handle),
}

impl Location {
    pub fn connect(&self) -> Result<Db> {
        match self {
            Self::File(path) => {
                let db = rusqlite::Connection::open(path).map_err(Failure::database)?;
                db.set_prepared_statement_cache_capacity(128);
                let tuning = "PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;
                    PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432";
                db.execute_batch(tuning).map_err(|error| Failure::database(format!("{}: {error}", path.display())))?;
                Ok(Db::Sqlite(db))
            }
            Self::Postgres(config, runtime) => Postgres::connect(config, runtime).map(Db::Postgres),
        }
    }

    /// The connection given if it still works, or else a new one.
    pub fn reuse(&self, db: Option<Db>) -> Result<Db> {
        db.filter(|db| !matches!(db, Db::Postgres(db) if db.is_lost())).map_or_else(|| self.connect(), Ok)
    }
}

pub enum Db {
    Sqlite(rusqlite::Connection),
    Postgres(Postgres),
}

impl Db {
    /// Runs a statement, and answers how many rows it changed.
    pub fn execute(&self, sql: &str, args: &[Cell]) -> Result<u64> {
        match self {
            Self::Sqlite(db) => {
                let changed = db
                    .prepare_cached(sql)
                    .and_then(|mut statement| statement.execute(rusqlite::params_from_iter(args)));
                changed.map(|rows| rows as u64).map_err(Failure::database)
            }
            Self::Postgres(db) => db.execute(sql, args),
        }
    }

    pub fn query(&self, sql: &str, args: &[Cell]) -> Result<Vec<Row>> {
        let db = match self {
            Self::Sqlite(db) => db,
            Self::Postgres(db) => return db.query(sql, args),
        };
        let cell = |value: ValueRef| match value {
            ValueRef::Text(text) => Cell::from(String::from_utf8_lossy(text).into_owned()),
            other => Cell::Int(other.as_i64().unwrap_or_default()),
        };
        let rows = db.prepare_cached(sql).and_then(|mut statement| {
            let columns = 0..statement.column_count();
            let read = |row: &rusqlite::Row| {
                columns.clone().map(|column| row.get_ref(column).map(cell)).collect::<Result<_, _>>().map(Row)
            };
            statement.query_map(rusqlite::params_from_iter(args), read)?.collect()
        });
        rows.map_err(Failure::database)
    }

    /// The first column of the first row, or 0.
    pub fn number(&self, sql: &str, args: &[Cell]) -> Result<i64> {
        Ok(self.query(sql, args)?.first().map_or(0, |row| row.int(0)))
    }

    /// The first column of each row, as JSON.
    pub fn bodies<T: DeserializeOwned>(&self, sql: &str, args: &[Cell]) -> Result<Vec<T>> {
        self.query(sql, args)?.iter().map(|row| row.json(0)).collect()
    }

    pub fn script(&self, sql: &str) -> Result<()> {
        match self {
            Self::Sqlite(db) => db.execute_batch(sql).map_err(Failure::database),
            Self::Postgres(db) => db.script(sql),
        }
    }

    pub fn dialect<T>(&self, sqlite: T, postgres: T) -> T {
        if matches!(self, Self::Sqlite(_)) { sqlite } else { postgres }
    }

    /// Runs `work` while no other writer, on any node, does.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('cuecard ' || current_schema()))";
        self.within(self.dialect("BEGIN IMMEDIATE", lock), work)
    }

    /// Runs `work` on the data as it stood at one moment.
    pub fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.within(self.dialect("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"), work)
    }

    fn within<T>(&self, begin: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.script(begin).and_then(|()| work()).and_then(|done| self.script("COMMIT").map(|()| done));
        result.inspect_err(|_| _ = self.script("ROLLBACK"))
    }
}
