//! Why a call to a model gave no reply.

use bytes::Bytes;
use cuecard::text::clip;
use cuecard::{Message, Problem, say};
use reqwest::{StatusCode, header::HeaderMap};
use serde::Deserialize;
use serde_json::Value;
use std::{fmt, sync::Arc, time::Duration};

#[derive(Clone, Debug)]
pub enum ModelError {
    /// The `llm_url` setting is empty.
    NotConfigured,
    /// A character or a setting names a model that is not stored.
    Unknown(String),
    OverLimit {
        id: String,
        limit: u64,
    },
    /// The connection could not be made, or it broke.
    Unreachable(Message),
    Silent(Duration),
    /// The provider answered with a status of 400 or more.
    Rejected(Arc<Rejection>),
    /// The provider answered with a good status, and an error in the body or the stream.
    Reported(Arc<Report>),
    /// The answer is not what OpenAI's protocol describes.
    Garbled(Message),
    /// The answer is in order, but its reply is empty, a refusal, or cut short by a filter.
    Unusable(Message),
}

#[derive(Debug)]
pub struct Rejection {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Debug)]
pub struct Report {
    pub message: String,
    /// The provider's `error` object, if it has OpenAI's shape.
    pub error: Option<Value>,
}

impl ModelError {
    pub fn problem(&self) -> Problem {
        let code = match self {
            Self::NotConfigured | Self::Unknown(_) => "no_model",
            Self::OverLimit { .. } => "model_limit",
            Self::Silent(_) => "model_timeout",
            _ => "model_failed",
        };
        Problem::new("", code, self.message())
    }

    pub fn message(&self) -> Message {
        let failed = |Message { en, zh }: &Message| say!("the model failed: {en}", "模型出错：{zh}");
        match self {
            Self::NotConfigured => say!(
                "no model is configured: set one in the admin, or with CUECARD_LLM_URL",
                "尚未配置模型：请在管理界面中填写，或设置 CUECARD_LLM_URL"
            ),
            Self::Unknown(id) => say!(
                "there is no model \"{id}\": add it under Models, or choose another",
                "找不到模型“{id}”：请在“模型”中添加，或改选其他模型"
            ),
            Self::OverLimit { id, limit } => say!(
                "the model \"{id}\" has reached its limit of {limit} tokens for today",
                "模型“{id}”今天已达到 {limit} 个 token 的上限"
            ),
            Self::Silent(silence_limit) => {
                let seconds = silence_limit.as_secs_f64();
                say!("timed out: the model was silent for {seconds} s", "超时：模型 {seconds} 秒没有响应")
            }
            Self::Rejected(rejection) => {
                let (status, said) = (rejection.status, complaint(&rejection.body));
                failed(&say!("it answered {status}: {said}", "它返回了 {status}：{said}"))
            }
            Self::Reported(report) => {
                let said = &report.message;
                failed(&say!("it reported an error: {said}", "它报告了错误：{said}"))
            }
            Self::Unreachable(cause) | Self::Garbled(cause) | Self::Unusable(cause) => failed(cause),
        }
    }

    /// Whether another model is worth trying.
    pub fn calls_for_fallback(&self) -> bool {
        let is_outage = |status: u64| status == 429 || (500..600).contains(&status);
        match self {
            Self::OverLimit { .. } | Self::Unreachable(_) | Self::Silent(_) => true,
            Self::Rejected(rejection) => is_outage(rejection.status.as_u16().into()),
            // A router that has already answered 200 gives its provider's status as the error's code.
            Self::Reported(report) => report.error.as_ref().and_then(|it| it["code"].as_u64()).is_some_and(is_outage),
            Self::NotConfigured | Self::Unknown(_) | Self::Garbled(_) | Self::Unusable(_) => false,
        }
    }

    /// Whether the fault lies with the model or its account, and not with this one request.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Rejected(rejection) => !matches!(rejection.status.as_u16(), 400 | 413 | 422),
            Self::Unknown(_) | Self::Reported(_) | Self::Garbled(_) => true,
            _ => self.calls_for_fallback(),
        }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message().en)
    }
}

impl std::error::Error for ModelError {}

/// What an error body says, in whichever shape it came.
pub fn complaint(body: &[u8]) -> String {
    const PLACES: [&str; 8] = [
        "/error/message",
        "/error",
        "/message",
        "/msg",
        "/detail",
        "/base_resp/status_msg",
        "/choices/0/error/message",
        "/0/error/message",
    ];
    let start = body.get(..1 << 16).unwrap_or(body);
    let json = Value::deserialize(&mut serde_json::Deserializer::from_slice(start)).unwrap_or_default();
    let said = PLACES.iter().find_map(|place| json.pointer(place)?.as_str());
    clip(said.unwrap_or(&String::from_utf8_lossy(start)).trim(), 300)
}
