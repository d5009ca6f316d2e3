//! What the engine needs from the program that runs it.

use super::{Claim, Spent};
use crate::model::Workflow;
use std::sync::Arc;

/// What the engine looks up as it goes.
pub trait Host {
    /// The workflow with this id or name.
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>>;
    /// How many stored claims count against the same allowance as this one.
    fn claims(&self, claim: &Claim) -> Spent;
    /// Whether there is a job queue, which webhooks and delays need.
    fn has_jobs(&self) -> bool;
    /// The [binding edits](super::Work::binding_edits) of this user's other open turns.
    fn pending_edits(&self) -> Vec<&super::Edit> {
        Vec::new()
    }
    /// The character's name, if it stands for no other. Hooks may use it in place of the id.
    fn unique_name(&self, _character_id: &str) -> Option<&str> {
        None
    }

    /// Whether there is a chat in which to say something to the owner.
    fn has_owner_chat(&self) -> bool {
        false
    }
}
