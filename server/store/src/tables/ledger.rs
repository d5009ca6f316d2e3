//! Who moved which value.

use crate::column::{Json, json};
use crate::{Query, Statement};
use cuecard::api::{Ledger, Page, Who};
use cuecard::model::{Change, Stat, Time};
use cuecard::{engine::Owners, make};
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    body: Json<Change>,
}

pub fn add(who: &Who, owners: &Owners, change: &Change, now: Time) -> Statement {
    let is_of_scene =
        change.field == "mood" || Stat::from_key(&change.field).is_some_and(|stat| !stat.is_relationship());
    let owner = if is_of_scene { &owners.scene } else { &owners.bond };
    let text = "INSERT INTO ledger (character_id, owner, user_id, at, body) VALUES (?, ?, ?, ?, ?)";
    sql!(text, &who.character_id, owner, &who.user_id, now, json(change))
}

pub fn list(who: &Who, page: &Page) -> impl Query<Output = Ledger> + use<> {
    let Owners { scene, bond } = Owners::of(&who.user_id, &who.conversation_id);
    let theirs = sql!("FROM ledger WHERE character_id = ? AND owner IN (?, ?)", &who.character_id, scene, bond);
    let total = sql!("SELECT COUNT(*) AS number").then(theirs.clone()).number();
    let rows = sql!("SELECT seq, body").then(theirs).page(page, 200, |row: &Row| row.seq, |row| row.body.0);
    (total, rows)
        .map(|(total, rows)| make!(Ledger { changes: rows.items, total: total as u64, next_cursor: rows.next_cursor }))
}
