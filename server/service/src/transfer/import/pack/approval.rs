//! Tells which of a card's hooks could spend the owner's money or send anything out, and so arrive switched off.

use crate::library::Library;
use crate::transfer::pack::own_id;
use cuecard::engine::Rule;
use cuecard::model::{Action, Clause, Condition, Hook, Scope};
use cuecard::{Message, Problem, Registry, catalog, say, text::clip};
use std::collections::HashSet;

/// Returns what the hook can call that needs approval, if anything. It may call it through workflows, or by raising an
/// event that one of the owner's own hooks listens to.
pub fn needed(hook: &Hook, library: &Library, registry: &Registry) -> Option<Message> {
    let (mut waiting, mut raised) = (vec![hook], HashSet::new());
    while let Some(next) = waiting.pop() {
        if Clause::find(&next.conditions, &|condition| matches!(condition, Condition::Judge(_))).is_some() {
            return Some(model());
        }
        let steps = library
            .workflows_reached(next.all_actions())
            .into_iter()
            .flat_map(|workflow| Action::flatten(&workflow.steps));
        for action in next.all_actions().chain(steps) {
            if let Some(reach) = reach_of(action, registry) {
                return Some(reach);
            }
            if let Action::EmitEvent { event, .. } = action
                && raised.insert(event)
            {
                let listeners = library.rules.listening(catalog::canonical_event(event));
                waiting.extend(
                    listeners.filter(|rule| is_owners(rule, library, &hook.character_id)).map(|rule| &rule.hook),
                );
            }
        }
    }
    None
}

/// Whether a hook is the owner's, and could hear this character's events. The card's own are each approved by
/// themselves.
fn is_owners(rule: &Rule, library: &Library, character_id: &str) -> bool {
    let is_anothers = rule.hook.scope == Scope::Character && !rule.covers(library, character_id, "", "");
    !is_anothers && own_id(character_id, &rule.hook.id).is_none()
}

fn model() -> Message {
    say!("a model", "模型")
}

fn reach_of(action: &Action, registry: &Registry) -> Option<Message> {
    let is_replaced = action.newer_type().is_some_and(|kind| registry.names().any(|name| name == kind));
    match action {
        Action::Webhook { .. } => Some(say!("a webhook", " Webhook")),
        _ if is_replaced || matches!(action, Action::Custom { .. }) => Some(say!("a custom action", "自定义动作")),
        _ => (action.asks_model() || matches!(action, Action::Speak { .. })).then(model),
    }
}

pub fn notice(hook: &Hook, Message { en, zh }: &Message) -> Problem {
    let name = clip(&hook.name, 60);
    let message = say!(
        "\"{name}\" can call {en}, so it arrives switched off; check it, and switch it on if you agree",
        "“{name}”会调用{zh}，因此导入后是关闭的；请检查后再决定是否启用"
    );
    Problem::new("", "needs_approval", message)
}
