//! Webhook secrets are put away when a hook or a workflow is saved, so that no answer or export of it shows them.

use super::calls::ACTION_LISTS;
use crate::error::{Error, Result};
use crate::library::{Draft, Library, Secret};
use crate::{json, token};
use cuecard::validate::SECRET_REFERENCE;
use cuecard::{Problem, lenient, say};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// The JSON pointer and the text of each secret, or reference to one, in a hook or a workflow.
fn secrets(owner: &Value) -> Vec<(String, String)> {
    let secret = |action: String| {
        let path = format!("{action}/secret");
        let secret = lenient::text(owner.pointer(&path)?).filter(|secret| !secret.is_empty())?;
        Some((path, secret))
    };
    json::actions_of_type(owner, &ACTION_LISTS, "webhook").into_iter().filter_map(secret).collect()
}

/// Leaves a reference in place of each secret.
pub fn seal<T: Serialize + DeserializeOwned>(draft: &mut Draft, thing: T) -> Result<T> {
    let (mut json, mut is_sealed) = (json!(thing), false);
    for (path, secret) in secrets(&json).into_iter().filter(|(_, secret)| !secret.starts_with(SECRET_REFERENCE)) {
        let Some(place) = json.pointer_mut(&path) else { continue };
        let held = draft.library.secrets.find(|held| held.secret == secret).map(|held| held.reference.clone());
        let reference = held.map_or_else(|| token::random(SECRET_REFERENCE), Ok)?;
        draft.put(&Secret { reference: reference.clone(), secret });
        (*place, is_sealed) = (reference.into(), true);
    }
    if is_sealed { serde_json::from_value(json).map_err(Error::internal) } else { Ok(thing) }
}

/// Warns of references to secrets that this database does not hold, as after an import.
pub fn missing(thing: &impl Serialize, library: &Library) -> Vec<Problem> {
    let is_missing = |secret: &str| secret.starts_with(SECRET_REFERENCE) && library.secrets.get(secret).is_none();
    let warning = |(path, _): (String, String)| {
        let message = say!(
            "this webhook's secret is not stored here; enter it again",
            "这里没有保存该 Webhook 的密钥，请重新填写"
        );
        Problem::new(&path, "missing_secret", message)
    };
    secrets(&json!(thing)).into_iter().filter(|(_, secret)| is_missing(secret)).map(warning).collect()
}
