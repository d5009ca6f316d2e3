//! A snapshot of a cast's chat, from which come the scene that the WorldEngine sees and the events that hooks get.

use super::decider::ModelDecider;
use super::lines::{group_line, may_play, with_conversation};
use super::recording::{Chat, Recorded};
use crate::error::Result;
use crate::idempotency::Idempotency;
use crate::library::Library;
use crate::service::Service;
use crate::{events, json};
use cuecard::api::{EventAnswer, Page, Who};
use cuecard::model::{Alternative, Author, Event, Group, GroupLine, Member, PairRelation};
use cuecard::world::{self, Decision, Line, Profile, Relation, Scene, Strategy};
use cuecard::{make, text::clip};
use cuecard_store::tables::conversations::{self, WaitingPart};
use cuecard_store::tables::{messages, participants};
use serde_json::json;
use std::sync::Arc;

/// How much of a line is searched for users' names.
const NAMED_CHARS: usize = 2000;

const COMPARED: [Strategy; 7] = [
    Strategy::WorldEngine,
    Strategy::Natural,
    Strategy::Mention,
    Strategy::RoundRobin,
    Strategy::Random,
    Strategy::Relevance,
    Strategy::NarratorDriven,
];

pub struct ChatSnapshot<'a> {
    pub chat: &'a Chat,
    /// With this conversation's count and last speaker.
    pub group: Group,
    /// The latest lines, oldest first.
    pub lines: Vec<GroupLine>,
    pub waiting: Vec<WaitingPart>,
    pub library: Arc<Library>,
}

/// An event that a group raises for its hooks.
#[derive(Clone, Copy)]
pub enum GroupEvent<'a> {
    Received(&'a GroupLine),
    Selected(&'a Decision),
    /// The narrator is to step in, for this trigger.
    Narration(&'a str),
}

impl<'a> ChatSnapshot<'a> {
    /// Loads the chat as it was just `after` a recorded line, whatever has been said since, or else as it is now.
    pub async fn load(service: &Service, chat: &'a Chat, after: Option<&Recorded>) -> Result<Self> {
        let page = make!(Page { cursor: after.map(|recorded| recorded.position + 1) });
        let query = (messages::page(&chat.transcript, false, &page), conversations::get(&chat.transcript));
        let (lines, conversation) = service.store.read(query).await?;
        // The cast may have been edited while a part was being played.
        let library = service.library();
        let group = library.groups.get(&chat.group.id).map_or(&chat.group, Arc::as_ref);
        let mut group = with_conversation(group, &chat.transcript, &conversation);
        if let Some(recorded) = after {
            (group.turn_count, group.last_speaker) = (recorded.turn_count, recorded.last_speaker.clone());
        }
        let mut lines: Vec<GroupLine> = lines.items.into_iter().map(group_line).collect();
        // A turn records its line under the character's id, also where the cast has it by name.
        for name in &chat.group.character_ids {
            let Some(id) = library.id_for_name(name) else { continue };
            let speakers = lines.iter_mut().map(|line| &mut line.speaker_id).chain([&mut group.last_speaker]);
            speakers.filter(|speaker| *speaker == id).for_each(|speaker| speaker.clone_from(name));
        }
        let waiting = conversation.waiting.into_iter().filter(|waiting| may_play(&group, &waiting.part)).collect();
        Ok(Self { chat, group, lines, waiting, library })
    }

    /// The line that the next speaker answers.
    pub fn cue(&self) -> Option<&GroupLine> {
        self.lines.iter().rfind(|line| !line.narrator)
    }

    /// The latest line of a user, or of the request's user if it has one.
    fn users_line(&self) -> Option<&GroupLine> {
        let is_meant = |line: &GroupLine| ["", &line.user_id].contains(&self.chat.user_id.as_str());
        self.lines.iter().rfind(|line| line.speaker_id.is_empty() && !line.narrator && is_meant(line))
    }

    /// What the members call the user. A bot need not repeat the name when it posts a member's line.
    pub fn user_name(&self) -> &str {
        match self.users_line() {
            Some(line) if self.chat.user_name.is_empty() => &line.user_name,
            _ => &self.chat.user_name,
        }
    }

    pub fn profile(&self, id: &str) -> Profile {
        let Member { name, mut aliases, muted, mention_only, .. } =
            self.group.members.get(id).cloned().unwrap_or_default();
        let character = self.library.character(id);
        aliases.extend(character.iter().flat_map(|character| character.aliases.clone()));
        let names = [name.as_str(), character.map_or("", |character| &character.name)];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or(id).into();
        let description = character.map(|character| clip(&character.description, 200)).unwrap_or_default();
        make!(Profile { name, aliases, description, muted, mention_only })
    }

    pub async fn scene(&self, service: &Service) -> Result<Scene> {
        let read = self.users_line().into_iter().chain(self.cue());
        let text: String = read.map(|line| clip(&line.content, NAMED_CHARS)).collect();
        let user_names = service.store.read(participants::names_within(self.chat.conversation_id(), &text)).await?;
        let Group { character_ids, narrator_id, last_speaker, config, .. } = &self.group;
        let spoken = self.lines.iter().filter(|line| !line.narrator);
        let mut recent: Vec<_> = spoken
            .map(|line| make!(Line { speaker_id: line.speaker_id.clone(), content: line.content.clone() }))
            .collect();
        let latest = recent.pop().unwrap_or_default();
        let with_last_speaker = |pair: &PairRelation| {
            let sides = [(&pair.char_a, &pair.char_b), (&pair.char_b, &pair.char_a)];
            let (_, other) = sides.into_iter().find(|(one, _)| *one == last_speaker)?;
            let PairRelation { affection, trust, familiarity, .. } = *pair;
            Some(make!(Relation { character_id: other.clone(), affection, trust, familiarity }))
        };
        Ok(make!(Scene {
            from_user: latest.speaker_id.is_empty(),
            from_member: !latest.speaker_id.is_empty(),
            user_names,
            message: latest.content,
            character_ids: character_ids.clone(),
            characters: character_ids
                .iter()
                .chain([narrator_id])
                .map(|id| (id.clone(), Some(self.profile(id))))
                .collect(),
            recent_messages: recent,
            relations: self.group.relations.iter().filter_map(with_last_speaker).collect(),
            active_plot_node: self.group.active_plot_node.clone(),
            last_speaker: last_speaker.clone(),
            narrator_id: narrator_id.clone(),
            turn_count: self.group.turn_count,
            narrate_interval: config.narrate_interval,
            strategy: config.speaker_strategy,
            seed: Some(fastrand::u64(..)),
        }))
    }

    /// Picks the next speaker. A line is narrated at most once, so narration is only asked for if the line `is_new`.
    pub async fn decide(&self, service: &Service, scene: &Scene, is_new: bool) -> Result<Decision> {
        let about =
            make!(Who { user_id: self.chat.user_id.clone(), conversation_id: self.chat.conversation_id().into() });
        let mut decision = world::decide_with(scene, &ModelDecider { service, about }).await?;
        if !(self.group.config.auto_narrate && is_new) {
            (decision.should_narrate_before, decision.should_narrate_after, decision.narrate_trigger) =
                Default::default();
        }
        Ok(decision)
    }

    /// Runs the hooks of one event in the chat's conversation. `about` is the line that it quotes.
    pub async fn raise(
        &self,
        service: &Service,
        group_event: GroupEvent<'_>,
        about: Option<&GroupLine>,
        once: Option<Idempotency>,
    ) -> Result<EventAnswer> {
        let (kind, character_id, more) = match group_event {
            GroupEvent::Received(GroupLine { speaker_id, narrator, .. }) => {
                ("group.message.received", speaker_id, json!({"speaker_id": speaker_id, "narrator": narrator}))
            }
            GroupEvent::Selected(Decision { speaker_id, reason, confidence, .. }) => (
                "group.speaker.selected",
                speaker_id,
                json!({"speaker_id": speaker_id, "reason": reason, "confidence": confidence}),
            ),
            GroupEvent::Narration(trigger) => {
                ("group.narration.requested", &self.group.narrator_id, json!({"trigger": trigger}))
            }
        };
        let Chat { user_id, user_name, channel, .. } = self.chat;
        let message = about.map_or("", |line| &line.content);
        let mut payload =
            json::object(json!({"channel": channel, "message": message, "turn_count": self.group.turn_count}));
        payload.extend((!user_name.is_empty()).then(|| ("user_name".into(), user_name.as_str().into())));
        payload.extend(json::object(more));
        let event = make!(Event {
            kind: kind.into(),
            source: "world_engine".into(),
            character_id: character_id.clone(),
            user_id: user_id.clone(),
            conversation_id: self.chat.conversation_id().into(),
            group_id: self.group.id.clone(),
            connector_id: self.chat.connector_id.clone(),
            payload,
        });
        let quoted =
            about.filter(|line| line.user_id != *user_id).map(|line| Author::of(&line.user_id, &event.conversation_id));
        events::raise_quoting(service, event, quoted.into_iter().collect(), once).await
    }
}

/// What the other strategies would have picked.
pub fn alternatives(scene: &Scene) -> Result<Vec<Alternative>> {
    let mut scene = scene.clone();
    let pick = |strategy| {
        scene.strategy = strategy;
        Ok(make!(Alternative { strategy, speaker_id: world::decide(&scene)?.speaker_id }))
    };
    COMPARED.into_iter().map(pick).collect()
}
