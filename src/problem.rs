//! What was wrong with some input, where, and why, in both languages.

use macro_rules_attribute::apply;
use std::fmt;

/// The message for a hook that lacks its name or its event.
pub(crate) const NAME_AND_EVENT: &str = "name and event are required";

/// A language of the admin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Lang {
    #[default]
    En,
    Zh,
}

impl Lang {
    pub fn pick<T>(self, en: T, zh: T) -> T {
        match self {
            Self::En => en,
            Self::Zh => zh,
        }
    }
}

/// One sentence in both languages; made by `say!`.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub en: String,
    pub zh: String,
}

/// Begins the end of a message, which names a key or an event as it is written. The admin leaves that out.
const FOR_PROGRAMMERS: &str = " (in JSON: ";

impl Message {
    /// For a message that speaks of something by its label: adds what it is called in JSON.
    pub(crate) fn naming(self, key: &str) -> Self {
        Self { en: format!("{}{FOR_PROGRAMMERS}{key})", self.en), ..self }
    }

    pub fn pick(self, lang: Lang) -> String {
        lang.pick(self.en, self.zh)
    }

    /// For a cause that a library or another program has given in English alone.
    #[cfg(feature = "engine")]
    pub(crate) fn untranslated(cause: impl fmt::Display) -> Self {
        Self { en: cause.to_string(), zh: cause.to_string() }
    }
}

/// An error or a warning about one place in some input.
#[apply(wire!)]
pub struct Problem {
    /// A JSON pointer into the input; empty for the input as a whole.
    pub path: String,
    /// A stable word for programs, such as `unknown_condition`.
    pub code: String,
    pub message: String,
    pub message_zh: String,
}

impl Problem {
    #[doc(hidden)]
    pub fn new(path: &str, code: &str, message: Message) -> Self {
        Self { path: path.into(), code: code.into(), message: message.en, message_zh: message.zh }
    }

    /// The same problem, seen from a document that holds the input at `prefix`.
    #[doc(hidden)]
    pub fn under(mut self, prefix: &str) -> Self {
        self.path.insert_str(0, prefix);
        self
    }

    /// The message for someone who sees forms and no JSON.
    #[doc(hidden)]
    pub fn text(&self, lang: Lang) -> &str {
        let message = lang.pick(&self.message, &self.message_zh);
        message.split(FOR_PROGRAMMERS).next().unwrap_or(message)
    }
}

impl From<Problem> for Message {
    fn from(problem: Problem) -> Self {
        Self { en: problem.message, zh: problem.message_zh }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

/// Refused input. This is also the body of every error the REST API answers.
#[apply(wire!)]
pub struct Error {
    /// The cause, as one sentence.
    pub error: String,
    pub problems: Vec<Problem>,
}

impl From<Vec<Problem>> for Error {
    fn from(problems: Vec<Problem>) -> Self {
        let error = match problems.first() {
            // NekoBot's clients compare this sentence, so it goes out without its path.
            Some(first) if first.message == NAME_AND_EVENT => first.message.clone(),
            Some(first) => first.to_string(),
            None => "invalid input".into(),
        };
        Self { error, problems }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        vec![problem].into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl std::error::Error for Error {}

/// Appends one key to a JSON pointer.
pub(crate) fn pointer(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}
