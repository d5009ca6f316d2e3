//! One call to the Bot API, and what its failure means. The token is part of every URL, so no error may quote one.

use super::updates::Chat;
use crate::connectors::download;
use crate::connectors::platform::{Disconnect, SendError};
use crate::service::Service;
use cuecard::{Problem, lenient, say, text::clip};
use cuecard_store::causes;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use std::time::Duration;
use url::Url;

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_RETRY_AFTER_SECONDS: f64 = 86_400.0;

pub struct Api {
    service: Service,
    url: String,
    token: String,
}

pub enum Failure {
    NoToken,
    /// The connection could not be made, or it broke.
    Unreachable(String),
    /// The call went out, and no answer came in time.
    TimedOut,
    Answered {
        code: u16,
        description: String,
        parameters: Value,
    },
}

impl Api {
    pub fn new(service: &Service, url: &str, token: &str) -> Self {
        Self { service: service.clone(), url: url.trim_end_matches('/').into(), token: token.into() }
    }

    /// Calls a method of the Bot API, and returns its `result`.
    pub async fn call(&self, method: &str, parameters: Value, timeout: Duration) -> Result<Value, Failure> {
        let request = self.request(Method::POST, &format!("bot{}/{method}", self.token))?;
        let response = request.json(&parameters).timeout(timeout).send().await.map_err(|error| self.broken(error))?;
        let status = response.status();
        let body = download::body(response, MAX_ANSWER_BYTES).await.map_err(|error| self.broken(error))?;
        let Ok(Value::Object(mut answer)) = serde_json::from_slice(&body.unwrap_or_default()) else {
            return Err(Failure::Unreachable(format!("it answered {status}, and not as the Bot API does")));
        };
        let mut field = |name: &str| answer.remove(name).unwrap_or_default();
        if field("ok") == true {
            return Ok(field("result"));
        }
        Err(Failure::Answered {
            code: field("error_code").as_u64().and_then(|code| code.try_into().ok()).unwrap_or(status.as_u16()),
            description: self.without_token(field("description").as_str().unwrap_or_default()),
            parameters: field("parameters"),
        })
    }

    pub fn file(&self, path: &str) -> Option<RequestBuilder> {
        self.request(Method::GET, &format!("file/bot{}/{path}", self.token)).ok()
    }

    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Failure> {
        if self.token.is_empty() {
            return Err(Failure::NoToken);
        }
        let url =
            Url::parse(&format!("{}/{path}", self.url)).map_err(|error| Failure::Unreachable(error.to_string()))?;
        let client =
            self.service.clients.for_provider(&url).map_err(|error| Failure::Unreachable(error.to_string()))?;
        Ok(client.request(method, url))
    }

    fn broken(&self, error: reqwest::Error) -> Failure {
        if error.is_timeout() && !error.is_connect() {
            return Failure::TimedOut;
        }
        Failure::Unreachable(self.without_token(&causes(&error.without_url())))
    }

    /// Takes the token's secret part out of an error's text, since a proxy may repeat the URL there, with the colon
    /// escaped or not.
    fn without_token(&self, text: &str) -> String {
        let secret = self.token.rsplit(':').find(|part| !part.is_empty()).unwrap_or(&self.token);
        clip(&text.replace(secret, "…"), 300)
    }
}

impl Failure {
    /// What this failure means for polling.
    pub fn into_disconnect(self) -> Disconnect {
        let problem = self.problem();
        match self {
            Self::NoToken | Self::Answered { code: 401 | 404, .. } => {
                Disconnect::Refused(problem, Duration::from_secs(30))
            }
            Self::Answered { code: 409, .. } => Disconnect::Refused(problem, Duration::from_secs(10)),
            Self::Answered { code: 429, .. } => {
                Disconnect::Refused(problem, self.retry_after().max(Duration::from_secs(1)))
            }
            _ => Disconnect::Unreachable(problem),
        }
    }

    /// What this failure means for a message that was being sent to this conversation.
    pub fn into_send_error(self, conversation_id: &str) -> SendError {
        match &self {
            Self::TimedOut => SendError::TimedOut,
            Self::Answered { code: 400 | 403 | 413, parameters, .. } => {
                let moved = parameters["migrate_to_chat_id"].as_i64().map(|id| Chat { id, topic: None }.to_string());
                moved
                    .filter(|to| to != conversation_id)
                    .map_or_else(|| SendError::Refused(self.problem()), SendError::Moved)
            }
            _ => SendError::Later(self.problem(), self.retry_after()),
        }
    }

    fn retry_after(&self) -> Duration {
        let Self::Answered { parameters, .. } = self else { return Duration::ZERO };
        let seconds = lenient::number(&parameters["retry_after"]).unwrap_or_default();
        Duration::from_secs_f64(seconds.clamp(0.0, MAX_RETRY_AFTER_SECONDS))
    }

    fn problem(&self) -> Problem {
        let (code, message) = match self {
            Self::NoToken => (
                "no_token",
                say!("there is no token; paste the one from BotFather", "还没有令牌，请粘贴 BotFather 给出的令牌"),
            ),
            Self::Unreachable(cause) => (
                "unreachable",
                say!(
                    "Telegram cannot be reached: {cause}. Where it is blocked, start Cuecard with HTTPS_PROXY set",
                    "连不上 Telegram：{cause}。如果所在网络屏蔽了它，请在启动 Cuecard 时设置 HTTPS_PROXY"
                ),
            ),
            Self::TimedOut => (
                "unreachable",
                say!("Telegram does not answer; Cuecard keeps trying", "Telegram 没有应答，Cuecard 会继续尝试"),
            ),
            Self::Answered { code: 401 | 404, .. } => (
                "wrong_token",
                say!(
                    "Telegram does not know this token; send /token to BotFather, and paste what it gives",
                    "Telegram 不认识这个令牌；请向 BotFather 发送 /token，再粘贴它给出的令牌"
                ),
            ),
            Self::Answered { code: 409, description, .. } if description.to_lowercase().contains("webhook") => (
                "webhook_set",
                say!(
                    "this bot has a webhook, which takes its messages; stop the program that set it, and call deleteWebhook",
                    "这个机器人设置了 webhook，消息都被它收走了；请停掉设置它的程序，并调用 deleteWebhook"
                ),
            ),
            Self::Answered { code: 409, .. } => (
                "second_poller",
                say!(
                    "another program is polling with this token; stop it, or get a new token from BotFather with /revoke",
                    "另一个程序正在用这个令牌轮询消息；请停掉它，或向 BotFather 发送 /revoke 换一个令牌"
                ),
            ),
            Self::Answered { code: 403, description, .. } => (
                "shut_out",
                say!(
                    "the user has blocked the bot or never started it, or it is no longer in the group ({description})",
                    "用户屏蔽了机器人或从未启动它，或者它已不在群里（{description}）"
                ),
            ),
            Self::Answered { code, description, .. } => {
                ("refused", say!("Telegram answered {code}: {description}", "Telegram 返回了 {code}：{description}"))
            }
        };
        Problem::new("", code, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged};
    use serde_json::json;

    #[test]
    fn a_wait_that_telegram_asks_for_is_at_most_a_day() {
        check_parser(300, damaged(json!({"retry_after": 3, "migrate_to_chat_id": -100})), |parameters| {
            let wait = Failure::Answered { code: 429, description: String::new(), parameters }.retry_after();
            assert!(wait.as_secs_f64() <= MAX_RETRY_AFTER_SECONDS);
            !wait.is_zero()
        });
    }
}
