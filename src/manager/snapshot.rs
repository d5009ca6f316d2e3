//! What a manager holds, in a form that the host can store.

use super::Manager;
use crate::engine::{Claim, Host, LoadedState, Owners, Rule, Rules, Slot, Slots, Spent, clock, injections};
use crate::model::{Hook, Memory, Workflow, WorldBook};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

/// Hooks, workflows, state, once-marks, memories and lore. Store it with any serde JSON writer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    hooks: Vec<Hook>,
    data: Data,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Data {
    pub workflows: BTreeMap<String, Arc<Workflow>>,
    pub slots: BTreeMap<String, Slot>,
    /// By hook, then by slot.
    pub claims: BTreeMap<String, BTreeMap<String, Vec<Claim>>>,
    pub memories: BTreeMap<String, Vec<Memory>>,
    pub world_books: BTreeMap<String, WorldBook>,
}

pub(super) fn key(character_id: &str, owner: &str) -> String {
    format!("{character_id}\u{1F}{owner}")
}

impl Data {
    pub fn slots(&self, character_id: &str, owners: &Owners) -> Slots {
        owners.all().map(|owner| self.slots.get(&key(character_id, owner)).cloned())
    }

    pub fn load(&self, character_id: &str, owners: &Owners) -> LoadedState {
        LoadedState::open(self.slots(character_id, owners), None, clock::now())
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
        let committed = made.into_iter().flatten().filter(|made| made.at >= claim.since).count() as u64;
        Spent { committed, reserved: 0 }
    }

    fn has_jobs(&self) -> bool {
        false
    }
}

impl Manager {
    /// Everything that should survive a restart.
    pub fn snapshot(&self) -> Snapshot {
        let inner = self.lock();
        Snapshot { hooks: self.hooks(), data: inner.data.clone() }
    }

    /// Takes a snapshot's contents in place of its own.
    pub fn restore(&self, snapshot: Snapshot) {
        let mut inner = self.lock();
        let mut restored = Rules::default();
        for hook in snapshot.hooks {
            inner.hooks_added += 1;
            restored.insert(Rule::new(hook, inner.hooks_added));
        }
        self.edit_rules(&inner, |rules| *rules = restored);
        inner.data = snapshot.data;
    }
}
