//! Who speaks through a connector: one character, or a cast.

use crate::library::Library;
use cuecard::api::Connector;
use cuecard::engine::clock;
use cuecard::make;
use cuecard::model::{Group, Member};
use cuecard::prompt::card_text::Context;
use cuecard::world::{self, Cause, Profile, Scene, Strategy};
use std::sync::Arc;

pub struct Speakers {
    pub library: Arc<Library>,
    /// `None` if the connector has one character. A cast that has been deleted reads as an empty one.
    pub cast: Option<Group>,
    /// The characters who may speak, which leaves out a cast's muted members.
    pub character_ids: Vec<String>,
}

/// Returns the `group_id` of turns in the connector's group chats: its cast's id, or else its own.
pub fn group_id(connector: &Connector) -> &str {
    if connector.group_id.is_empty() { &connector.id } else { &connector.group_id }
}

impl Speakers {
    pub fn of(library: Arc<Library>, connector: &Connector) -> Self {
        if connector.group_id.is_empty() {
            let character_ids = vec![library.character_id(&connector.character_id).into()];
            return Self { library, cast: None, character_ids };
        }
        let cast = library.groups.get(&connector.group_id).map(|cast| Group::clone(cast)).unwrap_or_default();
        let may_speak = |id: &&String| !id.is_empty() && !cast.members.get(*id).is_some_and(|member| member.muted);
        Self {
            character_ids: cast.character_ids.iter().filter(may_speak).cloned().collect(),
            cast: Some(cast),
            library,
        }
    }

    /// The character, or the first of the cast.
    pub fn first(&self) -> &str {
        self.character_ids.first().map_or("", String::as_str)
    }

    pub fn name(&self, character_id: &str) -> String {
        self.profile(character_id).name
    }

    /// The name under which a character's messages go out: none, unless it is one of a cast.
    pub fn label(&self, character_id: &str) -> String {
        if self.cast.is_some() { self.name(character_id) } else { String::new() }
    }

    /// What a mention of the bot is written as, so that the model can tell who is meant.
    pub fn bot_name(&self, addressee: Option<&str>) -> String {
        match (addressee, &self.cast) {
            (Some(id), _) => self.name(id),
            (None, Some(cast)) => cast.name.clone(),
            (None, None) => self.name(self.first()),
        }
    }

    /// Whether the text names anyone who may speak, as the WorldEngine reads names. A user's longer name hides a
    /// character's name inside it.
    pub fn is_named_in(&self, text: &str, user_names: Vec<String>) -> bool {
        let scene = make!(Scene {
            message: text.into(),
            from_user: true,
            user_names,
            strategy: Strategy::Mention,
            character_ids: self.character_ids.clone(),
            characters: self.character_ids.iter().map(|id| (id.clone(), Some(self.profile(id)))).collect(),
        });
        world::decide(&scene).is_ok_and(|decision| matches!(decision.cause, Cause::Mention | Cause::Keyword))
    }

    /// The first character that has a greeting, with its words for this user.
    pub fn greeting(&self, user_name: &str, conversation_id: &str) -> Option<(&str, String)> {
        let characters = self.character_ids.iter().filter_map(|id| self.library.characters.get(id));
        let mut greetings = characters.filter_map(|character| {
            let macros = Context::of_chat(Some(character), user_name, conversation_id);
            let greeting = macros.at(clock::now(), self.library.zone).greeting(0)?;
            Some((character.id.as_str(), greeting.text().trim().to_owned()))
        });
        greetings.find(|(_, words)| !words.is_empty())
    }

    fn profile(&self, id: &str) -> Profile {
        let member = self.cast.as_ref().and_then(|cast| cast.members.get(id));
        let Member { mut name, mut aliases, .. } = member.cloned().unwrap_or_default();
        if let Some(character) = self.library.characters.get(id) {
            aliases.extend(character.aliases.iter().chain([&character.nickname]).filter(|it| !it.is_empty()).cloned());
            name = if name.is_empty() { character.name.clone() } else { name };
        }
        make!(Profile { name: if name.is_empty() { id.into() } else { name }, aliases })
    }
}
