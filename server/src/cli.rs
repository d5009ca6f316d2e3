//! The command line: settings, and the commands other than `serve`.

use crate::outward::{guard::Guard, model};
use crate::store::{Location, Store};
use crate::{export, import, prelude::*, serve, token};
use clap::{Args, Parser, Subcommand, ValueEnum};
use cuecard::Registry;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::{error::Error, fs, process::ExitCode};
use tokio_postgres::config::SslMode;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const DATABASE: &str = "cuecard.db";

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
    /// Import hooks, a character card, a lorebook, an export, or NekoBot's data/web folder
    Import {
        path: PathBuf,
        /// Report what would change, and save nothing
        #[arg(long)]
        dry_run: bool,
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

#[derive(Args)]
pub struct Config {
    /// Where to listen
    #[arg(long, global = true, env = "CUECARD_ADDR", default_value = "127.0.0.1:3000")]
    pub addr: String,
    /// The folder for the database and the generated admin token
    #[arg(long, global = true, env = "CUECARD_DATA", default_value = "./data")]
    pub data: PathBuf,
    /// postgres://user:password@host/database [default: SQLite in the data folder]
    #[arg(long, global = true, env = "CUECARD_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
    /// [default: generated on first start, and kept in the data folder]
    #[arg(long, global = true, env = "CUECARD_ADMIN_TOKEN", hide_env_values = true)]
    pub admin_token: Option<String>,
    /// An IANA name, such as Asia/Shanghai [default: the machine's]
    #[arg(long, global = true, env = "CUECARD_TIMEZONE")]
    timezone: Option<String>,
    /// An OpenAI-compatible base URL, such as http://localhost:11434/v1
    #[arg(long, global = true, env = "CUECARD_LLM_URL")]
    llm_url: Option<String>,
    /// The model's API key
    #[arg(long, global = true, env = "CUECARD_LLM_KEY", hide_env_values = true)]
    llm_key: Option<String>,
    /// The model's name
    #[arg(long, global = true, env = "CUECARD_LLM_MODEL")]
    llm_model: Option<String>,
    /// Private or loopback ranges that webhooks may reach, such as 127.0.0.1/32,10.0.0.0/8
    #[arg(long, global = true, env = "CUECARD_WEBHOOK_ALLOW")]
    pub webhook_allow: Option<Guard>,
    /// How many writes may wait before more are refused with 503
    #[arg(long, global = true, env = "CUECARD_QUEUE", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    queue: u32,
    /// What to log: a level such as debug, or a tracing filter
    #[arg(long, global = true, env = "CUECARD_LOG", default_value = "info")]
    log: String,
    /// How to write the log
    #[arg(long, global = true, env = "CUECARD_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

/// An empty variable counts as not set.
pub fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Config {
    fn location(&self) -> Outcome<Location> {
        let file = match given(&self.database_url) {
            Some(url) if url.starts_with("postgres") => {
                let mut config: tokio_postgres::Config =
                    url.parse().map_err(|error| format!("CUECARD_DATABASE_URL: {}", crate::failure::causes(&error)))?;
                // TLS always checks the certificate, which a stock server's would fail, so it has to be asked for.
                if config.get_ssl_mode() == SslMode::Prefer {
                    config.ssl_mode(SslMode::Disable);
                }
                return Ok(Location::Postgres(config.into(), tokio::runtime::Handle::current()));
            }
            Some(_) => {
                return Err("CUECARD_DATABASE_URL must start with postgres://; leave it out to use SQLite".into());
            }
            None => self.data.join(DATABASE),
        };
        self.make_data_folder()?;
        Ok(Location::File(file))
    }

    pub fn make_data_folder(&self) -> Outcome {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        Ok(builder.recursive(true).create(&self.data).map_err(at(&self.data))?)
    }

    pub async fn open(&self) -> Outcome<Store> {
        let zone = given(&self.timezone).map_or_else(|| Ok(clock::machine_zone()), clock::zone);
        let timezone = zone.map_err(|problem| format!("CUECARD_TIMEZONE: {}", problem.message))?.name().into();
        given(&self.llm_url)
            .map(model::base_url)
            .transpose()
            .map_err(|problem| format!("CUECARD_LLM_URL: {}", problem.message))?;
        let [llm_url, llm_key, llm_model] =
            [&self.llm_url, &self.llm_key, &self.llm_model].map(|text| given(text).unwrap_or_default().into());
        let defaults = make!(Settings { timezone, llm_url, llm_key, llm_model });
        Ok(Store::open(self.location()?, defaults, self.queue as usize).await?)
    }

    fn has_database(&self) -> bool {
        given(&self.database_url).is_some() || self.data.join(DATABASE).exists()
    }

    /// An empty copy made from the wrong folder would pass for the real one.
    async fn open_existing(&self) -> Outcome<Store> {
        if !self.has_database() {
            return Err(at(&self.data)("there is no database here; name the folder with --data or CUECARD_DATA").into());
        }
        self.open().await
    }

    fn start_logging(&self) {
        let filter = tracing_subscriber::EnvFilter::builder()
            .with_default_directive(tracing::Level::INFO.into())
            .parse_lossy(&self.log);
        let logger =
            tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).log_internal_errors(false);
        // A host program may have set up its own.
        _ = match self.log_format {
            LogFormat::Json => logger.json().flatten_event(true).try_init(),
            LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).try_init(),
        };
    }
}

/// Names the file in an error.
pub fn at<E: std::fmt::Display>(path: &Path) -> impl FnOnce(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(line: impl std::fmt::Display) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{line}")
}

/// Runs the `cuecard` command line, with these custom actions.
pub fn run(registry: Registry) -> ExitCode {
    let Cli { command, config } = Cli::parse();
    config.start_logging();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(16 << 20).build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(execute(command.unwrap_or(Command::Serve), config, registry));
        runtime.shutdown_timeout(Duration::from_secs(1));
        outcome
    });
    outcome.map_or_else(
        |error| {
            _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn execute(command: Command, config: Config, registry: Registry) -> Outcome {
    match command {
        Command::Serve => serve::serve(config, registry).await,
        Command::Import { path, dry_run } => {
            let (source, store) = (import::files::read(&path)?, config.open().await?);
            let report = import::apply(&store, source.check(&registry, Some(&store.library()))?, dry_run, true).await?;
            Ok(print(import::files::describe(&report))?)
        }
        Command::Check { file } => {
            let library = if config.has_database() { Some(config.open().await?.library()) } else { None };
            import::files::check(&file, &registry, library.as_deref())
        }
        Command::Export { path, nekobot: true } => {
            let folder = path.unwrap_or(".".into());
            let (files, disabled) = config.open_existing().await?.read(export::nekobot::files).await?;
            fs::create_dir_all(&folder).map_err(at(&folder))?;
            export::nekobot::FILES
                .iter()
                .zip(files)
                .try_for_each(|(name, text)| token::write_private(&folder.join(name), text.as_bytes()))?;
            disabled.iter().try_for_each(|name| print(format!("Disabled, since NekoBot could not run it: {name}")))?;
            Ok(print(format!("Wrote NekoBot's three files to {}", folder.display()))?)
        }
        Command::Export { path, .. } => {
            let text = config.open_existing().await?.read(|tx| export::whole(tx, true)).await?;
            match path.filter(|path| path != Path::new("-")) {
                Some(path) if path.exists() && path.to_string_lossy().contains(DATABASE) => {
                    Err(at(&path)("this is a database's file; name another").into())
                }
                Some(path) => Ok(token::write_private(&path, text.as_bytes())?),
                None => Ok(print(text)?),
            }
        }
        Command::Backup { file } => backup(&config, file).await,
    }
}

async fn backup(config: &Config, file: PathBuf) -> Outcome {
    if given(&config.database_url).is_some() {
        return Err("backup copies SQLite; for PostgreSQL, use pg_dump or `cuecard export`".into());
    }
    if file.exists() {
        return Err(at(&file)("this file exists; name a new one").into());
    }
    let store = config.open_existing().await?;
    let target = std::path::absolute(&file)?.to_str().ok_or("the file's name is not UTF-8")?.to_owned();
    token::write_private(&file, b"")?;
    let copied = store.read(move |tx| tx.db.execute("VACUUM INTO ?", args![target])).await;
    copied.inspect_err(|_| _ = fs::remove_file(&file)).map_err(at(&file))?;
    fs::File::options().write(true).open(&file)?.sync_all()?;
    Ok(print(format!("Backed up to {}", file.display()))?)
}
