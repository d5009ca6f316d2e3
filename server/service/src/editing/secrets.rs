//! Webhook secrets are put away when a hook or a workflow is saved, so that no answer or export of it shows them.

use crate::error::{Error, Result};
use crate::library::{Draft, Secret};
use crate::{json, token};
use cuecard::validate::SECRET_REFERENCE;
use cuecard::{Problem, lenient, say};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

/// Leaves a reference in place of each secret among the actions in these fields. Warns of references to secrets that
/// this database does not hold.
pub fn seal<T: Serialize + DeserializeOwned>(
    draft: &mut Draft,
    thing: T,
    fields: &[&str],
    warnings: &mut Vec<Problem>,
) -> Result<T> {
    let (mut json, mut is_sealed) = (json!(thing), false);
    for path in json::actions_of_type(&json, fields, "webhook") {
        let Some(place) = json.pointer_mut(&format!("{path}/secret")) else { continue };
        let Some(secret) = lenient::text(place).filter(|secret| !secret.is_empty()) else { continue };
        if !secret.starts_with(SECRET_REFERENCE) {
            let held = draft.library.secrets.find(|held| held.secret == secret).map(|held| held.reference.clone());
            let reference = held.map_or_else(|| token::random(SECRET_REFERENCE), Ok)?;
            draft.put(&Secret { reference: reference.clone(), secret });
            (*place, is_sealed) = (reference.into(), true);
        } else if draft.library.secrets.get(&secret).is_none() {
            let message = say!(
                "this webhook's secret is not stored here; enter it again",
                "这里没有保存该 Webhook 的密钥，请重新填写"
            );
            warnings.push(Problem::new(&format!("{path}/secret"), "missing_secret", message));
        }
    }
    if is_sealed { serde_json::from_value(json).map_err(Error::internal) } else { Ok(thing) }
}
