//! Saving and deleting hooks, with their revisions.

use super::NEVER;
use crate::{json, prelude::*};
use cuecard::engine::{Rule, Rules};

pub const KIND: &str = "hook";
const REVISIONS_KEPT: u32 = 100;

impl Tx<'_> {
    /// Saves a hook as its next revision. A new one keeps the revision and the times that it came with, if any.
    pub fn save_hook(&self, mut hook: Hook) -> Result<Hook> {
        let library = self.library();
        let old = library.rules.get(&hook.id).cloned();
        if old.is_none() && library.rules.len() >= validate::MAX_HOOKS {
            let most = validate::MAX_HOOKS;
            return Err(
                Problem::new("", "too_many_hooks", say!("the limit is {most} hooks", "钩子最多 {most} 个")).into()
            );
        }
        drop(library);
        for time in [&mut hook.created_at, &mut hook.updated_at].into_iter().filter(|time| **time == Time::UNIX_EPOCH) {
            *time = self.now;
        }
        if let Some(old) = &old {
            hook = hook.succeeding(&old.hook, self.now);
            if old.hook.enabled && !hook.enabled {
                self.drop_injections(&old.hook)?;
            }
        }
        let latest = self.db.query(
            "SELECT revision, ended, body FROM revisions WHERE hook_id = ? ORDER BY revision DESC LIMIT 1",
            args![&hook.id],
        )?;
        // A whole export brings its hooks' revisions along.
        if !latest.first().is_some_and(|row| row.int(1) == NEVER && row.text(2) == json::text(&hook)) {
            hook.revision =
                latest.first().map_or(hook.revision.clamp(1, 1 << 30), |row| (row.int(0) as u32).saturating_add(1));
            if !latest.is_empty() {
                self.end_revision(&hook.id)?;
                let oldest = hook.revision.saturating_sub(REVISIONS_KEPT);
                self.db
                    .execute("DELETE FROM revisions WHERE hook_id = ? AND revision <= ?", args![&hook.id, oldest])?;
            }
            let row = args![&hook.id, hook.revision, self.now, NEVER, json::text(&hook)];
            self.db.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?)", row)?;
        }
        self.set_document(KIND, &hook.id, &json::text(&hook))?;
        self.reschedule(&hook.id, old.as_deref())?;
        Ok(hook)
    }

    /// Drops the hook's marks, timers and injections too. Its logs and revisions stay.
    pub fn delete_hook(&self, id: &str) -> Result<()> {
        let library = self.library();
        self.drop_injections(library.hook(id)?)?;
        self.set_document(KIND, id, "")?;
        self.end_revision(id)?;
        self.reset_marks(&make!(MarkQuery { hook_id: id.into() }))?;
        self.reschedule(id, library.rules.get(id).map(Arc::as_ref))
    }

    fn end_revision(&self, id: &str) -> Result<u64> {
        self.db.execute("UPDATE revisions SET ended = ? WHERE hook_id = ? AND ended = ?", args![self.now, id, NEVER])
    }

    /// Newest first.
    pub fn revisions(&self, id: &str) -> Result<Vec<Hook>> {
        self.db.bodies("SELECT body FROM revisions WHERE hook_id = ? ORDER BY revision DESC", args![id])
    }

    /// The hook set as it was at a past moment.
    pub fn rules_at(&self, then: Time) -> Result<Rules> {
        let mut rules = self.library().rules.clone();
        for row in self.db.query("SELECT hook_id FROM revisions WHERE at > ?", args![then])? {
            rules.remove(row.text(0));
        }
        let sql = "SELECT body FROM revisions WHERE at <= ?1 AND ended > ?1 AND ended < ?2";
        self.db.bodies(sql, args![then, NEVER])?.into_iter().for_each(|hook| rules.insert(Rule::new(hook, 0)));
        Ok(rules)
    }
}
