//! The real server, holding 10,000 hooks. Unless it is told otherwise, it runs on SQLite in a temporary folder.

use crate::client::{Client, TOKEN};
use crate::rules::{self, GLOBAL_HOOKS};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const HOOKS: usize = 10_000;
pub const USERS: usize = 1_000;

/// A child process that ends with its owner.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// How a server is started.
#[derive(Clone)]
pub struct Setup {
    pub binary: String,
    /// The event on which three hooks always fire.
    pub firing_event: &'static str,
    pub variables: Vec<(&'static str, String)>,
}

impl Setup {
    pub fn firing_on(firing_event: &'static str) -> Self {
        let binary = std::env::var("CUECARD_BIN").expect("CUECARD_BIN names the server");
        Self { binary, firing_event, variables: Vec::new() }
    }

    pub fn with(mut self, variable: &'static str, value: String) -> Self {
        self.variables.push((variable, value));
        self
    }

    fn command(&self, folder: &TempDir, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).current_dir(folder).env_clear().envs(self.variables.iter().cloned());
        command.envs([("CUECARD_ADDR", "127.0.0.1:0"), ("CUECARD_ADMIN_TOKEN", TOKEN), ("CUECARD_LOG", "warn")]);
        command
    }

    fn run(&self, folder: &TempDir, arguments: &[&str]) {
        let output = self.command(folder, arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

pub struct Server {
    setup: Setup,
    process: Running,
    folder: TempDir,
    pub port: u16,
}

/// A user's ids. Two users share each character.
pub fn ids(user: usize) -> Value {
    let (user, character) = (user % USERS, user % rules::characters(HOOKS));
    json!({"character_id": format!("char-{character}"), "user_id": format!("user-{user}"), "conversation_id": format!("chat-{user}")})
}

/// Three hooks that always fire on `event`, beside thousands that listen and never do, and the characters.
fn bundle(event: &str) -> Value {
    let firing = [
        json!({"type": "prompt_inject", "content": "Thank {{ user_id }} warmly."}),
        json!({"type": "relationship_delta", "field": "familiarity", "delta": 0.01}),
        json!({"type": "var_add", "name": "runs", "delta": 1}),
    ];
    let specs = rules::specs(HOOKS - firing.len(), GLOBAL_HOOKS);
    let mut hooks: Vec<Value> = specs.iter().enumerate().map(|(index, spec)| spec.hook(index)).collect();
    hooks.extend(
        firing.map(|action| json!({"id": action["type"], "name": action["type"], "event": event, "actions": [action]})),
    );
    let description = "A lighthouse keeper who collects stories from passing ships. ".repeat(8);
    let character =
        |index| json!({"id": format!("char-{index}"), "name": format!("Keeper {index}"), "description": description});
    let characters: Value = (0..rules::characters(HOOKS)).map(character).collect();
    json!({"format": "cuecard", "version": 1, "hooks": hooks, "characters": characters})
}

impl Server {
    pub async fn start(setup: Setup) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("bundle.json"), bundle(setup.firing_event).to_string()).unwrap();
        setup.run(&folder, &["import", "bundle.json"]);
        Self::serve(setup, folder).await
    }

    /// A second server on the same PostgreSQL.
    pub async fn another_node(&self) -> Self {
        Self::serve(self.setup.clone(), TempDir::new().unwrap()).await
    }

    async fn serve(setup: Setup, folder: TempDir) -> Self {
        let mut process = Running(setup.command(&folder, &["serve"]).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let listening = lines.find(|line| line.contains("listening on")).expect("the server did not start");
        let server = Self { port: listening.rsplit(':').next().unwrap().parse().unwrap(), setup, process, folder };
        let stats = Client::connect(server.port).await.json("/api/hooks/stats", None).await;
        assert_eq!(stats["enabled_hooks"], HOOKS);
        server
    }

    /// Checks that the stored counters add up to the firings that were acknowledged.
    pub async fn assert_committed(&self, firings: usize) {
        let (mut client, mut stored) = (Client::connect(self.port).await, 0.0);
        for user in 0..USERS {
            let pair = |(key, id): (&String, &Value)| format!("{key}={}&", id.as_str().unwrap());
            let query: String = ids(user).as_object().unwrap().iter().map(pair).collect();
            stored += client.json(&format!("/api/state?{query}"), None).await["state"]["vars"]["runs"]
                .as_f64()
                .unwrap_or(0.0);
        }
        assert_eq!(stored, firings as f64, "what was acknowledged is not what was stored");
    }

    pub fn resident_mb(&self) -> f64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.process.0.id().to_string()]).output().unwrap();
        String::from_utf8_lossy(&ps.stdout).trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    /// The size of a backup, which has the indices and no write-ahead log.
    pub fn backup_bytes(&self) -> usize {
        let file = self.folder.path().join("backup.db");
        self.setup.run(&self.folder, &["backup", file.to_str().unwrap()]);
        let bytes = file.metadata().unwrap().len();
        std::fs::remove_file(file).unwrap();
        bytes as usize
    }

    /// The database with its write-ahead log.
    pub fn database_mb(&self) -> f64 {
        let files = std::fs::read_dir(self.folder.path().join("data")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
    }
}
