//! Hides what a model writes between an opening tag and a closing one.

use super::scanner::{Kind, Tag, Token};
use crate::llm::reasoning;
use crate::text::regex;
use regex::Regex;
use std::sync::LazyLock;

/// Text after an opening tag that grows longer than this is taken to be the reply, and is shown.
const MAX_BODY_BYTES: usize = 1000;

static STARTS_WITH_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i)^[\s{<"]*(mood|memory|affection|trust|familiarity|dependency|security|jealousy)"?\s*[=:：>]"#)
});

#[derive(Default)]
pub struct Pairs {
    /// The text since an opening tag.
    body: Option<String>,
    /// Whether the reply has begun. A pair that comes before it may hold the reply itself.
    has_spoken: bool,
    /// The end of the text, while that could be a tag that closes reasoning.
    tail: String,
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
        let ends_thought = self.ends_reasoning(c);
        match &mut self.body {
            Some(body) if body.len() < MAX_BODY_BYTES && !ends_thought => body.push(c),
            _ => {
                self.show_body(out);
                out.push(Token::Text(c));
                self.has_spoken = !ends_thought && (self.has_spoken || !c.is_whitespace());
            }
        }
    }

    /// Notes the next character, and says whether it completes a tag that closes reasoning.
    fn ends_reasoning(&mut self, c: char) -> bool {
        if c == '<' {
            self.tail.clear();
        } else if self.tail.is_empty() {
            return false;
        }
        self.tail.push(c);
        if !reasoning::could_be_end(&self.tail) {
            self.tail.clear();
        }
        reasoning::has_just_ended(&self.tail)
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
