//! How a refusal is answered. Every error's HTTP status is chosen here.

use super::answer::Json;
use axum::http::{Method, StatusCode, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use cuecard::{Message, Problem, say, text::clip};
use cuecard_service::Error;
use cuecard_service::model_error::ModelError;
use serde_json::{Value, json};
use std::sync::Arc;

pub type Reply<T> = Result<Json<T>, ApiError>;
pub type Created<T> = Result<(StatusCode, Json<T>), ApiError>;

#[derive(Clone, Debug)]
pub struct ApiError {
    status: StatusCode,
    body: Arc<cuecard::Error>,
}

fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::Invalid(_) | Error::NothingToContinue => StatusCode::BAD_REQUEST,
        Error::Unauthorized => StatusCode::UNAUTHORIZED,
        Error::Forbidden(_) => StatusCode::FORBIDDEN,
        Error::NotFound(..) => StatusCode::NOT_FOUND,
        Error::IdTaken(_) | Error::StaleRevision | Error::IdempotencyConflict | Error::TurnFinished => {
            StatusCode::CONFLICT
        }
        Error::TurnExpired | Error::TurnFailed | Error::CalledOff => StatusCode::GONE,
        Error::Overloaded | Error::Model(ModelError::NotConfigured | ModelError::Unknown(_)) => {
            StatusCode::SERVICE_UNAVAILABLE
        }
        Error::Model(ModelError::OverLimit { .. }) => StatusCode::TOO_MANY_REQUESTS,
        Error::Model(ModelError::Silent(_)) => StatusCode::GATEWAY_TIMEOUT,
        Error::Model(_) => StatusCode::BAD_GATEWAY,
        Error::Store(_) if error.is_transient() => StatusCode::SERVICE_UNAVAILABLE,
        Error::Store(_) | Error::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl ApiError {
    pub fn at(status: StatusCode, problem: Problem) -> Self {
        Self { status, body: Arc::new(problem.into()) }
    }

    fn new(status: StatusCode, code: &str, message: Message) -> Self {
        Self::at(status, Problem::new("", code, message))
    }

    pub fn too_large(limit_in_mib: usize) -> Self {
        let message =
            say!("the body is over this route's limit of {limit_in_mib} MiB", "请求体超过了 {limit_in_mib} MiB 的上限");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    pub fn cut_off() -> Self {
        Self::new(StatusCode::BAD_REQUEST, "cut_off", say!("the body did not arrive whole", "请求体不完整"))
    }

    pub fn wrong_password() -> Self {
        let message = say!("that is not the admin token", "管理员令牌不正确");
        Self::at(StatusCode::UNAUTHORIZED, Problem::new("/password", "wrong_password", message))
    }

    pub fn too_many_tries() -> Self {
        let message = say!("too many wrong tries; wait a minute", "尝试次数过多，请一分钟后再试");
        Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message)
    }

    pub fn wrong_method(method: &Method) -> Self {
        let message = say!("this route does not take {method}", "该路由不支持 {method}");
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", message)
    }

    pub fn no_route(method: &Method, path: &str) -> Self {
        let path = clip(path, 200);
        let message = if path.ends_with("/chat/completions") || path.ends_with("/models") {
            say!(
                "there is no {method} {path}; the base URL should end in /v1",
                "没有 {method} {path}；基础地址应以 /v1 结尾"
            )
        } else {
            say!(
                "there is no {method} {path}; /api/docs lists the routes",
                "没有 {method} {path}；全部路由见 /api/docs"
            )
        };
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The error as OpenAI's clients expect it.
    pub fn openai(&self) -> Value {
        let Problem { path, code, message_zh, .. } = self.body.problems.first().cloned().unwrap_or_default();
        let kind = match self.status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let param = Some(path).filter(|path| !path.is_empty());
        json!({"error": {"message": self.body.error, "type": kind, "param": param, "code": code, "message_zh": message_zh}})
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        if matches!(error, Error::Store(_)) && !error.is_transient() {
            tracing::error!("{error}");
        }
        Self { status: status_of(&error), body: error.problems().into() }
    }
}

impl From<cuecard::Error> for ApiError {
    fn from(error: cuecard::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        Error::from(problem).into()
    }
}

impl IntoResponse for ApiError {
    /// The error rides along as an extension, so that the guard can restate it under `/v1`.
    fn into_response(self) -> Response {
        let wait = match self.status {
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "60")]),
            _ => None,
        };
        (self.status, wait, axum::Extension(self.clone()), Json(self.body)).into_response()
    }
}
