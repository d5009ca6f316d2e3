//! The hidden tag in which a model reports on its turn: `<cue affection="+2" mood="happy" memory="…"/>`.

mod fences;
mod pairs;
mod scanner;

use super::reasoning;
use crate::text::{clip, regex};
use crate::{lenient, model::Stat};
use regex::Regex;
use scanner::Token;
use std::{collections::BTreeMap, sync::LazyLock};

/// A name, and a value in any kind of quotation marks or in none.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    let quoted =
        r#""([^"]*)"|'([^']*)'|[“”]([^”"]*)[”"]|“([^“]*)“|[‘’]([^’]*)’|＂([^＂]*)＂|＇([^＇]*)＇|「([^」]*)」"#;
    regex(&format!(r#"([a-zA-Z_]+)"?\s*[=＝:：]\s*\\?(?:{quoted}|([^\s/>／＞,}}]+))"#))
});

/// What may be left around a number, where the marks do not pair up or are rare ones.
const QUOTATION_MARKS: &str = "\"'`“”‘’『』«»";

#[derive(Debug, Default, PartialEq)]
pub struct Report {
    pub mood: String,
    pub deltas: BTreeMap<Stat, f64>,
    pub memory: String,
}

/// Takes tags out of text that comes in pieces, with what stands between a pair of them and any code fence around them.
#[derive(Default)]
pub struct Filter {
    scanner: scanner::Scanner,
    pairs: pairs::Pairs,
    fences: fences::Fences,
    tags: Vec<String>,
}

impl Filter {
    /// The text that can be shown now.
    pub fn push(&mut self, piece: &str) -> String {
        let (mut shown, mut scanned, mut paired) = (String::with_capacity(piece.len()), Vec::new(), Vec::new());
        for c in piece.chars() {
            self.scanner.push(c, &mut scanned);
            scanned.drain(..).for_each(|token| self.pairs.push(token, &mut paired));
            paired.drain(..).for_each(|token| self.show(token, &mut shown));
        }
        shown
    }

    /// The rest of the text. A tag that was cut off stays hidden.
    pub fn end(&mut self) -> String {
        let (mut shown, mut scanned, mut paired) = (String::new(), Vec::new(), Vec::new());
        self.scanner.end(&mut scanned);
        scanned.into_iter().for_each(|token| self.pairs.push(token, &mut paired));
        self.pairs.end(&mut paired);
        paired.into_iter().for_each(|token| self.show(token, &mut shown));
        self.fences.end(&mut shown);
        shown
    }

    fn show(&mut self, token: Token, shown: &mut String) {
        match token {
            Token::Text(c) => self.fences.push_text(c, shown),
            Token::Tag(tag) => {
                self.fences.push_tag(shown);
                self.tags.push(tag.text);
            }
        }
    }
}

/// A whole reply without its tags, and what they report. Tags in reasoning, or echoed from the user, report nothing.
pub fn read(raw: &str, user_message: &str) -> (String, Report) {
    let mut report = Report::default();
    if !raw.contains('<') && !raw.contains('＜') {
        return (raw.into(), report);
    }
    let (mut filter, mut spoken) = (Filter::default(), Filter::default());
    let shown = filter.push(raw) + &filter.end();
    if filter.tags.is_empty() {
        return (shown, report);
    }
    spoken.push(&reasoning::reply_only(raw));
    spoken.end();
    let own = spoken.tags.iter().filter(|tag| !user_message.contains(*tag));
    for found in own.flat_map(|tag| ATTRIBUTE.captures_iter(tag)) {
        let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str().trim_end_matches('\\').trim());
        report.take(&groups.next().unwrap_or_default().to_ascii_lowercase(), groups.next().unwrap_or_default());
    }
    (shown.trim().into(), report)
}

impl Report {
    fn take(&mut self, name: &str, value: &str) {
        let entities =
            [("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
        let text = || {
            entities
                .iter()
                .fold(value.replace(char::is_control, " "), |text, (entity, mark)| text.replace(entity, mark))
        };
        match (name, Stat::from_key(name)) {
            // A small model may copy the example's placeholder.
            _ if value.trim_matches(['.', '…']).is_empty() => {}
            ("mood", _) => self.mood = clip(&text(), 32),
            ("memory", _) if super::facts::is_nothing(value) => {}
            ("memory", _) => self.memory = clip(&text(), 500),
            (_, Some(stat)) if stat != Stat::MoodIntensity => {
                let number = value.trim_matches(|c| QUOTATION_MARKS.contains(c)).replace('−', "-");
                self.deltas.extend(lenient::number(&number.into()).map(|delta| (stat, delta)))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests;
