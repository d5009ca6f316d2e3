//! Stored group chats. A bot can take them a line at a time and call its own model ([`post`]), or have the server play
//! the parts ([`play`]). Both record lines, ask the WorldEngine and tell the hooks in the same way.

mod decider;
mod lines;
mod play;
mod post;
mod recording;
mod script;
mod snapshot;

pub use lines::{clear, history, with_progress};
pub(crate) use play::{PlatformHints, play_carried};
pub use play::{Playing, play};
pub use post::post;

use crate::error::Result;
use crate::service::Service;
use cuecard::api::Who;
use cuecard::world::{self, Decision, Narration, Scene};
use decider::ModelDecider;

/// Picks the next speaker of a scene that is stored nowhere.
pub async fn decide(service: &Service, mut scene: Scene) -> Result<Decision> {
    scene.seed.get_or_insert_with(|| fastrand::u64(..));
    Ok(world::decide_with(&scene, &ModelDecider { service, about: Who::default() }).await?)
}

pub async fn narrate(service: &Service, scene: &Scene) -> Narration {
    world::should_narrate_with(scene, &ModelDecider { service, about: Who::default() }).await
}

#[cfg(test)]
mod tests;
