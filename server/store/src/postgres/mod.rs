//! PostgreSQL. All the statements of a query are sent before any answer is awaited, so a read or a whole transaction
//! takes one round trip. Statements are unnamed and no session state is set, so a transaction-mode pooler works.

mod connect;
mod tls;
mod url;

pub use url::PostgresUrl;

use crate::migrate::{self, Dialect};
use crate::query::{Param, Results, Row, Statement};
use crate::{Error, PATIENCE, Query, Result, causes};
use deadpool_postgres::{Manager, ManagerConfig, Object, Pool, PoolError};
use futures::future::{MaybeDone, maybe_done};
use futures::{TryStreamExt, poll};
use std::{pin::Pin, time::Duration};
use tokio::time::timeout;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};

const CONNECTIONS: usize = 16;
/// How long the server may stay silent about one statement.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(30);
const DIALECT: Dialect = Dialect { serial: "BIGSERIAL PRIMARY KEY", row_key: "BIGINT PRIMARY KEY" };
/// A node that freezes halfway through sending a transaction must not hold its rows for long.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '8s'";

pub struct Postgres(Pool);

impl Postgres {
    pub async fn open(url: PostgresUrl) -> Result<Self> {
        let connector = connect::Connector::new(url)?;
        let manager = Manager::from_connect(tokio_postgres::Config::new(), connector, ManagerConfig::default());
        let postgres = Self(Pool::builder(manager).max_size(CONNECTIONS).build().map_err(Error::unavailable)?);
        postgres.bring_up_to_date().await?;
        Ok(postgres)
    }

    async fn bring_up_to_date(&self) -> Result<()> {
        let mut client = self.client().await?;
        if migrate::runners(stored_version(&client).await?, &DIALECT)?.is_empty() {
            return Ok(());
        }
        // Nodes that start together take turns. It is also the lock of the first release's writers.
        let lock = Object::take(self.client().await?);
        lock.batch_execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('cuecard ' || current_schema()))").await?;
        for runner in migrate::runners(stored_version(&client).await?, &DIALECT)? {
            runner.run_async(&mut **client).await.map_err(|error| Error::Unavailable(causes(&error)))?;
        }
        Ok(lock.batch_execute("COMMIT").await?)
    }

    async fn client(&self) -> Result<Object> {
        timeout(PATIENCE * 2, self.0.get()).await.map_err(|_| Error::Overloaded)?.map_err(|error| match error {
            PoolError::Backend(error) => Error::Unavailable(causes(&error)),
            other => Error::unavailable(other),
        })
    }

    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.run(query, false).await
    }

    pub async fn write<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.run(query, true).await
    }

    async fn run<Q: Query>(&self, query: Q, is_write: bool) -> Result<Q::Output> {
        let client = self.client().await?;
        let outcome = pipeline(&client, &query, is_write).await;
        if let Err(Error::Unavailable(_)) = outcome {
            // Hanging up is what rolls back a transaction on a server that has gone silent.
            drop(Object::take(client));
        }
        outcome
    }

    pub async fn snapshot(&self) -> Result<Snapshot> {
        let client = Object::take(self.client().await?);
        client.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT 1").await?;
        Ok(Snapshot(client))
    }
}

pub struct Snapshot(deadpool_postgres::ClientWrapper);

impl Snapshot {
    pub async fn read<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        pipeline(&self.0, &query, false).await
    }
}

async fn stored_version(client: &Client) -> Result<Option<i64>> {
    match client.query_typed_opt(migrate::READ_VERSION, &[]).await {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => Ok(None),
        row => Ok(row?.map(|row| row.try_get(0)).transpose()?),
    }
}

enum Request<'a> {
    Script(&'static str),
    Statement(&'a Statement),
}

#[derive(Default)]
struct Answer {
    rows: Vec<tokio_postgres::Row>,
    changed: u64,
}

async fn pipeline<Q: Query>(client: &Client, query: &Q, is_write: bool) -> Result<Q::Output> {
    let mut statements = Vec::new();
    query.statements(&mut statements);
    query.output(&mut Answers(send_all(client, statements, is_write).await?.into_iter()))
}

/// Answers each statement. If a statement of a write fails, the server skips the rest and takes the `COMMIT` as a rollback.
async fn send_all(client: &Client, statements: Vec<&Statement>, is_write: bool) -> Result<Vec<Answer>> {
    let (begin, commit) = is_write.then_some((Request::Script(BEGIN), Request::Script("COMMIT"))).unzip();
    let mut sent: Vec<Pin<Box<MaybeDone<_>>>> = Vec::new();
    for request in begin.into_iter().chain(statements.into_iter().map(Request::Statement)).chain(commit) {
        // A request is queued when it is first polled. Nothing yields in this loop, so a caller that goes away
        // cannot leave half a transaction on the connection.
        let mut answer = Box::pin(maybe_done(send(client, request)));
        _ = poll!(answer.as_mut());
        sent.push(answer);
    }
    let mut answers = Vec::new();
    for mut answer in sent {
        let silent = |_| Error::unavailable("PostgreSQL did not answer in time");
        timeout(STATEMENT_TIMEOUT, answer.as_mut()).await.map_err(silent)?;
        answers.extend(answer.as_mut().take_output().transpose()?);
    }
    answers.drain(..usize::from(is_write).min(answers.len()));
    Ok(answers)
}

async fn send(client: &Client, request: Request<'_>) -> Result<Answer, tokio_postgres::Error> {
    let statement = match request {
        Request::Script(sql) => return client.batch_execute(sql).await.map(|()| Answer::default()),
        Request::Statement(statement) => statement,
    };
    let params: Vec<_> = statement.params.iter().map(typed).collect();
    let mut stream = std::pin::pin!(client.query_typed_raw(&numbered(&statement.sql), params).await?);
    let mut rows = Vec::new();
    while let Some(row) = stream.try_next().await? {
        rows.push(row);
    }
    Ok(Answer { rows, changed: stream.rows_affected().unwrap_or(0) })
}

/// Converts a parameter. PostgreSQL refuses NUL in text, so it is replaced. Bodies are JSON, which escapes it, so only
/// ids and names are affected.
fn typed(param: &Param) -> (Box<dyn ToSql + Sync + Send>, Type) {
    match param {
        Param::Integer(number) => (Box::new(*number), Type::INT8),
        Param::Text(text) => (Box::new(text.replace('\0', "\u{FFFD}")), Type::TEXT),
    }
}

/// Writes `?` and `?1` as `$1`.
fn numbered(sql: &str) -> String {
    let part = |(index, part): (usize, &str)| match index {
        0 => part.to_owned(),
        _ if part.starts_with(|c: char| c.is_ascii_digit()) => format!("${part}"),
        _ => format!("${index}{part}"),
    };
    sql.split('?').enumerate().map(part).collect()
}

struct Answers<I>(I);

impl<I: Iterator<Item = Answer>> Results for Answers<I> {
    fn rows<R: Row>(&mut self, _: &Statement) -> Result<Vec<R>> {
        let rows = self.0.next().unwrap_or_default().rows;
        rows.iter().map(|row| R::try_from_row(row).map_err(|error| Error::Damaged(causes(&error)))).collect()
    }

    fn changed(&mut self, _: &Statement) -> Result<u64> {
        Ok(self.0.next().unwrap_or_default().changed)
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // A statement reports a conflict by writing a null into a column that takes none. Nothing else writes a null.
        let conflicts = [SqlState::NOT_NULL_VIOLATION, SqlState::T_R_DEADLOCK_DETECTED];
        // The classes of bad data, broken constraints, bad SQL and exceeded limits.
        let refusals = ["22", "23", "42", "54"];
        match error.code() {
            Some(code) if conflicts.contains(code) => Self::Conflict,
            Some(code) if refusals.iter().any(|class| code.code().starts_with(class)) => Self::Refused(causes(&error)),
            _ => Self::Unavailable(causes(&error)),
        }
    }
}
