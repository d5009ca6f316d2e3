//! The start-up settings, from flags or the environment, and the service that they describe.

use crate::output::{Outcome, at, write_private};
use clap::{Args, ValueEnum};
use cuecard::{Registry, api::Settings, engine::clock, make};
use cuecard_service::client::Guard;
use cuecard_service::{Options, Service, client, token};
use cuecard_store::{Location, Store};
use std::{fs, io::IsTerminal, path::PathBuf};

/// SQLite's file, in the data folder.
pub const DATABASE: &str = "cuecard.db";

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
    admin_token: Option<String>,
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
    webhook_allow: Option<Guard>,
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
fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Config {
    /// The service for a command, which nobody signs in to.
    pub async fn open(&self, registry: Registry) -> Outcome<Service> {
        self.start(self.open_store().await?, registry, token::random("")?).await
    }

    /// [`Self::open`] for a command that copies data: an empty copy made from the wrong folder would pass for real.
    pub async fn open_existing(&self, registry: Registry) -> Outcome<Service> {
        if !self.has_database() {
            return Err(at(&self.data)("there is no database here; name the folder with --data or CUECARD_DATA").into());
        }
        self.open(registry).await
    }

    /// The service with the admin's token, which the first start makes if none is given.
    pub async fn open_to_serve(&self, registry: Registry) -> Outcome<Service> {
        self.start(self.open_store().await?, registry, self.admin_token()?).await
    }

    pub fn has_database(&self) -> bool {
        self.uses_postgres() || self.data.join(DATABASE).exists()
    }

    pub fn uses_postgres(&self) -> bool {
        given(&self.database_url).is_some()
    }

    async fn start(&self, store: Store, registry: Registry, admin_token: String) -> Outcome<Service> {
        let webhook_guard = self.webhook_allow.clone().unwrap_or_default();
        let options =
            Options { defaults: self.defaults()?, registry, admin_token, webhook_guard, queue: self.queue as usize };
        Ok(Service::start(store, options).await?)
    }

    async fn open_store(&self) -> Outcome<Store> {
        // A mistake in the settings is reported before a database is made or migrated.
        self.defaults()?;
        let location = match given(&self.database_url) {
            Some(url) if url.starts_with("postgres") => {
                Location::Postgres(Box::new(url.parse().map_err(|cause| format!("CUECARD_DATABASE_URL: {cause}"))?))
            }
            Some(_) => {
                return Err("CUECARD_DATABASE_URL must start with postgres://; leave it out to use SQLite".into());
            }
            None => {
                self.make_data_folder()?;
                Location::File(self.data.join(DATABASE))
            }
        };
        Ok(Store::open(location).await.map_err(cuecard_service::Error::from)?)
    }

    fn defaults(&self) -> Outcome<Settings> {
        let zone = given(&self.timezone).map_or_else(|| Ok(clock::machine_zone()), clock::zone);
        let timezone = zone.map_err(|problem| format!("CUECARD_TIMEZONE: {}", problem.message))?.name().into();
        if let Some(url) = given(&self.llm_url) {
            client::base_url(url).map_err(|problem| format!("CUECARD_LLM_URL: {}", problem.message))?;
        }
        let [llm_url, llm_key, llm_model] =
            [&self.llm_url, &self.llm_key, &self.llm_model].map(|text| given(text).unwrap_or_default().into());
        Ok(make!(Settings { timezone, llm_url, llm_key, llm_model }))
    }

    fn admin_token(&self) -> Outcome<String> {
        if let Some(token) = given(&self.admin_token) {
            return Ok(token.into());
        }
        let path = self.data.join("admin-token");
        let kept = fs::read_to_string(&path).unwrap_or_default();
        let kept = kept.trim_start_matches('\u{FEFF}').trim();
        if !kept.is_empty() {
            return Ok(kept.into());
        }
        let token = token::random("cca_")?;
        self.make_data_folder()?;
        write_private(&path, format!("{token}\n").as_bytes())?;
        Ok(token)
    }

    fn make_data_folder(&self) -> Outcome {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        Ok(builder.recursive(true).create(&self.data).map_err(at(&self.data))?)
    }

    pub fn start_logging(&self) {
        let filter = tracing_subscriber::EnvFilter::builder()
            .with_default_directive(tracing::Level::INFO.into())
            .parse_lossy(&self.log)
            // The migration library narrates every step.
            .add_directive("refinery_core=warn".parse().unwrap_or_default());
        let logger =
            tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).log_internal_errors(false);
        // A host program may have set up its own.
        _ = match self.log_format {
            LogFormat::Json => logger.json().flatten_event(true).try_init(),
            LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).try_init(),
        };
    }
}
