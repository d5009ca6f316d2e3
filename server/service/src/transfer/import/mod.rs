//! Import: a file is told apart by its content ([`Source`]), checked ([`Bundle`]), and saved in one transaction.

mod bundle;
mod card;
mod container;
pub mod files;
mod lorebook;
mod source;

pub use {bundle::Bundle, source::Source};

use crate::store::{Filter, Store, tables::TABLES};
use crate::{prelude::*, stored::Stored};
use bundle::Item;
use cuecard::engine::Claim;
use std::collections::HashSet;

/// Keys and settings come in only `with_access`, so that a dropped file cannot hand out access or redirect the model.
pub async fn apply(store: &Store, bundle: Bundle, dry_run: bool, with_access: bool) -> Result<ImportReport> {
    let save = move |tx: &Tx| save(tx, bundle, with_access);
    let mut report = if dry_run { store.rehearse(save).await } else { store.write(save).await }?;
    report.dry_run = dry_run;
    Ok(report)
}

fn save(tx: &Tx, bundle: Bundle, with_access: bool) -> Result<ImportReport> {
    let Bundle { hooks, mut characters, books, workflows, groups, mut rest, mut report } = bundle;
    let mut clashes = 0;
    for (table, dump) in TABLES.iter().filter_map(|table| Some((table, rest.tables.get(table.name)?))) {
        clashes += tx.load(table, dump)?;
    }
    if clashes > 0 {
        let message = say!(
            "{clashes} rows differ from those stored here, which were kept",
            "有 {clashes} 行数据与现有的不同，已保留现有的"
        );
        report.warnings.push(Problem::new("/tables", "kept_stored", message));
    }
    rest.secrets
        .iter()
        .filter(|secret| tx.library().secrets.get(&secret.reference).is_none())
        .try_for_each(|secret| tx.put(secret))?;
    if with_access {
        rest.keys.iter().try_for_each(|key| tx.put(key))?;
        rest.settings.iter().try_for_each(|settings| tx.put(settings).and_then(|()| tx.rezone()))?;
    } else if !rest.keys.is_empty() || rest.settings.is_some() {
        let message = say!(
            "keys and settings were left out; only `cuecard import` takes them",
            "密钥和设置未导入：只有 `cuecard import` 命令会导入它们"
        );
        report.warnings.push(Problem::new("", "left_out", message));
    }
    report.imported.entries = books.iter().map(|item| item.thing.entries.len() as u64).sum();
    report.imported.world_books = save_all(tx, books, &rest.derived, &mut report)?;
    adopt_chats(tx, &mut characters, &mut rest.derived, &mut report)?;
    report.imported.characters = save_all(tx, characters, &rest.derived, &mut report)?;
    report.imported.workflows = save_all(tx, workflows, &rest.derived, &mut report)?;
    report.imported.groups = save_all(tx, groups, &rest.derived, &mut report)?;
    report.imported.hooks = save_all(tx, hooks, &rest.derived, &mut report)?;
    save_logs(tx, &rest.logs, &mut report)?;
    save_marks(tx, &rest.marks, &mut report)?;
    Ok(report)
}

/// A card whose name bots already use as an id takes that id, so that state and hooks stay with the character.
fn adopt_chats(
    tx: &Tx,
    items: &mut [Item<Character>],
    derived: &mut HashSet<String>,
    report: &mut ImportReport,
) -> Result<()> {
    for Item { thing: card, place, .. } in items {
        let is_new = derived.contains(&card.id) && tx.get::<Character>(&card.id).is_none();
        let is_free = tx
            .library()
            .character(&card.name)
            .is_none_or(|held| held.id == card.name && held.description == card.description);
        let chats = Filter::new("character_id = ?", args![&card.name]);
        if is_new && is_free && validate::stored_id(&card.name).is_ok() && tx.count("conversations", &chats)? > 0 {
            card.id.clone_from(&card.name);
            derived.insert(card.id.clone());
            report.items.get_mut(*place).into_iter().for_each(|item| item.id.clone_from(&card.id));
        }
    }
    Ok(())
}

fn save_all<T: Stored>(
    tx: &Tx,
    items: Vec<Item<T>>,
    derived: &HashSet<String>,
    report: &mut ImportReport,
) -> Result<u64> {
    let count = items.len() as u64;
    for Item { path, mut thing, place } in items {
        let (id, name) = thing.id_and_name();
        let (old, mut warnings) = (T::held(&tx.library(), id), Vec::new());
        // The same card again says nothing new, so what has been edited or added here since must not be lost to it.
        let own_name = derived.contains(id.as_str()).then(|| name.clone());
        let thing = thing.settle(tx, old.as_ref(), &mut warnings)?;
        report.warnings.extend(warnings.into_iter().map(|warning| warning.under(&path)));
        let outcome = match (old, own_name) {
            (Some(old), _) if old == thing => ImportOutcome::Unchanged,
            (Some(_), Some(name)) => {
                let message = say!(
                    "\"{name}\" was imported before and differs here, so it was kept; to take the file's, delete it first",
                    "“{name}”以前导入过，且与文件不同，已保留现有的；如需使用文件中的，请先删除它"
                );
                report.warnings.push(Problem::new(&path, "kept_stored", message));
                ImportOutcome::Unchanged
            }
            (Some(_), None) => thing.save(tx).map(|_| ImportOutcome::Updated)?,
            (None, _) => thing.save(tx).map(|_| ImportOutcome::Created)?,
        };
        report.items.get_mut(place).into_iter().for_each(|item| item.outcome = outcome);
    }
    Ok(count)
}

fn save_logs(tx: &Tx, logs: &[ExecutionLog], report: &mut ImportReport) -> Result<()> {
    if logs.is_empty() {
        return Ok(());
    }
    let (library, mut held) = (
        tx.library(),
        tx.db.query("SELECT id FROM logs", &[])?.iter().map(|row| row.text(0).to_owned()).collect::<HashSet<_>>(),
    );
    let mut new: Vec<_> = logs.iter().filter(|log| held.insert(log.id.clone())).cloned().collect();
    new.sort_by_key(|log| log.created_at);
    for log in &mut new {
        if log.hook_name.is_empty() {
            log.hook_name = library.hook(&log.hook_id).map(|hook| hook.name.clone()).unwrap_or_default();
        }
        tx.add_log(log, log.created_at)?;
    }
    let days = library.settings.retention_days;
    let old = logs.iter().filter(|log| (tx.now - log.created_at).num_days() >= days.into()).count();
    if old > 0 {
        let message = say!(
            "{old} logs are older than the {days} days that history is kept; to keep them, raise that in Settings and import again",
            "有 {old} 条日志早于 {days} 天的保留期；如需保留，请在“设置”中延长后重新导入"
        );
        report.warnings.push(Problem::new("", "old_logs", message));
    }
    report.imported.logs = logs.len() as u64;
    Ok(())
}

fn save_marks(tx: &Tx, marks: &[(String, String)], report: &mut ImportReport) -> Result<()> {
    let mut held: HashSet<_> =
        if marks.is_empty() { Vec::new() } else { tx.conversation_marks()? }.into_iter().collect();
    for (hook_id, conversation_id) in marks.iter().filter(|mark| held.insert((*mark).clone())).cloned() {
        let claim = Claim {
            hook_id,
            slot: format!("{}{conversation_id}", Claim::CONVERSATION),
            at: tx.now,
            since: Time::UNIX_EPOCH,
            expires: None,
        };
        tx.add_claims(&[claim], &make!(Who { conversation_id }), "", None)?;
    }
    let library = tx.library();
    if let Some((id, _)) = marks.first().filter(|_| marks.iter().all(|(id, _)| library.hook(id).is_err())) {
        let message = say!(
            "this was read as NekoBot's once-marks, but no hook that it names, such as \"{id}\", is here yet",
            "文件已按 NekoBot 的一次性标记读取，但其中提到的钩子（如“{id}”）都还不存在"
        );
        report.warnings.push(Problem::new("", "missing_hook", message));
    }
    report.imported.marks = marks.len() as u64;
    Ok(())
}
