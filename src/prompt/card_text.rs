//! A card's text as the model gets it: macros filled in, and template code left out.

mod code;
mod dates;
mod dice;
mod expand;
mod filled;
mod parse;

pub use filled::{Filled, Halves};

use crate::model::{Character, Time};
use crate::text::stable_hash;
use chrono_tz::Tz;
use std::cell::Cell;

/// What the macros of one turn stand for.
#[derive(Clone, Default)]
pub struct Context<'a> {
    pub character: Option<&'a Character>,
    pub user_name: &'a str,
    pub message: &'a str,
    pub now: Time,
    pub zone: Tz,
    /// The seed of `random` and `roll`, which changes with each turn.
    pub turn_seed: u64,
    /// The seed of `pick`, which stays the same throughout a chat.
    pub chat_seed: u64,
    /// The bytes that macros have copied from the card and the message so far.
    pub quoted: Cell<usize>,
}

impl<'a> Context<'a> {
    /// A context for text outside a turn. Random macros give the same result throughout the conversation.
    pub fn of_chat(character: Option<&'a Character>, user_name: &'a str, conversation_id: &str) -> Self {
        let chat_seed = stable_hash(&[conversation_id]);
        Self { character, user_name, chat_seed, turn_seed: chat_seed, ..Self::default() }
    }

    pub fn at(self, now: Time, zone: Tz) -> Self {
        Self { now, zone, ..self }
    }

    pub fn fill(&self, text: &str) -> Filled {
        expand::text(text, self)
    }

    /// The greeting with this number. It is said once, so its random macros give the same result in every turn.
    pub fn greeting(&self, number: u32) -> Option<Filled> {
        let written = self.character?.greetings().nth(number as usize)?;
        Some(expand::greeting(written, self))
    }

    /// The character for a system prompt. The greeting and the post-history instructions belong elsewhere.
    pub fn profile(&self) -> Halves {
        let Some(character) = self.character else { return Halves::default() };
        let Character { system_prompt, description, personality, scenario, example_dialogue, .. } = character;
        let lang = character.lang("");
        let examples = example_dialogue.replace("<START>", "").replace("<start>", "");
        let sections = [
            ("", lang.pick("You are {{char}}. Stay in character.", "你是{{char}}。请始终以这个角色的身份说话。")),
            ("", system_prompt),
            ("", description),
            (lang.pick("Personality: ", "性格："), personality),
            (lang.pick("Scenario: ", "场景："), scenario),
            (lang.pick("Example dialogue:\n", "对话示例：\n"), &examples),
        ];
        let mut profile = Halves::default();
        for (label, text) in sections {
            profile.add(label, self.fill(text).halves());
        }
        profile
    }
}

/// Whether filling this text leaves code out of it.
pub fn has_code(text: &str) -> bool {
    Context::default().fill(text).has_code
}

/// What `{{char}}` stands for.
pub fn name(character: &Character) -> &str {
    [&character.nickname, &character.name].into_iter().find(|name| !name.is_empty()).unwrap_or(&character.id)
}

#[cfg(test)]
mod tests;
