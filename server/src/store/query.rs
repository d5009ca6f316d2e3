//! Optional filters and paging, with every value bound as a parameter.

use super::{Cell, db::Row};
use crate::prelude::*;
use serde::de::DeserializeOwned;

const MAX_PAGE: u32 = 10_000;

#[derive(Clone)]
pub struct Filter<'a> {
    pub sql: String,
    pub args: Vec<Cell<'a>>,
}

impl<'a> Filter<'a> {
    /// Starts from a condition with a `?` for each of `args`.
    pub fn new(sql: &str, args: &[Cell<'a>]) -> Self {
        Self { sql: sql.into(), args: args.into() }
    }

    pub fn any() -> Self {
        Self::new("1 = 1", &[])
    }

    /// Adds a condition if there is a value, which each of its `?` stands for.
    pub fn and(mut self, sql: &str, value: Option<impl Into<Cell<'a>>>) -> Self {
        if let Some(value) = value {
            self.sql = format!("{} AND {sql}", self.sql);
            self.args.extend(std::iter::repeat_n(value.into(), sql.matches('?').count()));
        }
        self
    }

    /// Adds `column = value` for each value that is not empty.
    pub fn equal(self, columns: &[(&str, &'a str)]) -> Self {
        columns.iter().fold(self, |filter, (column, value)| {
            filter.and(&format!("{column} = ?"), Some(*value).filter(|value| !value.is_empty()))
        })
    }
}

impl Tx<'_> {
    /// Rows of `seq` and `columns`, newest first, and the cursor of the next page.
    pub fn rows(
        &self,
        table: &str,
        columns: &str,
        filter: Filter,
        page: &Page,
        usual: u32,
    ) -> Result<(Vec<Row>, Option<i64>)> {
        let limit = page.limit.unwrap_or(usual).min(MAX_PAGE);
        let Filter { sql, mut args } = filter.and("seq < ?", page.cursor);
        args.push((limit + 1).into());
        let mut rows = self
            .db
            .query(&format!("SELECT seq, {columns} FROM {table} WHERE {sql} ORDER BY seq DESC LIMIT ?"), &args)?;
        let more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let cursor = rows.last().filter(|_| more).map(|row| row.int(0));
        Ok((rows, cursor))
    }

    /// [`Self::rows`], for their bodies.
    pub fn page<T: DeserializeOwned>(
        &self,
        table: &str,
        filter: Filter,
        page: &Page,
        usual: u32,
    ) -> Result<(Vec<T>, Option<i64>)> {
        let (rows, cursor) = self.rows(table, "body", filter, page, usual)?;
        Ok((rows.iter().map(|row| row.json(1)).collect::<Result<_>>()?, cursor))
    }

    pub fn count(&self, table: &str, filter: &Filter) -> Result<u64> {
        Ok(self.db.number(&format!("SELECT COUNT(*) FROM {table} WHERE {}", filter.sql), &filter.args)? as u64)
    }

    pub fn delete(&self, table: &str, filter: &Filter) -> Result<u64> {
        self.db.execute(&format!("DELETE FROM {table} WHERE {}", filter.sql), &filter.args)
    }

    /// The key of a table's newest row.
    pub fn head(&self, table: &str) -> Result<i64> {
        self.db.number(&format!("SELECT COALESCE(MAX(seq), 0) FROM {table}"), &[])
    }
}
