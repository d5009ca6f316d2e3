//! The parts of a prompt that the pipeline writes itself. Each method adds one kind, and returns what the event after
//! it reports.

use super::card_text::Context;
use super::lore::{self, Book, Scene, timers::Timers};
use super::past::{self, Past};
use super::{SAID_FIRST, SUMMARY, bullets, card_parts, plan};
use crate::api::{Attachment, LoreMatch, TurnRequest};
use crate::engine::{Record, Run, Setup};
use crate::model::{Author, Character, Injection, Memory, State};
use crate::text::clip;
use crate::{Lang, lenient};
use chrono::DateTime;
use chrono_tz::Tz;
use serde_json::Value;

/// What has been loaded for a prompt.
pub struct Sources<'a> {
    pub request: &'a TurnRequest,
    /// The lines before the message, oldest first, in which lore keywords are sought.
    pub history: &'a [&'a str],
    /// Whether Cuecard supplies the card. If not, the client has it, and its lore too.
    pub with_card: bool,
    pub memories: &'a [Memory],
    pub past: &'a Past,
    pub books: &'a [Book],
}

pub struct Parts<'a> {
    pub all: Vec<Injection>,
    /// Whose chats the lore came from, where hooks wrote it.
    pub authors: Vec<Author>,
    sources: &'a Sources<'a>,
    character: Option<&'a Character>,
    lang: Lang,
    macros: Context<'a>,
    chat_start: card_parts::ChatStart,
}

/// What the search for lore found.
pub struct Lore {
    /// The names of the entries in the prompt.
    pub names: Vec<String>,
    pub matches: Vec<LoreMatch>,
    /// The timers that start if the prompt is sent.
    pub timers: Vec<String>,
}

impl<'a> Parts<'a> {
    pub fn new(sources: &'a Sources, run: &Run<'a>) -> Self {
        let (Setup { character, now, zone, seed, .. }, request) = (run.setup, sources.request);
        let chat = Context::of_chat(character, &request.user_name, &request.conversation_id).at(now, zone);
        let macros = Context { message: &request.message, turn_seed: seed, ..chat };
        let chat_start = card_parts::ChatStart::of(request, run, &macros);
        let lang = past::language(character, &sources.past.lines, &request.message);
        Self { all: Vec::new(), authors: Vec::new(), sources, character, lang, macros, chat_start }
    }

    fn add(&mut self, key: &str, priority: i32, content: String) {
        self.all.push(make!(Injection { key: key.into(), content, priority }));
    }

    /// The request's attachments, without the content of any `data:` address.
    pub fn attachments(&self) -> Vec<Attachment> {
        let mut attachments = self.sources.request.attachments.clone();
        for attachment in attachments.iter_mut().filter(|attachment| attachment.url.starts_with("data:")) {
            attachment.url = clip(attachment.url.split([';', ',']).next().unwrap_or_default(), 100);
        }
        attachments
    }

    pub fn knowledge(&mut self) -> usize {
        let text = |passage: &Value| {
            [passage, &passage["content"], &passage["text"]]
                .into_iter()
                .find_map(lenient::text)
                .unwrap_or_else(|| passage.to_string())
        };
        let passages: Vec<String> =
            self.sources.request.knowledge.iter().filter(|passage| !passage.is_null()).map(text).collect();
        self.add("cuecard.knowledge", 70, bullets(self.lang.pick("Reference material:", "参考资料："), &passages));
        passages.len()
    }

    pub fn profile(&mut self) -> &'a str {
        let Some(character) = self.character else { return "" };
        // `world_book_add` makes a character that only holds a book, and that must not replace the bot's own persona.
        let Character { id, name, description, personality, scenario, system_prompt, .. } = character;
        let is_bare = id == name && [description, personality, scenario, system_prompt].iter().all(|it| it.is_empty());
        if self.sources.with_card && !is_bare {
            self.all.extend(card_parts::of_card(character, &self.macros, self.chat_start));
        }
        if character.self_report {
            let cap = lenient::json_number(character.self_report_cap);
            let request = say!(
                "End your reply with one tag, which the user never sees: <cue mood=\"calm\" affection=\"0\" trust=\"0\" memory=\"\"/>. \
                Give your mood now; how this exchange moved affection, trust, familiarity, dependency, security or jealousy, \
                from -{cap} to +{cap}; and, only if there is one, a new fact about the user worth remembering.",
                "在回复末尾加一个用户看不到的标签：<cue mood=\"平静\" affection=\"0\" trust=\"0\" memory=\"\"/>。\
                mood 是你此刻的心情；affection、trust、familiarity、dependency、security、jealousy 是这轮对话带来的变化（-{cap} 到 +{cap}）；\
                memory 只在得知值得记住的用户新信息时填写。"
            );
            self.add("cuecard.self_report", 95, request.pick(self.lang));
        }
        &character.name
    }

    /// Adds the memories, and also the summary, what the character said first and the time. Returns the number of
    /// memories.
    pub fn memories(&mut self, now: DateTime<Tz>) -> usize {
        let Sources { memories, past, .. } = self.sources;
        if self.character.is_some_and(|character| character.time_aware) {
            self.add("cuecard.time", 50, past.time(now, self.lang));
        }
        self.add(SUMMARY, 58, past.story(self.lang));
        self.add("cuecard.memories", 60, past::memories(memories, now, self.lang));
        self.add(SAID_FIRST, 62, past.own_words(self.lang));
        self.sources.memories.len()
    }

    /// `record` is what the entries' conditions see.
    pub fn lore(&mut self, record: &Record, timers: &Timers) -> Lore {
        let Sources { request, history, with_card, books, .. } = *self.sources;
        let opening = with_card.then(|| self.chat_start.unseen_greeting(&self.macros)).flatten().map(|it| it.text());
        let lines = [opening.as_deref().as_slice(), history, &[request.message.as_str()][..]].concat();
        let greeting = self.chat_start.greeting;
        let scene = Scene { lines: &lines, with_card, macros: &self.macros, record, timers, greeting };
        let found = lore::select(books, &scene);
        self.all.extend(card_parts::of_lore(&found.chosen, self.lang));
        self.authors.extend(found.authors);
        let entries = found.chosen.iter().map(|chosen| chosen.entry);
        let names = entries.map(|entry| if entry.name.is_empty() { &entry.id } else { &entry.name }.clone()).collect();
        Lore { names, matches: found.matches, timers: found.timers }
    }

    pub fn plan(&mut self, state: &State) -> String {
        let tiers = self.character.map(|character| character.tiers.clone()).unwrap_or_default();
        let plan = plan::write(state, &tiers, |text| self.macros.fill(text).text(), self.lang);
        self.add("cuecard.plan", 55, plan.clone());
        plan
    }
}
