//! `cuecard import` and `cuecard check`.

use crate::config::Config;
use crate::output::{Outcome, at, print};
use cuecard::Registry;
use cuecard::api::{ImportOutcome, ImportReport};
use cuecard_service::json;
use cuecard_service::transfer::{self, Access, Source, nekobot};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::{fs::File, io};

pub async fn import(config: &Config, registry: Registry, path: &Path, dry_run: bool) -> Outcome {
    let source = read(path)?;
    let service = config.open(registry).await?;
    let bundle = source.check(&service.registry, Some(&service.library())).map_err(at(path))?;
    let report = transfer::import(&service, bundle, Access::Full, dry_run).await?;
    Ok(print(describe(&report))?)
}

pub async fn check(config: &Config, registry: Registry, path: &Path) -> Outcome {
    let source = read(path)?;
    let bundle = if config.has_database() {
        let service = config.open(registry).await?;
        source.check(&service.registry, Some(&service.library()))
    } else {
        source.check(&registry, None)
    };
    let mut report = bundle.map_err(at(path))?.report;
    // This one is about moving from NekoBot, and not about the hook.
    report.warnings.retain(|warning| warning.code != "wildcard_changes_state");
    report.warnings.iter().try_for_each(|warning| print(warning.to_string().replace(" was not imported:", ":")))?;
    match report.warnings.len() {
        0 => Ok(print(format!("{}: no problems in {} items", path.display(), report.items.len()))?),
        count => Err(at(path)(format!("problems found: {count}")).into()),
    }
}

/// A file, or NekoBot's `data/web` folder, or a folder that holds that.
fn read(path: &Path) -> Outcome<Source> {
    let files = if path.is_dir() { nekobot_files(path)? } else { vec![path.to_owned()] };
    let mut source = Source::default();
    for file in files {
        source.add_file(open(&file).map_err(at(&file))?, &file.to_string_lossy()).map_err(at(&file))?;
    }
    Ok(source)
}

fn nekobot_files(path: &Path) -> Result<Vec<PathBuf>, String> {
    let within = |folder: &str| {
        let files = nekobot::FILES.iter().map(|name| path.join(folder).join(name));
        files.filter(|file| file.exists()).collect::<Vec<_>>()
    };
    let found = ["", "web", "data/web"].into_iter().map(within).find(|files| !files.is_empty());
    found.ok_or_else(|| at(path)("this folder has no hooks.json; name NekoBot's data/web folder, or one file"))
}

/// A pipe cannot be read twice, so it is copied to a file.
fn open(path: &Path) -> io::Result<File> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut file, &mut copy).map(|_| copy)
}

fn describe(report: &ImportReport) -> String {
    let counts = json::object(json!(report.imported)).into_iter().filter(|(_, count)| *count != 0);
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
