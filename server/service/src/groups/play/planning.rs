//! Decides which parts a play has: who speaks after a line, and whether the narrator steps in.

use super::Player;
use super::resuming::Position;
use crate::error::Result;
use crate::groups::recording::Recorded;
use crate::groups::script::{Performer, Script, WrittenPart, performers};
use crate::groups::snapshot::{ChatSnapshot, GroupEvent, alternatives};
use cuecard::api::{Part, PlayAnswer};
use cuecard::engine::clock;
use cuecard::make;
use cuecard::model::Why;
use cuecard::world::{self, Decision, Scene, Strategy};
use cuecard_store::tables::conversations::WaitingPart;
use cuecard_store::tables::messages::Role;

impl Player {
    /// Records the user's line, if there is one, and returns the parts to play.
    pub(super) async fn open(&self, answer: &mut PlayAnswer) -> Result<Position> {
        let Self { service, chat, request, .. } = self;
        if request.message.trim().is_empty() {
            if let Some(resumed) = self.resume(answer).await? {
                return Ok(resumed);
            }
            let snapshot = ChatSnapshot::load(service, chat, None).await?;
            let parts = match &snapshot.waiting[..] {
                [_, rest @ ..] if request.skip => rest.to_vec(),
                [] if !request.skip && request.max_replies > 0 => self.plan(&snapshot, false).await?,
                waiting => waiting.to_vec(),
            };
            return Ok(self.begin_with(parts, &snapshot));
        }

        let recorded = chat.record(service, chat.line(Role::User, "", &request.message), self.step("line")).await?;
        let snapshot = ChatSnapshot::load(service, chat, Some(&recorded)).await?;
        let Recorded { line, .. } = recorded;
        self.show(line.clone(), answer);
        let heard = snapshot.raise(service, GroupEvent::Received(&line), Some(&line), self.step("received")).await?;
        self.pass_on("received", &heard.effects, answer).await?;
        if answer.blocked.is_some() || request.max_replies == 0 {
            answer.logs = heard.logs;
            return Ok(Position::default());
        }
        if let Some(resumed) = self.resume(answer).await? {
            return Ok(resumed);
        }
        let mut parts = self.plan(&snapshot, true).await?;
        parts.iter_mut().for_each(|part| part.directions.clone_from(&heard.effects.prompt));
        if let Some(first) = parts.first_mut() {
            first.part.why.logs = heard.logs;
        }
        Ok(self.begin_with(parts, &snapshot))
    }

    /// Plans the parts that follow the latest line: one for each member whom a user mentions, or else for the member
    /// who is picked, and any for the narrator.
    pub(super) async fn plan(&self, snapshot: &ChatSnapshot<'_>, is_new: bool) -> Result<Vec<WaitingPart>> {
        let mut scene = snapshot.scene(&self.service).await?;
        if let Some(typed) = self.hints.typed.as_ref().filter(|_| scene.from_user) {
            scene.message.clone_from(typed);
        }
        if let Some(id) = &self.hints.addressee {
            scene.message.insert_str(0, &format!("@{} ", snapshot.profile(id).name));
        }
        let decision = snapshot.decide(&self.service, &scene, is_new && !self.hints.is_command).await?;
        let alternatives = if self.request.compare { alternatives(&scene)? } else { Vec::new() };
        let mentioned = if scene.from_user { world::mentions(&scene) } else { Vec::new() };
        let script = Script::new(snapshot);
        let part = |performer: Performer, decision: Decision| {
            let WrittenPart { kind, speaker_id, name, .. } = script.write(performer, &[]);
            let why = make!(Why { decision, alternatives: alternatives.clone() });
            WaitingPart {
                id: clock::new_id("part"),
                part: make!(Part { kind, speaker_id, name, why }),
                cue_id: snapshot.cue().map(|line| line.id.clone()).unwrap_or_default(),
                trigger: if let Performer::Narrator { trigger } = performer { trigger.into() } else { String::new() },
                ..WaitingPart::default()
            }
        };
        let mut parts = Vec::new();
        for performer in performers(&decision) {
            match performer {
                Performer::Speaker(_) if !mentioned.is_empty() => {
                    for id in &mentioned {
                        let own = if *id == decision.speaker_id { decision.clone() } else { as_mentioned(&scene, id)? };
                        parts.push(part(Performer::Speaker(id), own));
                    }
                }
                _ => parts.push(part(performer, decision.clone())),
            }
        }
        Ok(parts)
    }
}

/// The decision for a member who speaks because the line mentions them.
fn as_mentioned(scene: &Scene, id: &str) -> Result<Decision> {
    let mut scene = scene.clone();
    (scene.strategy, scene.character_ids) = (Strategy::Mention, vec![id.into()]);
    let mut decision = world::decide(&scene)?;
    (decision.should_narrate_before, decision.should_narrate_after, decision.narrate_trigger) = Default::default();
    Ok(decision)
}
