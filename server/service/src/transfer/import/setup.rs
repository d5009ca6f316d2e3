//! Takes an export's settings, models, connectors, keys and secrets, as far as the importer's [`Access`] goes.

use super::export_file::Setup;
use crate::editing::Edit;
use crate::library::Secret;
use crate::transfer::terms::Access;
use crate::{client, connectors, json, settings};
use cuecard::api::{Connector, Model};
use cuecard::model::Object;
use cuecard::{Problem, say};
use serde_json::{Value, json};

/// The settings that have no say in where users' words are sent.
const PUBLIC: [&str; 5] = ["timezone", "llm_timeout_s", "retention_days", "retention_rows", "transcript_days"];
/// Lowering one of these deletes what is stored.
const RETENTION: [&str; 3] = ["retention_days", "retention_rows", "transcript_days"];

/// `is_in_use` says whether the server had history of its own before the import.
pub fn save(edit: &mut Edit, setup: &Setup, access: Access, is_in_use: bool) -> Vec<Problem> {
    save_secrets(edit, &setup.secrets);
    let (mut changes, mut warnings) = (setup.settings.clone(), Vec::new());
    if access == Access::Full {
        for key in &setup.keys {
            if edit.library.keys.get(&key.hash).is_none_or(|held| held.key != key.key) {
                edit.put(key);
            }
        }
        setup.models.iter().for_each(|model| save_model(edit, model));
        for connector in &setup.connectors {
            changed_connector(edit, connector).iter().for_each(|changed| edit.put(changed));
        }
    } else {
        warnings = keep_public(edit, setup, &mut changes, is_in_use);
    }
    let stored = edit.library.overrides.all().pop().unwrap_or_default().0;
    if changes.iter().any(|(key, value)| stored.get(key).unwrap_or(&Value::Null) != value) {
        settings::change_in(edit, changes);
    }
    warnings
}

pub fn save_secrets(edit: &mut Edit, secrets: &[Secret]) {
    for secret in secrets {
        if edit.library.secrets.get(&secret.reference).is_none() {
            edit.put(secret);
        }
    }
}

fn save_model(edit: &mut Edit, model: &Model) {
    let model = with_held_key(edit, model);
    if edit.library.models.get(&model.id).is_none_or(|held| **held != model) {
        edit.put(&model);
    }
}

/// The API's export has no keys, which must not remove those that are here. A key never moves to another host.
fn with_held_key(edit: &Edit, model: &Model) -> Model {
    let mut model = model.clone();
    let held = edit.library.models.get(&model.id).filter(|held| client::same_origin(&held.url, &model.url));
    if let Some(held) = held.filter(|_| model.key.is_empty()) {
        (model.key, model.has_key) = (held.key.clone(), held.has_key);
    }
    model
}

/// The connector with the token that it has here, if it came without one. Nothing if that is how it is stored.
fn changed_connector(edit: &Edit, connector: &Connector) -> Option<Connector> {
    let (mut connector, held) = (connector.clone(), edit.library.connectors.get(&connector.id));
    if let Some(held) = held {
        connectors::keep_token(&mut connector, held);
    }
    held.is_none_or(|held| **held != connector).then_some(connector)
}

/// Removes the changes that the API may not make, and names what is left out that would have made a difference.
fn keep_public(edit: &Edit, setup: &Setup, changes: &mut Object, is_in_use: bool) -> Vec<Problem> {
    let (in_force, mut warnings) = (json::object(json!(edit.library.settings)), Vec::new());
    let differs =
        |model: &Model| edit.library.models.get(&model.id).is_none_or(|held| **held != with_held_key(edit, model));
    let redirects =
        changes.iter().any(|(key, value)| !PUBLIC.contains(&key.as_str()) && in_force.get(key) != Some(value));
    if redirects || !setup.keys.is_empty() || setup.models.iter().any(differs) {
        let message = say!(
            "keys, models and the models' settings were left out; only `cuecard import` takes them",
            "密钥、模型及模型设置未导入：只有 `cuecard import` 命令会导入它们"
        );
        warnings.push(Problem::new("", "left_out", message));
    }
    if setup.connectors.iter().any(|connector| changed_connector(edit, connector).is_some()) {
        let message = say!(
            "connections to platforms were left out; only `cuecard import` takes them",
            "平台接入未导入：只有 `cuecard import` 命令会导入它们"
        );
        warnings.push(Problem::new("/connectors", "left_out", message));
    }
    changes.retain(|key, _| PUBLIC.contains(&key.as_str()));

    for key in RETENTION.into_iter().filter(|_| is_in_use) {
        let here = &in_force[key];
        if changes.get(key).is_some_and(|value| value.as_u64() < here.as_u64()) {
            changes.shift_remove(key);
            let message = say!(
                "{key} stays at {here}, since the file's lower value would delete history here; change it in Settings",
                "{key} 仍为 {here}：文件中较小的值会删除这里的历史记录；如需修改，请到“设置”"
            );
            warnings.push(Problem::new(&format!("/settings/{key}"), "left_out", message));
        }
    }
    warnings
}
