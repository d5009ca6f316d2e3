//! Import and check from the command line.

use super::{Bundle, Source};
use crate::cli::{Outcome, at, print};
use crate::{export::nekobot::FILES, prelude::*, store::Library};
use cuecard::Registry;
use std::{fs, path::Path};

/// A file, or NekoBot's `data/web` folder, or a folder that holds that.
pub fn read(path: &Path) -> Outcome<Source> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let within = |folder: &str| {
            FILES.iter().map(|name| path.join(folder).join(name)).filter(|file| file.exists()).collect::<Vec<_>>()
        };
        let found = ["", "web", "data/web"].into_iter().map(within).find(|files| !files.is_empty());
        files = found
            .ok_or_else(|| at(path)("this folder has no hooks.json; name NekoBot's data/web folder, or one file"))?;
    }
    let mut source = Source::default();
    for file in files {
        source.add(&fs::read(&file).map_err(at(&file))?, &file.to_string_lossy()).map_err(at(&file))?;
    }
    Ok(source)
}

pub fn check(path: &Path, registry: &Registry, library: Option<&Library>) -> Outcome {
    let Bundle { mut report, .. } = read(path)?.check(registry, library)?;
    // This one is about moving from NekoBot, and not about the hook.
    report.warnings.retain(|warning| warning.code != "wildcard_changes_state");
    report.warnings.iter().try_for_each(|warning| print(warning.to_string().replace(" was not imported:", ":")))?;
    match report.warnings.len() {
        0 => Ok(print(format!("{}: no problems in {} items", path.display(), report.items.len()))?),
        count => Err(at(path)(format!("problems found: {count}")).into()),
    }
}

pub fn describe(report: &ImportReport) -> String {
    let counts = crate::json::object(json!(report.imported)).into_iter().filter(|(_, count)| *count != 0);
    let counts: Vec<_> = counts.map(|(kind, count)| format!("{count} {}", kind.replace('_', " "))).collect();
    let tally = |outcome| report.items.iter().filter(|item| item.outcome == outcome).count();
    let [created, updated, unchanged, refused] =
        [ImportOutcome::Created, ImportOutcome::Updated, ImportOutcome::Unchanged, ImportOutcome::Refused].map(tally);
    format!(
        "{}{} {} ({created} new, {updated} updated, {unchanged} unchanged, {refused} refused)",
        report.warnings.iter().map(|warning| format!("warning: {warning}\n")).collect::<String>(),
        if report.dry_run { "Dry run, nothing saved. Would import" } else { "Imported" },
        if counts.is_empty() { "nothing".into() } else { counts.join(", ") },
    )
}
