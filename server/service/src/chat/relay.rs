//! Decides which chunks of a stream go out at once and which wait for the turn's end. It does no I/O.

use super::verdict::{Verdict, hide_tags};
use crate::models::{Choice, Completion, Content, Delta, Field};
use cuecard::prompt::cue;
use std::collections::BTreeMap;

const CHUNK: &str = "chat.completion.chunk";

#[derive(Default)]
pub struct Relay {
    /// Whether a hook could alter the reply, which then waits until it is whole.
    pub holds_reply: bool,
    /// Whether empty chunks are held until one with content comes, so that a fallback model can still take over.
    pub holds_blanks: bool,
    /// The first piece of the reply that the user can see.
    pub first_piece: String,
    pub has_passed_any: bool,
    has_named_role: bool,
    /// Set once all further chunks are held. The chunk that ends the reply always is, so that the turn commits before
    /// the client sees the end.
    is_holding: bool,
    held: Vec<Completion>,
    /// The filter of hidden tags for each choice, by its index.
    filters: BTreeMap<u64, cue::Filter>,
}

impl Relay {
    pub fn new(holds_reply: bool) -> Self {
        Self { holds_reply, ..Self::default() }
    }

    /// Takes the next chunks, and returns those that can go out now, without hidden tags.
    pub fn pass(&mut self, chunks: Vec<Completion>) -> Vec<Completion> {
        let mut passed = Vec::new();
        for mut chunk in chunks {
            for choice in chunk.choices_mut() {
                self.filter(choice);
            }
            self.holds_blanks &= chunk.choices().iter().all(|choice| choice.delta.get().is_none_or(Delta::is_blank));
            self.held.push(chunk);
            if !self.is_holding && !self.holds_blanks {
                passed.append(&mut self.held);
            }
        }
        self.has_passed_any |= !passed.is_empty();
        self.has_named_role = self.has_named_role || passed.iter().any(names_role);
        passed
    }

    fn filter(&mut self, choice: &mut Choice) {
        let (is_first, ends) = (choice.is_first(), choice.ending().is_some());
        // Reasoning that comes before the reply need not wait for it.
        self.is_holding |= is_first && (ends || self.holds_reply && choice.delta.get().is_some_and(Delta::is_reply));
        let filter = self.filters.entry(choice.index.get().copied().unwrap_or(0)).or_default();
        for text in choice.delta.get_mut().into_iter().flat_map(Delta::texts_mut) {
            *text = filter.push(text);
        }
        let rest = if ends { filter.end() } else { String::new() };
        if !rest.is_empty() {
            let delta = choice.delta.get().cloned().unwrap_or_default();
            choice.delta = Field::Given(Delta { content: Field::Given(Content::Text(delta.text() + &rest)), ..delta });
        }
        if is_first && self.first_piece.is_empty() {
            self.first_piece = choice.delta.get().map(Delta::text).unwrap_or_default();
        }
        hide_tags(choice);
    }

    /// Returns the chunks that are left to send, with the verdict applied. Text that has gone out cannot be changed, so
    /// a rewrite only applies to a reply that was held.
    pub fn end(mut self, envelope: &Completion, verdict: &Verdict) -> Vec<Completion> {
        let rest = self.filters.entry(0).or_default().end();
        if !rest.is_empty() {
            self.held.push(envelope.sibling(CHUNK, vec![piece(0, Delta::saying(&rest), Field::Null)]));
        }
        let reply = match verdict {
            Verdict::Unchanged => return self.held,
            Verdict::Rewritten(_) if !self.holds_reply => return self.held,
            Verdict::Rewritten(reply) | Verdict::Blocked(reply) => reply.as_str(),
            Verdict::Withheld => "",
        };
        let mut has_ending = false;
        for choice in self.held.iter_mut().flat_map(Completion::choices_mut).filter(|choice| choice.is_first()) {
            for message in choice.delta.get_mut().into_iter().chain(choice.message.get_mut()) {
                verdict.strike_out(message);
                message.role = Field::Absent;
            }
            has_ending |= choice.ending().is_some();
            if matches!(verdict, Verdict::Blocked(_)) && choice.ending().is_some() {
                choice.finish_reason = Field::Given("stop".into());
            }
        }
        let role = if self.has_named_role { Field::Absent } else { Field::Given("assistant".into()) };
        let ending = if has_ending { Field::Null } else { Field::Given("stop".into()) };
        self.held.insert(0, envelope.sibling(CHUNK, vec![piece(0, Delta { role, ..Delta::saying(reply) }, ending)]));
        self.held
    }
}

/// Adds text to the last chunks of a stream: after all of the reply, and before the reason why it ends.
pub fn add_text(chunks: &mut Vec<Completion>, envelope: &Completion, text: &str) {
    let (mut place, mut ending) = (0, Field::Null);
    for (index, chunk) in chunks.iter_mut().enumerate() {
        for choice in chunk.choices_mut().iter_mut().filter(|choice| choice.is_first()) {
            place = index + 1;
            if choice.ending().is_some() {
                ending = std::mem::replace(&mut choice.finish_reason, Field::Null);
            }
        }
    }
    let said = piece(0, Delta::saying(text), Field::Null);
    let last = ending.get().is_some().then(|| piece(0, Delta::default(), ending));
    chunks.splice(place..place, [said].into_iter().chain(last).map(|choice| envelope.sibling(CHUNK, vec![choice])));
}

fn names_role(chunk: &Completion) -> bool {
    let firsts = chunk.choices().iter().filter(|choice| choice.is_first());
    firsts.filter_map(|choice| choice.delta.get()?.role.get()).any(|role| !role.is_empty())
}

fn piece(index: u64, delta: Delta, finish_reason: Field<String>) -> Choice {
    Choice { index: Field::Given(index), delta: Field::Given(delta), finish_reason, ..Choice::default() }
}

/// Turns a whole answer into two chunks: one with each choice's message, and one with its finish reason.
pub fn as_chunks(whole: &Completion) -> Vec<Completion> {
    let (mut said, mut endings) = (Vec::new(), Vec::new());
    for (index, choice) in (0..).zip(whole.choices()) {
        let mut delta = choice.message.get().cloned().unwrap_or_default();
        for (index, call) in (0..).zip(delta.tool_calls.get_mut().into_iter().flatten()) {
            call.index = Field::Given(index);
        }
        said.push(piece(index, delta, Field::Null));
        endings.push(piece(index, Delta::default(), Field::Given(choice.ending().unwrap_or("stop").into())));
    }
    let mut last = whole.sibling(CHUNK, endings);
    last.rest.extend(whole.usage().map(|usage| ("usage".into(), usage.clone())));
    vec![whole.sibling(CHUNK, said), last]
}

#[cfg(test)]
mod tests;
