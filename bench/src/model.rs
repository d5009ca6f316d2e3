//! A scripted model that answers at once, and LiteLLM's proxy in front of it.

use crate::{client::TOKEN, server::Running};
use axum::{Json, Router, routing::post, serve::ListenerExt};
use serde_json::{Value, json};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const NAME: &str = "scripted";
/// The last word of each reply.
pub const LAST_WORD: &str = "tomorrow.";
pub const REPLY: &str = "It was a quiet day, and the sea was kind. Come and see me again tomorrow.";

fn free_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

pub fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/v1")
}

/// Serves on a thread of its own until the benchmarks end, and answers its port.
pub fn start() -> u16 {
    let (listener, port) = free_port();
    listener.set_nonblocking(true).unwrap();
    let serve = async {
        let listener =
            tokio::net::TcpListener::from_std(listener).unwrap().tap_io(|stream| _ = stream.set_nodelay(true));
        axum::serve(listener, Router::new().route("/v1/chat/completions", post(complete))).await.unwrap();
    };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve));
    port
}

async fn complete(Json(request): Json<Value>) -> ([(&'static str, &'static str); 1], String) {
    let answer = |object: &str, part: &str, content: &str, finish: Option<&str>| {
        let choice = json!({"index": 0, part: {"role": "assistant", "content": content}, "finish_reason": finish});
        json!({"id": "chatcmpl-1", "object": object, "created": 1, "model": NAME, "choices": [choice]})
    };
    if request["stream"] != true {
        let mut whole = answer("chat.completion", "message", REPLY, Some("stop"));
        whole["usage"] = json!({"prompt_tokens": 40, "completion_tokens": 20, "total_tokens": 60});
        return ([("content-type", "application/json")], whole.to_string());
    }
    let deltas = REPLY.split_inclusive(' ').map(|word| (word, None)).chain([("", Some("stop"))]);
    let frames =
        deltas.map(|(word, finish)| format!("data: {}\n\n", answer("chat.completion.chunk", "delta", word, finish)));
    ([("content-type", "text/event-stream")], frames.collect::<String>() + "data: [DONE]\n\n")
}

pub struct LiteLlm {
    _process: Running,
    _folder: TempDir,
    pub port: u16,
}

impl LiteLlm {
    /// With no database, callbacks or request log, and nothing fetched from the network.
    pub fn start(model_port: u16) -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port().1);
        let upstream = json!({"model": format!("openai/{NAME}"), "api_base": url(model_port), "api_key": "none"});
        let config = json!({"model_list": [{"model_name": NAME, "litellm_params": upstream}], "general_settings": {"master_key": TOKEN}});
        std::fs::write(folder.path().join("config.yaml"), config.to_string()).unwrap();
        let mut command = Command::new(std::env::var("LITELLM_BIN").expect("LITELLM_BIN names LiteLLM's program"));
        command.args([
            "--config",
            "config.yaml",
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--telemetry",
            "False",
        ]);
        command.current_dir(&folder).env_clear().stdout(Stdio::null());
        command.envs([("LITELLM_LOG", "ERROR"), ("LITELLM_MODE", "PRODUCTION")]);
        let lists =
            ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"];
        command.envs(lists.map(|list| (format!("LITELLM_LOCAL_{list}"), "True")));
        let (mut process, began) = (Running(command.spawn().unwrap()), Instant::now());
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(
                process.0.try_wait().unwrap().is_none() && began.elapsed().as_secs() < 300,
                "LiteLLM did not start"
            );
            std::thread::sleep(Duration::from_millis(200));
        }
        Self { _process: process, _folder: folder, port }
    }
}
