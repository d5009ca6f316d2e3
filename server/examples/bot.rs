//! A terminal bot that calls its own model and leaves the rest of each turn to Cuecard.
//!
//!     export CUECARD_KEY=...    # a bot key, from Connections
//!     export MODEL_URL=http://localhost:11434/v1 MODEL=qwen3
//!     cargo run -p cuecard-server --example bot -- CHARACTER USER
//!
//! `CUECARD_URL` and `MODEL_KEY` are optional. A bot of your own needs only `cuecard`, with `default-features = false`.

use cuecard::api::{ChatMessage, FinishRequest, TurnEnd, TurnRequest, TurnStart};
use cuecard::make;
use reqwest::{Client, Method};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{env, process::ExitCode, time::Duration};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Api {
    client: Client,
    url: String,
    key: String,
}

impl Api {
    async fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: &impl Serialize) -> Result<T> {
        let url = format!("{}{path}", self.url.trim_end_matches('/'));
        let answer = self.client.request(method, &url).bearer_auth(&self.key).json(body).send().await?;
        match answer.status() {
            status if status.is_success() => Ok(answer.json().await?),
            status => Err(format!("{url}: {status} {}", answer.text().await?).into()),
        }
    }
}

fn line(role: &str, content: String) -> ChatMessage {
    make!(ChatMessage { role: role.into(), content })
}

async fn ask(model: &Api, messages: &[ChatMessage]) -> Result<String> {
    let body = json!({"model": setting("MODEL")?, "messages": messages});
    let answer: Value = model.call(Method::POST, "/chat/completions", &body).await?;
    Ok(answer["choices"][0]["message"]["content"].as_str().ok_or("the model's answer holds no text")?.into())
}

async fn take_turn(cuecard: &Api, model: &Api, request: &TurnRequest) -> Result<String> {
    let turn: TurnStart = cuecard.call(Method::POST, "/api/turns", request).await?;
    if let Some(blocked) = turn.effects.blocked {
        return Ok(blocked.reply);
    }
    let path = format!("/api/turns/{}", turn.turn_id);
    let mut messages = request.history.clone().unwrap_or_default();
    messages.push(line("user", format!("{}\n\n{}", request.message, turn.prompt_text)));
    match ask(model, &messages).await {
        Ok(reply) => {
            let end: TurnEnd =
                cuecard.call(Method::POST, &format!("{path}/finish"), &make!(FinishRequest { reply })).await?;
            Ok(end.reply)
        }
        // Gives back the turn's once-marks and cooldowns now, not when it expires.
        Err(error) => cuecard.call::<Value>(Method::DELETE, &path, &json!({})).await.and(Err(error)),
    }
}

fn setting(name: &str) -> Result<String> {
    Ok(env::var(name).map_err(|_| format!("{name} is not set"))?)
}

#[expect(deprecated, reason = "ring is the one TLS provider that this workspace builds")]
async fn chat() -> Result<()> {
    let ids = <[String; 2]>::try_from(env::args().skip(1).collect::<Vec<_>>());
    let [character_id, user_id] = ids.map_err(|_| "usage: bot CHARACTER USER")?;
    _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder().timeout(Duration::from_secs(120)).build()?;
    let url = setting("CUECARD_URL").unwrap_or("http://127.0.0.1:3000".into());
    let cuecard = Api { client: client.clone(), url, key: setting("CUECARD_KEY")? };
    let model = Api { client, url: setting("MODEL_URL")?, key: setting("MODEL_KEY").unwrap_or_default() };

    let mut request = make!(TurnRequest { character_id, user_id, conversation_id: "terminal".into() });
    for message in std::io::stdin().lines() {
        // Sending the same message_id again would regenerate this turn.
        (request.message, request.message_id) = (message?, fastrand::u64(..).to_string());
        let reply = take_turn(&cuecard, &model, &request).await?;
        println!("{reply}");
        let history = request.history.get_or_insert_default();
        history.extend([line("user", request.message.clone()), line("assistant", reply)]);
        history.drain(..history.len().saturating_sub(20));
    }
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    chat().await.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
