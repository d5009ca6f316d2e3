//! `cuecard export` and `cuecard backup`.

use crate::config::{Config, DATABASE};
use crate::output::{Outcome, at, create_private, print, write_private};
use cuecard::Registry;
use cuecard_service::Service;
use cuecard_service::transfer::{self, Access, nekobot};
use futures::TryStreamExt;
use std::io::{self, Write};
use std::{fs, path::Path, pin::pin};

/// Writes to standard output if no file is named.
pub async fn whole(service: &Service, file: Option<&Path>) -> Outcome {
    let Some(file) = file else { return write_export(service, io::stdout()).await };
    if file.exists() && file.to_string_lossy().contains(DATABASE) {
        return Err(at(file)("this is a database's file; name another").into());
    }
    // A link, a pipe or a device must stay what it is.
    if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Ok(write_export(service, create_private(file)?).await.map_err(at(file))?);
    }
    // An export that fails halfway must not take the place of an earlier one.
    let folder = file.parent().unwrap_or(Path::new(""));
    let unfinished = tempfile::NamedTempFile::new_in(folder).map_err(at(file))?;
    write_export(service, unfinished.as_file()).await.map_err(at(file))?;
    unfinished.as_file().sync_all().map_err(at(file))?;
    Ok(unfinished.persist(file).map(drop).map_err(at(file))?)
}

async fn write_export(service: &Service, mut out: impl Write) -> Outcome {
    let mut pieces = pin!(transfer::export(service, Access::Full).await?);
    while let Some(piece) = pieces.try_next().await? {
        out.write_all(&piece)?;
    }
    Ok(out.flush()?)
}

pub async fn for_nekobot(service: &Service, folder: &Path) -> Outcome {
    let (contents, disabled) = nekobot::files(service).await?;
    fs::create_dir_all(folder).map_err(at(folder))?;
    for (name, content) in nekobot::FILES.iter().zip(contents) {
        write_private(&folder.join(name), content.as_bytes())?;
    }
    disabled.iter().try_for_each(|name| print(format!("Disabled, since NekoBot could not run it: {name}")))?;
    Ok(print(format!("Wrote NekoBot's three files to {}", folder.display()))?)
}

pub async fn back_up(config: &Config, registry: Registry, file: &Path) -> Outcome {
    if config.uses_postgres() {
        return Err("backup copies SQLite; for PostgreSQL, use pg_dump or `cuecard export`".into());
    }
    if file.exists() {
        return Err(at(file)("this file exists; name a new one").into());
    }
    let service = config.open_existing(registry).await?;
    let copy = create_private(file)?;
    service.store.back_up(file).await.inspect_err(|_| _ = fs::remove_file(file)).map_err(at(file))?;
    copy.sync_all().map_err(at(file))?;
    Ok(print(format!("Backed up to {}", file.display()))?)
}
