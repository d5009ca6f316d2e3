//! The prompt stack: the same key replaces, empty content removes, and lower priority comes first.

use super::{Rules, Standing, Work};
use crate::model::{Injection, PromptScope};
use serde::{Deserialize, Serialize};

/// Applies injections in turn, and orders what is left.
pub fn stack<'a>(injections: impl IntoIterator<Item = &'a Injection>) -> Vec<Injection> {
    let mut stack = Vec::new();
    injections.into_iter().for_each(|injection| put(&mut stack, &injection.key, Some(injection)));
    stack.sort_by_key(|injection| injection.priority);
    stack
}

fn put(list: &mut Vec<Injection>, key: &str, injection: Option<&Injection>) {
    match (list.iter().position(|held| held.key == key), injection.filter(|new| !new.content.trim().is_empty())) {
        (Some(place), Some(new)) => list[place] = new.clone(),
        (Some(place), None) => _ = list.remove(place),
        (None, new) => list.extend(new.cloned()),
    }
}

/// A stored injection that a turn replaced, added or used up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Displaced {
    scope: PromptScope,
    key: String,
    old: Option<Injection>,
    new: Option<Injection>,
}

impl Standing {
    /// The stored injections whose hook is still enabled. Those left for the next turn count only `in_turn`.
    pub fn kept<'a>(&'a self, rules: &'a Rules, in_turn: bool) -> impl Iterator<Item = &'a Injection> {
        let live = |injection: &&Injection| rules.get(&injection.hook_id).is_some_and(|rule| rule.hook.enabled);
        self.global
            .prompts
            .iter()
            .chain(&self.scene.prompts)
            .filter(move |kept| in_turn || kept.scope != PromptScope::Turn)
            .filter(live)
    }

    /// Stores the injections that outlive this work, and drops those with the `used` keys, which waited for it.
    pub fn keep(&mut self, work: &Work, used: &[String]) -> Vec<Displaced> {
        let mut displaced = Vec::new();
        for key in used {
            displaced.extend(self.replace(PromptScope::Turn, key, None));
        }
        let early = work.injections.iter().map(|injection| (injection, false));
        for (injection, late) in early.chain(work.late_injections.iter().map(|injection| (injection, true))) {
            let scopes = [PromptScope::Turn, PromptScope::Session, PromptScope::Global].into_iter();
            if injection.content.trim().is_empty() {
                displaced.extend(scopes.filter_map(|scope| self.replace(scope, &injection.key, None)));
            } else if late || injection.scope != PromptScope::Turn {
                let narrower = scopes.take_while(|scope| *scope != injection.scope);
                displaced.extend(narrower.filter_map(|scope| self.replace(scope, &injection.key, None)));
                displaced.extend(self.replace(injection.scope, &injection.key, Some(injection.clone())));
            }
        }
        displaced
    }

    /// Reverses [`Self::keep`], except where someone else has since written the same key.
    pub fn restore(&mut self, displaced: &[Displaced]) {
        for Displaced { scope, key, old, new } in displaced.iter().rev() {
            if self.list(*scope).iter().find(|held| held.scope == *scope && held.key == *key) == new.as_ref() {
                self.replace(*scope, key, old.clone());
            }
        }
    }

    fn list(&mut self, scope: PromptScope) -> &mut Vec<Injection> {
        if scope == PromptScope::Global { &mut self.global.prompts } else { &mut self.scene.prompts }
    }

    fn replace(&mut self, scope: PromptScope, key: &str, new: Option<Injection>) -> Option<Displaced> {
        let list = self.list(scope);
        let place = list.iter().position(|held| held.scope == scope && held.key == key);
        let old = place.map(|place| list.remove(place));
        if let Some(new) = &new {
            list.insert(place.unwrap_or(list.len()), new.clone());
        }
        (old != new).then(|| Displaced { scope, key: key.into(), old, new })
    }
}
