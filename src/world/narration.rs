//! When the narrator steps in.

use super::{Narration, PlotLevel, Scene, Trigger, scene_words::changes_scene};
use crate::text::Folded;

/// Whether the scene calls for narration, by the rules alone: a plot's turning point or ending, a change of scene, or
/// the interval. A muted narrator never does.
pub fn should_narrate(scene: &Scene) -> Narration {
    let first = triggers(scene, &Folded::new(&scene.message)).first().copied();
    Narration { should_narrate: first.is_some(), trigger: first.map_or("", Trigger::key).into(), fallback: None }
}

/// The triggers that apply, the weightiest first.
pub(super) fn triggers(scene: &Scene, message: &Folded) -> Vec<Trigger> {
    if scene.has_muted_narrator() {
        return Vec::new();
    }
    let level = scene.active_plot_node.as_ref().map(|node| node.level);
    let all = [
        (Trigger::Ending, level == Some(PlotLevel::Ending)),
        (Trigger::TurningPoint, level == Some(PlotLevel::TurningPoint)),
        (Trigger::SceneChange, changes_scene(message)),
        (Trigger::Interval, scene.turn_count > 0 && scene.turn_count.is_multiple_of(scene.narrate_interval)),
    ];
    all.into_iter().filter(|(_, applies)| *applies).map(|(trigger, _)| trigger).collect()
}
