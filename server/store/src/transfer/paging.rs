//! Reads a table in pages whose size in bytes is bounded, whatever the size of its rows.

use crate::query::Param;
use crate::{Result, Snapshot, Statement};
use postgres_from_row::FromRow;
use serde::Deserialize;

const PAGE_ROWS: u32 = 500;
const PAGE_BYTES: i64 = 1 << 20;

pub struct Table {
    pub name: &'static str,
    pub order: Order,
    /// The columns that can be long.
    pub long: &'static [&'static str],
}

pub enum Order {
    /// By the column `seq`.
    AsStored,
    /// By up to three columns of text that an index starts with. Rows that they cannot tell apart share a page.
    By(&'static [&'static str]),
}

/// The key of the last row that was read.
#[derive(Default)]
pub struct Cursor(Option<Vec<Param>>);

#[derive(Deserialize, FromRow)]
struct Measured {
    number: i64,
    text0: String,
    text1: String,
    text2: String,
    bytes: i64,
}

impl Cursor {
    /// Moves past the next page, and returns the part of a `SELECT` that finds its rows, in their order.
    pub(super) async fn advance(&mut self, snapshot: &Snapshot, table: &Table) -> Result<Option<Statement>> {
        let (number, texts, key) = match table.order {
            Order::AsStored => ("seq", &[][..], "seq".to_owned()),
            Order::By(texts) => ("CAST(0 AS BIGINT)", texts, texts.join(", ")),
        };
        let mut rest = sql!(format!("FROM {} WHERE 1 = 1", table.name));
        if let Some(after) = &self.0 {
            rest = rest.then(sql!(format!("AND ({key}) >"))).list(after.clone());
        }

        let [text0, text1, text2] = [0, 1, 2].map(|place| texts.get(place).copied().unwrap_or("''"));
        let bytes: String = table.long.iter().map(|column| format!(" + OCTET_LENGTH({column})")).collect();
        let measure = sql!(format!(
            "SELECT {number} AS number, {text0} AS text0, {text1} AS text1, {text2} AS text2,
                CAST(0{bytes} AS BIGINT) AS bytes"
        ));
        let measure = measure.then(rest.clone()).then(sql!(format!("ORDER BY {key} LIMIT ?"), PAGE_ROWS));
        let Some(last) = last_of_page(snapshot.read(measure.rows()).await?) else { return Ok(None) };

        let last: Vec<Param> = match table.order {
            Order::AsStored => vec![last.number.into()],
            Order::By(_) => {
                [last.text0, last.text1, last.text2].into_iter().take(texts.len()).map(Into::into).collect()
            }
        };
        self.0 = Some(last.clone());
        Ok(Some(rest.then(sql!(format!("AND ({key}) <="))).list(last).then(sql!(format!("ORDER BY {key}")))))
    }
}

/// The row that fills the page.
fn last_of_page(rows: Vec<Measured>) -> Option<Measured> {
    let mut bytes = 0;
    let has_room = |row: &Measured| {
        let before = bytes;
        bytes += row.bytes;
        before < PAGE_BYTES
    };
    rows.into_iter().take_while(has_room).last()
}
