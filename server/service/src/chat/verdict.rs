//! What the hooks decided about a model's reply, and how that changes the answer that the client gets.

use crate::models::{Choice, Completion, Content, Delta, Field};
use cuecard::{prompt::cue, turn::wording};

pub enum Verdict {
    Unchanged,
    /// A hook has replaced the text.
    Rewritten(String),
    /// This reply goes out in place of the text and the tool calls.
    Blocked(String),
    /// The turn failed before the hooks that could have altered the reply had seen it, so none of it goes out.
    Withheld,
}

impl Verdict {
    /// Applies the verdict to a whole answer, and takes the hidden tags out of every choice.
    pub fn apply(&self, mut whole: Completion) -> Completion {
        if let Self::Blocked(reply) = self {
            return saying(whole, reply);
        }
        whole.choices_mut().iter_mut().for_each(hide_tags);
        if let Some(message) = whole.choices_mut().first_mut().and_then(|choice| choice.message.get_mut()) {
            self.strike_out(message);
            if let Self::Rewritten(reply) = self {
                message.content = Field::Given(Content::Text(reply.clone()));
            }
        }
        whole
    }

    /// Takes out of a message, or a piece of one, what the model wrote and the client is not to get.
    pub fn strike_out(&self, message: &mut Delta) {
        if !matches!(self, Self::Unchanged) {
            message.texts_mut().into_iter().for_each(String::clear);
        }
        if matches!(self, Self::Blocked(_) | Self::Withheld) {
            (message.tool_calls, message.function_call) = (Field::Absent, Field::Absent);
        }
    }
}

/// Puts the words of `say` actions after the reply, and returns the text that it has added.
pub fn add_said(whole: &mut Completion, said: &[String]) -> String {
    let Some(message) = whole.choices_mut().first_mut().and_then(|choice| choice.message.get_mut()) else {
        return String::new();
    };
    let reply = message.text();
    let added = wording::followed_by(&reply, said).split_off(reply.len());
    match message.texts_mut().pop() {
        Some(last) => last.push_str(&added),
        None => message.content = Field::Given(Content::Text(added.clone())),
    }
    added
}

/// Takes the hidden tags out of a choice's whole message. The deltas of a stream are filtered by the relay.
pub fn hide_tags(choice: &mut Choice) {
    for text in choice.message.get_mut().into_iter().flat_map(Delta::texts_mut) {
        *text = cue::read(text, "").0;
    }
}

/// The envelope with this reply as its only choice.
pub fn saying(mut envelope: Completion, reply: &str) -> Completion {
    let message = Field::Given(Delta { role: Field::Given("assistant".into()), ..Delta::saying(reply) });
    let choice =
        Choice { index: Field::Given(0), message, finish_reason: Field::Given("stop".into()), ..Choice::default() };
    envelope.rest.insert("object".into(), "chat.completion".into());
    Completion { choices: Field::Given(vec![choice]), ..envelope }
}
