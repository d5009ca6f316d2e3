//! One change of the library, from its load to its commit.

use super::kept_prompts::Edited;
use crate::error::{Error, Result};
use crate::library::{Deleted, Draft, Library, document_kind};
use crate::schedule;
use crate::service::{Place, Service};
use cuecard::api::{MarkQuery, ThingKind};
use cuecard::engine::clock;
use cuecard::model::{Hook, Time, Workflow};
use cuecard::transaction::KeyGuard;
use cuecard::{Problem, make, say, validate::MAX_HOOKS};
use cuecard_store::tables::revisions::Orphan;
use cuecard_store::tables::{claims, conversations, documents, revisions};
use cuecard_store::{Commit, Statement, Store};
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

const TRIES: u32 = 30;

/// It derefs to its [`Draft`]. Dropping it saves nothing.
pub struct Edit<'a> {
    pub now: Time,
    service: &'a Service,
    before: Arc<Library>,
    draft: Draft,
    statements: Commit,
    edited: Edited,
    /// Read when the first new hook is saved.
    orphans: Option<HashMap<String, Orphan>>,
    _place: Place<'a>,
    _alone: KeyGuard<'a>,
}

/// Starts the work over while another node's edit gets in before its commit.
pub async fn retry<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    for tries in 1..=TRIES {
        match work().await {
            Err(error) if error.is_conflict() => {}
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..=u64::from(tries) * 5))).await;
    }
    Err(Error::Overloaded)
}

impl std::ops::Deref for Edit<'_> {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl std::ops::DerefMut for Edit<'_> {
    fn deref_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }
}

impl<'a> Edit<'a> {
    /// Edits wait for each other, and for nothing else.
    pub async fn begin(service: &'a Service) -> Result<Self> {
        let place = service.admit()?;
        let alone = service.locks.lock(vec!["library".into()]).await;
        let before = service.refresh().await?;
        Ok(Self {
            now: clock::now(),
            service,
            draft: Draft::new(before.clone()),
            before,
            statements: Commit::new(),
            edited: Edited::default(),
            orphans: None,
            _place: place,
            _alone: alone,
        })
    }

    pub fn store(&self) -> &'a Store {
        &self.service.store
    }

    /// Adds a statement to the commit.
    pub fn also(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// Saves a hook as its next revision. A new one keeps the revision and the times that it came with, if any.
    pub async fn save_hook(&mut self, mut hook: Hook) -> Result<Hook> {
        if hook.enabled {
            hook.extra.remove(cuecard::validate::NEW_CONDITION);
        }
        let mut is_recorded = false;
        match self.library.rules.get(&hook.id).cloned() {
            Some(old) => hook = hook.succeeding(&old.hook, self.now),
            None if self.library.rules.len() >= MAX_HOOKS => {
                let message = say!("the limit is {MAX_HOOKS} hooks", "钩子最多 {MAX_HOOKS} 个");
                return Err(Problem::new("", "too_many_hooks", message).into());
            }
            None => {
                self.discard_from_trash(ThingKind::Hook, &hook.id);
                let times = [&mut hook.created_at, &mut hook.updated_at];
                times.into_iter().filter(|time| **time == Time::UNIX_EPOCH).for_each(|time| *time = self.now);
                match self.orphan(&hook.id).await? {
                    // A whole export brings its hooks' revisions along.
                    Some(latest) if is_revision_of(latest, &hook) => is_recorded = true,
                    Some(latest) => hook.revision = (latest.revision as u32).saturating_add(1),
                    None => hook.revision = hook.revision.clamp(1, 1 << 30),
                }
            }
        }
        if !is_recorded {
            self.statements.extend(revisions::add(&hook, self.now));
        }
        self.set_hook(&hook.id, Some(&hook));
        self.edited.saved_hooks.insert(hook.id.clone());
        Ok(hook)
    }

    /// Drops the hook's timers too. Its marks and injections have no effect without it, and stay while it is in the trash.
    pub fn remove_hook(&mut self, id: &str) {
        self.also(revisions::end(id, self.now));
        self.set_hook(id, None);
    }

    /// Removes a hook for good, without the trash.
    pub fn delete_hook(&mut self, id: &str) {
        self.remove_hook(id);
        self.drop_marks_and_prompts(id);
    }

    fn drop_marks_and_prompts(&mut self, hook_id: &str) {
        self.also(claims::reset(&make!(MarkQuery { hook_id: hook_id.into() })));
        self.edited.discarded_hooks.insert(hook_id.into());
    }

    /// Removes a workflow that goes into the trash. The injections that came through it are set aside meanwhile.
    pub fn trash_workflow(&mut self, id: &str) {
        self.remove::<Workflow>(id);
        self.edited.trashed_workflow = Some(id.into());
    }

    /// Call it before saving a deleted thing again. It then has its old place, and all that was kept for it.
    pub fn take_from_trash(&mut self, kind: ThingKind, id: &str) {
        if let Some(deleted) = self.library.deleted.get(&Deleted::key_of(kind, id)).cloned() {
            self.remove::<Deleted>(&deleted.key);
            self.also(documents::set_place(document_kind(kind), id, deleted.place));
            self.edited.restored_workflow = (kind == ThingKind::Workflow).then(|| id.into());
        }
    }

    /// Makes a deletion final, and drops what was kept under the thing's id in case it came back.
    pub fn discard_from_trash(&mut self, kind: ThingKind, id: &str) {
        let key = Deleted::key_of(kind, id);
        if self.library.deleted.get(&key).is_none() {
            return;
        }
        self.remove::<Deleted>(&key);
        match kind {
            ThingKind::Hook => self.drop_marks_and_prompts(id),
            ThingKind::Workflow => _ = self.edited.discarded_workflows.insert(id.into()),
            ThingKind::Group => self.statements.extend(conversations::clear_group(id)),
            _ => {}
        }
    }

    fn set_hook(&mut self, id: &str, hook: Option<&Hook>) {
        let old = self.library.rules.get(id).cloned();
        self.draft.set_hook(id, hook);
        let Library { rules, zone, .. } = &*self.draft.library;
        self.statements.extend(schedule::reschedule(
            id,
            old.as_deref(),
            rules.get(id).map(Arc::as_ref),
            *zone,
            self.now,
        ));
    }

    async fn orphan(&mut self, hook_id: &str) -> Result<Option<&Orphan>> {
        if self.orphans.is_none() {
            self.orphans = Some(self.service.store.read(revisions::orphans()).await?);
        }
        Ok(self.orphans.as_ref().and_then(|orphans| orphans.get(hook_id)))
    }

    /// Fails with a conflict if another node has edited the library since [`Self::begin`].
    pub async fn commit(self) -> Result<()> {
        let Self { service, before, draft, statements, edited, now, .. } = self;
        let after = draft.library.clone();
        let moved = if after.zone == before.zone { Commit::new() } else { schedule::rezone(&after, now) };
        service.store.write((draft.into_commit(), statements, moved)).await?;
        service.refresh().await?;
        service.queued.notify_waiters();
        edited.revise(service, &before, &after).await
    }
}

/// Compares as JSON, in which the order of keys means nothing: an export may have been through a program that sorts them.
fn is_revision_of(revision: &Orphan, hook: &Hook) -> bool {
    serde_json::from_str(&revision.body).is_ok_and(|stored: Hook| json!(stored) == json!(hook))
}
