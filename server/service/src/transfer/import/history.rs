//! Saves NekoBot's logs and once-marks.

use super::nekobot;
use crate::editing::Edit;
use crate::error::Result;
use cuecard::api::{ImportReport, Who};
use cuecard::model::{ExecutionLog, Time};
use cuecard::{Problem, engine::Claim, make, say};
use cuecard_store::Store;
use cuecard_store::tables::{claims, logs};
use std::collections::HashSet;

pub async fn save_logs(
    store: &Store,
    edit: &mut Edit<'_>,
    logs: &[ExecutionLog],
    report: &mut ImportReport,
) -> Result<()> {
    if logs.is_empty() {
        return Ok(());
    }
    let library = edit.library.clone();
    let mut held: HashSet<_> = store.read(logs::ids()).await?.into_iter().collect();
    let mut new: Vec<_> = logs.iter().filter(|log| held.insert(log.id.clone())).cloned().collect();
    new.sort_by_key(|log| log.created_at);
    for log in &mut new {
        if log.hook_name.is_empty() {
            log.hook_name = library.hook(&log.hook_id).map(|hook| hook.name.clone()).unwrap_or_default();
        }
        edit.also(logs::add_imported(log));
    }
    let days = library.settings.retention_days;
    let old = logs.iter().filter(|log| (edit.now - log.created_at).num_days() >= days.into()).count();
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

pub async fn save_marks(
    store: &Store,
    edit: &mut Edit<'_>,
    marks: &[(String, String)],
    report: &mut ImportReport,
) -> Result<()> {
    if marks.is_empty() {
        return Ok(());
    }
    let mut held: HashSet<_> = store.read(claims::conversation_marks()).await?.into_iter().collect();
    // NekoBot has several names for a QQ chat. The mark holds under the one that it wrote, and under the connector's.
    let renamed = marks
        .iter()
        .filter(|(_, id)| id.starts_with("qq"))
        .map(|(hook, id)| (hook.clone(), nekobot::conversation_id(id)));
    for (hook_id, conversation_id) in marks.iter().cloned().chain(renamed).filter(|mark| held.insert(mark.clone())) {
        let claim = Claim {
            hook_id,
            slot: format!("{}{conversation_id}", Claim::CONVERSATION),
            at: edit.now,
            since: Time::UNIX_EPOCH,
            expires: None,
        };
        edit.also(claims::add(&claim, &make!(Who { conversation_id }), ""));
    }
    let library = &edit.library;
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
