//! The WorldEngine: who speaks next in a group chat, and when the narrator steps in.
//!
//! ```
//! use cuecard::{make, world::{self, Scene}};
//!
//! let scene = make!(Scene { message: "@Bo, your turn".into(), character_ids: vec!["Mira".into(), "Bo".into()] });
//! assert_eq!(world::decide(&scene)?.speaker_id, "Bo");
//! # Ok::<(), cuecard::Error>(())
//! ```

mod address;
mod cast;
mod names;
mod narration;
mod natural;
mod reasons;
mod scene;
mod scene_words;
mod tiers;

pub use narration::should_narrate;
pub use scene::*;

use crate::{Error, Message, text};
use cast::Cast;

/// Picks the next speaker by the scene's strategy, and says whether to narrate. An empty cast is an error.
///
/// With no decider to ask, [`Strategy::Llm`] falls back to the five tiers.
pub fn decide(scene: &Scene) -> Result<Decision, Error> {
    let mut cast = Cast::new(scene)?;
    let (first, mut tiers) = (cast.free().next(), Vec::new());
    let pick = match scene.strategy {
        // These strategies ignore names, so without this a member who speaks only when named would never speak.
        Strategy::RoundRobin | Strategy::Random | Strategy::NarratorDriven if cast.summoned().is_some() => {
            cast.summoned()
        }
        Strategy::WorldEngine | Strategy::Llm => tiers::pick(&mut cast, &mut tiers),
        Strategy::Natural => natural::pick(&mut cast),
        Strategy::Mention => cast.named().or(first.map(|first| (first, Cause::First))),
        Strategy::RoundRobin => cast.next_in_ring(|_| true).map(|next| (next, Cause::Rotation)),
        Strategy::Random => {
            let others = cast.others(|_| true);
            let rolled = text::roll(scene.seed.unwrap_or(scene.turn_count), "speaker", &scene.last_speaker);
            others.get((rolled * others.len() as f64) as usize).map(|member| (*member, Cause::Random))
        }
        Strategy::Relevance => {
            cast.named().or_else(|| tiers::relation(&mut cast)).or_else(|| tiers::rotation(&mut cast))
        }
        Strategy::NarratorDriven if !scene.narrator_id.is_empty() && !scene.has_muted_narrator() => {
            Some((cast.seat(&scene.narrator_id), Cause::Narrator))
        }
        Strategy::NarratorDriven => first.map(|first| (first, Cause::First)),
    };
    let mut decision = conclude(cast, pick);
    decision.tiers = tiers;
    if scene.strategy == Strategy::Llm {
        decision.strategy = Strategy::WorldEngine;
        decision.fallback = Some("no model was asked".into());
    }
    Ok(decision)
}

/// The ids of the members whom the message calls with `@`, in the order in which it does.
#[doc(hidden)]
pub fn mentions(scene: &Scene) -> Vec<String> {
    let Ok(cast) = Cast::new(scene) else { return Vec::new() };
    cast.mentioned_in(&cast.message).into_iter().map(|member| cast.members[member].id.to_owned()).collect()
}

/// Something other than the rules that can judge a scene, such as a language model.
pub trait Decider {
    /// The next speaker and whether to narrate, or why there is no answer. Timeouts are the decider's to set.
    fn judge(&self, scene: &Scene) -> impl Future<Output = Result<Judgement, String>> + Send;
}

/// [`decide`], with [`Strategy::Llm`] put to the decider. If it fails or names someone who cannot speak, the five tiers
/// answer and the decision says so.
pub async fn decide_with(scene: &Scene, decider: &impl Decider) -> Result<Decision, Error> {
    let mut ruled = decide(scene)?;
    if scene.strategy != Strategy::Llm {
        return Ok(ruled);
    }
    let cast = Cast::new(scene)?;
    if cast.summoned().is_some_and(|(member, _)| cast.members[member].id == ruled.speaker_id) {
        return Ok(Decision { fallback: None, ..ruled });
    }
    let judged = decider.judge(scene).await;
    let chosen = judged.and_then(|judgement| match cast.find(&judgement.speaker) {
        Some(member) => Ok((member, judgement.narrate.filter(|_| !scene.has_muted_narrator()))),
        None => Err(format!(
            "the model chose \"{}\", who is not in the cast or cannot speak",
            text::clip(&judgement.speaker, 60)
        )),
    });
    match chosen {
        Ok((member, narrate)) => {
            let mut decision = conclude(cast, Some((member, Cause::Model)));
            if narrate.is_some_and(|narrate| narrate == decision.narrate_trigger.is_empty()) {
                decision.should_narrate_before = false;
                decision.should_narrate_after = narrate == Some(true);
                decision.narrate_trigger = if decision.should_narrate_after { Trigger::Model.key() } else { "" }.into();
            }
            Ok(decision)
        }
        Err(cause) => {
            ruled.reason = format!("{} (fallback to the rules: {cause})", ruled.reason);
            ruled.reason_zh = format!("{}（模型未能判定，已回退到规则：{cause}）", ruled.reason_zh);
            Ok(Decision { fallback: Some(cause), ..ruled })
        }
    }
}

/// [`should_narrate`], with [`Strategy::Llm`] put to the decider.
pub async fn should_narrate_with(scene: &Scene, decider: &impl Decider) -> Narration {
    let ruled = should_narrate(scene);
    if scene.strategy != Strategy::Llm || scene.has_muted_narrator() {
        return ruled;
    }
    match decider
        .judge(scene)
        .await
        .and_then(|judgement| judgement.narrate.ok_or("the model did not say whether to narrate".into()))
    {
        Ok(narrate) if narrate == ruled.should_narrate => ruled,
        Ok(true) => Narration { should_narrate: true, trigger: Trigger::Model.key().into(), fallback: None },
        Ok(false) => Narration::default(),
        Err(cause) => Narration { fallback: Some(cause), ..ruled },
    }
}

fn conclude(mut cast: Cast, pick: Option<(usize, Cause)>) -> Decision {
    let scene = cast.scene;
    let cause = pick.map_or(Cause::Nobody, |(_, cause)| cause);
    if let Some((member, _)) =
        pick.filter(|(member, _)| cast.members[*member].reasons.iter().all(|reason| reason.cause != cause))
    {
        cast.note(member, cause, 0.0);
    }
    let speaker = pick.map(|(member, _)| &cast.members[member]);
    let Message { en, zh } = reasons::chosen(cause, speaker.map_or("", |speaker| speaker.name));
    let triggers = narration::triggers(scene, &cast.message);
    Decision {
        speaker_id: speaker.map(|speaker| speaker.id.into()).unwrap_or_default(),
        reason: en,
        reason_zh: zh,
        should_narrate_before: triggers.contains(&Trigger::SceneChange),
        should_narrate_after: triggers.iter().any(|trigger| *trigger != Trigger::SceneChange),
        narrate_trigger: triggers.first().map_or("", |trigger| trigger.key()).into(),
        confidence: reasons::confidence(cause),
        cause,
        strategy: scene.strategy,
        candidates: cast.members.into_iter().map(Into::into).collect(),
        ..Decision::default()
    }
}
