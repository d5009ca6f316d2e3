//! Plays one part: raises its events, has the model write it or takes the given words, and records the line.

use super::Player;
use crate::chat;
use crate::error::Result;
use crate::groups::script::{Performer, Script, WrittenPart};
use crate::groups::snapshot::{ChatSnapshot, GroupEvent};
use crate::turns::{self, Carried, Closing, NewTurn, PlayedPart, Said};
use cuecard::api::{PlayAnswer, PlayEvent, StepKind, Who};
use cuecard::engine::injections::stack;
use cuecard::make;
use cuecard::model::GroupLine;
use cuecard_store::tables::conversations::{self, WaitingPart};
use cuecard_store::tables::messages::{Line, Role};
use std::sync::Arc;

impl Player {
    /// Plays the first of the parts, with these words or else the model's. The part's event is raised just before it is
    /// played, and only once.
    pub(super) async fn say(
        &self,
        parts: &mut [WaitingPart],
        words: Option<&str>,
        answer: &mut PlayAnswer,
    ) -> Result<()> {
        let Self { service, chat, .. } = self;
        let snapshot = ChatSnapshot::load(service, chat, None).await?;
        let cue = snapshot.lines.iter().find(|line| line.id == parts[0].cue_id).or(snapshot.cue());
        if !parts[0].is_announced {
            let WaitingPart { id, part, trigger, directions, is_announced, .. } = &mut parts[0];
            let group_event = if part.kind == StepKind::Speaker {
                GroupEvent::Selected(&part.why.decision)
            } else {
                GroupEvent::Narration(trigger)
            };
            let step = format!("announce {id}");
            let heard = snapshot.raise(service, group_event, cue, self.step(&step)).await?;
            (*directions, *is_announced) = (stack(directions.iter().chain(&heard.effects.prompt)), true);
            part.why.logs.extend(heard.logs);
            self.pass_on(&step, &heard.effects, answer).await?;
            if answer.blocked.is_some() {
                return Ok(());
            }
            service.write(conversations::set_waiting(&chat.transcript, parts)).await?;
        }

        _ = self.events.send(make!(PlayEvent { part: Some(parts[0].part.clone()) }));
        let line = if parts[0].part.kind == StepKind::Speaker {
            self.speak(&snapshot, parts, cue, words, answer).await?
        } else {
            Some(self.narrate(&snapshot, parts, words).await?)
        };
        match line {
            Some(line) => self.announce_line(&line, answer).await,
            None => Ok(()),
        }
    }

    /// Shows a line that has been committed, and raises its event unless a hook has blocked the play.
    pub(super) async fn announce_line(&self, line: &GroupLine, answer: &mut PlayAnswer) -> Result<()> {
        let Self { service, chat, .. } = self;
        self.show(line.clone(), answer);
        if answer.blocked.is_none() {
            let snapshot = ChatSnapshot::load(service, chat, None).await?;
            let heard = snapshot.raise(service, GroupEvent::Received(line), Some(line), self.step(&line.id)).await?;
            self.pass_on(&line.id, &heard.effects, answer).await?;
        }
        Ok(())
    }

    /// Returns what is committed with the first part's line: the remaining parts, so that none is played twice after a
    /// crash, and whatever a connector adds.
    fn commit_with_line(&self, parts: &[WaitingPart]) -> Carried {
        let (first, rest, transcript) = (parts[0].clone(), parts[1..].to_vec(), self.chat.transcript.clone());
        let carried = self.carried.clone().unwrap_or_else(Carried::by_nobody);
        let on_line = carried.on_commit.clone();
        let on_commit = move |said: Said| {
            let rest =
                if said.effects.blocked.as_ref().is_some_and(|blocked| !blocked.is_mute) { &[] } else { &rest[..] };
            let part = PlayedPart { id: first.id.clone(), name: first.part.name.clone() };
            [conversations::set_waiting(&transcript, rest), on_line(Said { part: Some(part), ..said })].concat()
        };
        Carried { on_commit: Arc::new(on_commit), ..carried }
    }

    /// Plays a member's part, as a turn with the user whose line it answers.
    async fn speak(
        &self,
        snapshot: &ChatSnapshot<'_>,
        parts: &[WaitingPart],
        cue: Option<&GroupLine>,
        words: Option<&str>,
        answer: &mut PlayAnswer,
    ) -> Result<Option<GroupLine>> {
        let Self { service, caller, chat, .. } = self;
        let (waiting, carried) = (&parts[0], Some(self.commit_with_line(parts)));
        let (script, speaker_id) = (Script::new(snapshot), &waiting.part.speaker_id);
        let mut request = script.turn(speaker_id, cue);
        request.message_id.clone_from(&waiting.id);
        if let Some(cue) = cue.filter(|cue| !cue.user_id.is_empty()) {
            (request.user_id, request.user_name) = (cue.user_id.clone(), cue.user_name.clone());
        }
        let about = self.about(speaker_id, &request.user_id);
        let closing = Closing { carried: carried.clone(), ..Closing::default() };
        let turn =
            NewTurn { request, with_card: true, part: Some(waiting.part.why.clone()), carried, ..NewTurn::default() };
        let turn_id;
        (turn_id, answer.blocked) = match words {
            Some(words) => {
                let mut progress = turns::begin(service, caller, turn).await?;
                if progress.is_open {
                    progress = turns::finish(service, &progress.turn, words.into(), closing).await?;
                }
                (progress.turn.id, progress.end.effects.blocked)
            }
            None => {
                let messages = script.write(Performer::Speaker(speaker_id), &waiting.directions).messages;
                let spoken =
                    chat::speak(service, caller, Some(turn), &about, messages, Some(&|text| self.show_text(text)))
                        .await?;
                (spoken.turn_id, spoken.blocked)
            }
        };
        Ok(ChatSnapshot::load(service, chat, None).await?.lines.into_iter().rfind(|line| line.turn_id == turn_id))
    }

    async fn narrate(
        &self,
        snapshot: &ChatSnapshot<'_>,
        parts: &[WaitingPart],
        words: Option<&str>,
    ) -> Result<GroupLine> {
        let (Self { service, caller, chat, .. }, waiting) = (self, &parts[0]);
        let WrittenPart { speaker_id, messages, .. } =
            Script::new(snapshot).write(Performer::Narrator { trigger: &waiting.trigger }, &waiting.directions);
        let content = match words {
            Some(words) => words.into(),
            None => {
                let about = self.about(&speaker_id, &chat.user_id);
                chat::speak(service, caller, None, &about, messages, Some(&|text| self.show_text(text))).await?.reply
            }
        };
        let line = Line { why: Some(waiting.part.why.clone()), ..chat.line(Role::Narrator, &speaker_id, &content) };
        let said = Said { reply: content, ..Said::default() };
        let also = (self.commit_with_line(parts).on_commit)(said);
        Ok(chat.record_with(service, line, also, None).await?.line)
    }

    fn about(&self, character_id: &str, user_id: &str) -> Who {
        make!(Who {
            character_id: self.service.library().character_id(character_id).into(),
            user_id: user_id.into(),
            conversation_id: self.chat.conversation_id().into()
        })
    }

    fn show_text(&self, text: &str) {
        if self.request.stream {
            _ = self.events.send(make!(PlayEvent { text: Some(text.into()) }));
        }
    }
}
