//! Who moved which value.

use crate::column::{Json, json};
use crate::query::given;
use crate::{Query, Statement};
use cuecard::api::{Ledger, LedgerQuery, Page, Who};
use cuecard::model::{Change, ChangeSource, Time};
use cuecard::{engine::Owners, make};
use postgres_from_row::FromRow;
use serde::Deserialize;

const SELECT: &str = "SELECT seq, character_id, user_id, body";

#[derive(Deserialize, FromRow)]
struct Row {
    seq: i64,
    character_id: String,
    user_id: String,
    body: Json<Change>,
}

pub fn add(who: &Who, owners: &Owners, change: &Change, now: Time) -> Statement {
    let owner = if Owners::is_of_scene(&change.field) { &owners.scene } else { &owners.bond };
    let text = "INSERT INTO ledger (character_id, owner, user_id, at, body) VALUES (?, ?, ?, ?, ?)";
    sql!(text, &who.character_id, owner, &who.user_id, now, json(change))
}

/// Retention bounds a scan for a hook's rows, where an index would slow every change. `LIKE` would ignore case in SQLite.
fn of_hook(hook_id: &str) -> Statement {
    sql!("FROM ledger WHERE REPLACE(body, ?, '') <> body", format!(",\"hook_id\":{},\"hook_name\":", json(hook_id)))
}

fn page_of(matching: Statement, page: &Page, change: fn(Row) -> Change) -> impl Query<Output = Ledger> + use<> {
    let total = sql!("SELECT COUNT(*) AS number").then(matching.clone()).number();
    let rows = sql!(SELECT).then(matching).page(page, 200, |row: &Row| row.seq, change);
    (total, rows)
        .map(|(total, rows)| make!(Ledger { changes: rows.items, total: total as u64, next_cursor: rows.next_cursor }))
}

/// One user's rows or, if the query names a hook, that hook's rows, each with whose it is. Then an empty character
/// matches all, and so does having no user or conversation.
pub fn list(who: &Who, query: &LedgerQuery, page: &Page) -> impl Query<Output = Ledger> + use<> {
    let by_hook = !query.hook_id.is_empty();
    let mut matching = match by_hook {
        true => of_hook(&query.hook_id).and("character_id = ?", given(&who.character_id)),
        false => sql!("FROM ledger WHERE character_id = ?", &who.character_id),
    };
    if !(by_hook && who.user_id.is_empty() && who.conversation_id.is_empty()) {
        let Owners { scene, bond } = Owners::of(&who.user_id, &who.conversation_id);
        matching = matching.then(sql!("AND owner IN (?, ?)", scene, bond));
    }
    // A row's JSON starts with its field.
    let start = given(&query.field).map(|field| format!("{{\"field\":{},", json(field)));
    let with_owner = |Row { character_id, user_id, body: Json(mut change), .. }| {
        (change.character_id, change.user_id) = (character_id, user_id);
        change
    };
    let change: fn(Row) -> Change = if by_hook { with_owner } else { |row| row.body.0 };
    page_of(matching.and("SUBSTR(body, 1, LENGTH(?)) = ?", start), page, change)
}

/// The rows of one slot that were made in one user's chats.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    character_id: String,
    owner: String,
    user_id: String,
}

impl Account {
    /// Ids whose state includes the slot.
    pub fn who(&self) -> Who {
        super::states::who(self.character_id.clone(), &self.owner, self.user_id.clone())
    }
}

/// The key and the account of each of a hook's rows, oldest first, from after the row `after`.
pub fn accounts(
    hook_id: &str,
    since: Option<Time>,
    after: i64,
    limit: u32,
) -> impl Query<Output = Vec<(i64, Account)>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        seq: i64,
        character_id: String,
        owner: String,
        user_id: String,
    }
    let rows = sql!("SELECT seq, character_id, owner, user_id").then(of_hook(hook_id)).and("at >= ?", since);
    let account = |Row { seq, character_id, owner, user_id }| (seq, Account { character_id, owner, user_id });
    rows.then(sql!("AND seq > ? ORDER BY seq LIMIT ?", after, limit)).each(account)
}

pub struct Entry {
    seq: i64,
    pub change: Change,
}

impl Entry {
    pub fn mark_reverted(&self) -> Statement {
        let mut change = self.change.clone();
        change.reverted = true;
        sql!("UPDATE ledger SET body = ? WHERE seq = ?", json(&change), self.seq)
    }
}

/// What a hook has done in an account, and what has been taken back of it, since the last revert. Oldest first.
pub fn unreverted(account: &Account, hook_id: &str, since: Option<Time>) -> impl Query<Output = Vec<Entry>> + use<> {
    let Account { character_id, owner, user_id } = account;
    let theirs = sql!("AND character_id = ? AND owner = ? AND user_id = ?", character_id, owner, user_id);
    let rows = sql!(SELECT).then(of_hook(hook_id)).then(theirs).and("at >= ?", since).then(sql!("ORDER BY seq")).rows();
    let hook_id = hook_id.to_owned();
    rows.map(move |rows: Vec<Row>| {
        let counts = |Entry { change, .. }: &Entry| {
            change.hook_id == hook_id && !change.reverted && change.source != ChangeSource::Revert
        };
        rows.into_iter().map(|row| Entry { seq: row.seq, change: row.body.0 }).filter(counts).collect()
    })
}
