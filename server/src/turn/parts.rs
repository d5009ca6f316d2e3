//! The parts of a prompt that the pipeline writes itself. Each method adds one, and answers what its checkpoint reports.

use super::{Opening, card_text, lore, recall};
use crate::{prelude::*, store::Library};
use cuecard::{Lang, catalog, text::language_of};
use std::borrow::Cow;

/// The key of the one part that is the same in every turn.
pub const PROFILE: &str = "cuecard.profile";

/// A value, the side of a bound on which it calls for a line of direction, and that line in both languages.
#[rustfmt::skip]
const DIRECTIONS: &[(Stat, std::ops::RangeInclusive<f64>, &str, &str)] = &[
    (Stat::Energy, 0.0..=30.0, "You are tired: keep it short and low.", "你很疲惫：话少一些，语气低缓。"),
    (Stat::Energy, 85.0..=100.0, "You are full of energy: be lively, and take the lead.", "你精力充沛：活泼一些，主动带话题。"),
    (Stat::Affection, 0.0..=30.0, "You do not much like them: stay cool and brief.", "你不太喜欢对方：态度冷淡，点到为止。"),
    (Stat::Affection, 70.0..=100.0, "You are fond of them: let your warmth show.", "你很喜欢对方：让亲近自然流露。"),
    (Stat::Trust, 0.0..=30.0, "You distrust them: keep private things to yourself.", "你不信任对方：不要透露心事。"),
    (Stat::Trust, 70.0..=100.0, "You trust them: you can be frank.", "你信任对方：可以坦率直言。"),
    (Stat::Familiarity, 0.0..=15.0, "You hardly know them: be polite.", "你们还很陌生：保持礼貌。"),
    (Stat::Familiarity, 70.0..=100.0, "You know them well: be casual.", "你们很熟：说话可以随意。"),
    (Stat::Dependency, 70.0..=100.0, "You rely on them, and dislike goodbyes.", "你依赖对方，舍不得道别。"),
    (Stat::Security, 0.0..=30.0, "You feel unsure of them, and look for reassurance.", "你缺乏安全感，想得到对方的肯定。"),
    (Stat::Jealousy, 50.0..=100.0, "You are jealous, and it shows a little.", "你有些吃醋，藏不太住。"),
];

pub struct Parts<'a> {
    pub all: Vec<Injection>,
    opening: &'a Opening,
    character: Option<&'a Character>,
    lang: Lang,
    seed: u64,
}

fn bullets<'a>(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str> + 'a>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("\n- {}", line.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("{heading}{lines}") }
}

impl<'a> Parts<'a> {
    pub fn new(opening: &'a Opening, character: Option<&'a Character>, seed: u64) -> Self {
        let card = character.map(|character| clip(&character.description, 200) + &character.name).unwrap_or_default();
        Self {
            all: Vec::new(),
            opening,
            character,
            lang: language_of(&(clip(&opening.request.message, 500) + &card)),
            seed,
        }
    }

    fn add(&mut self, key: &str, priority: i32, content: String) {
        self.all.push(make!(Injection { key: key.into(), content, priority }));
    }

    fn fill(&self, text: &str) -> String {
        card_text::fill(text, self.character.map_or("", card_text::name), &self.opening.request.user_name, self.seed)
    }

    /// Without the data that a `data:` address carries.
    pub fn attachments(&self) -> Vec<Attachment> {
        let mut attachments = self.opening.request.attachments.clone();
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
            self.opening.request.knowledge.iter().filter(|passage| !passage.is_null()).map(text).collect();
        self.add("cuecard.knowledge", 70, bullets(self.lang.pick("Reference material:", "参考资料："), &passages));
        passages.len()
    }

    pub fn profile(&mut self) -> &'a str {
        let Some(character) = self.character else { return "" };
        // `world_book_add` makes a character that only holds a book, and that must not replace the bot's own persona.
        let Character { id, name, description, personality, scenario, system_prompt, .. } = character;
        let is_bare = id == name && [description, personality, scenario, system_prompt].iter().all(|it| it.is_empty());
        if self.opening.with_card && !is_bare {
            self.add(PROFILE, 30, card_text::profile(character, &self.opening.request.user_name));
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

    /// Leaves out what the turn with this root remembered, since that is being run again.
    pub fn memories(&mut self, tx: &Tx, who: &Who, root: &str) -> Result<usize> {
        let memories = tx.recall(who, root, |texts| recall::choose(&self.opening.request.message, texts))?;
        let lines = memories.iter().map(|memory| clip(&memory.content, 600));
        self.add("cuecard.memories", 60, bullets(self.lang.pick("You remember:", "你记得："), lines));
        Ok(memories.len())
    }

    /// Leaves out the `undone` entries, given by book and id.
    pub fn lore(&mut self, library: &Library, undone: &[(String, String)]) -> Vec<String> {
        let attached = self
            .character
            .into_iter()
            .flat_map(|character| &character.world_book_ids)
            .filter_map(|id| library.books.get(id));
        let mut books: Vec<Cow<WorldBook>> = attached.map(|book| Cow::Borrowed(&**book)).collect();
        for (book_id, entry_id) in undone {
            books
                .iter_mut()
                .filter(|book| book.id == *book_id)
                .for_each(|book| book.to_mut().entries.retain(|entry| entry.id != *entry_id));
        }
        let request = &self.opening.request;
        let lines: Vec<&str> = request
            .history
            .iter()
            .flatten()
            .map(|line| &line.content)
            .chain([&request.message])
            .map(String::as_str)
            .collect();
        let mut entries = lore::select(&books.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &lines, self.seed);
        entries.retain(|entry| self.opening.with_card || !entry.from_card);
        let texts = entries.iter().map(|entry| self.fill(&entry.content)).filter(|text| !text.trim().is_empty());
        self.add("cuecard.lore", 65, bullets(self.lang.pick("About this world:", "世界设定："), texts));
        entries.iter().map(|entry| if entry.name.is_empty() { &entry.id } else { &entry.name }.clone()).collect()
    }

    /// Empty while nothing is out of the ordinary.
    pub fn plan(&mut self, state: &State) -> String {
        let (lang, mood) = (self.lang, catalog::canonical_mood(&state.mood));
        let degree = match state.mood_intensity {
            0.75.. => lang.pick("very ", "非常"),
            ..=0.25 => lang.pick("a little ", "有点"),
            _ => "",
        };
        let named = catalog::label(catalog::MOODS, mood, lang);
        let feeling = say!("You feel {degree}{named}.", "你现在{degree}{named}。");
        let feeling = (!["calm", "neutral"].contains(&mood)).then(|| lang.pick(&feeling.en, &feeling.zh).as_str());
        let called_for = DIRECTIONS.iter().filter(|(stat, range, ..)| range.contains(&state.get(*stat)));
        let lines = feeling.into_iter().chain(called_for.map(|(.., en, zh)| lang.pick(*en, *zh)));
        let plan = bullets(
            lang.pick("Play this reply accordingly, without saying so:", "按以下状态演绎这次回复，不要直接说出来："),
            lines,
        );
        self.add("cuecard.plan", 55, plan.clone());
        plan
    }
}
