//! Keeps the stored injections in line with the hooks that wrote them, so that none outlives its action.

use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use cuecard::engine::injections::{Revision, written_by};
use cuecard::engine::{KeptPrompt, Owners, Slot};
use cuecard::model::Action;
use cuecard_store::tables::{states, versions};
use std::collections::{BTreeSet, HashMap};

const SLOTS_AT_ONCE: u32 = 200;

/// What one edit of the library has done that may matter to stored injections. Each set holds ids.
#[derive(Default)]
pub struct Edited {
    pub saved_hooks: BTreeSet<String>,
    /// Deleted for good.
    pub discarded_hooks: BTreeSet<String>,
    pub trashed_workflow: Option<String>,
    pub restored_workflow: Option<String>,
    pub discarded_workflows: BTreeSet<String>,
}

impl Edited {
    /// Brings the stored injections in line, once the edit has been committed.
    pub async fn revise(&self, service: &Service, before: &Library, after: &Library) -> Result<()> {
        let revisions = self.revisions(before, after);
        let has_left_trash = self.restored_workflow.is_some() || !self.discarded_workflows.is_empty();
        if revisions.is_empty() && self.discarded_hooks.is_empty() && !has_left_trash {
            return Ok(());
        }
        rewrite(service, |slot| slot.prompts.retain_mut(|kept| self.keeps(kept, &revisions, after))).await
    }

    /// By the hook's id: the edits that matter. An edit of a workflow is one of each hook that calls it.
    fn revisions(&self, before: &Library, after: &Library) -> HashMap<String, Revision> {
        let mut ids: BTreeSet<&str> = self.saved_hooks.iter().map(String::as_str).collect();
        if before.workflows.iter().any(|old| after.workflows.get(&old.id).is_none_or(|new| **new != *old)) {
            let is_call = |action: &Action| matches!(action, Action::Workflow { .. });
            let callers = before.rules.select(|rule| rule.hook.all_actions().any(is_call));
            ids.extend(callers.into_iter().map(|rule| rule.hook.id.as_str()));
        }
        let written =
            |library: &Library, id: &str| library.hook(id).map(|hook| written_by(hook, library)).unwrap_or_default();
        let revision =
            |id: &str| Revision { hook_id: id.into(), before: written(before, id), after: written(after, id) };
        ids.into_iter()
            .map(revision)
            .filter(Revision::matters)
            .map(|revision| (revision.hook_id.clone(), revision))
            .collect()
    }

    /// Updates one stored injection, and says whether it stays.
    fn keeps(&self, kept: &mut KeptPrompt, revisions: &HashMap<String, Revision>, library: &Library) -> bool {
        let KeptPrompt { injection, set_aside_with, .. } = kept;
        if self.discarded_hooks.contains(&injection.hook_id) || self.discarded_workflows.contains(set_aside_with) {
            return false;
        }
        if self.restored_workflow.as_ref() == Some(set_aside_with) {
            set_aside_with.clear();
            // Its hook may have stopped calling the workflow in the meantime.
            let writes_it = |hook| written_by(hook, library).iter().any(|written| written.key == injection.key);
            return library.hook(&injection.hook_id).map_or(true, writes_it);
        }
        let revision = revisions.get(&injection.hook_id).filter(|_| set_aside_with.is_empty());
        if revision.is_none_or(|revision| revision.follow(injection)) {
            return true;
        }
        self.trashed_workflow.as_ref().inspect(|id| set_aside_with.clone_from(id)).is_some()
    }
}

/// Passes every slot that holds injections through `change`, perhaps more than once, and stores those that it alters.
pub async fn rewrite(service: &Service, mut change: impl FnMut(&mut Slot)) -> Result<()> {
    let mut after = (String::new(), String::new());
    loop {
        let rows = service.store.read(states::with_prompts(&after, SLOTS_AT_ONCE)).await?;
        let mut writes = Vec::new();
        for row in &rows {
            let (stored, mut slot) = (row.slot()?, row.slot()?);
            change(&mut slot);
            if slot != stored {
                writes.push((versions::raise(&Owners::key(&row.character_id, &row.owner)), row.replace(&slot)));
            }
        }
        // A slot that was changed in between is read again with its page.
        let mut is_whole = true;
        for outcome in futures::future::join_all(writes.into_iter().map(|write| service.store.write(write))).await {
            is_whole &= outcome?.1 > 0;
        }
        match rows.last() {
            _ if !is_whole => {}
            Some(last) if rows.len() == SLOTS_AT_ONCE as usize => {
                after = (last.character_id.clone(), last.owner.clone())
            }
            _ => break,
        }
    }
    Ok(())
}
