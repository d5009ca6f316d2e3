//! Why something did not go through.

use crate::model_error::ModelError;
use cuecard::{Message, Problem, say};
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum Error {
    /// The input is wrong, in the places that it names.
    Invalid(cuecard::Error),
    /// What there is none of, in English and in Chinese.
    NotFound(&'static str, &'static str),
    IdTaken(String),
    StaleRevision,
    IdempotencyConflict,
    TurnFinished,
    TurnExpired,
    TurnFailed,
    /// The request goes on with a reply that no recorded turn has made.
    NothingToContinue,
    /// What a character was about to say first is no longer wanted, as when the user has written meanwhile.
    CalledOff,
    Unauthorized,
    /// The caller is known, and may not do this.
    Forbidden(Problem),
    Overloaded,
    Store(cuecard_store::Error),
    Model(ModelError),
    Internal(String),
}

impl Error {
    pub fn taken(id: &str) -> Self {
        Self::IdTaken(id.into())
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::Internal(cause.to_string())
    }

    /// Whether someone else changed the same data first, so that the work can start over.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(cuecard_store::Error::Conflict))
    }

    /// Whether the same request may well work later.
    pub fn is_transient(&self) -> bool {
        use cuecard_store::Error::{Conflict, Unavailable};
        matches!(self, Self::Overloaded | Self::Store(Conflict | Unavailable(_)))
    }

    /// The body of the answer.
    pub fn problems(&self) -> cuecard::Error {
        match self {
            Self::Invalid(error) => error.clone(),
            _ => self.problem().into(),
        }
    }

    pub fn problem(&self) -> Problem {
        let (path, code, message) = match self {
            Self::Invalid(error) => return error.problems.first().cloned().unwrap_or_default(),
            Self::Forbidden(problem) => return problem.clone(),
            Self::Model(error) => return error.problem(),
            Self::NotFound(en, zh) => ("", "not_found", say!("{en} not found", "找不到{zh}")),
            Self::IdTaken(id) => ("/id", "id_taken", say!("the id \"{id}\" is already taken", "ID“{id}”已被占用")),
            Self::StaleRevision => (
                "",
                "stale_revision",
                say!("this hook was saved elsewhere after you opened it", "在你打开之后，这个钩子已在别处被修改"),
            ),
            Self::IdempotencyConflict => (
                "",
                "idempotency_conflict",
                say!("this Idempotency-Key was used with another body", "该 Idempotency-Key 已用于另一个请求"),
            ),
            Self::TurnFinished => ("", "turn_finished", say!("this turn is already finished", "这一轮已经结束")),
            Self::TurnExpired => {
                ("", "turn_expired", say!("this turn expired after ten minutes", "这一轮超过十分钟，已经过期"))
            }
            Self::TurnFailed => ("", "turn_failed", say!("this turn was given up", "这一轮已被放弃")),
            Self::NothingToContinue => {
                ("", "nothing_to_continue", say!("no recorded turn has this reply", "没有哪一轮对话有这条回复"))
            }
            Self::CalledOff => (
                "",
                "called_off",
                say!("this message was no longer wanted once it was written", "这条消息写好时已经不需要发送了"),
            ),
            Self::Unauthorized => (
                "",
                "unauthorized",
                say!("a valid token is needed: send it as \"Authorization: Bearer …\"", "需要有效的令牌，请先登录"),
            ),
            Self::Overloaded => {
                ("", "overloaded", say!("the server is overloaded; try again shortly", "服务器繁忙，请稍后再试"))
            }
            Self::Store(cause) if self.is_transient() => {
                ("", "database", say!("the database is unavailable: {cause}", "数据库暂时不可用：{cause}"))
            }
            Self::Store(cause) => ("", "database", say!("{cause}", "数据库出错：{cause}")),
            Self::Internal(cause) => ("", "internal", say!("internal error: {cause}", "内部错误：{cause}")),
        };
        Problem::new(path, code, message)
    }

    /// The cause, in both languages.
    pub fn message(&self) -> Message {
        let Problem { message, message_zh, .. } = self.problem();
        Message { en: message, zh: message_zh }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problems().fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<cuecard::Error> for Error {
    fn from(error: cuecard::Error) -> Self {
        Self::Invalid(error)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Invalid(problem.into())
    }
}

impl From<cuecard_store::Error> for Error {
    fn from(error: cuecard_store::Error) -> Self {
        match error {
            cuecard_store::Error::Overloaded => Self::Overloaded,
            _ => Self::Store(error),
        }
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self::Model(error)
    }
}
