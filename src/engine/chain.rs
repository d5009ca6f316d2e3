//! Events that are caused by other events.

use crate::model::{Event, Object};
use serde::{Deserialize, Serialize};

/// Where an event stands in its chain.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    pub(super) depth: usize,
    /// The hooks that led to it.
    pub(super) chain: Vec<String>,
    /// Whether `emit_event` raised it.
    pub(super) emitted: bool,
}

/// An event caused by `parent`, with its ids, its channel and what was said.
pub(super) fn child_event(parent: &Event, kind: &str, source: &str, mut payload: Object) -> Event {
    for key in ["channel", "message", "reply", "user_name"] {
        if let Some(value) = parent.payload.get(key) {
            payload.entry(key).or_insert_with(|| value.clone());
        }
    }
    let mut metadata = parent.metadata.clone();
    metadata.insert("caused_by".into(), parent.id.as_str().into());
    Event {
        kind: kind.into(),
        source: source.into(),
        conversation_id: parent.conversation_id.clone(),
        character_id: parent.character_id.clone(),
        user_id: parent.user_id.clone(),
        group_id: parent.group_id.clone(),
        connector_id: parent.connector_id.clone(),
        turn_id: parent.turn_id.clone(),
        payload,
        metadata,
        ..Event::default()
    }
}

impl Link {
    /// The link of an event that these hooks caused while they ran for the event of this link.
    pub(super) fn next(&self, hook_ids: impl IntoIterator<Item = String>, emitted: bool) -> Self {
        Self { depth: self.depth + 1, chain: self.chain.iter().cloned().chain(hook_ids).collect(), emitted }
    }
}
