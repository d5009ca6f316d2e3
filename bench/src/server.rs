//! The real server, on SQLite in a temporary folder, holding 10,000 hooks.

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

pub struct Server {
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
    pub async fn start(firing_event: &str, variables: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let cuecard = |arguments: &[&str]| {
            let mut command = Command::new(std::env::var("CUECARD_BIN").expect("CUECARD_BIN names the server"));
            command.args(arguments).current_dir(&folder).env_clear().envs(variables.iter().copied());
            command.envs([("CUECARD_ADDR", "127.0.0.1:0"), ("CUECARD_ADMIN_TOKEN", TOKEN), ("CUECARD_LOG", "warn")]);
            command
        };
        std::fs::write(folder.path().join("bundle.json"), bundle(firing_event).to_string()).unwrap();
        let import = cuecard(&["import", "bundle.json"]).output().unwrap();
        assert!(import.status.success(), "{}", String::from_utf8_lossy(&import.stderr));

        let mut process = Running(cuecard(&["serve"]).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let listening = lines.find(|line| line.contains("listening on")).expect("the server did not start");
        let server = Self { port: listening.rsplit(':').next().unwrap().parse().unwrap(), process, folder };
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

    /// The database with its write-ahead log.
    pub fn database_mb(&self) -> f64 {
        let files = std::fs::read_dir(self.folder.path().join("data")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
    }
}
