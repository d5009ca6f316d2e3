//! The hidden tag in which a model reports on its turn: `<cue affection="+2" mood="happy" memory="…"/>`.

use crate::text::{clip, regex};
use crate::{lenient, model::Stat};
use regex::Regex;
use std::{collections::BTreeMap, sync::LazyLock};

/// What has not ended by this many bytes is no tag.
const MAX_TAG_BYTES: usize = 4096;
const OPENINGS: [&str; 2] = ["<cue", "</cue"];

static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([a-zA-Z_]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|[“”]([^”]*)”|([^\s/>]+))"#));

#[derive(Debug, Default, PartialEq)]
pub struct Report {
    pub mood: String,
    pub deltas: BTreeMap<Stat, f64>,
    pub memory: String,
}

/// Takes tags out of text that comes in pieces, and holds back only what could still become one.
#[derive(Default)]
pub struct Filter {
    held: String,
    /// Whether what is held is known to be a tag.
    inside: bool,
    /// The mark that ends the value being read.
    quote: Option<char>,
    tags: Vec<String>,
}

impl Filter {
    /// The text that can be shown now.
    pub fn push(&mut self, piece: &str) -> String {
        let mut shown = String::new();
        for c in piece.chars() {
            if !self.inside && !self.held.is_empty() {
                let so_far = self.held.to_ascii_lowercase();
                self.inside = OPENINGS.contains(&so_far.as_str()) && (c.is_whitespace() || c == '/' || c == '>');
                let goes_on = |opening: &&str| {
                    opening.strip_prefix(&so_far).is_some_and(|rest| rest.starts_with(c.to_ascii_lowercase()))
                };
                if !self.inside && !OPENINGS.iter().any(goes_on) {
                    shown.extend(self.held.drain(..));
                }
            }
            match c {
                _ if self.inside => self.read_on(c, &mut shown),
                _ if c == '<' || !self.held.is_empty() => self.held.push(c),
                _ => shown.push(c),
            }
        }
        shown
    }

    fn read_on(&mut self, c: char, shown: &mut String) {
        if self.quote.is_none() && c == '<' {
            shown.extend(self.held.drain(..));
            self.held.push(c);
            self.inside = false;
            return;
        }
        self.quote = match (self.quote, c) {
            (None, '"' | '\'' | '“' | '”') if self.held.trim_end().ends_with('=') => {
                Some(if c == '“' { '”' } else { c })
            }
            // A mark that a word follows closed nothing: it opened a quotation within the value.
            (None, _) if c.is_alphanumeric() && self.held.ends_with(['"', '\'']) => self.held.chars().next_back(),
            (quote, _) => quote.filter(|quote| *quote != c),
        };
        self.held.push(c);
        let is_prose =
            c.is_alphabetic() && !self.held.contains(['=', ':']) && self.held.split_whitespace().nth(2).is_some();
        if is_prose || self.held.ends_with("</think>") || self.held.len() > MAX_TAG_BYTES {
            shown.extend(self.held.drain(..));
        } else if c == '>' && self.quote.is_none() {
            self.tags.push(std::mem::take(&mut self.held));
        } else {
            return;
        }
        (self.inside, self.quote) = (false, None);
    }

    /// The rest of the text. A tag that was cut off stays hidden.
    pub fn end(&mut self) -> String {
        let (held, inside) = (std::mem::take(&mut self.held), std::mem::take(&mut self.inside));
        self.quote = None;
        if inside { String::new() } else { held }
    }
}

/// A whole reply without its tags, and what they report. Tags in reasoning, or echoed from the user, report nothing.
pub fn read(raw: &str, user_message: &str) -> (String, Report) {
    let (mut filter, mut spoken) = (Filter::default(), Filter::default());
    let shown = filter.push(raw) + &filter.end();
    let after_thought = raw.rsplit("</think>").next().unwrap_or_default();
    spoken.push(after_thought.split("<think>").next().unwrap_or_default());
    let mut report = Report::default();
    let own = spoken.tags.iter().filter(|tag| !user_message.contains(*tag));
    for found in own.flat_map(|tag| ATTRIBUTE.captures_iter(tag)) {
        let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str().trim());
        report.take(&groups.next().unwrap_or_default().to_ascii_lowercase(), groups.next().unwrap_or_default());
    }
    (if shown.len() < raw.len() { shown.trim().into() } else { shown }, report)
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
            ("memory", _) => self.memory = clip(&text(), 500),
            (_, Some(stat)) if stat != Stat::MoodIntensity => {
                self.deltas.extend(lenient::number(&value.into()).map(|delta| (stat, delta)))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn tags_are_read_as_models_write_them() {
        let (shown, report) = read("好。 <CUE trust=+1 mood=“开心” memory='a > b'\n></cue>", "");
        assert_eq!((shown.as_str(), report.mood.as_str(), report.memory.as_str()), ("好。", "开心", "a > b"));
        assert_eq!(report.deltas, [(Stat::Trust, 1.0)].into());
        for tag in
            [r#"<cue memory="he said "a > b" ok" trust="1"/>"#, "<cue memory='it's late'trust='1'/>", "<cue trust: +1>"]
        {
            assert_eq!(read(&format!("Hi {tag}"), "").0, "Hi");
        }
    }

    #[test]
    fn text_that_only_starts_like_a_tag_is_not_lost() {
        let rambling = format!("<cue {}", "a=1 ".repeat(2000));
        let thoughts = ["<think>add a <cue tag at the end</think>Hi", "<think>end with <cue mood=\"x</think>Hi"];
        for text in ["<<cu<c", "<cue", "</cute>", "if a <cue then b. The end.", &rambling].into_iter().chain(thoughts) {
            assert_eq!(read(text, "").0, text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn how_a_reply_is_split_makes_no_difference(
            pieces in prop::collection::vec(r#"(<|<c|ue|<cue |</cue|/>|>|=|"|'|“|”| |trust|\+1|<think>|</think>|你|\PC){0,4}"#, 0..12),
        ) {
            let (mut whole, mut split) = (Filter::default(), Filter::default());
            let streamed = pieces.iter().map(|piece| split.push(piece)).collect::<String>() + &split.end();
            prop_assert_eq!(&streamed, &(whole.push(&pieces.concat()) + &whole.end()));
            let (shown, _) = read(&pieces.concat(), "");
            prop_assert_eq!(streamed.trim(), shown.trim());
        }
    }
}
