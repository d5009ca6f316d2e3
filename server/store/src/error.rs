//! Why the store could not do something.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Something that the write was decided on has changed since it was loaded. Nothing was written.
    #[error("someone else changed the same data at the same moment")]
    Conflict,
    /// The database is away, full or locked. The same request may work later.
    #[error("{0}")]
    Unavailable(String),
    #[error("too many requests are waiting for the database")]
    Overloaded,
    /// The database would not run this one request.
    #[error("the database refused a statement: {0}")]
    Refused(String),
    #[error("a stored row is damaged: {0}")]
    Damaged(String),
    #[error(
        "the database comes from a newer Cuecard (schema version {found}; this one knows {known}) and was left untouched"
    )]
    Newer { found: i64, known: i64 },
}

impl Error {
    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub(crate) fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// An error with its causes, which libraries tend to leave out of their own message.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
