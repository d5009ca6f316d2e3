//! Finds the tags in text that comes a character at a time, and holds back only what could still become one.

use crate::llm::reasoning;
use crate::text::narrow;

/// What has not ended by this many bytes is no tag.
const MAX_TAG_BYTES: usize = 4096;
const OPENINGS: [&str; 2] = ["<cue", "</cue"];

pub enum Token {
    Text(char),
    Tag(Tag),
}

pub struct Tag {
    /// The tag as it was written. If it was cut off, only its complete attributes.
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It has no slash, so a closing tag may follow.
    Opening,
    Closing,
    Whole,
}

#[derive(Default)]
pub struct Scanner {
    held: String,
    /// `held` in lower case and with ASCII punctuation, since Chinese models also write full-width marks.
    plain: String,
    /// Whether what is held is known to be a tag.
    is_inside: bool,
    /// The mark that opened the value being read.
    quote: Option<char>,
    /// How much of `held` is whole attributes.
    whole_bytes: usize,
}

impl Scanner {
    pub fn push(&mut self, c: char, out: &mut Vec<Token>) {
        let mark = narrow(c).to_ascii_lowercase();
        if !self.is_inside && !self.held.is_empty() {
            self.is_inside = self.is_named() && (mark.is_whitespace() || mark == '/' || mark == '>');
            let goes_on = |opening: &&str| opening.strip_prefix(&self.plain).is_some_and(|rest| rest.starts_with(mark));
            if !self.is_inside && !OPENINGS.iter().any(goes_on) {
                self.release(out);
            }
        }
        if self.is_inside && self.quote.is_none() && mark == '<' && !self.plain.contains('=') {
            self.release(out);
        }
        if self.is_inside {
            self.read_on(c, mark, out);
        } else if mark == '<' || !self.held.is_empty() {
            self.hold(c, mark);
        } else {
            out.push(Token::Text(c));
        }
    }

    /// A tag that was cut off stays hidden, once there is enough of its name to tell it from other text.
    pub fn end(&mut self, out: &mut Vec<Token>) {
        if self.is_inside || self.plain.contains("cu") {
            self.held.truncate(self.whole_bytes);
            self.finish(out);
        } else {
            self.release(out);
        }
    }

    fn is_named(&self) -> bool {
        OPENINGS.contains(&self.plain.as_str())
    }

    fn hold(&mut self, c: char, mark: char) {
        self.held.push(c);
        self.plain.push(mark);
    }

    fn read_on(&mut self, c: char, mark: char, out: &mut Vec<Token>) {
        let was_quoted = self.quote.is_some();
        self.quote = match self.quote {
            Some(opening) => Some(opening).filter(|opening| !closing_marks(*opening).contains(mark)),
            None if !closing_marks(mark).is_empty() && self.awaits_value() => Some(mark),
            // A quotation mark that is followed by a word did not end the value. It opened a quotation inside it, as in
            // `"he said "hi""`.
            None if mark.is_alphanumeric() => self.plain.chars().next_back().filter(|last| "\"'’".contains(*last)),
            None => None,
        };
        self.hold(c, mark);
        if self.quote.is_none() && (was_quoted || mark.is_whitespace()) {
            self.whole_bytes = self.held.len();
        }
        let is_prose =
            mark.is_alphabetic() && !self.plain.contains(['=', ':']) && self.plain.split_whitespace().nth(2).is_some();
        if is_prose || reasoning::has_just_ended(&self.plain) || self.held.len() > MAX_TAG_BYTES {
            self.release(out);
        } else if mark == '>' && self.quote.is_none() {
            self.finish(out);
        }
    }

    /// Whether a value comes next. A model that has seen JSON may put a backslash before the opening quotation mark.
    fn awaits_value(&self) -> bool {
        self.plain.trim_end_matches('\\').trim_end().ends_with(['=', ':'])
    }

    fn finish(&mut self, out: &mut Vec<Token>) {
        let Self { held, plain, .. } = std::mem::take(self);
        let is_opening = plain.strip_suffix('>').is_some_and(|inside| !inside.trim_end().ends_with('/'));
        let kind = match (plain.starts_with("</"), is_opening) {
            (true, _) => Kind::Closing,
            (false, true) => Kind::Opening,
            (false, false) => Kind::Whole,
        };
        out.push(Token::Tag(Tag { text: held, kind }));
    }

    /// Passes on what was held as plain text, since it has turned out to be no tag.
    fn release(&mut self, out: &mut Vec<Token>) {
        out.extend(std::mem::take(self).held.chars().map(Token::Text));
    }
}

/// The marks that end a value which this one opened. There are none if it is no quotation mark.
fn closing_marks(opening: char) -> &'static str {
    match opening {
        '"' => "\"",
        '\'' => "'",
        '“' | '”' => "”“\"",
        '‘' | '’' => "’",
        '「' => "」",
        _ => "",
    }
}
