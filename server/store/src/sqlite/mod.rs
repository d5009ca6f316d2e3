//! SQLite: one thread writes, in batches that share a commit, and a small pool reads.

mod writer;

use crate::migrate::{self, Dialect};
use crate::query::{Param, Results, Row, Statement};
use crate::{Counters, Error, PATIENCE, Query, Result, causes};
use rusqlite::config::DbConfig;
use rusqlite::types::ToSqlOutput;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, ffi, params_from_iter};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, time::Duration};
use writer::Writer;

const READERS: usize = 4;
const MOST_CACHED_PARAMS: usize = 64;
pub(crate) const DIALECT: Dialect =
    Dialect { serial: "INTEGER PRIMARY KEY AUTOINCREMENT", row_key: "INTEGER PRIMARY KEY" };
const TUNING: &str = "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -400;
    PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432";
/// Only the writer gains from a larger cache: every commit empties the readers'.
const WRITER_TUNING: &str = "PRAGMA cache_size = -4000";

pub struct Sqlite {
    path: PathBuf,
    writer: Writer,
    readers: deadpool::managed::Pool<Opener>,
}

struct Opener(PathBuf);

impl deadpool::managed::Manager for Opener {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let path = self.0.clone();
        blocking(move || connect(&path)).await
    }

    async fn recycle(
        &self,
        _: &mut Connection,
        _: &deadpool::managed::Metrics,
    ) -> deadpool::managed::RecycleResult<Error> {
        Ok(())
    }
}

impl Sqlite {
    pub async fn open(path: PathBuf, counters: Arc<Counters>) -> Result<Self> {
        let file = path.clone();
        let db = blocking(move || {
            let mut db = connect(&file)?;
            db.execute_batch(WRITER_TUNING)?;
            bring_up_to_date(&mut db, &file)?;
            Ok(db)
        });
        let writer = Writer::start(db.await?, counters)?;
        let readers = deadpool::managed::Pool::builder(Opener(path.clone())).max_size(READERS).build();
        Ok(Self { path, writer, readers: readers.map_err(Error::unavailable)? })
    }

    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        let db = tokio::time::timeout(PATIENCE, self.readers.get()).await.map_err(|_| Error::Overloaded)?;
        let db = db.map_err(Error::unavailable)?;
        blocking(move || {
            let moment = db.unchecked_transaction()?;
            query.output(&mut &*moment)
        })
        .await
    }

    pub async fn load<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.writer.load(query).await
    }

    pub async fn write<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.writer.write(query).await
    }

    pub async fn snapshot(&self) -> Result<Snapshot> {
        let path = self.path.clone();
        blocking(move || {
            let db = connect(&path)?;
            // The moment is that of the transaction's first read.
            db.execute_batch("BEGIN")?;
            db.query_row(migrate::READ_VERSION, [], |_| Ok(()))?;
            Ok(Snapshot(Arc::new(Mutex::new(db))))
        })
        .await
    }

    pub async fn back_up(&self, target: PathBuf) -> Result<()> {
        let path = self.path.clone();
        blocking(move || copy(&connect(&path)?, &target)).await
    }
}

pub struct Snapshot(Arc<Mutex<Connection>>);

impl Snapshot {
    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        let db = self.0.clone();
        blocking(move || query.output(&mut &*db.lock().unwrap_or_else(PoisonError::into_inner))).await
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (reply, answer) = tokio::sync::oneshot::channel();
    spawn_boxed(Box::new(move || _ = reply.send(work())));
    answer.await.map_err(Error::unavailable)?
}

/// Tokio's task is compiled anew for each type of closure, and every query has its own.
fn spawn_boxed(work: Box<dyn FnOnce() + Send>) {
    tokio::task::spawn_blocking(work);
}

fn connect(path: &Path) -> Result<Connection> {
    let open = || {
        let db = Connection::open(path)?;
        db.set_prepared_statement_cache_capacity(128);
        // Without this, a statement with a parameter in its `LIMIT` or `LIKE` is compiled anew each time it runs.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.busy_timeout(Duration::from_secs(5))?;
        db.execute_batch(TUNING).map(|()| db)
    };
    open().map_err(|error| Error::Unavailable(format!("{}: {error}", path.display())))
}

fn bring_up_to_date(db: &mut Connection, path: &Path) -> Result<()> {
    // The version is read before anything is set, so that a newer database stays untouched.
    let is_old = stored_version(db)?.is_some_and(|found| found < migrate::CURRENT);
    let _alone = is_old.then(|| lock(&path.with_extension("migration-lock"))).transpose()?;
    let found = stored_version(db)?;
    let runners = migrate::runners(found, &DIALECT)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    if let Some(found) = found.filter(|_| !runners.is_empty()) {
        keep_a_copy(db, &path.with_extension(format!("format-{found}.db")))?;
    }
    db.set_transaction_behavior(TransactionBehavior::Immediate);
    for runner in runners {
        if let Err(error) = runner.run(db) {
            // Another process may have done it in the meantime.
            let is_done = stored_version(db)? == Some(migrate::CURRENT);
            return is_done.then_some(()).ok_or_else(|| Error::Unavailable(causes(&error)));
        }
    }
    Ok(())
}

/// Processes that start together take turns, so that none copies a database that another has begun to migrate.
fn lock(path: &Path) -> Result<fs::File> {
    let file = fs::File::create(path).and_then(|file| file.lock().map(|()| file));
    file.map_err(|error| Error::Unavailable(format!("{}: {error}", path.display())))
}

fn stored_version(db: &Connection) -> Result<Option<i64>> {
    let meta = db.query_row("SELECT 1 FROM sqlite_master WHERE name = 'meta'", [], |_| Ok(())).optional()?;
    Ok(meta.map(|()| db.query_row(migrate::READ_VERSION, [], |row| row.get(0))).transpose()?)
}

/// The copy gets its name only once it is whole.
fn keep_a_copy(db: &Connection, target: &Path) -> Result<()> {
    let failed =
        |error| Error::Unavailable(format!("no copy could be kept before migrating: {}: {error}", target.display()));
    let unfinished = target.with_extension("unfinished");
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(true).open(&unfinished).map_err(failed)?;
    _ = fs::remove_file(unfinished.with_extension("unfinished-journal"));
    copy(db, &unfinished)?;
    file.sync_all().and_then(|()| fs::rename(&unfinished, target)).map_err(failed)?;
    tracing::info!("the database is being migrated; its earlier format is kept as {}", target.display());
    Ok(())
}

fn copy(db: &Connection, target: &Path) -> Result<()> {
    let target = std::path::absolute(target).map_err(Error::unavailable)?;
    let target = target.to_str().ok_or_else(|| Error::unavailable("the file's name is not UTF-8"))?;
    Ok(db.execute("VACUUM INTO ?", [target]).map(drop)?)
}

impl Results for &Connection {
    fn rows<R: Row>(&mut self, statement: &Statement) -> Result<Vec<R>> {
        with_prepared(self, statement, |prepared| {
            let mut rows = prepared.query(params_from_iter(&statement.params))?;
            let (mut read, mut columns) = (Vec::new(), None);
            while let Some(row) = rows.next()? {
                let columns = columns.get_or_insert_with(|| serde_rusqlite::columns_from_statement(row.as_ref()));
                read.push(serde_rusqlite::from_row_with_columns(row, columns).map_err(Error::damaged)?);
            }
            Ok(read)
        })
    }

    fn changed(&mut self, statement: &Statement) -> Result<u64> {
        with_prepared(self, statement, |prepared| Ok(prepared.execute(params_from_iter(&statement.params))? as u64))
    }
}

/// A statement with a long list is not cached: it is large, and its text differs with each length of the list.
fn with_prepared<T>(
    db: &Connection,
    statement: &Statement,
    run: impl FnOnce(&mut rusqlite::Statement) -> Result<T>,
) -> Result<T> {
    let mut prepared = db.prepare_cached(&statement.sql)?;
    let outcome = run(&mut prepared);
    if statement.params.len() > MOST_CACHED_PARAMS {
        prepared.discard();
    }
    outcome
}

impl rusqlite::ToSql for Param {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Integer(number) => number.to_sql(),
            Self::Text(text) => text.to_sql(),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error() {
            // Only a guard writes a null.
            Some(cause) if cause.extended_code == ffi::SQLITE_CONSTRAINT_NOTNULL => Self::Conflict,
            Some(cause)
                if !matches!(cause.code, ErrorCode::ConstraintViolation | ErrorCode::TooBig | ErrorCode::Unknown) =>
            {
                Self::unavailable(error)
            }
            _ => Self::Refused(error.to_string()),
        }
    }
}
