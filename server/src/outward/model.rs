//! The OpenAI-compatible client that the gateway, the `llm` strategy and the settings page share.

use crate::{failure::causes, json, prelude::*};
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, header::CONTENT_TYPE};
use futures::{StreamExt, stream::BoxStream};
use url::Url;

const MAX_ANSWER_BYTES: usize = 64 << 20;

pub struct Model {
    app: App,
    settings: Arc<Settings>,
    /// How long the model may stay silent.
    pub patience: Duration,
}

/// An answer whose head has come.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: BoxStream<'static, Result<Bytes>>,
}

pub fn base_url(text: &str) -> Result<Url, Problem> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let message = say!(
            "\"{text}\" is no web address; write it like http://localhost:11434/v1",
            "“{text}”不是网址，请写成 http://localhost:11434/v1 这样的形式"
        );
        Problem::new("/llm_url", "bad_url", message)
    })
}

pub fn broken(cause: impl std::fmt::Display) -> Failure {
    Failure::new(StatusCode::BAD_GATEWAY, "model_failed", say!("the model failed: {cause}", "模型出错：{cause}"))
}

fn unreachable(error: reqwest::Error) -> Failure {
    broken(causes(&error.without_url()))
}

fn silent(patience: Duration) -> Failure {
    let seconds = patience.as_secs_f64();
    let message = say!("timed out: the model was silent for {seconds} s", "超时：模型 {seconds} 秒没有响应");
    Failure::new(StatusCode::GATEWAY_TIMEOUT, "model_timeout", message)
}

/// What an error body says, in whichever shape it came.
pub fn complaint(body: &[u8]) -> String {
    let json = json::parse(body).unwrap_or_default();
    let said = ["/error/message", "/error", "/message", "/detail"].iter().find_map(|path| json.pointer(path)?.as_str());
    clip(said.unwrap_or(&String::from_utf8_lossy(body)).trim(), 300)
}

impl App {
    pub fn model(&self) -> Result<Model> {
        let settings = self.library().settings.clone();
        if settings.llm_url.is_empty() {
            let message = say!(
                "no model is configured: set one in the admin's Settings, or with CUECARD_LLM_URL",
                "尚未配置模型：请在“设置”中填写，或设置 CUECARD_LLM_URL"
            );
            return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "no_model", message));
        }
        let patience = Duration::try_from_secs_f64(settings.llm_timeout_s).unwrap_or_default();
        Ok(Model { app: self.clone(), settings, patience })
    }
}

impl Model {
    pub fn name(&self) -> &str {
        &self.settings.llm_model
    }

    pub async fn complete(&self, request: &Value) -> Result<Answer> {
        self.send(Method::POST, "chat/completions", Some(request)).await
    }

    /// The text of the reply to one message.
    pub async fn ask(&self, question: &str) -> Result<String> {
        let request = json!({"model": self.name(), "messages": [{"role": "user", "content": question}]});
        let answer = self.complete(&request).await?.json().await?;
        let reply = answer.pointer("/choices/0/message/content").and_then(Value::as_str);
        reply.map(Into::into).ok_or_else(|| broken("its answer holds no reply"))
    }

    pub async fn list(&self) -> Result<Value> {
        self.send(Method::GET, "models", None).await?.json().await
    }

    async fn send(&self, method: Method, route: &str, body: Option<&Value>) -> Result<Answer> {
        let mut url = base_url(&self.settings.llm_url)?;
        // People paste the whole endpoint as often as its base.
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        url.set_path(&format!("{base}/{route}"));
        let mut request = self.app.clients.for_model(&url)?.request(method, url);
        if let Some(body) = body {
            request = request.json(body);
        }
        if !self.settings.llm_key.is_empty() {
            request = request.bearer_auth(&self.settings.llm_key);
        }
        let patience = self.patience;
        let sent = tokio::time::timeout(patience, request.send()).await.map_err(|_| silent(patience))?;
        let response = sent.map_err(unreachable)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = futures::stream::try_unfold((response, 0), move |(mut response, size)| async move {
            let piece = tokio::time::timeout(patience, response.chunk()).await.map_err(|_| silent(patience))?;
            match piece.map_err(|error| broken(format!("its answer was cut off: {}", causes(&error.without_url()))))? {
                Some(piece) if size + piece.len() > MAX_ANSWER_BYTES => Err(broken("its answer is over 64 MiB")),
                piece => {
                    Ok(piece.map(|piece| (size + piece.len(), piece)).map(|(size, piece)| (piece, (response, size))))
                }
            }
        });
        Ok(Answer { status, headers, body: body.boxed() })
    }
}

impl Answer {
    /// Some servers label their streams as plain text, and some answer whole whatever was asked.
    pub fn is_stream(&self, asked_for: bool) -> bool {
        let kind =
            self.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default().to_lowercase();
        self.status.is_success()
            && (kind.contains("event-stream") || asked_for && !kind.contains("json") && !kind.contains("html"))
    }

    pub async fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        while let Some(piece) = self.body.next().await {
            all.extend_from_slice(&piece?);
        }
        Ok(all)
    }

    /// The body of a success.
    pub async fn json(mut self) -> Result<Value> {
        let bytes = self.bytes().await?;
        if !self.status.is_success() {
            return Err(broken(format!("it answered {}: {}", self.status, complaint(&bytes))));
        }
        json::parse(&bytes)
            .map_err(|_| broken(format!("its answer is not JSON; is the URL right? {}", complaint(&bytes))))
    }
}
