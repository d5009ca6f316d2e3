//! The prompt stack: the same key replaces, empty content removes, and lower priority comes first.

use super::paths::{SPENT_PATH, branch_path};
use super::{Host, KeptPrompt, LoadedState, MAX_CHAIN_DEPTH, Rules, Setup, Slot, Work};
use crate::model::{Action, Author, Hook, Injection, PromptScope};
use serde::{Deserialize, Serialize};

/// Workflows that call workflows multiply, so the search for injections follows no more of them past this many finds.
const MAX_FOUND: usize = 1000;

/// Applies injections in turn, and orders what is left.
pub fn stack<'a>(injections: impl IntoIterator<Item = &'a Injection>) -> Vec<Injection> {
    let mut stack: Vec<Injection> = Vec::new();
    for injection in injections {
        let is_removal = injection.content.trim().is_empty();
        match stack.iter().position(|held| held.key == injection.key) {
            Some(place) if is_removal => _ = stack.remove(place),
            Some(place) => stack[place] = injection.clone(),
            None if is_removal => {}
            None => stack.push(injection.clone()),
        }
    }
    stack.sort_by_key(|injection| injection.priority);
    stack
}

/// A stored injection that a turn replaced, added or used up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Displaced {
    pub scope: PromptScope,
    pub key: String,
    pub old: Option<KeptPrompt>,
    pub new: Option<KeptPrompt>,
}

impl LoadedState {
    /// The stored injections whose hook is still enabled. Those that wait for the next turn are included only if
    /// `in_turn` is set.
    pub fn kept<'a>(&'a self, rules: &'a Rules, in_turn: bool) -> impl Iterator<Item = &'a Injection> {
        self.global
            .prompts
            .iter()
            .chain(&self.scene.prompts)
            .filter(|kept| kept.set_aside_with.is_empty())
            .map(|kept| &kept.injection)
            .filter(move |kept| in_turn || kept.scope != PromptScope::Turn)
            .filter(|kept| rules.get(&kept.hook_id).is_some_and(|rule| rule.hook.enabled))
    }

    /// The users or conversations in which the stored injections were made.
    pub fn prompt_authors(&self) -> impl Iterator<Item = &Author> {
        self.global.prompts.iter().chain(&self.scene.prompts).filter_map(|kept| kept.author.as_ref())
    }

    /// Stores the injections that outlive this run, and drops the waiting ones that its prompt has `used`. Returns each
    /// replacement, so that it can be taken back.
    pub(super) fn keep(&mut self, work: &Work, author: &Author, used: &[String]) -> Vec<Displaced> {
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
                let author = Some(author.clone());
                let kept = KeptPrompt { injection: injection.clone(), author, set_aside_with: String::new() };
                displaced.extend(self.replace(injection.scope, &injection.key, Some(kept)));
            }
        }
        displaced
    }

    /// Reverses [`Self::keep`], except where someone else has since written the same key.
    pub fn take_back_prompts(&mut self, displaced: &[Displaced], setup: &Setup) {
        for Displaced { scope, key, old, new } in displaced.iter().rev() {
            if self.list(*scope).iter().find(|held| held.is(*scope, key)) == new.as_ref() {
                self.replace(*scope, key, old.clone().filter(|old| old.is_still_written(setup)));
            }
        }
    }

    /// Stores again what [`Self::take_back_prompts`] removed. Returns what that replaces this time.
    pub fn put_back_prompts(&mut self, displaced: &[Displaced], setup: &Setup) -> Vec<Displaced> {
        let current = displaced.iter().filter(|was| was.new.as_ref().is_none_or(|new| new.is_still_written(setup)));
        current.filter_map(|was| self.replace(was.scope, &was.key, was.new.clone())).collect()
    }

    fn list(&mut self, scope: PromptScope) -> &mut Vec<KeptPrompt> {
        if scope == PromptScope::Global { &mut self.global.prompts } else { &mut self.scene.prompts }
    }

    fn replace(&mut self, scope: PromptScope, key: &str, new: Option<KeptPrompt>) -> Option<Displaced> {
        let list = self.list(scope);
        let place = list.iter().position(|held| held.is(scope, key));
        let old = place.map(|place| list.remove(place));
        if let Some(new) = &new {
            list.insert(place.unwrap_or(list.len()), new.clone());
        }
        (old != new).then(|| Displaced { scope, key: key.into(), old, new })
    }
}

impl KeptPrompt {
    fn is(&self, scope: PromptScope, key: &str) -> bool {
        self.injection.scope == scope && self.injection.key == key
    }

    /// Whether its action is still in its hook. An edit of the hook does not reach the copies in turns' effects.
    fn is_still_written(&self, setup: &Setup) -> bool {
        let Injection { hook_id, key, content, .. } = &self.injection;
        let could_give_it = |template: &str| match template.split_once('{') {
            Some((start, _)) => content.trim_start().starts_with(start.trim()),
            None => template.trim() == content.trim(),
        };
        let writes_it = |written: &Injection| written.key == *key && could_give_it(&written.content);
        setup.rules.get(hook_id).is_none_or(|rule| written_by(&rule.hook, setup.host).iter().any(writes_it))
    }
}

/// The key of an injection that names none. `path` is the action's place in the hook, such as `2` or `2.0`.
pub(super) fn default_key(hook_id: &str, path: &str) -> String {
    format!("{hook_id}:{path}")
}

/// Every `prompt_inject` that a hook can reach, through its workflows too, under the key that it would store.
pub fn written_by(hook: &Hook, host: &dyn Host) -> Vec<Injection> {
    /// `parent` is what the actions' paths start with, and `workflows` are those that led to them.
    fn collect(hook: &Hook, actions: &[Action], host: &dyn Host, parent: &str, workflows: &[String]) -> Vec<Injection> {
        let mut found = Vec::new();
        for (index, action) in actions.iter().enumerate() {
            let path = format!("{parent}{index}");
            match action {
                Action::PromptInject(injection) if injection.key.is_empty() => {
                    found.push(Injection { key: default_key(&hook.id, &path), ..injection.clone() });
                }
                Action::PromptInject(injection) => found.push(injection.clone()),
                Action::If(branch) => {
                    let side = |holds| collect(hook, branch.side(holds), host, &branch_path(&path, holds), workflows);
                    found.extend([true, false].into_iter().flat_map(side));
                }
                Action::Workflow { workflow } if workflows.len() < MAX_CHAIN_DEPTH && found.len() < MAX_FOUND => {
                    if let Some(called) = host.workflow(workflow).filter(|called| !workflows.contains(&called.id)) {
                        let workflows = [workflows, std::slice::from_ref(&called.id)].concat();
                        found.extend(collect(hook, &called.steps, host, &format!("{path}."), &workflows));
                    }
                }
                _ => {}
            }
        }
        found
    }
    let lists = [(&hook.actions, "")].into_iter().chain(hook.when_spent.iter().map(|actions| (actions, SPENT_PATH)));
    lists.filter(|_| hook.enabled).flat_map(|(actions, parent)| collect(hook, actions, host, parent, &[])).collect()
}

/// What an edit of a hook, or of a workflow that it calls, means for the injections that the hook has stored.
pub struct Revision {
    pub hook_id: String,
    /// What [`written_by`] finds for the hook before the edit, and after it.
    pub before: Vec<Injection>,
    pub after: Vec<Injection>,
}

impl Revision {
    /// Whether anything that is stored could be affected.
    pub fn matters(&self) -> bool {
        self.before.iter().any(|was| !self.after.contains(was))
    }

    /// Drops the injections whose action was removed or reworded, and follows those whose action has only moved.
    pub fn apply(&self, slot: &mut Slot) {
        slot.prompts.retain_mut(|kept| kept.injection.hook_id != self.hook_id || self.follow(&mut kept.injection));
    }

    /// Gives one of the hook's stored injections the key that its action now has. Returns false if that action is gone.
    pub fn follow(&self, injection: &mut Injection) -> bool {
        let sources = self.before.iter().filter(|was| was.key == injection.key);
        let successors = sources
            .flat_map(|was| self.after.iter().filter(|now| now.content == was.content && now.scope == was.scope));
        let Some(successor) = successors.min_by_key(|now| now.key != injection.key) else { return false };
        injection.key.clone_from(&successor.key);
        true
    }
}
