//! Keeps working what names a workflow or a character that is about to be renamed, by giving it the id instead.

use super::calls;
use super::edit::Edit;
use crate::error::{Error, Result};
use cuecard::api::Key;
use cuecard::model::{Action, Character, Hook, Workflow};
use cuecard_store::tables::states;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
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
