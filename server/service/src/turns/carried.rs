//! What a connector adds to a turn whose message it has brought.

use cuecard::model::Effects;
use cuecard_store::Commit;
use std::sync::Arc;

/// A connector's additions to a turn. They are not stored between steps, since a connector that is cut off begins the
/// turn again.
#[derive(Clone)]
pub struct Carried {
    pub connector_id: String,
    /// The URLs of the message's pictures. The model gets them, and they are not stored.
    pub pictures: Arc<[String]>,
    /// Whether the model may be called. If not, the turn fails unless a hook has blocked it with a reply.
    pub may_call_model: bool,
    /// More to commit with the turn, such as the job that sends its reply.
    pub on_commit: Arc<dyn Fn(Said) -> Commit + Send + Sync>,
}

impl Carried {
    /// For a turn that no connector has brought, and that only needs its `on_commit` replaced.
    pub(crate) fn by_nobody() -> Self {
        let on_commit = Arc::new(|_| Commit::new());
        Self { connector_id: String::new(), pictures: Arc::default(), may_call_model: true, on_commit }
    }
}

/// What a turn, or a group's narrator, has to say.
#[derive(Default)]
pub struct Said {
    pub character_id: String,
    /// Without reasoning or the hidden tag.
    pub reply: String,
    pub effects: Effects,
    pub has_called_model: bool,
    pub part: Option<PlayedPart>,
}

/// The part of a group's play that a line was said for.
pub struct PlayedPart {
    pub id: String,
    pub name: String,
}
