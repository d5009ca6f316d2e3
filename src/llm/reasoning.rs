//! Tells a model's thinking from its reply, where both come in one text.

const TAGS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
];

/// Splits a text into the reasoning, wherever it stands, and the reply. Some chat templates write the opening tag
/// themselves, so a closing one is enough. Reasoning that was cut off before any reply leaves an empty one.
pub fn split(text: &str) -> (String, String) {
    let (mut reasoning, mut reply, mut taken) = (String::new(), String::new(), 0);
    for (at, _) in text.match_indices("</") {
        let closes = |(_, close): &&(&str, &str)| text.get(at..).is_some_and(|rest| rest.starts_with(close));
        let Some((open, close)) = TAGS.iter().find(closes) else { continue };
        let piece = text.get(taken..at + close.len()).unwrap_or_default();
        let opened_at = piece.find(open);
        let (before, thought) = piece.split_at(opened_at.unwrap_or(0));
        reply.push_str(before);
        if opened_at.is_none() || reply.trim_start().is_empty() {
            reasoning.push_str(&std::mem::take(&mut reply));
        }
        reasoning.push_str(thought);
        taken += piece.len();
    }
    let rest = text.get(taken..).unwrap_or_default();
    let more = match rest.trim_start() {
        start if reply.is_empty() && TAGS.iter().any(|(open, _)| start.starts_with(open)) => "",
        start if reply.is_empty() && taken > 0 => start,
        _ => rest,
    };
    reasoning.push_str(rest.strip_suffix(more).unwrap_or_default());
    (reasoning, reply + more)
}

/// Whether the text ends with a tag that closes reasoning.
pub fn has_just_ended(text: &str) -> bool {
    TAGS.iter().any(|(_, close)| text.ends_with(close))
}

/// Whether the text is the start of a tag that closes reasoning, or the whole of one.
pub fn could_be_end(text: &str) -> bool {
    TAGS.iter().any(|(_, close)| close.starts_with(text))
}

/// The reply, up to any further reasoning that is opened in it and never closed.
pub fn reply_only(text: &str) -> String {
    let (_, mut reply) = split(text);
    reply.truncate(TAGS.iter().filter_map(|(open, _)| reply.find(open)).min().unwrap_or(reply.len()));
    reply
}

/// Drops the reasoning that a text opens with, from text that comes in pieces.
#[derive(Default)]
pub struct Filter {
    held: String,
    /// The tag that ends the reasoning being read.
    closing: Option<&'static str>,
    is_in_reply: bool,
}

impl Filter {
    /// The part of the reply that is in this piece.
    pub fn push(&mut self, piece: &str) -> String {
        let mut shown = String::new();
        for c in piece.chars() {
            if self.is_in_reply {
                shown.push(c);
            } else if !(self.held.is_empty() && c.is_whitespace()) {
                self.held.push(c);
                self.look(&mut shown);
            }
        }
        shown
    }

    fn look(&mut self, shown: &mut String) {
        if let Some(closing) = self.closing {
            if self.held.ends_with(closing) {
                *self = Self::default();
            }
        } else if let Some((open, close)) = TAGS.iter().find(|(open, _)| open.starts_with(&self.held)) {
            self.closing = (self.held == *open).then_some(close);
        } else {
            shown.push_str(&std::mem::take(&mut self.held));
            self.is_in_reply = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Filter, split};
    use crate::testing::{seeded, text_of};
    use proptest::prelude::*;

    #[test]
    fn a_stream_loses_the_reasoning_that_it_opens_with() {
        let streamed = |text: &str| {
            let mut filter = Filter::default();
            text.chars().map(|c| filter.push(&c.to_string())).collect::<String>()
        };
        assert_eq!(streamed("\n<thinking>嗯 < </thinking>\n\n好 <think>"), "好 <think>");
        assert_eq!(streamed("<thing> two"), "<thing> two");
    }

    #[test]
    fn reasoning_is_told_from_the_reply_wherever_it_stands() {
        for (text, reasoning, reply) in [
            ("<think>嗯</think>\n\n好。", "<think>嗯</think>\n\n", "好。"),
            ("Hm.</thinking>Yes.", "Hm.</thinking>", "Yes."),
            ("<think>a </think> b</think>Yes.", "<think>a </think> b</think>", "Yes."),
            ("Sorry.<thought>done</thought>", "<thought>done</thought>", "Sorry."),
            ("<think>a</think>One.<think>b</think> Two.", "<think>a</think><think>b</think>", "One. Two."),
            (" <think>Let me", " <think>Let me", ""),
            ("Write <think> first.", "", "Write <think> first."),
        ] {
            assert_eq!(split(text), (reasoning.into(), reply.into()), "{text}");
        }
    }

    const SYNTAX: &[&str] =
        &["<think>", "</think>", "<thinking>", "</thinking>", "<thi", "nk>", "</", "<", ">", "Yes."];

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn any_text_splits_into_reasoning_and_a_reply_without_it(text in text_of(SYNTAX, 10)) {
            let (reasoning, reply) = split(&text);
            prop_assert_eq!(reasoning.len() + reply.len(), text.len());
            prop_assert!(reasoning.matches("</think>").count() >= text.matches("</think>").count());
        }

        #[test]
        fn a_stream_shows_the_end_of_its_text_however_it_is_cut(pieces in prop::collection::vec(text_of(SYNTAX, 3), 0..6)) {
            let mut filter = Filter::default();
            let streamed: String = pieces.iter().map(|piece| filter.push(piece)).collect();
            prop_assert!(pieces.concat().ends_with(&streamed));
            prop_assert_eq!(Filter::default().push(&pieces.concat()), streamed);
        }
    }
}
