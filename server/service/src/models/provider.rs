//! One HTTP request to a model's provider.

use super::choice::silence_limit;
use crate::client::{Clients, base_url};
use crate::model_error::{ModelError, Rejection};
use bytes::Bytes;
use cuecard::api::Model;
use cuecard::{Message, say};
use cuecard_store::causes;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, Response};
use std::{sync::Arc, time::Duration};
use tokio::time::timeout;

const MAX_ANSWER_MIB: usize = 64;
/// A shorter key is a placeholder for a local server, such as `none`.
const SHORTEST_SECRET: usize = 8;

/// A response with a good status, whose body is yet to be read.
pub struct Answer {
    response: Response,
    silence_limit: Duration,
    bytes_read: usize,
}

/// Posts a body to a route under the model's base URL or, without one, gets the route.
pub async fn send(clients: &Clients, model: &Model, route: &str, body: Option<Vec<u8>>) -> Result<Answer, ModelError> {
    let mut url = base_url(&model.url)
        .map_err(|problem| ModelError::Unreachable(Message { en: problem.message, zh: problem.message_zh }))?;
    // People paste a whole endpoint as often as its base.
    let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/embeddings");
    url.set_path(&format!("{base}/{route}"));
    let client = clients.for_provider(&url).map_err(|error| unreachable(&error))?;
    let mut request = match body {
        Some(body) => client.request(Method::POST, url).header(CONTENT_TYPE, "application/json").body(body),
        None => client.request(Method::GET, url),
    };
    if !model.key.is_empty() {
        request = request.bearer_auth(&model.key);
    }
    let silence_limit = silence_limit(model);
    let sent = timeout(silence_limit, request.send()).await.map_err(|_| ModelError::Silent(silence_limit))?;
    let response = sent.map_err(|error| unreachable(&error.without_url()))?;
    let (status, mut answer) = (response.status(), Answer { response, silence_limit, bytes_read: 0 });
    if status.is_success() {
        return Ok(answer);
    }
    if status.as_u16() < 400 {
        let cause = say!("it answered {status}; is the URL right?", "它返回了 {status}，地址是否正确？");
        return Err(ModelError::Garbled(cause));
    }
    // The status says enough if the body does not arrive.
    let (headers, body) = (answer.headers(), answer.bytes().await.unwrap_or_default());
    Err(ModelError::Rejected(Arc::new(Rejection { status, headers, body: without_key(body, &model.key) })))
}

/// Some providers quote a key that they refuse, and their words go on to clients and to the owner's chat.
fn without_key(body: Bytes, key: &str) -> Bytes {
    match str::from_utf8(&body) {
        Ok(text) if key.len() >= SHORTEST_SECRET && text.contains(key) => text.replace(key, "[the key]").into(),
        _ => body,
    }
}

fn unreachable(error: &(dyn std::error::Error + 'static)) -> ModelError {
    let cause = causes(error);
    ModelError::Unreachable(say!("{cause}", "无法连接：{cause}"))
}

impl Answer {
    /// The headers that clients act on.
    pub fn headers(&self) -> HeaderMap {
        const STARTS: [&str; 4] = ["retry-after", "x-ratelimit-", "x-request-id", "x-should-retry"];
        let all = self.response.headers().iter();
        let wanted = all.filter(|(name, _)| STARTS.iter().any(|start| name.as_str().starts_with(start)));
        wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// Whether to read the body as a stream. Some servers label their streams as plain text, and some answer whole
    /// whatever was asked.
    pub fn is_stream(&self, was_asked_for: bool) -> bool {
        let kind = self.response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or_default().to_lowercase();
        kind.contains("event-stream") || was_asked_for && !kind.contains("json") && !kind.contains("html")
    }

    /// The next bytes of the body, or `None` at its end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, ModelError> {
        let piece = timeout(self.silence_limit, self.response.chunk())
            .await
            .map_err(|_| ModelError::Silent(self.silence_limit))?;
        let piece = piece.map_err(|error| {
            let cause = causes(&error.without_url());
            ModelError::Unreachable(say!("its answer was cut off: {cause}", "它的回答被中断：{cause}"))
        })?;
        self.bytes_read += piece.as_ref().map_or(0, Bytes::len);
        if self.bytes_read > MAX_ANSWER_MIB << 20 {
            let cause = say!("its answer is over {MAX_ANSWER_MIB} MiB", "它的回答超过了 {MAX_ANSWER_MIB} MiB");
            return Err(ModelError::Garbled(cause));
        }
        Ok(piece)
    }

    pub async fn bytes(&mut self) -> Result<Bytes, ModelError> {
        let mut all = Vec::new();
        while let Some(piece) = self.next().await? {
            all.extend_from_slice(&piece);
        }
        Ok(all.into())
    }
}
