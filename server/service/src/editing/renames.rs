//! Keeps working what names a workflow, a character or a tier that is about to be renamed.

use super::calls;
use super::edit::Edit;
use crate::error::{Error, Result};
use cuecard::api::Key;
use cuecard::model::{Action, Character, Hook, NamedTier, Scope, Workflow};
use cuecard_store::tables::states;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::sync::Arc;

pub async fn workflow(edit: &mut Edit<'_>, old: &Workflow) -> Result<()> {
    let library = edit.library.clone();
    if old.name == old.id || library.workflow(&old.name).is_none_or(|named| named.id != old.id) {
        return Ok(());
    }
    let names_it = |action: &Action| matches!(action, Action::Workflow { workflow, .. } if *workflow == old.name);
    for rule in library.rules.select(|rule| rule.hook.all_actions().any(names_it)) {
        edit.save_hook(calling_by_id(&rule.hook, old)?).await?;
    }
    for caller in library.workflows.iter().filter(|caller| Action::flatten(&caller.steps).any(names_it)) {
        edit.put(&calling_by_id(caller, old)?);
    }
    Ok(())
}

fn calling_by_id<T: Serialize + DeserializeOwned>(caller: &T, called: &Workflow) -> Result<T> {
    let mut json = json!(caller);
    for call in calls::within(&json).into_iter().filter(|call| call.key == called.name) {
        if let Some(key) = json.pointer_mut(&call.path) {
            *key = called.id.as_str().into();
        }
    }
    serde_json::from_value(json).map_err(Error::internal)
}

pub async fn character(edit: &mut Edit<'_>, old: &Character) -> Result<()> {
    let (library, Character { id, name, .. }) = (edit.library.clone(), old);
    // Where state is stored under the name, a bot uses the name as an id, and that goes on working as it is.
    if library.id_for_name(name) != Some(id) || edit.store().read(states::exist_for(name)).await? {
        return Ok(());
    }
    for rule in library.rules.select(|rule| rule.hook.character_id == *name) {
        let mut hook = Hook::clone(&rule.hook);
        hook.character_id.clone_from(id);
        edit.save_hook(hook).await?;
    }
    for mut connector in library.connectors.all().into_iter().filter(|connector| connector.character_id == *name) {
        connector.character_id.clone_from(id);
        edit.put(&connector);
    }
    for mut credential in library.keys.all() {
        let before = credential.key.clone();
        let Key { character_id, character_ids, .. } = Arc::make_mut(&mut credential.key);
        character_ids.iter_mut().chain([character_id]).filter(|key| *key == name).for_each(|key| key.clone_from(id));
        if credential.key != before {
            edit.put(&credential);
        }
    }
    Ok(())
}

/// Gives a tier's new name to the hooks that ask for it by the old one. A tier is known by where it starts.
pub async fn tiers(edit: &mut Edit<'_>, old: &Character, new: &Character) -> Result<()> {
    let library = edit.library.clone();
    let has_tier = |character: &Character, field: &str, name: &str| {
        character.tiers.all_of(field).iter().any(|tier| tier.name == name)
    };
    for (field, tiers) in old.tiers.iter() {
        for was in tiers.iter().filter(|was| !has_tier(new, field, &was.name)) {
            let is_renamed = |now: &&NamedTier| now.from == was.from && !has_tier(old, field, &now.name);
            let Some(now) = new.tiers.all_of(field).iter().find(is_renamed) else { continue };
            // A hook for several characters is left alone while another of them has the old name.
            let is_shared =
                library.characters.iter().any(|other| other.id != old.id && has_tier(other, field, &was.name));
            let is_theirs = |hook: &Hook| match hook.scope {
                Scope::Character => library.character_id(&hook.character_id) == old.id,
                _ => !is_shared,
            };
            let current = edit.library.clone();
            for rule in current.rules.select(|rule| is_theirs(&rule.hook)) {
                let mut json = json!(rule.hook);
                if rename_tier(&mut json, field, &was.name, &now.name) {
                    edit.save_hook(serde_json::from_value(json).map_err(Error::internal)?).await?;
                }
            }
        }
    }
    Ok(())
}

/// Changes each `tier_is` within the JSON, and says whether there was one to change.
fn rename_tier(json: &mut Value, field: &str, old: &str, new: &str) -> bool {
    let is_field = |key: &str| key.trim_start_matches("vars.") == field.trim_start_matches("vars.");
    let asked = json.get_mut("tier_is").and_then(Value::as_object_mut).into_iter().flatten();
    let mut has_changed = false;
    for (_, name) in asked.filter(|(key, name)| is_field(key) && **name == old) {
        (*name, has_changed) = (new.into(), true);
    }
    let within: Vec<&mut Value> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    for value in within {
        has_changed |= rename_tier(value, field, old, new);
    }
    has_changed
}
