//! The state, marks, memories and lore that a manager keeps in memory in place of a database.

use crate::api::{LeaderboardQuery, LeaderboardRow};
use crate::engine::leaderboard::Ranking;
use crate::engine::{Claim, Host, LoadedState, Owners, Slot, Slots, Spent, clock, injections};
use crate::model::{Character, Event, Hook, Memory, Workflow, WorldBook};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Data {
    pub workflows: BTreeMap<String, Arc<Workflow>>,
    pub slots: BTreeMap<String, Slot>,
    /// By hook, then by slot.
    pub claims: BTreeMap<String, BTreeMap<String, Vec<Claim>>>,
    pub memories: BTreeMap<String, Vec<Memory>>,
    pub world_books: BTreeMap<String, WorldBook>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub characters: BTreeMap<String, Character>,
    /// By user id. A user is listed once an event has given their name or a group.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    people: BTreeMap<String, Person>,
}

/// What a leaderboard knows of a user beside their state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Person {
    name: String,
    /// The group and conversation ids of the chats that they have taken part in.
    groups: BTreeSet<(String, String)>,
}

pub(super) fn key(character_id: &str, owner: &str) -> String {
    format!("{character_id}\u{1F}{owner}")
}

impl Data {
    pub fn slots(&self, character_id: &str, owners: &Owners) -> Slots {
        owners.all().map(|owner| self.slots.get(&key(character_id, owner)).cloned())
    }

    pub fn load(&self, character_id: &str, owners: &Owners) -> LoadedState {
        LoadedState::open(self.slots(character_id, owners), self.characters.get(character_id), clock::now())
    }

    pub fn note_person(&mut self, event: &Event) {
        let name = event.text("user_name");
        if event.user_id.is_empty() || name.is_empty() && event.group_id.is_empty() {
            return;
        }
        let person = self.people.entry(event.user_id.clone()).or_default();
        if !name.is_empty() {
            person.name = crate::text::clip(&name, 200);
        }
        person
            .groups
            .extend((!event.group_id.is_empty()).then(|| (event.group_id.clone(), event.conversation_id.clone())));
    }

    pub fn rank(&self, query: &LeaderboardQuery) -> Vec<LeaderboardRow> {
        let mut ranking = Ranking::new(query, self.characters.get(&query.character_id), clock::now());
        let (prefix, group) =
            (key(&query.character_id, Owners::USER_BOND), (query.group_id.clone(), query.conversation_id.clone()));
        let bonds =
            self.slots.range(prefix.clone()..).map_while(|(key, slot)| Some((key.strip_prefix(&prefix)?, slot)));
        for (user_id, slot) in bonds {
            if query.group_id.is_empty()
                || self.people.get(user_id).is_some_and(|person| person.groups.contains(&group))
            {
                ranking.add(user_id, slot.clone());
            }
        }
        let mut rows = ranking.rows();
        for row in &mut rows {
            if let Some(person) = self.people.get(&row.user_id).filter(|person| !person.name.is_empty()) {
                row.user.clone_from(&person.name);
            }
        }
        rows
    }

    pub fn save(&mut self, character_id: &str, owners: &Owners, slots: Slots) {
        for (owner, slot) in owners.all().into_iter().zip(slots) {
            self.slots.extend(slot.map(|slot| (key(character_id, owner), slot)));
        }
    }

    /// Brings the injections that a hook has stored in line with its edit or, given no new hook, its removal.
    pub fn revise_injections(&mut self, old: &Hook, new: Option<&Hook>) {
        let revision = injections::Revision {
            hook_id: old.id.clone(),
            before: injections::written_by(old, self),
            after: new.map(|new| injections::written_by(new, self)).unwrap_or_default(),
        };
        self.slots.values_mut().for_each(|slot| revision.apply(slot));
    }

    pub fn workflow(&self, key: &str) -> Option<&Arc<Workflow>> {
        self.workflows.get(key).or_else(|| self.workflows.values().find(|workflow| workflow.name == key))
    }
}

impl Host for Data {
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>> {
        Data::workflow(self, key).cloned()
    }

    fn claims(&self, claim: &Claim) -> Spent {
        let made = self.claims.get(&claim.hook_id).and_then(|slots| slots.get(&claim.slot));
        Spent::by(made.into_iter().flatten(), claim)
    }

    fn has_jobs(&self) -> bool {
        false
    }
}
