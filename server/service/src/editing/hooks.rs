//! What only hooks have: a searched list, a switch and revisions.

use super::collections::{self, Saved, read, with_warnings};
use super::edit::{Edit, retry};
use super::hook_search::Search;
use super::stored::Stored;
use crate::error::{Error, Result};
use crate::json;
use crate::service::Service;
use cuecard::api::{HookDetails, HookList, HookQuery, SaveQuery, ThingKind};
use cuecard::model::{Hook, Time};
use cuecard::{catalog, engine::Rule, make};
use cuecard_store::tables::{logs, revisions};
use serde_json::Value;
use std::collections::HashMap;

/// In the order in which they run.
pub async fn list(service: &Service, query: &HookQuery) -> Result<HookList> {
    let library = service.refresh().await?;
    let tallies = service.store.read(query.details.then(|| logs::tallies(Time::UNIX_EPOCH))).await?;
    let search = query.q.as_ref().map(|text| Search::new(text, &library));
    let wanted = |rule: &Rule| {
        query.scope.is_none_or(|scope| scope == rule.hook.scope)
            && query.enabled.is_none_or(|enabled| enabled == rule.hook.enabled)
            && query.event.as_deref().is_none_or(|event| rule.listens_to(catalog::canonical_event(event)))
            && search.as_ref().is_none_or(|search| search.finds(&rule.hook))
    };
    let found = library.rules.select(wanted);
    let page = found.iter().skip(query.offset as usize).take(query.limit.map_or(usize::MAX, |limit| limit as usize));
    let mut list = make!(HookList { hooks: page.map(|rule| rule.hook.clone()).collect(), total: found.len() as u64 });
    if let Some(tallies) = &tallies {
        let tallies: HashMap<&String, _> = tallies.iter().map(|tally| (&tally.hook_id, tally)).collect();
        for hook in &list.hooks {
            let (runs, last_run) =
                tallies.get(&hook.id).map_or((0, None), |tally| (tally.runs as u64, Some(tally.last_run())));
            let warnings = with_warnings(service, hook.clone()).warnings;
            list.details.insert(hook.id.clone(), make!(HookDetails { runs, last_run, warnings }));
        }
    }
    Ok(list)
}

pub async fn create(service: &Service, body: Value, strict: bool) -> Result<Saved<Hook>> {
    let mut fields = json::object(body);
    fields.retain(|key, _| !["revision", "created_at", "updated_at"].contains(&key.as_str()));
    collections::create(service, &fields.into(), strict).await
}

pub async fn update(service: &Service, id: &str, body: Value, query: &SaveQuery) -> Result<Saved<Hook>> {
    let change = |old: &Hook| match query.revision {
        Some(revision) if revision != old.revision => Err(Error::StaleRevision),
        _ => collections::edited(old, body.clone(), query),
    };
    collections::update(service, id, query.strict, change).await
}

/// A hook that is tried and not saved. `path` is its place in the request, and `id` stands in if it has none.
pub(crate) fn draft(service: &Service, json: &Value, path: &str, id: &str) -> Result<Hook> {
    let mut checked = read::<Hook>(service, &service.library(), json);
    checked.problems = checked.problems.into_iter().map(|problem| problem.under(path)).collect();
    let (mut hook, _) = checked.accept(false)?;
    if hook.id.is_empty() {
        hook.id = id.into();
    }
    Ok(hook)
}

/// The hook is not validated again, so that one whose custom action is gone can still be switched off.
pub async fn toggle(service: &Service, id: &str, enabled: Option<bool>) -> Result<Saved<Hook>> {
    retry(|| async {
        let edit = Edit::begin(service).await?;
        let mut hook = Hook::find(&edit.library, id)?;
        hook.enabled = enabled.unwrap_or(!hook.enabled);
        save(service, edit, hook).await
    })
    .await
}

/// Newest first, also after the hook was deleted.
pub async fn revisions(service: &Service, id: &str) -> Result<Vec<Hook>> {
    let revisions = service.store.read(revisions::of(id)).await?;
    if revisions.is_empty() { Err(Error::NotFound("Hook", "钩子")) } else { Ok(revisions) }
}

/// Saves an earlier revision as the newest. The hook's switch stays as it is, and a deleted hook comes back.
pub async fn restore(service: &Service, id: &str, revision: u32) -> Result<Saved<Hook>> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let saves = service.store.read(revisions::of(id)).await?;
        let earlier = saves.iter().find(|hook| hook.revision == revision);
        let mut hook = earlier.cloned().ok_or(Error::NotFound("Revision", "该版本"))?;
        if let Some(latest) = edit.library.hook(id).ok().or(saves.first()) {
            hook.enabled = latest.enabled;
        }
        edit.take_from_trash(ThingKind::Hook, id);
        save(service, edit, hook).await
    })
    .await
}

async fn save(service: &Service, mut edit: Edit<'_>, hook: Hook) -> Result<Saved<Hook>> {
    let hook = edit.save_hook(hook).await?;
    edit.commit().await.map(|()| with_warnings(service, hook))
}
