//! The command line.

use crate::config::Config;
use crate::output::Outcome;
use crate::{commands, serve::serve};
use clap::{Parser, Subcommand};
use cuecard::Registry;
use std::{io::Write, process::ExitCode, time::Duration};

/// Event-driven hooks and a group-chat WorldEngine for AI chat characters.
#[derive(Parser)]
#[command(name = "cuecard", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the API, the gateway and the admin (the default)
    Serve,
    #[command(flatten)]
    Other(commands::Command),
}

/// Runs the `cuecard` command line, with these custom actions.
pub fn run(registry: Registry) -> ExitCode {
    let Cli { command, config } = Cli::parse();
    config.start_logging();
    match execute(command, &config, registry) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Option<Command>, config: &Config, registry: Registry) -> Outcome {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(16 << 20).build()?;
    let outcome = match command {
        None | Some(Command::Serve) => runtime.block_on(serve(config, registry)),
        Some(Command::Other(command)) => runtime.block_on(commands::run(command, config, registry)),
    };
    runtime.shutdown_timeout(Duration::from_secs(1));
    outcome
}
