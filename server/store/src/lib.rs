//! Cuecard's tables, on SQLite and on PostgreSQL. This crate is the only place with SQL.
//!
//! A module under [`tables`] describes a read as a [`Query`] and a write as a [`Statement`]. Both are plain values,
//! which a [`Store`] runs. Queries in one tuple, and statements in one [`Commit`], share one round trip.

#[macro_use]
mod query;

mod column;
mod digest;
mod error;
pub mod formats;
mod migrate;
mod postgres;
mod sqlite;
pub mod tables;
pub mod transfer;
mod upgrade;

pub use digest::digest;
pub use error::{Error, Result, causes};
pub use postgres::PostgresUrl;
pub use query::{Commit, Paged, Query, Statement};

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// How long a request may wait for its turn at the database.
const PATIENCE: Duration = Duration::from_secs(10);

pub enum Location {
    File(PathBuf),
    Postgres(Box<PostgresUrl>),
}

pub struct Store {
    backend: Backend,
    counters: Arc<Counters>,
}

enum Backend {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

/// The transactions that the database has taken, and refused, since this process started.
#[derive(Default)]
pub struct Counters {
    pub commits: AtomicU64,
    pub failed_commits: AtomicU64,
}

impl Counters {
    fn count<T>(&self, outcome: &Result<T>) {
        match outcome {
            Ok(_) => self.commits.fetch_add(1, Ordering::Relaxed),
            Err(Error::Conflict) => 0,
            Err(_) => self.failed_commits.fetch_add(1, Ordering::Relaxed),
        };
    }
}

impl Store {
    /// Connects, and brings the database up to this version's format.
    pub async fn open(location: Location) -> Result<Self> {
        let counters = Arc::new(Counters::default());
        let backend = match location {
            Location::File(path) => Backend::Sqlite(sqlite::Sqlite::open(path, counters.clone()).await?),
            Location::Postgres(url) => Backend::Postgres(postgres::Postgres::open(*url).await?),
        };
        let store = Self { backend, counters };
        upgrade::finish(&store).await?;
        Ok(store)
    }

    /// `sqlite` or `postgres`.
    pub fn kind(&self) -> &'static str {
        match self.backend {
            Backend::Sqlite(_) => "sqlite",
            Backend::Postgres(_) => "postgres",
        }
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Reads on a connection of the pool, which holds up no write.
    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.read(query).await,
            Backend::Postgres(postgres) => postgres.read(query).await,
        }
    }

    /// [`Self::read`] for a few rows by their keys, before a write. SQLite does it between the writer's batches, where
    /// the pages are already in memory.
    pub async fn load<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.load(query).await,
            Backend::Postgres(postgres) => postgres.read(query).await,
        }
    }

    /// Runs the statements whole or not at all, and returns once they are committed.
    pub async fn write<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.write(query).await,
            Backend::Postgres(postgres) => {
                let outcome = postgres.write(query).await;
                self.counters.count(&outcome);
                outcome
            }
        }
    }

    /// The data as it stands now, for any number of reads.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot(match &self.backend {
            Backend::Sqlite(sqlite) => SnapshotBackend::Sqlite(sqlite.snapshot().await?),
            Backend::Postgres(postgres) => SnapshotBackend::Postgres(Box::new(postgres.snapshot().await?)),
        }))
    }

    /// Copies an SQLite database into an empty file.
    pub async fn back_up(&self, file: &Path) -> Result<()> {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.back_up(file.into()).await,
            Backend::Postgres(_) => Err(Error::Refused("only SQLite can be copied to a file".into())),
        }
    }
}

/// A view of one moment, on a connection of its own, which ends when it is dropped.
pub struct Snapshot(SnapshotBackend);

enum SnapshotBackend {
    Sqlite(sqlite::Snapshot),
    Postgres(Box<postgres::Snapshot>),
}

impl Snapshot {
    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        match &self.0 {
            SnapshotBackend::Sqlite(snapshot) => snapshot.read(query).await,
            SnapshotBackend::Postgres(snapshot) => snapshot.read(query).await,
        }
    }
}

#[cfg(test)]
mod tests;
