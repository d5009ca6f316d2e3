//! What a manager holds, in a form that the host can store.

use super::{Manager, data::Data};
use crate::engine::{Rule, Rules};
use crate::model::Hook;
use crate::validate;
use serde::{Deserialize, Serialize};

/// Hooks, workflows, characters, state, once-marks, memories and lore. Store it with any serde JSON writer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// 0 in a snapshot of the first release.
    format: u32,
    hooks: Vec<Hook>,
    data: Data,
}

impl Manager {
    /// Everything that should survive a restart.
    pub fn snapshot(&self) -> Snapshot {
        let inner = self.lock();
        Snapshot { format: 2, hooks: self.hooks(), data: inner.data.clone() }
    }

    /// Takes a snapshot's contents in place of its own.
    pub fn restore(&self, snapshot: Snapshot) {
        let mut inner = self.lock();
        let mut restored = Rules::default();
        for mut hook in snapshot.hooks {
            if snapshot.format == 0 {
                let mut json = serde_json::json!(hook);
                if validate::switch_off_if_awakened(&mut json) {
                    hook = serde_json::from_value(json).unwrap_or(hook);
                }
            }
            inner.hooks_added += 1;
            restored.insert(Rule::new(hook, inner.hooks_added));
        }
        self.edit_rules(&inner, |rules| *rules = restored);
        inner.data = snapshot.data;
    }
}
