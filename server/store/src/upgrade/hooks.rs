//! Switches off the hooks that never fired because a condition's key was unknown, and that would now that it is known.

use super::Upgrade;
use crate::Result;
use crate::tables::documents::{self, Save};
use serde_json::Value;

/// The key under which such a hook names that condition, until it is switched on again.
pub const NEW_CONDITION: &str = "new_condition";
/// The conditions that format 1 did not have.
const NEWER: &[&str] = &["judge"];

pub(super) async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let bodies = sql!("SELECT body AS text FROM documents WHERE kind = 'hook' AND body <> ''").texts();
    let (bodies, version) = upgrade.store.read((bodies, documents::latest_version())).await?;
    let save = |body: &String| {
        let mut hook: Value = serde_json::from_str(body).ok()?;
        let id = hook["id"].as_str()?.to_owned();
        switch_off_if_awakened(&mut hook).then(|| Save { kind: "hook", id, body: hook.to_string() })
    };
    upgrade.commit(documents::save(bodies.iter().filter_map(save).collect(), version)).await
}

/// For a hook of format 1. Says whether it was changed.
pub fn switch_off_if_awakened(hook: &mut Value) -> bool {
    let key = newer_key(&hook["conditions"]).filter(|_| hook.get(NEW_CONDITION).is_none());
    let Some((key, fields)) = key.zip(hook.as_object_mut()) else { return false };
    fields.extend([("enabled".into(), false.into()), (NEW_CONDITION.into(), key.into())]);
    true
}

fn newer_key(conditions: &Value) -> Option<&'static str> {
    match conditions {
        Value::Array(members) => members.iter().find_map(newer_key),
        Value::Object(keys) => {
            let own = NEWER.iter().copied().find(|key| keys.contains_key(*key));
            own.or_else(|| ["all", "any", "not"].iter().filter_map(|group| keys.get(*group)).find_map(newer_key))
        }
        _ => None,
    }
}
