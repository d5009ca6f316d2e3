//! `cuecard import` and `cuecard check`.

use crate::config::Config;
use crate::output::{Outcome, at, print};
use cuecard::Registry;
use cuecard::api::{ImportOutcome, ImportReport, Namesake};
use cuecard_service::json;
use cuecard_service::transfer::{self, Access, Source};
use serde_json::json;
use std::path::Path;
use std::{fs::File, io};

/// The values of `--namesake`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Choice {
    /// Update that character, also where edits made here are lost
    Update,
    /// Add the card as a character of its own
    Add,
}

pub async fn import(
    config: &Config,
    registry: Registry,
    path: &Path,
    dry_run: bool,
    namesake: Option<Choice>,
) -> Outcome {
    let source = read(path)?;
    let service = config.open(registry).await?;
    let mut bundle = source.check(&service.registry, Some(&service.library())).map_err(at(path))?;
    bundle.namesake = match namesake {
        Some(Choice::Update) => Namesake::Update,
        Some(Choice::Add) => Namesake::Add,
        None => Namesake::Auto,
    };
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
    // These are about moving from NekoBot, and no faults of the files.
    report
        .warnings
        .retain(|warning| !["wildcard_changes_state", "renamed_chat", "not_moved"].contains(&warning.code.as_str()));
    report.warnings.iter().try_for_each(|warning| print(warning.to_string().replace(" was not imported:", ":")))?;
    match report.warnings.len() {
        0 => Ok(print(format!("{}: no problems in {} items", path.display(), report.items.len()))?),
        count => Err(at(path)(format!("problems found: {count}")).into()),
    }
}

/// A file, or NekoBot's folder.
fn read(path: &Path) -> Outcome<Source> {
    let mut source = Source::default();
    if !path.is_dir() {
        source.add_file(open(path).map_err(at(path))?, &path.to_string_lossy()).map_err(at(path))?;
    } else if !source.add_folder(path).map_err(at(path))? {
        return Err(
            at(path)("this folder has no hooks.json or other file of NekoBot's; name its folder, or one file").into()
        );
    }
    Ok(source)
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
    let changed = report.items.iter().filter(|item| !item.changes.is_empty()).map(|item| {
        let choices =
            if item.could_update.is_empty() { "" } else { " (choose with --namesake update or --namesake add)" };
        format!("{} differs in: {}{choices}\n", item.name, item.changes.join(", "))
    });
    format!(
        "{}{} {} ({created} new, {updated} updated, {unchanged} unchanged, {refused} refused)",
        report.warnings.iter().map(|warning| format!("warning: {warning}\n")).chain(changed).collect::<String>(),
        if report.dry_run { "Dry run, nothing saved. Would import" } else { "Imported" },
        if counts.is_empty() { "nothing".into() } else { counts.join(", ") },
    )
}
