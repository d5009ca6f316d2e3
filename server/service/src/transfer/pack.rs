//! What a card holds under `extensions.cuecard`: the rules that make its character a bot. `share` writes it, and
//! `import::pack` reads it.

use cuecard::model::Object;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const VERSION: u32 = 1;
/// The fields of a character that belong to the card's rules, and so are replaced by a newer version's.
pub const NUMBERS: [&str; 2] = ["variables", "tiers"];
/// The fields that a new character starts with, and that are its owner's from then on. None of them spends anything.
pub const SETTINGS: [&str; 9] = [
    "aliases",
    "initial_state",
    "decay",
    "daily_gain_cap",
    "self_report",
    "self_report_cap",
    "language",
    "time_aware",
    "initiative",
];

/// Each thing is written as the API takes it, under an id that holds within the card.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pack {
    pub version: u32,
    /// What a `character_id` condition calls the card's own character.
    pub character_id: String,
    pub hooks: Vec<Value>,
    pub workflows: Vec<Value>,
    pub books: Vec<Value>,
    /// [`NUMBERS`] and [`SETTINGS`].
    #[serde(flatten)]
    pub fields: Object,
}

/// Returns the id under which a thing that the card calls `own` is stored. It starts with the character's id, so no
/// card can name another character's thing.
pub fn bound_id(character_id: &str, own: &str) -> String {
    format!("{character_id}.card.{}", own.replace(['.', '/'], "-"))
}

/// What the character's card calls the thing with this id, if it came with that card.
pub fn own_id<'a>(character_id: &str, id: &'a str) -> Option<&'a str> {
    id.strip_prefix(character_id)?.strip_prefix(".card.").filter(|own| !own.contains('.'))
}

/// Changes each action of a type in a hook or a workflow, those in branches too.
pub fn edit_actions(rule: &mut Value, kind: &str, mut edit: impl FnMut(&mut Object)) {
    for path in crate::json::actions_of_type(rule, &["actions", "when_spent", "steps"], kind) {
        rule.pointer_mut(&path).and_then(Value::as_object_mut).into_iter().for_each(&mut edit);
    }
}

/// Takes the id or name out of a `workflow` action, under either spelling.
pub fn take_workflow_key(action: &mut Object) -> String {
    let keys = ["workflow_id", "workflow"].map(|key| action.shift_remove(key));
    let keys = keys.iter().flatten().filter_map(cuecard::lenient::text);
    keys.map(|key| key.trim().to_owned()).find(|key| !key.is_empty()).unwrap_or_default()
}
