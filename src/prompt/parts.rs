//! The parts of a prompt that the pipeline writes itself. Each method adds one, and answers what its checkpoint reports.

use super::lore::{self, Book};
use super::{LORE, PROFILE, bullets, card_text, plan};
use crate::api::{Attachment, TurnRequest};
use crate::model::{Author, Character, Injection, Memory, State};
use crate::text::{clip, language_of};
use crate::{Lang, lenient};
use serde_json::Value;

/// What has been loaded for a prompt.
pub struct Sources<'a> {
    pub request: &'a TurnRequest,
    /// The lines before the message, oldest first, in which lore keywords are sought.
    pub history: &'a [&'a str],
    /// Whether Cuecard supplies the card. If not, the client has it, and its lore too.
    pub with_card: bool,
    pub memories: &'a [Memory],
    pub books: &'a [Book],
}

pub struct Parts<'a> {
    pub all: Vec<Injection>,
    /// Whose chats the lore came from, where hooks wrote it.
    pub authors: Vec<Author>,
    sources: &'a Sources<'a>,
    character: Option<&'a Character>,
    lang: Lang,
    seed: u64,
}

impl<'a> Parts<'a> {
    pub fn new(sources: &'a Sources, character: Option<&'a Character>, seed: u64) -> Self {
        let card = character.map(|character| clip(&character.description, 200) + &character.name).unwrap_or_default();
        let lang = language_of(&(clip(&sources.request.message, 500) + &card));
        Self { all: Vec::new(), authors: Vec::new(), sources, character, lang, seed }
    }

    fn add(&mut self, key: &str, priority: i32, content: String) {
        self.all.push(make!(Injection { key: key.into(), content, priority }));
    }

    fn fill(&self, text: &str) -> String {
        card_text::fill(text, self.character.map_or("", card_text::name), &self.sources.request.user_name, self.seed)
    }

    /// Without the data that a `data:` address carries.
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
            self.add(PROFILE, 30, card_text::profile(character, &self.sources.request.user_name));
            self.add("cuecard.post_history", 90, self.fill(&character.post_history_instructions));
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

    pub fn memories(&mut self) -> usize {
        let lines = self.sources.memories.iter().map(|memory| clip(&memory.content, 600));
        self.add("cuecard.memories", 60, bullets(self.lang.pick("You remember:", "你记得："), lines));
        self.sources.memories.len()
    }

    pub fn lore(&mut self) -> Vec<String> {
        let Sources { request, history, with_card, books, .. } = self.sources;
        let lines = [history, &[request.message.as_str()][..]].concat();
        let mut entries = lore::select(books, &lines, self.seed);
        entries.retain(|entry| *with_card || !entry.from_card);
        let texts = entries.iter().map(|entry| self.fill(&entry.content)).filter(|text| !text.trim().is_empty());
        self.add(LORE, 65, bullets(self.lang.pick("About this world:", "世界设定："), texts));
        self.authors.extend(entries.iter().filter_map(|entry| entry.author.clone()));
        entries.iter().map(|entry| if entry.name.is_empty() { &entry.id } else { &entry.name }.clone()).collect()
    }

    pub fn plan(&mut self, state: &State) -> String {
        let plan = plan::write(state, self.lang);
        self.add("cuecard.plan", 55, plan.clone());
        plan
    }
}
