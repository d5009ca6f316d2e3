//! Reads what a leaderboard is made of: the users' states, and their names.

use crate::column::Json;
use crate::query::given;
use crate::{Query, Statement};
use cuecard::api::LeaderboardQuery;
use cuecard::engine::{Owners, Slot};
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::collections::HashMap;

/// What a character has stored for a user.
pub struct Bond {
    pub user_id: String,
    pub slot: Slot,
}

/// The conditions on `participants` that keep to the query's group, if it has one.
fn in_group(statement: Statement, query: &LeaderboardQuery) -> Statement {
    let conversation_id = given(&query.conversation_id).filter(|_| !query.group_id.is_empty());
    statement.and("group_id = ?", given(&query.group_id)).and("conversation_id = ?", conversation_id)
}

/// The next bonds after that of a user. An empty id starts at the first.
pub fn bonds(query: &LeaderboardQuery, after: &str, limit: u32) -> impl Query<Output = Vec<Bond>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        owner: String,
        body: Json<Slot>,
    }
    const PREFIX: &str = Owners::USER_BOND;
    let mut statement = sql!("SELECT owner, body FROM states WHERE character_id = ?", &query.character_id)
        .and("owner > ?", given(after).map(|user_id| format!("{PREFIX}{user_id}")))
        .then(sql!(format!("AND owner LIKE '{PREFIX}%'")));
    if !query.group_id.is_empty() {
        let members = sql!(format!("AND owner IN (SELECT '{PREFIX}' || user_id FROM participants WHERE 1 = 1"));
        statement = statement.then(in_group(members, query)).then(sql!(")"));
    }
    let bond = |row: Row| Bond { user_id: row.owner.strip_prefix(PREFIX).unwrap_or_default().into(), slot: row.body.0 };
    statement.then(sql!("ORDER BY owner LIMIT ?", limit)).each(bond)
}

/// The last known name of each of these users who has one. In a group, that is the name which they use there.
pub fn names(query: &LeaderboardQuery, user_ids: &[&str]) -> impl Query<Output = HashMap<String, String>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        user_id: String,
        user_name: String,
    }
    let named = sql!("SELECT user_id, user_name FROM participants WHERE user_name <> '' AND user_id IN")
        .list(user_ids.iter().copied())
        .and("character_id = ?", query.group_id.is_empty().then_some(&query.character_id));
    let rows = in_group(named, query).then(sql!("ORDER BY at")).rows();
    rows.map(|rows: Vec<Row>| rows.into_iter().map(|row| (row.user_id, row.user_name)).collect())
}
