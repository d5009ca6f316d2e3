//! The commands other than `serve`.

mod export;
mod import;

use crate::config::Config;
use crate::output::Outcome;
use clap::Subcommand;
use cuecard::Registry;
use std::path::{Path, PathBuf};

#[derive(Subcommand)]
pub enum Command {
    /// Import hooks, a character card, a lorebook, an export, or NekoBot's folder
    Import {
        path: PathBuf,
        /// Report what would change, and save nothing
        #[arg(long)]
        dry_run: bool,
        /// What to do with a card that may be another version of a character here [default: update if that is clear]
        #[arg(long, value_enum)]
        namesake: Option<import::Choice>,
    },
    /// Write everything, secrets included, in the form that import reads
    Export {
        /// A file, or with --nekobot a folder [default: standard output; with --nekobot, the current folder]
        path: Option<PathBuf>,
        /// Write NekoBot's three files, with the hooks that it could not run disabled
        #[arg(long)]
        nekobot: bool,
    },
    /// Check a file without saving it; warnings count as errors
    Check { file: PathBuf },
    /// Copy the SQLite database to a new file, also while it is being served
    Backup { file: PathBuf },
}

pub async fn run(command: Command, config: &Config, registry: Registry) -> Outcome {
    match command {
        Command::Import { path, dry_run, namesake } => import::import(config, registry, &path, dry_run, namesake).await,
        Command::Check { file } => import::check(config, registry, &file).await,
        Command::Export { path, nekobot: true } => {
            export::for_nekobot(&config.open_existing(registry).await?, &path.unwrap_or(".".into())).await
        }
        Command::Export { path, nekobot: false } => {
            let file = path.as_deref().filter(|path| *path != Path::new("-"));
            export::whole(&config.open_existing(registry).await?, file).await
        }
        Command::Backup { file } => export::back_up(config, registry, &file).await,
    }
}
