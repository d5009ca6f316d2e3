//! Import: a file is told apart by its content ([`Source`]), checked whole ([`Bundle`]), and only then saved.

mod bundle;
mod card;
mod characters;
mod container;
mod export_file;
mod format1;
mod history;
mod lists;
mod lorebook;
mod nekobot;
mod pack;
mod refusal;
mod rows;
mod setup;
mod source;
mod versions;

pub use {bundle::Bundle, source::Source};

use super::portable::canonical;
use super::terms::Access;
use crate::editing::{Edit, Stored, retry};
use crate::error::Result;
use crate::service::Service;
use bundle::Item;
use characters::Cast;
use cuecard::api::{ImportOutcome, ImportReport};
use cuecard::{Problem, say};
use cuecard_store::transfer::{HOOK_REVISIONS, JOBS, LISTS, LOGS, List, MARKS, has_history};
use export_file::ExportFile;
use std::collections::HashSet;

/// What users write is saved in one transaction. An export's long lists are saved in batches around it.
pub async fn import(service: &Service, mut bundle: Bundle, access: Access, dry_run: bool) -> Result<ImportReport> {
    let mut export = bundle.rest.export.take();
    if let Some(export) = &mut export {
        save_list(service, export, &HOOK_REVISIONS, dry_run, &mut bundle.report).await?;
    }
    let mut report = retry(|| save_library(service, &bundle, access, dry_run)).await?;
    report.dry_run = dry_run;
    let Some(mut export) = export else { return Ok(report) };

    let secrets = std::mem::take(&mut bundle.setup.secrets);
    drop(bundle);
    for list in LISTS.iter().filter(|list| list.name != HOOK_REVISIONS.name) {
        // A secret that only a waiting webhook uses may have been swept away as unused since it was saved.
        if list.name == JOBS.name && !dry_run && !secrets.is_empty() {
            retry(|| async {
                let mut edit = Edit::begin(service).await?;
                setup::save_secrets(&mut edit, &secrets);
                edit.commit().await
            })
            .await?;
        }
        save_list(service, &mut export, list, dry_run, &mut report).await?;
    }
    service.queued.notify_waiters();
    Ok(report)
}

async fn save_list(
    service: &Service,
    export: &mut ExportFile,
    list: &List,
    dry_run: bool,
    report: &mut ImportReport,
) -> Result<()> {
    let tally = rows::import(&service.store, export, list, dry_run).await?;
    report.warnings.extend(tally.warning(list));
    if list.name == LOGS.name {
        report.imported.logs += tally.items;
    } else if list.name == MARKS.name {
        report.imported.marks += tally.items;
    }
    Ok(())
}

/// It leaves the bundle as it is, since another node's edit makes it start over.
async fn save_library(service: &Service, bundle: &Bundle, access: Access, dry_run: bool) -> Result<ImportReport> {
    let Bundle { hooks, books, workflows, groups, setup, rest, report, .. } = bundle;
    let mut report = report.clone();
    let is_in_use = !setup.settings.is_empty() && service.store.read(has_history()).await?;
    let mut edit = Edit::begin(service).await?;
    report.warnings.extend(setup::save(&mut edit, setup, access, is_in_use));
    report.imported.entries = books.iter().map(|item| item.thing.entries.len() as u64).sum();
    report.imported.world_books = books.len() as u64;
    let before = edit.library.clone();
    let Cast { characters, books, mut derived } = characters::fit(service, &mut edit, bundle, &mut report).await?;
    save_all(&mut edit, &books, &derived, &mut report).await?;
    report.imported.characters = save_all(&mut edit, &characters, &derived, &mut report).await?;
    if let Some(Item { thing: character, .. }) = characters.first().filter(|_| rest.is_card) {
        pack::save(&mut edit, &before, &service.registry, &character.id, rest.pack.as_ref(), &mut report).await?;
    }
    characters::attach_books(&mut edit, &before, &rest.readers);
    report.imported.workflows += save_all(&mut edit, workflows, &derived, &mut report).await?;
    report.imported.groups = save_all(&mut edit, groups, &derived, &mut report).await?;
    if rest.is_nekobot_folder {
        derived.extend(hooks.iter().map(|item| item.thing.id.clone()));
    }
    report.imported.hooks += save_all(&mut edit, hooks, &derived, &mut report).await?;
    history::save_logs(&service.store, &mut edit, &rest.logs, &mut report).await?;
    history::save_marks(&service.store, &mut edit, &rest.marks, &mut report).await?;
    nekobot::save_feelings(&service.store, &mut edit, &rest.feelings, &mut report).await?;
    nekobot::save_memories(&service.store, &mut edit, &rest.memories, &mut report).await?;
    if !dry_run {
        edit.commit().await?;
    }
    Ok(report)
}

async fn save_all<T: Stored>(
    edit: &mut Edit<'_>,
    items: &[Item<T>],
    derived: &HashSet<String>,
    report: &mut ImportReport,
) -> Result<u64> {
    let count = items.len() as u64;
    for Item { path, mut thing, place } in items.iter().cloned() {
        let (id, name) = thing.id_and_name();
        let old = T::held(&edit.library, id);
        // The same card again says nothing new, so what has been edited or added here since must not be lost to it.
        let own_name = derived.contains(id.as_str()).then(|| name.clone());
        let thing = thing.settle(edit, old.as_ref())?;
        report.warnings.extend(thing.review(&edit.library).into_iter().map(|warning| warning.under(&path)));
        let outcome = match (old, own_name) {
            (Some(old), _) if old == thing || canonical(&old) == canonical(&thing) => ImportOutcome::Unchanged,
            (Some(_), Some(name)) => {
                let message = say!(
                    "\"{name}\" was imported before and differs here, so it was kept; to take the file's, delete it first",
                    "“{name}”以前导入过，且与文件不同，已保留现有的；如需使用文件中的，请先删除它"
                );
                report.warnings.push(Problem::new(&path, "kept_stored", message));
                ImportOutcome::Unchanged
            }
            (Some(_), None) => thing.save(edit).await.map(|_| ImportOutcome::Updated)?,
            (None, _) => thing.save(edit).await.map(|_| ImportOutcome::Created)?,
        };
        report.items.get_mut(place).into_iter().for_each(|item| item.outcome = outcome);
    }
    Ok(count)
}
