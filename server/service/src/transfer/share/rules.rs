//! Chooses the hooks and workflows that travel with a character, and takes out of them what is private.

use crate::json;
use crate::library::Library;
use crate::transfer::pack::{edit_actions, own_id, take_workflow_key};
use cuecard::lenient;
use cuecard::model::{Action, Attribute, Character, Clause, Condition, Hook, Logic, Scope, Workflow};
use serde_json::{Value, json};

/// Stands where a webhook's URL was. The domain is reserved, and leads nowhere.
const NO_URL: &str = "https://example.invalid/your-webhook";
/// What says where and when a hook was stored.
const LOCAL_FIELDS: [&str; 7] =
    ["scope", "character_id", "user_id", "conversation_id", "revision", "created_at", "updated_at"];

/// Returns the id to write into the card. A thing that came with a card gets back the id that it had there.
pub fn id_in_card(character: &Character, id: &str) -> String {
    let in_game = || id.strip_prefix(&character.id)?.strip_prefix('.');
    own_id(&character.id, id).or_else(in_game).unwrap_or(id).into()
}

/// The hooks, oldest first, and the workflows that they reach.
pub fn of(library: &Library, character: &Character) -> (Vec<Value>, Vec<Value>) {
    let mut own = library.rules.select(|rule| is_of(&rule.hook, library, character) && !is_personal(&rule.hook));
    own.sort_by_key(|rule| (rule.hook.created_at, rule.order));
    let (mut hooks, mut workflows) = (Vec::new(), Vec::<&Workflow>::new());
    for hook in own.into_iter().map(|rule| &rule.hook) {
        let reached = library.workflows_reached(hook.all_actions());
        if reached.iter().any(|workflow| Action::flatten(&workflow.steps).any(branches_on_someone)) {
            continue;
        }
        for workflow in reached {
            workflows.extend(workflows.iter().all(|listed| listed.id != workflow.id).then_some(workflow));
        }
        let mut fields = json::object(json!(hook));
        fields.retain(|key, _| !LOCAL_FIELDS.contains(&key.as_str()) && !hook.extra.contains_key(key));
        hooks.push(public(fields.into(), library, character));
    }
    let workflow = |workflow: &Workflow| {
        let mut json = public(json!(workflow), library, character);
        json["name"] = workflow.name.strip_prefix(&format!("{}: ", character.name)).unwrap_or(&workflow.name).into();
        json
    };
    (hooks, workflows.into_iter().map(workflow).collect())
}

/// Whether the hook is for this character alone, by its scope or by a condition.
fn is_of(hook: &Hook, library: &Library, character: &Character) -> bool {
    let is_it = |key: &str| library.id_for_name(key).unwrap_or(key) == character.id;
    let names_it = |clause: &Clause| matches!(&clause.condition, Condition::Is(Attribute::Character, id) if is_it(id));
    match hook.scope {
        Scope::Character if !hook.character_id.is_empty() => is_it(&hook.character_id),
        _ => hook.condition_logic == Logic::And && hook.conditions.iter().any(names_it),
    }
}

/// Whether the hook names a user or a conversation, or may.
fn is_personal(hook: &Hook) -> bool {
    !(hook.user_id.is_empty() && hook.conversation_id.is_empty())
        || names_someone(&hook.conditions)
        || hook.all_actions().any(branches_on_someone)
}

fn names_someone(clauses: &[Clause]) -> bool {
    let does = |condition: &Condition| match condition {
        Condition::Is(attribute, _) => matches!(attribute, Attribute::User | Attribute::Conversation),
        Condition::Expr(expression) => expression.contains("user_id") || expression.contains("conversation_id"),
        // An unknown condition never holds, and may be a misspelt `user_id`.
        Condition::Unknown => true,
        _ => false,
    };
    Clause::find(clauses, &does).is_some()
}

fn branches_on_someone(action: &Action) -> bool {
    matches!(action, Action::If(branch) if names_someone(&branch.conditions))
}

/// Returns a hook or a workflow with the ids that it has within the card, and with a placeholder for each webhook.
fn public(mut rule: Value, library: &Library, character: &Character) -> Value {
    rule["id"] = id_in_card(character, rule["id"].as_str().unwrap_or_default()).into();
    edit_actions(&mut rule, "webhook", |action| *action = json::object(json!({"type": "webhook", "url": NO_URL})));
    edit_actions(&mut rule, "workflow", |action| {
        let key = take_workflow_key(action);
        let id = library.workflow(&key).map_or(&key, |workflow| &workflow.id);
        action.insert("workflow_id".into(), id_in_card(character, id).into());
    });
    edit_actions(&mut rule, "world_book_add", |action| {
        if let Some(id) = action.get_mut("book_id") {
            *id = id_in_card(character, lenient::text(id).unwrap_or_default().trim()).into();
        }
    });
    rule
}
