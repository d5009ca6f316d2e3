//! A stored group chat: records a line, asks the WorldEngine, raises the events, and writes the parts to play.

mod decider;
mod steps;

use crate::{json, prelude::*, runtime::events, store::Library, stored::Stored};
use cuecard::engine::prompt::stack;
use cuecard::world::{self, Decision, Line, Profile, Relation, Scene, Strategy};

const COMPARED: [Strategy; 7] = {
    use Strategy::*;
    [WorldEngine, Natural, Mention, RoundRobin, Random, Relevance, NarratorDriven]
};

/// A group as one posted message left it.
struct Moment {
    group: Group,
    /// The latest lines, oldest first.
    lines: Vec<GroupLine>,
    recorded: Option<GroupLine>,
    message: GroupMessage,
    library: Arc<Library>,
}

pub async fn post(app: App, id: String, message: GroupMessage) -> Result<GroupAnswer> {
    validate::ids(&[("/user_id", &message.user_id), ("/channel", &message.channel)])?;
    let moment = app.store.write(move |tx| record(tx, &id, message)).await?;
    let mut scene = moment.scene();
    let mut decision = world::decide_with(&scene, &app).await?;
    // Each line is narrated at most once, and the narrator's own never.
    if !moment.group.config.auto_narrate || moment.recorded.as_ref().is_none_or(|line| line.narrator) {
        (decision.should_narrate_before, decision.should_narrate_after, decision.narrate_trigger) = Default::default();
    }
    let mut answer = make!(GroupAnswer { line: moment.recorded.clone(), turn_count: moment.group.turn_count });
    let mut directions = Vec::new();
    for event in moment.events(&decision) {
        let EventAnswer { event, logs, effects, .. } =
            app.transact(move |tx, attempt| events::post(tx, attempt, &event, None)).await?;
        answer.logs.extend(logs);
        answer.effects.prompt = stack(answer.effects.prompt.iter().chain(&effects.prompt));
        answer.effects.messages.extend(effects.messages);
        answer.effects.changes.extend(effects.changes);
        answer.effects.blocked = effects.blocked;
        directions.push((event.kind, effects.prompt));
        if answer.effects.blocked.is_some() {
            break;
        }
    }
    if answer.effects.blocked.is_none() {
        answer.steps = steps::write(&moment, &scene, &decision, &directions);
    }
    for strategy in COMPARED.into_iter().filter(|_| moment.message.compare) {
        scene.strategy = strategy;
        answer.alternatives.push(make!(Alternative { strategy, speaker_id: world::decide(&scene)?.speaker_id }));
    }
    answer.decision = decision;
    Ok(answer)
}

fn record(tx: &Tx, id: &str, message: GroupMessage) -> Result<Moment> {
    let mut group = Group::find(&tx.library(), id)?;
    let GroupMessage { speaker_id, user_id, narrator, .. } = message.clone();
    if group.character_ids.iter().all(String::is_empty) {
        return Err(Problem::new(
            "/character_ids",
            "empty_cast",
            say!("this group has no members", "这个群聊还没有成员"),
        )
        .into());
    }
    let is_member = group.character_ids.contains(&speaker_id);
    if !(speaker_id.is_empty() || is_member || speaker_id == group.narrator_id) {
        let message = say!("\"{speaker_id}\" is not in this group", "“{speaker_id}”不在这个群聊里");
        return Err(Problem::new("/speaker_id", "unknown_speaker", message).into());
    }
    let narrator = narrator || !(is_member || speaker_id.is_empty());
    let recorded = (!message.message.trim().is_empty()).then(|| {
        make!(GroupLine {
            id: clock::new_id("line"),
            speaker_id,
            user_id,
            narrator,
            content: message.message.clone(),
            created_at: tx.now
        })
    });
    if let Some(line) = &recorded {
        if !narrator {
            group.turn_count = group.turn_count.saturating_add(1);
            if is_member {
                group.last_speaker.clone_from(&line.speaker_id);
            }
            tx.put(&group)?;
        }
        tx.add_line(&group, line)?;
    }
    Ok(Moment { lines: tx.lines(id, &Page::default())?.messages, group, recorded, message, library: tx.library() })
}

impl Moment {
    /// The line that the next speaker answers.
    fn cue(&self) -> Option<&GroupLine> {
        self.lines.iter().rfind(|line| !line.narrator)
    }

    fn profile(&self, id: &str) -> Profile {
        let Member { name, mut aliases, muted, mention_only, .. } =
            self.group.members.get(id).cloned().unwrap_or_default();
        let character = self.library.characters.get(id);
        aliases.extend(character.iter().flat_map(|character| character.aliases.clone()));
        let name = [name.as_str(), character.map_or("", |character| &character.name)]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or(id)
            .into();
        let description = character.map(|character| clip(&character.description, 200)).unwrap_or_default();
        make!(Profile { name, aliases, description, muted, mention_only })
    }

    fn scene(&self) -> Scene {
        let Group { character_ids, last_speaker, config, .. } = &self.group;
        let spoken = self.lines.iter().filter(|line| !line.narrator);
        let mut recent: Vec<_> = spoken
            .map(|line| make!(Line { speaker_id: line.speaker_id.clone(), content: line.content.clone() }))
            .collect();
        let latest = recent.pop().unwrap_or_default();
        let with_last_speaker = |pair: &PairRelation| {
            let sides = [(&pair.char_a, &pair.char_b), (&pair.char_b, &pair.char_a)];
            let (_, other) = sides.into_iter().find(|(one, _)| *one == last_speaker)?;
            Some(make!(Relation {
                character_id: other.clone(),
                affection: pair.affection,
                trust: pair.trust,
                familiarity: pair.familiarity
            }))
        };
        make!(Scene {
            from_user: latest.speaker_id.is_empty(),
            message: latest.content,
            character_ids: character_ids.clone(),
            characters: character_ids
                .iter()
                .chain([&self.group.narrator_id])
                .map(|id| (id.clone(), Some(self.profile(id))))
                .collect(),
            recent_messages: recent,
            relations: self.group.relations.iter().filter_map(with_last_speaker).collect(),
            active_plot_node: self.group.active_plot_node.clone(),
            last_speaker: last_speaker.clone(),
            narrator_id: self.group.narrator_id.clone(),
            turn_count: self.group.turn_count,
            narrate_interval: config.narrate_interval,
            strategy: config.speaker_strategy,
            seed: Some(fastrand::u64(..)),
        })
    }

    /// In the group's own conversation.
    fn events(&self, decision: &Decision) -> Vec<Event> {
        let Decision { speaker_id, reason, confidence, narrate_trigger, .. } = decision;
        let received = self.recorded.as_ref().map(|line| {
            (steps::RECEIVED, &line.speaker_id, json!({"speaker_id": line.speaker_id, "narrator": line.narrator}))
        });
        // The narrator's line leaves the floor with whoever had it.
        let is_new_pick = !speaker_id.is_empty() && !self.recorded.as_ref().is_some_and(|line| line.narrator);
        let selected = is_new_pick.then(|| {
            (steps::SELECTED, speaker_id, json!({"speaker_id": speaker_id, "reason": reason, "confidence": confidence}))
        });
        let narration = (!narrate_trigger.is_empty())
            .then(|| (steps::NARRATION, &self.group.narrator_id, json!({"trigger": narrate_trigger})));
        let event = |(kind, character_id, more): (&str, &String, Value)| {
            let message = self.recorded.as_ref().or(self.cue()).map_or("", |line| &line.content);
            let mut payload = json::object(
                json!({"channel": self.message.channel, "message": message, "turn_count": self.group.turn_count}),
            );
            payload.extend(json::object(more));
            make!(Event {
                kind: kind.into(),
                source: "world_engine".into(),
                character_id: character_id.clone(),
                user_id: self.message.user_id.clone(),
                conversation_id: self.group.id.clone(),
                group_id: self.group.id.clone(),
                payload,
            })
        };
        [received, selected, narration].into_iter().flatten().map(event).collect()
    }
}
