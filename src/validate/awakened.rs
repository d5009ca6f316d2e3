//! Hooks of the first release that never fired because a condition's key was unknown, and would now that it is known.

use crate::catalog::{GROUP_KEYS, NEWER_CONDITIONS};
use serde_json::Value;

/// The key under which such a hook names that condition, until it is switched on again.
pub const NEW_CONDITION: &str = "new_condition";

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
            let own = NEWER_CONDITIONS.iter().copied().find(|key| keys.contains_key(*key));
            own.or_else(|| GROUP_KEYS.iter().filter_map(|group| keys.get(*group)).find_map(newer_key))
        }
        _ => None,
    }
}
