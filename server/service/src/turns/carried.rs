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

/// Where a line stands in a group's play.
pub struct PlayedPart {
    pub id: String,
    pub name: String,
    pub is_last: bool,
}
