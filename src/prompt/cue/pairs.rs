//! Hides what a model writes between an opening tag and a closing one.

use super::scanner::{Kind, Tag, Token};
use crate::text::regex;
use regex::Regex;
use std::sync::LazyLock;

/// Text that runs longer than this after an opening tag is the reply going on.
const MAX_BODY_BYTES: usize = 1000;
const END_OF_THOUGHT: &str = "</think>";

static STARTS_WITH_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i)^[\s{<"]*(mood|memory|affection|trust|familiarity|dependency|security|jealousy)"?\s*[=:：>]"#)
});

#[derive(Default)]
pub struct Pairs {
    /// The text since an opening tag.
    body: Option<String>,
    /// Whether the reply has begun. A pair that comes before it may hold the reply itself.
    has_spoken: bool,
    /// How much of [`END_OF_THOUGHT`] the text ends with.
    matched: usize,
}

impl Pairs {
    pub fn push(&mut self, token: Token, out: &mut Vec<Token>) {
        match token {
            Token::Text(c) => self.push_text(c, out),
            Token::Tag(tag) => {
                self.close(tag.kind == Kind::Closing && self.has_spoken, out);
                let has_attributes = tag.text.contains(['=', '＝']);
                if tag.kind == Kind::Opening && (self.has_spoken || !has_attributes) {
                    self.body = Some(String::new());
                }
                out.push(Token::Tag(tag));
            }
        }
    }

    pub fn end(&mut self, out: &mut Vec<Token>) {
        // The closing tag may have been cut off within its name.
        self.body.take_if(|body| !body.trim().is_empty() && "</cue".starts_with(body.trim()));
        self.close(false, out);
    }

    fn push_text(&mut self, c: char, out: &mut Vec<Token>) {
        let goes_on = END_OF_THOUGHT.get(self.matched..).is_some_and(|rest| rest.starts_with(c));
        self.matched = if goes_on { self.matched + 1 } else { usize::from(c == '<') };
        let ends_thought = self.matched == END_OF_THOUGHT.len();
        match &mut self.body {
            Some(body) if body.len() < MAX_BODY_BYTES && !ends_thought => body.push(c),
            _ => {
                self.show_body(out);
                out.push(Token::Text(c));
                self.has_spoken = !ends_thought && (self.has_spoken || !c.is_whitespace());
            }
        }
    }

    /// A body that lists the report's fields is part of the tag, wherever it stands and however it ends.
    fn close(&mut self, is_part_of_tag: bool, out: &mut Vec<Token>) {
        match self.body.take_if(|body| is_part_of_tag || STARTS_WITH_FIELD.is_match(body)) {
            Some(text) => out.push(Token::Tag(Tag { text, kind: Kind::Whole })),
            None => self.show_body(out),
        }
    }

    fn show_body(&mut self, out: &mut Vec<Token>) {
        if let Some(body) = self.body.take() {
            self.has_spoken |= !body.trim().is_empty();
            out.extend(body.chars().map(Token::Text));
        }
    }
}
