//! The action `leaderboard`.

use super::Run;
use super::firing::{Firing, StepError};
use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::engine::calls::Call;
use crate::engine::leaderboard::{rank, row};
use crate::lenient::json_number;
use crate::model::Author;
use serde_json::json;

impl Run<'_> {
    /// Keeps the top rows under `name`, if the host has fetched them. Otherwise the run stops, so that the host can.
    pub(super) fn leaderboard(
        &mut self,
        firing: &mut Firing,
        name: &str,
        field: &str,
        limit: u32,
    ) -> Result<(), StepError> {
        let event = &firing.record.event;
        let query = LeaderboardQuery {
            character_id: event.character_id.clone(),
            field: field.into(),
            // One row more is fetched, since this run may have moved the event's own user out of the top.
            limit: limit + 1,
            group_id: if event.is_in_group() { event.group_id.clone() } else { String::new() },
            conversation_id: event.conversation_id.clone(),
        };
        let Some(stored) = self.setup.answers.to_leaderboard(&query) else {
            return Err(StepError::Call(Box::new(Call::Leaderboard(query))));
        };

        // The user's own row shows what this work has changed, which is not stored yet.
        let (own, mut rows): (Vec<_>, Vec<_>) = stored.iter().cloned().partition(|row| row.user_id == event.user_id);
        let [_, bond, _] = self.setup.slots;
        let has_state = bond.is_some() || self.changes.iter().any(|change| change.field == field);
        if has_state && !event.user_id.is_empty() {
            let (given, known) = (event.text("user_name"), own.first().map_or(&event.user_id, |row| &row.user));
            rows.extend(row(&event.user_id, if given.is_empty() { known } else { &given }, field, &self.loaded.state));
        }
        rank(&mut rows, limit);

        let others = rows.iter().filter(|row| row.user_id != event.user_id);
        self.work.ranked.extend(others.map(|row| Author::of(&row.user_id, "")));
        let shown = |LeaderboardRow { rank, user_id, user, value }: &LeaderboardRow| json!({"rank": rank, "user_id": user_id, "user": user, "value": json_number(*value)});
        firing.values.insert(name.into(), rows.iter().map(shown).collect());
        Ok(())
    }
}
