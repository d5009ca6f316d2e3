//! Tells a model's thinking from its reply, where both come in one text.

const TAGS: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

/// Splits a text into the reasoning, with the white space after it, and the reply. Some chat templates write the
/// opening tag themselves, so a closing one is enough. Reasoning that was cut off leaves an empty reply.
pub fn split(text: &str) -> (&str, &str) {
    let closed_at = TAGS.iter().filter_map(|(_, close)| Some(text.rfind(close)? + close.len())).max();
    let reply = match closed_at {
        Some(end) => text.get(end..).unwrap_or_default().trim_start(),
        None if TAGS.iter().any(|(open, _)| text.trim_start().starts_with(open)) => "",
        None => text,
    };
    text.split_at(text.len() - reply.len())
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
pub fn reply_only(text: &str) -> &str {
    TAGS.iter().fold(split(text).1, |reply, (open, _)| reply.split(open).next().unwrap_or_default())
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
    fn reasoning_ends_at_its_last_closing_tag() {
        assert_eq!(split("<think>嗯</think>\n\n好。"), ("<think>嗯</think>\n\n", "好。"));
        assert_eq!(split("Hm.</thinking>Yes."), ("Hm.</thinking>", "Yes."));
        assert_eq!(split(" <think>Let me"), (" <think>Let me", ""));
        assert_eq!(split("Write <think> first."), ("", "Write <think> first."));
    }

    const SYNTAX: &[&str] =
        &["<think>", "</think>", "<thinking>", "</thinking>", "<thi", "nk>", "</", "<", ">", "Yes."];

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn any_text_splits_into_reasoning_and_a_reply_without_it(text in text_of(SYNTAX, 10)) {
            let (reasoning, reply) = split(&text);
            prop_assert!(!reply.contains("</think>") && !reply.contains("</thinking>"));
            prop_assert_eq!([reasoning, reply].concat(), text.as_str());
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
