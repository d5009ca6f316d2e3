//! Why a request did not go through, and how that is answered.

use crate::prelude::*;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use cuecard::{Error, Message, engine::custom::Call};
use std::fmt;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    Refused(StatusCode, Arc<Error>),
    /// The engine needs a custom action's answer. `App::transact` takes this, so no client sees it.
    Call(Box<Call>),
    /// Another event's custom action holds the state. `App::transact` takes this too.
    Held,
}

impl Failure {
    pub fn new(status: StatusCode, code: &str, message: Message) -> Self {
        Self::at(status, Problem::new("", code, message))
    }

    pub fn at(status: StatusCode, problem: Problem) -> Self {
        Self::Refused(status, Arc::new(problem.into()))
    }

    /// "Hook not found", and the like.
    pub fn missing(en: &str, zh: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", say!("{en} not found", "找不到{zh}"))
    }

    pub fn taken(id: &str) -> Self {
        let message = say!("the id \"{id}\" is already taken", "ID“{id}”已被占用");
        Self::at(StatusCode::CONFLICT, Problem::new("/id", "id_taken", message))
    }

    pub fn database(cause: impl fmt::Display) -> Self {
        let message = say!("the database is unavailable: {cause}", "数据库暂时不可用：{cause}");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "database", message)
    }

    pub fn overloaded() -> Self {
        let message = say!("the server is overloaded; try again shortly", "服务器繁忙，请稍后再试");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", say!("internal error: {cause}", "内部错误：{cause}"))
    }

    pub fn parts(&self) -> (StatusCode, Arc<Error>) {
        match self {
            Self::Refused(status, error) => (*status, error.clone()),
            Self::Call(_) | Self::Held => Self::overloaded().parts(),
        }
    }

    pub fn problem(&self) -> Problem {
        self.parts().1.problems.first().cloned().unwrap_or_default()
    }

    /// The error as OpenAI's clients expect it.
    pub fn openai(&self) -> Value {
        let ((status, error), problem) = (self.parts(), self.problem());
        let kind = match status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let param = Some(problem.path).filter(|path| !path.is_empty());
        json!({"error": {"message": error.error, "type": kind, "param": param, "code": problem.code, "message_zh": problem.message_zh}})
    }
}

impl Clone for Failure {
    fn clone(&self) -> Self {
        let (status, error) = self.parts();
        Self::Refused(status, error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().1.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(StatusCode::BAD_REQUEST, Arc::new(error))
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::at(StatusCode::BAD_REQUEST, problem)
    }
}

impl From<Box<Call>> for Failure {
    fn from(call: Box<Call>) -> Self {
        Self::Call(call)
    }
}

impl IntoResponse for Failure {
    /// The failure rides along as an extension, so that the door can restate it under `/v1`.
    fn into_response(self) -> Response {
        let (status, error) = self.parts();
        let wait = match status {
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "60")]),
            _ => None,
        };
        (status, wait, axum::Extension(self), axum::Json(error)).into_response()
    }
}

/// An error with its causes, which libraries tend to leave out of their own message.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
