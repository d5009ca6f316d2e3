//! Ranks a character's users by one number.

use crate::error::Result;
use crate::service::Service;
use cuecard::api::{Leaderboard, LeaderboardQuery, LeaderboardRow};
use cuecard::engine::{clock, leaderboard::Ranking};
use cuecard::{Problem, make, say, validate};
use cuecard_store::tables::leaderboard;
use std::sync::Arc;

const BONDS_AT_ONCE: u32 = 1000;
const MAX_ROWS: u32 = 1000;

/// Checks a client's query, and ranks by it.
pub async fn get(service: &Service, mut query: LeaderboardQuery) -> Result<Leaderboard> {
    validate::ids(&[
        ("/character_id", &query.character_id),
        ("/group_id", &query.group_id),
        ("/conversation_id", &query.conversation_id),
    ])?;
    if query.character_id.is_empty() {
        return Err(Problem::new("/character_id", "required", say!("character_id is required", "请指定角色")).into());
    }
    query.character_id = service.refresh().await?.character_id(&query.character_id).into();
    query.field = validate::ranked_field(&query.field).map_err(|problem| problem.under("/field"))?;
    query.limit = query.limit.min(MAX_ROWS);
    Ok(make!(Leaderboard { rows: rank(service, &query).await? }))
}

/// Values decay as they are read, so no index could order them. This reads every user's, a page at a time.
pub(crate) async fn rank(service: &Service, query: &LeaderboardQuery) -> Result<Vec<LeaderboardRow>> {
    let library = service.library();
    let mut ranking = Ranking::new(query, library.characters.get(&query.character_id).map(Arc::as_ref), clock::now());
    let mut after = Some(String::new());
    while let Some(user_id) = after {
        let bonds = service.store.read(leaderboard::bonds(query, &user_id, BONDS_AT_ONCE)).await?;
        after = bonds.last().filter(|_| bonds.len() == BONDS_AT_ONCE as usize).map(|last| last.user_id.clone());
        bonds.into_iter().for_each(|bond| ranking.add(&bond.user_id, bond.slot));
    }
    let mut rows = ranking.rows();
    let named = leaderboard::names(query, &rows.iter().map(|row| row.user_id.as_str()).collect::<Vec<_>>());
    let mut names = service.store.read(named).await?;
    for row in &mut rows {
        if let Some(name) = names.remove(&row.user_id) {
            row.user = name;
        }
    }
    Ok(rows)
}
