//! A blocking PostgreSQL connection with cached statements, which gives up on a server that has gone silent.

use super::db::{Cell, Row};
use crate::{failure::causes, outward, prelude::*};
use std::{cell::RefCell, collections::HashMap};
use tokio::{runtime::Handle, task::JoinHandle};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Statement};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Postgres {
    client: Client,
    runtime: Handle,
    connection: JoinHandle<()>,
    timed_out: std::cell::Cell<bool>,
    statements: RefCell<HashMap<String, Statement>>,
}

impl Postgres {
    pub fn connect(config: &Config, runtime: &Handle) -> Result<Self> {
        let tls = tokio_postgres_rustls::MakeRustlsConnect::new(outward::database_tls(config.get_ssl_mode()));
        let connected = runtime.block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, config.connect(tls)).await });
        let (client, connection) =
            connected.map_err(Failure::database)?.map_err(|error| Failure::database(causes(&error)))?;
        let connection = runtime.spawn(async { _ = connection.await });
        let db = Self {
            client,
            runtime: runtime.clone(),
            connection,
            timed_out: false.into(),
            statements: RefCell::default(),
        };
        // A node that freezes while it holds the writers' lock must not stop the others for long.
        db.script("SET idle_in_transaction_session_timeout = '8s'; SET client_min_messages = warning")?;
        Ok(db)
    }

    pub fn is_lost(&self) -> bool {
        self.timed_out.get() || self.client.is_closed()
    }

    pub fn script(&self, sql: &str) -> Result<()> {
        self.wait(self.client.batch_execute(sql))
    }

    pub fn execute(&self, sql: &str, args: &[Cell]) -> Result<u64> {
        self.wait(self.client.execute_raw(&self.prepare(sql, args)?, values(args)))
    }

    pub fn query(&self, sql: &str, args: &[Cell]) -> Result<Vec<Row>> {
        use futures::TryStreamExt;
        let statement = self.prepare(sql, args)?;
        let cell = |row: &tokio_postgres::Row, column| {
            row.try_get::<_, String>(column)
                .map_or_else(|_| Cell::Int(row.try_get(column).unwrap_or_default()), Cell::from)
        };
        let read = |row: tokio_postgres::Row| Row((0..row.len()).map(|column| cell(&row, column)).collect());
        self.wait(async { self.client.query_raw(&statement, values(args)).await?.map_ok(read).try_collect().await })
    }

    fn prepare(&self, sql: &str, args: &[Cell]) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let types: Vec<Type> =
            args.iter().map(|cell| if matches!(cell, Cell::Int(_)) { Type::INT8 } else { Type::TEXT }).collect();
        let statement = self.wait(self.client.prepare_typed(&numbered(sql), &types))?;
        self.statements.borrow_mut().insert(sql.into(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let answer = self.runtime.block_on(async { tokio::time::timeout(STATEMENT_TIMEOUT, request).await });
        let answer = answer.map_err(|_| {
            // Hanging up is what rolls the transaction back.
            self.timed_out.set(true);
            self.connection.abort();
            Failure::database("PostgreSQL did not answer in time")
        });
        answer?.map_err(|error| Failure::database(causes(&error)))
    }
}

/// PostgreSQL refuses NUL in text. Bodies are JSON, which escapes it, so only search columns are touched.
fn values(args: &[Cell]) -> Vec<Box<dyn ToSql + Sync>> {
    let value = |cell: &Cell| -> Box<dyn ToSql + Sync> {
        match cell {
            Cell::Int(number) => Box::new(*number),
            Cell::Text(text) => Box::new(text.replace('\0', "\u{FFFD}")),
        }
    };
    args.iter().map(value).collect()
}

/// `?` and `?1` as `$1`.
fn numbered(sql: &str) -> String {
    let part = |(index, part): (usize, &str)| match index {
        0 => part.to_owned(),
        _ if part.starts_with(|c: char| c.is_ascii_digit()) => format!("${part}"),
        _ => format!("${index}{part}"),
    };
    sql.split('?').enumerate().map(part).collect()
}
