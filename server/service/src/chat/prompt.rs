//! Puts a turn's prompt, and the history that Cuecard keeps, into a request's messages.

use crate::models::{Message, Role};
use crate::turns::Progress;
use crate::{json, raw_json};
use cuecard::api::ChatMessage;
use cuecard::model::Injection;
use cuecard::prompt::{PROFILE, render};
use cuecard::{say, text::language_of};
use serde_json::{Value, value::RawValue};
use std::ops::Range;

const BLANK_LINE: &str = "\n\n";

/// `asked` is where the user's new words are.
pub fn amend(messages: &mut Vec<Message>, asked: Range<usize>, progress: &Progress) {
    if let (Some(name), Some(first)) =
        (&progress.speaker_name, messages.get_mut(asked.clone()).and_then(<[_]>::first_mut))
    {
        first.prepend(&format!("{name}:"), " ");
    }
    let (profile, varying): (Vec<_>, Vec<_>) =
        progress.prompt.iter().partition(|part| part.key == PROFILE && part.hook_id.is_empty());
    add_directions(messages, asked.clone(), varying);
    if let Some(history) = &progress.history {
        add_history(messages, asked.start, history);
    }
    for Injection { content, .. } in profile {
        match messages.first_mut().filter(|first| first.role == Role::System) {
            Some(first) => first.prepend(content, BLANK_LINE),
            None => messages.insert(0, Message::new("system", content)),
        }
    }
}

/// All that varies goes after the user's words, so that a provider's cache holds and strict chat templates accept it.
fn add_directions(messages: &mut Vec<Message>, asked: Range<usize>, parts: Vec<&Injection>) {
    if parts.is_empty() {
        return;
    }
    // Small models copy tags and square brackets into their reply.
    let text = render(parts);
    let directions =
        say!("(For your reply, keep in mind: {text})", "（回复时请留意：{text}）").pick(language_of(&text));
    match messages.get_mut(asked).and_then(<[_]>::last_mut) {
        Some(message) => message.append(&directions, BLANK_LINE),
        None => messages.push(Message::new("user", &directions)),
    }
}

/// The transcript takes the place of any earlier lines that the client sent, which it would repeat.
fn add_history(messages: &mut Vec<Message>, asked_at: usize, history: &[ChatMessage]) {
    let from_the_message = messages.split_off(asked_at.min(messages.len()));
    messages.retain(|message| message.role == Role::System);
    messages.extend(history.iter().map(Message::from));
    messages.extend(from_the_message);
}

/// The messages as JSON. The user's is written afresh, without a client's spaces and escapes, so that the store knows it
/// for a copy of the transcript's line.
pub fn as_sent(messages: &[Message]) -> String {
    let mut all: Vec<&RawValue> = messages.iter().map(|message| &*message.json).collect();
    let place = messages.iter().rposition(|message| message.role == Role::User);
    let afresh = place.and_then(|place| Some((place, raw_json::raw(&raw_json::read::<Value>(all[place])?))));
    if let Some((place, json)) = &afresh {
        all[*place] = json;
    }
    json::text(&all)
}
