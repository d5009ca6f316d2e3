//! Reads and writes as plain values. SQL is written once for both databases, with `?` or `?1` for a parameter.

use crate::Result;
use crate::column::NEVER;
use cuecard::{api::Page, model::Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, de::DeserializeOwned};
use std::{borrow::Cow, marker::PhantomData};

const MAX_PAGE: u32 = 10_000;

/// A [`Statement`] from its text and its parameters.
macro_rules! sql {
    ($text:expr $(, $param:expr)* $(,)?) => {
        $crate::query::Statement { sql: $text.into(), params: vec![$($crate::query::Param::from($param)),*] }
    };
}

#[derive(Clone, Debug)]
pub enum Param {
    Integer(i64),
    Text(String),
}

macro_rules! params {
    ($($from:ty: $value:ident => $param:expr;)*) => {
        $(impl From<$from> for Param {
            fn from($value: $from) -> Self {
                $param
            }
        })*
    };
}

params! {
    i64: number => Self::Integer(number);
    u32: number => Self::Integer(number.into());
    u64: number => Self::Integer(number.try_into().unwrap_or(i64::MAX));
    bool: flag => Self::Integer(flag.into());
    Time: time => Self::Integer(time.timestamp_micros());
    Option<Time>: time => Self::Integer(time.map_or(NEVER, |time| time.timestamp_micros()));
    &str: text => Self::Text(text.into());
    &String: text => Self::Text(text.clone());
    String: text => Self::Text(text);
}

/// One SQL statement. As a [`Query`] it gives how many rows it changed.
#[derive(Clone, Debug)]
pub struct Statement {
    pub(crate) sql: Cow<'static, str>,
    pub(crate) params: Vec<Param>,
}

/// Statements that are committed together.
pub type Commit = Vec<Statement>;

impl Statement {
    /// Appends more text and parameters. Neither may number its parameters.
    pub(crate) fn then(mut self, more: Statement) -> Self {
        self.sql.to_mut().extend([" ", &more.sql]);
        self.params.extend(more.params);
        self
    }

    /// Appends `AND` and a condition if there is a value, which each `?` of the condition stands for.
    pub(crate) fn and(self, condition: &str, value: Option<impl Into<Param>>) -> Self {
        let Some(value) = value else { return self };
        let params = vec![value.into(); condition.matches('?').count()];
        self.then(Self { sql: format!("AND {condition}").into(), params })
    }

    /// Appends the values as a list in parentheses, for an `IN`.
    pub(crate) fn list(self, values: impl IntoIterator<Item = impl Into<Param>>) -> Self {
        let params: Vec<Param> = values.into_iter().map(Into::into).collect();
        let places = if params.is_empty() { "NULL".into() } else { vec!["?"; params.len()].join(", ") };
        self.then(Self { sql: format!("({places})").into(), params })
    }

    pub(crate) fn rows<R: Row>(self) -> impl Query<Output = Vec<R>> {
        Select { statement: self, row: PhantomData }
    }

    /// Each row as `convert` makes it.
    pub(crate) fn each<R: Row, T: Send + 'static>(self, convert: fn(R) -> T) -> impl Query<Output = Vec<T>> {
        self.rows().map(move |rows: Vec<R>| rows.into_iter().map(convert).collect())
    }

    /// [`Self::each`] for a conversion that can fail.
    pub(crate) fn try_each<R: Row, T: Send + 'static>(
        self,
        convert: fn(R) -> Result<T>,
    ) -> impl Query<Output = Vec<T>> {
        self.rows().try_map(move |rows: Vec<R>| rows.into_iter().map(convert).collect())
    }

    pub(crate) fn first<R: Row>(self) -> impl Query<Output = Option<R>> {
        self.rows().map(|rows: Vec<R>| rows.into_iter().next())
    }

    /// The column `number` of the first row, or 0.
    pub(crate) fn number(self) -> impl Query<Output = i64> {
        self.first().map(|row: Option<Number>| row.map_or(0, |row| row.number))
    }

    /// The column `text` of each row.
    pub(crate) fn texts(self) -> impl Query<Output = Vec<String>> {
        self.rows().map(|rows: Vec<Text>| rows.into_iter().map(|row| row.text).collect())
    }

    /// One page of the rows, newest first, each as `convert` makes it. `seq` gives a row's key.
    pub(crate) fn page<R: Row, T: Send + 'static>(
        self,
        page: &Page,
        usual_limit: u32,
        seq: fn(&R) -> i64,
        convert: fn(R) -> T,
    ) -> impl Query<Output = Paged<T>> + use<R, T> {
        let limit = page_limit(page, usual_limit);
        let statement = self.and("seq < ?", page.cursor).then(sql!("ORDER BY seq DESC LIMIT ?", limit + 1));
        statement.rows().map(move |mut rows: Vec<R>| {
            let has_more = rows.len() > limit as usize;
            rows.truncate(limit as usize);
            let next_cursor = rows.last().filter(|_| has_more).map(seq);
            Paged { items: rows.into_iter().map(convert).collect(), next_cursor }
        })
    }
}

pub fn page_limit(page: &Page, usual: u32) -> u32 {
    page.limit.unwrap_or(usual).min(MAX_PAGE)
}

/// An id to filter by, where an empty one matches all.
pub fn given(id: &str) -> Option<&str> {
    Some(id).filter(|id| !id.is_empty())
}

/// A pattern for `LIKE ? ESCAPE '!'` that finds this text anywhere.
pub fn containing(text: &str) -> String {
    format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}

pub struct Paged<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<i64>,
}

#[derive(Deserialize, FromRow)]
struct Number {
    number: i64,
}

#[derive(Deserialize, FromRow)]
struct Text {
    text: String,
}

/// A struct whose fields are a statement's columns, by name.
pub trait Row: DeserializeOwned + FromRow + Send + 'static {}

impl<R: DeserializeOwned + FromRow + Send + 'static> Row for R {}

/// Gives the results of a query's statements, which must be asked for in their order.
pub trait Results {
    fn rows<R: Row>(&mut self, statement: &Statement) -> Result<Vec<R>>;
    fn changed(&mut self, statement: &Statement) -> Result<u64>;
}

/// Some statements, and how to make a value of their results. Tuples, options and lists of queries are queries.
pub trait Query: Send + Sync + Sized + 'static {
    type Output: Send + 'static;

    #[doc(hidden)]
    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>);
    #[doc(hidden)]
    fn output(&self, results: &mut impl Results) -> Result<Self::Output>;

    fn map<T: Send + 'static>(
        self,
        convert: impl Fn(Self::Output) -> T + Send + Sync + 'static,
    ) -> impl Query<Output = T> {
        self.try_map(move |output| Ok(convert(output)))
    }

    fn try_map<T: Send + 'static>(
        self,
        convert: impl Fn(Self::Output) -> Result<T> + Send + Sync + 'static,
    ) -> impl Query<Output = T> {
        Mapped { query: self, convert }
    }
}

impl Query for Statement {
    type Output = u64;

    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
        all.push(self);
    }

    fn output(&self, results: &mut impl Results) -> Result<u64> {
        results.changed(self)
    }
}

struct Select<R> {
    statement: Statement,
    row: PhantomData<fn() -> R>,
}

impl<R: Row> Query for Select<R> {
    type Output = Vec<R>;

    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
        all.push(&self.statement);
    }

    fn output(&self, results: &mut impl Results) -> Result<Vec<R>> {
        results.rows(&self.statement)
    }
}

struct Mapped<Q, F> {
    query: Q,
    convert: F,
}

impl<Q: Query, T: Send + 'static, F: Fn(Q::Output) -> Result<T> + Send + Sync + 'static> Query for Mapped<Q, F> {
    type Output = T;

    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
        self.query.statements(all);
    }

    fn output(&self, results: &mut impl Results) -> Result<T> {
        self.query.output(results).and_then(&self.convert)
    }
}

impl<Q: Query> Query for Option<Q> {
    type Output = Option<Q::Output>;

    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
        self.iter().for_each(|query| query.statements(all));
    }

    fn output(&self, results: &mut impl Results) -> Result<Self::Output> {
        self.as_ref().map(|query| query.output(results)).transpose()
    }
}

impl<Q: Query> Query for Vec<Q> {
    type Output = Vec<Q::Output>;

    fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
        self.iter().for_each(|query| query.statements(all));
    }

    fn output(&self, results: &mut impl Results) -> Result<Self::Output> {
        self.iter().map(|query| query.output(results)).collect()
    }
}

impl Query for () {
    type Output = ();

    fn statements<'a>(&'a self, _: &mut Vec<&'a Statement>) {}

    fn output(&self, _: &mut impl Results) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuple_query {
    ($($query:ident $place:tt),*) => {
        impl<$($query: Query),*> Query for ($($query,)*) {
            type Output = ($($query::Output,)*);

            fn statements<'a>(&'a self, all: &mut Vec<&'a Statement>) {
                $(self.$place.statements(all);)*
            }

            fn output(&self, results: &mut impl Results) -> Result<Self::Output> {
                Ok(($(self.$place.output(results)?,)*))
            }
        }
    };
}

tuple_query!(A 0, B 1);
tuple_query!(A 0, B 1, C 2);
tuple_query!(A 0, B 1, C 2, D 3);
tuple_query!(A 0, B 1, C 2, D 3, E 4);
tuple_query!(A 0, B 1, C 2, D 3, E 4, F 5);
