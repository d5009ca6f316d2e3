//! How NekoBot's characters stand with their users, and how they feel in each chat.

use super::folder::{RELATIONSHIPS, STATES};
use super::times::WrittenTime;
use super::{Converted, ids, items, text};
use cuecard::api::Who;
use cuecard::imported::is_blank;
use cuecard::model::{Stat, StatePatch};
use cuecard::{Problem, lenient, make, say, validate};
use serde_json::Value;
use std::collections::BTreeMap;

/// A relationship or, with a conversation id, a mood.
pub struct Feeling {
    pub who: Who,
    pub values: StatePatch,
    pub updated_at: Option<WrittenTime>,
}

impl Converted {
    pub(super) fn add_relationships(&mut self, file: &Value) {
        let mut found = Vec::new();
        for (key, written) in items(file) {
            let read = self.ids(&key, written, "target_id").and_then(|(character_id, target)| {
                let who = make!(Who { character_id, user_id: ids::user_id(&target) });
                feeling(who, written, true)
            });
            found
                .extend(self.or_refuse(&key, read.map_err(|problem| problem.under(&format!("{RELATIONSHIPS}/{key}")))));
        }
        let merged = self.keep_latest(found, |who| &who.user_id);
        let message = say!(
            "{merged} older relationships of users who have a newer one",
            "{merged} 份旧的关系（同一用户有更新的一份）"
        );
        self.warn_left_behind(merged, RELATIONSHIPS, message);
    }

    pub(super) fn add_states(&mut self, file: &Value) {
        let mut found = Vec::new();
        for (key, written) in items(file) {
            let read = self.ids(&key, written, "scope_id").and_then(|(character_id, scope)| {
                let ids::Scope { conversation_id, user_id } = ids::scope(&scope);
                feeling(make!(Who { character_id, user_id, conversation_id }), written, false)
            });
            found.extend(self.or_refuse(&key, read.map_err(|problem| problem.under(&format!("{STATES}/{key}")))));
        }
        let merged = self.keep_latest(found, |who| &who.conversation_id);
        let message = say!(
            "{merged} moods, because a chat has one mood here, and it took the latest",
            "{merged} 份心情：这里每个会话只有一份心情，已采用最新的"
        );
        self.warn_left_behind(merged, STATES, message);
        for field in ["scene", "personality_evolution"] {
            let count = items(file).filter(|(_, state)| !is_blank(&state[field])).count();
            self.warn_left_behind(count, STATES, say!("the {field} of {count} states", "{count} 份状态里的 {field}"));
        }
    }

    /// Returns the character's id and the id in the field `other`. Where a field is missing, its id is taken from the
    /// key, which joins both with `::`.
    fn ids(&self, key: &str, written: &Value, other: &str) -> Result<(String, String), Problem> {
        let (first, second) = key.split_once("::").unwrap_or_default();
        let id = |field: &str, in_key: &str| {
            let id = Some(text(&written[field])).filter(|id| !id.is_empty()).unwrap_or_else(|| in_key.into());
            if id.is_empty() {
                return Err(Problem::new(&format!("/{field}"), "required", say!("{field} is missing", "缺少 {field}")));
            }
            validate::id(&format!("/{field}"), &id).map(|()| id)
        };
        Ok((self.character_id(&id("character_id", first)?.into()), id(other, second)?))
    }

    /// Adds the latest for each character and owner, and returns how many that leaves out.
    fn keep_latest(&mut self, mut found: Vec<Feeling>, owner: fn(&Who) -> &String) -> usize {
        let total = found.len();
        found.sort_by_key(|feeling| feeling.updated_at);
        let keyed = found.into_iter().map(|it| ((it.who.character_id.clone(), owner(&it.who).clone()), it));
        let latest = BTreeMap::from_iter(keyed);
        let left_out = total - latest.len();
        self.feelings.extend(latest.into_values());
        left_out
    }
}

fn feeling(who: Who, written: &Value, is_relationship: bool) -> Result<Feeling, Problem> {
    let mood = Some(text(&written["mood"])).filter(|mood| !mood.is_empty() && !is_relationship);
    let mut values = make!(StatePatch { mood });
    for &stat in Stat::ALL.iter().filter(|stat| stat.is_relationship() == is_relationship) {
        let value: Option<f64> =
            lenient::read(written[stat.key()].clone()).map_err(|it| it.under(&format!("/{}", stat.key())))?;
        values.set(stat, value.map(|value| value.clamp(0.0, stat.max())));
    }
    let updated_at =
        WrittenTime::read(&written["updated_at"]).or_else(|| WrittenTime::read(&written["last_active_at"]));
    Ok(Feeling { who, values, updated_at })
}
