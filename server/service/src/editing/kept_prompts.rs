//! Keeps the stored injections in line with the hooks that wrote them, so that none outlives its action.

use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use cuecard::engine::injections::{Revision, written_by};
use cuecard::engine::{Owners, Slot};
use cuecard::model::Action;
use cuecard_store::tables::{states, versions};
use std::collections::{BTreeSet, HashMap};

const SLOTS_AT_ONCE: u32 = 200;

/// By the hook's id: the edits that matter to stored injections. An edit of a workflow is one of each hook that calls it.
pub fn revisions(before: &Library, after: &Library, edited_hooks: &BTreeSet<String>) -> HashMap<String, Revision> {
    let mut ids: BTreeSet<&str> = edited_hooks.iter().map(String::as_str).collect();
    if before.workflows.iter().any(|old| after.workflows.get(&old.id).is_none_or(|new| **new != *old)) {
        let callers =
            before.rules.select(|rule| rule.hook.all_actions().any(|action| matches!(action, Action::Workflow { .. })));
        ids.extend(callers.into_iter().map(|rule| rule.hook.id.as_str()));
    }
    let written =
        |library: &Library, id: &str| library.hook(id).map(|hook| written_by(hook, library)).unwrap_or_default();
    let revision = |id: &str| Revision { hook_id: id.into(), before: written(before, id), after: written(after, id) };
    ids.into_iter()
        .map(revision)
        .filter(Revision::matters)
        .map(|revision| (revision.hook_id.clone(), revision))
        .collect()
}

/// An entry for [`revise`] that drops every injection of a hook.
pub fn dropping_all(hook_id: String) -> (String, Revision) {
    (hook_id.clone(), Revision { hook_id, before: Vec::new(), after: Vec::new() })
}

pub async fn revise(service: &Service, revisions: &HashMap<String, Revision>) -> Result<()> {
    if revisions.is_empty() {
        return Ok(());
    }
    rewrite(service, |slot| {
        let writers: BTreeSet<String> = slot.prompts.iter().map(|kept| kept.injection.hook_id.clone()).collect();
        writers.iter().filter_map(|id| revisions.get(id)).for_each(|revision| revision.apply(slot));
    })
    .await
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
