//! Lays a card and its lore out as parts of the prompt. What is the same in every turn is marked `stable`, and what
//! changes is kept apart from it, so that a provider's cache holds.

use super::card_text::{Context, Filled, Halves};
use super::lore::Chosen;
use super::{LORE, PROFILE, bullets};
use crate::Lang;
use crate::api::TurnRequest;
use crate::engine::Run;
use crate::model::{Character, Injection, LorePosition};
use crate::text::language_of;
use std::collections::BTreeMap;

/// The most greetings that are compared with a chat's first line.
const MAX_GREETINGS: u32 = 100;

/// How a chat began.
#[derive(Clone, Copy)]
pub struct ChatStart {
    /// The number of its greeting.
    pub greeting: u32,
    /// Whether the model has to be told of the greeting, because the history lacks it.
    history_lacks_greeting: bool,
}

impl ChatStart {
    pub fn of(request: &TurnRequest, run: &Run, macros: &Context) -> Self {
        let (starts_with_user, first_reply) = match request.history.as_deref() {
            // Kept history holds only what turns have said, so it never starts with the greeting.
            _ if request.keep_history == Some(true) => (true, None),
            Some([first, ..]) if first.role != "user" => (false, Some(first.content.trim())),
            Some(_) => (true, None),
            None => (run.turn_count <= 1, None),
        };
        let shown = first_reply.and_then(|first| {
            let mut greetings = (0..MAX_GREETINGS).map_while(|number| macros.greeting(number));
            greetings.position(|greeting| greeting.text().trim() == first)
        });
        let named = request.greeting.or(shown.map(|number| number as u32)).or(run.loaded.scene.greeting);
        let history_lacks_greeting = starts_with_user && request.group_id.is_empty();
        Self { greeting: named.unwrap_or(0), history_lacks_greeting }
    }

    /// The greeting, unless the history has it.
    pub fn unseen_greeting(self, macros: &Context) -> Option<Filled> {
        self.history_lacks_greeting.then(|| macros.greeting(self.greeting)).flatten()
    }
}

fn part(key: &str, priority: i32, content: String) -> Injection {
    Injection { key: key.into(), priority, content, ..Injection::default() }
}

fn stable(key: &str, priority: i32, content: String) -> Injection {
    Injection { stable: true, ..part(key, priority, content) }
}

pub fn of_card(character: &Character, macros: &Context, chat_start: ChatStart) -> Vec<Injection> {
    let profile = macros.profile();
    let note = part("cuecard.depth_prompt", 67, macros.fill(&character.depth_prompt).text());
    let mut parts = vec![
        stable(PROFILE, 30, profile.stable),
        part("cuecard.profile.changing", 45, profile.changing),
        Injection { depth: Some(character.depth_prompt_depth), ..note },
        part("cuecard.post_history", 90, macros.fill(&character.post_history_instructions).text()),
    ];
    // The greeting goes into the system prompt and not into the messages, because strict chat templates want a user's
    // line first.
    if let Some(greeting) = chat_start.unseen_greeting(macros)
        && let text = greeting.text().trim()
        && !text.is_empty()
    {
        let heading = language_of(text).pick("You opened this chat with:", "这段对话以你的开场白开始：");
        parts.push(Injection {
            stable: !greeting.changes(),
            ..part("cuecard.greeting", 40, format!("{heading}\n{text}"))
        });
    }
    parts
}

/// `chosen` is in the order of the prompt.
pub fn of_lore(chosen: &[Chosen], lang: Lang) -> Vec<Injection> {
    let (mut before, mut after) = (Texts::default(), Texts::default());
    let mut by_depth: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    for lore in chosen {
        match lore.entry.position {
            LorePosition::BeforeProfile => before.add(lore),
            LorePosition::AfterProfile => after.add(lore),
            LorePosition::AtDepth => by_depth.entry(lore.entry.depth).or_default().push(lore.text.text()),
        }
    }
    let list = |texts: &[String], lang: Lang| bullets(lang.pick("About this world:", "世界设定："), texts);
    // The heading of a stable part follows the lore's own language. The turn's can change with each message, which
    // would break the cache.
    let stable_list = |texts: &[String]| list(texts, language_of(texts.first().map_or("", String::as_str)));
    let mut parts = vec![
        stable(&format!("{LORE}.constant_before"), 25, stable_list(&before.stable)),
        part(&format!("{LORE}.before"), 28, list(&before.changing, lang)),
        stable(&format!("{LORE}.constant"), 35, stable_list(&after.stable)),
        part(LORE, 65, list(&after.changing, lang)),
    ];
    for (depth, texts) in by_depth.into_iter().rev() {
        let key = format!("{LORE}.depth_{depth}");
        parts.push(Injection { depth: Some(depth), ..part(&key, 66, texts.join("\n")) });
    }
    parts
}

#[derive(Default)]
struct Texts {
    stable: Vec<String>,
    changing: Vec<String>,
}

impl Texts {
    fn add(&mut self, lore: &Chosen) {
        let halves = match lore.is_constant {
            true => lore.text.halves(),
            false => Halves { stable: String::new(), changing: lore.text.text() },
        };
        self.stable.extend(Some(halves.stable).filter(|text| !text.is_empty()));
        self.changing.extend(Some(halves.changing).filter(|text| !text.is_empty()));
    }
}
