//! Ranks a character's users by one number. The host supplies their stored state.

use super::{LoadedState, Slot};
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::model::{Character, State, Time};

/// Collects the users with the highest values, one user at a time. It never holds more than twice the limit.
pub struct Ranking<'a> {
    query: &'a LeaderboardQuery,
    character: Option<&'a Character>,
    now: Time,
    rows: Vec<LeaderboardRow>,
}

impl<'a> Ranking<'a> {
    pub fn new(query: &'a LeaderboardQuery, character: Option<&'a Character>, now: Time) -> Self {
        Self { query, character, now, rows: Vec::new() }
    }

    /// `bond` is what is stored for the character and this user.
    pub fn add(&mut self, user_id: &str, bond: Slot) {
        let state = LoadedState::open([None, Some(bond), None], self.character, self.now).state;
        self.rows.extend(row(user_id, user_id, &self.query.field, &state));
        if self.rows.len() > 2 * self.query.limit as usize {
            rank(&mut self.rows, self.query.limit);
        }
    }

    /// Each row's `user` is its id, for the host to replace with a name.
    pub fn rows(mut self) -> Vec<LeaderboardRow> {
        rank(&mut self.rows, self.query.limit);
        self.rows
    }
}

/// A user's row, without its rank. `None` if the field is a variable that has never been set for them.
pub(super) fn row(user_id: &str, user: &str, field: &str, state: &State) -> Option<LeaderboardRow> {
    let is_set = field.strip_prefix("vars.").is_none_or(|name| state.vars.contains_key(name));
    let value = state.number(field).filter(|_| is_set)?;
    Some(LeaderboardRow { rank: 0, user_id: user_id.into(), user: user.into(), value })
}

/// Keeps the highest `limit` rows and numbers them. Equal values share a rank.
pub(super) fn rank(rows: &mut Vec<LeaderboardRow>, limit: u32) {
    rows.sort_by(|one, other| other.value.total_cmp(&one.value).then_with(|| one.user_id.cmp(&other.user_id)));
    rows.truncate(limit as usize);
    let mut above = None;
    for (place, row) in (1..).zip(rows) {
        row.rank = above.filter(|(_, value)| *value == row.value).map_or(place, |(rank, _)| rank);
        above = Some((row.rank, row.value));
    }
}
