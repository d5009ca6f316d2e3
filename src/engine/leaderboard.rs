//! Ranks a character's users by one number. The host supplies their stored state.

use super::custom::Call;
use super::firing::{Firing, Stop};
use super::{LoadedState, Run, Slot};
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::lenient::json_number;
use crate::model::{Author, Character, State, Time};
use serde_json::json;

/// The highest values among the users that it has been shown. It holds no more than twice the limit.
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

/// Someone for whom a variable has never been set is not ranked by it.
fn row(user_id: &str, user: &str, field: &str, state: &State) -> Option<LeaderboardRow> {
    let is_set = field.strip_prefix("vars.").is_none_or(|name| state.vars.contains_key(name));
    let value = state.number(field).filter(|_| is_set)?;
    Some(LeaderboardRow { rank: 0, user_id: user_id.into(), user: user.into(), value })
}

fn rank(rows: &mut Vec<LeaderboardRow>, limit: u32) {
    rows.sort_by(|one, other| other.value.total_cmp(&one.value).then_with(|| one.user_id.cmp(&other.user_id)));
    rows.truncate(limit as usize);
    let mut above = None;
    for (place, row) in (1..).zip(rows) {
        row.rank = above.filter(|(_, value)| *value == row.value).map_or(place, |(rank, _)| rank);
        above = Some((row.rank, row.value));
    }
}

impl Run<'_> {
    /// Names the rows if the host has fetched them, and otherwise stops the run to ask for them.
    pub(super) fn leaderboard(&mut self, firing: &mut Firing, name: &str, field: &str, limit: u32) -> Result<(), Stop> {
        let event = &firing.record.event;
        let query = LeaderboardQuery {
            character_id: event.character_id.clone(),
            field: field.into(),
            // The event's own user may have dropped out of the stored top.
            limit: limit + 1,
            group_id: event.group_id.clone(),
            conversation_id: event.conversation_id.clone(),
        };
        let Some(stored) = self.setup.answers.to_leaderboard(&query) else {
            return Err(Stop::Call(Box::new(Call::Leaderboard(query))));
        };

        // The user's own row shows what this work has changed, which is not stored yet.
        let (own, mut rows): (Vec<_>, Vec<_>) = stored.iter().cloned().partition(|row| row.user_id == event.user_id);
        let has_state = self.setup.slots[1].is_some() || self.changes.iter().any(|change| change.field == field);
        if has_state && !event.user_id.is_empty() {
            let (given, known) = (event.text("user_name"), own.first().map_or(&event.user_id, |row| &row.user));
            rows.extend(row(&event.user_id, if given.is_empty() { known } else { &given }, field, &self.loaded.state));
        }
        rank(&mut rows, limit);

        let others = rows.iter().filter(|row| row.user_id != event.user_id);
        self.work.ranked.extend(others.map(|row| Author::of(&row.user_id, "")));
        let shown = |row: &LeaderboardRow| json!({"rank": row.rank, "user_id": row.user_id, "user": row.user, "value": json_number(row.value)});
        firing.values.insert(name.into(), rows.iter().map(shown).collect());
        Ok(())
    }
}
