//! Puts a turn's prompt, and the history that Cuecard keeps, into a request's messages.

use crate::models::{Message, Role};
use crate::turns::Progress;
use crate::{json, raw_json};
use cuecard::api::ChatMessage;
use cuecard::model::Injection;
use cuecard::prompt::{PROFILE, render};
use cuecard::{Lang, say};
use serde_json::{Value, value::RawValue};
use std::collections::BTreeMap;
use std::ops::Range;

const BLANK_LINE: &str = "\n\n";

/// Adds the turn's prompt and any kept history to the messages. `asked` is where the user's new words are among them.
pub fn amend(messages: &mut Vec<Message>, mut asked: Range<usize>, progress: &Progress) {
    if let Some(instruction) = &progress.instruction {
        messages.push(Message::new("user", instruction));
        asked = messages.len() - 1..messages.len();
    }
    if let (Some(name), Some(first)) =
        (&progress.speaker_name, messages.get_mut(asked.clone()).and_then(<[_]>::first_mut))
    {
        first.prepend(&format!("{name}:"), " ");
    }
    let after_asked = messages.len().saturating_sub(asked.end);
    if let Some(history) = &progress.history {
        add_history(messages, asked.start, history);
    }
    let latest = (messages.len() - after_asked).checked_sub(1).filter(|_| !asked.is_empty());

    // The first release stored prompts without the `stable` flag, so their profile is recognised by its key.
    let is_stable = |part: &&Injection| part.stable || part.key == PROFILE && part.hook_id.is_empty();
    let (stable, varying): (Vec<_>, Vec<_>) = progress.prompt.iter().partition(is_stable);
    let mut by_message: BTreeMap<Option<usize>, Vec<&Injection>> = BTreeMap::new();
    for part in varying {
        let place = latest.map(|latest| at_depth(messages, latest, part.depth.unwrap_or(0)));
        by_message.entry(place).or_default().push(part);
    }
    for (place, parts) in by_message {
        add_directions(messages, place, parts, progress.lang);
    }
    if !stable.is_empty() {
        match messages.first_mut().filter(|first| first.role == Role::System) {
            Some(first) => first.prepend(&render(stable), BLANK_LINE),
            None => messages.insert(0, Message::new("system", &render(stable))),
        }
    }
}

/// Returns the index of the message that a part with this depth is attached to: the earliest user's message that is at
/// most `depth` messages before `latest`.
fn at_depth(messages: &[Message], latest: usize, depth: u32) -> usize {
    let earlier = messages.iter().enumerate().take(latest).rev().filter(|(_, message)| message.role != Role::System);
    let users = earlier.take(depth as usize).filter(|(_, message)| message.role == Role::User);
    users.last().map_or(latest, |(place, _)| place)
}

/// Appends the parts that change from turn to turn to a user's message. The start of the prompt then stays the same,
/// which a provider's cache needs, and no system message comes late, which strict chat templates refuse.
fn add_directions(messages: &mut Vec<Message>, place: Option<usize>, parts: Vec<&Injection>, lang: Lang) {
    // Small models copy tags and square brackets into their reply.
    let text = render(parts);
    let directions = say!("(For your reply, keep in mind: {text})", "（回复时请留意：{text}）").pick(lang);
    match place.and_then(|place| messages.get_mut(place)) {
        Some(message) => message.append(&directions, BLANK_LINE),
        None => messages.push(Message::new("user", &directions)),
    }
}

/// Attaches the pictures to the last user's message.
pub fn add_pictures(messages: &mut [Message], urls: &[String]) {
    if let Some(asked) = messages.iter_mut().rfind(|message| message.role == Role::User).filter(|_| !urls.is_empty()) {
        asked.add_pictures(urls);
    }
}

/// Puts the kept history in place of any earlier lines that the client sent, since it holds those lines too.
fn add_history(messages: &mut Vec<Message>, asked_at: usize, history: &[ChatMessage]) {
    let from_the_message = messages.split_off(asked_at.min(messages.len()));
    messages.retain(|message| message.role == Role::System);
    messages.extend(history.iter().map(Message::from));
    messages.extend(from_the_message);
}

/// Returns the messages as JSON, for the timeline. The last user's message is serialised anew, without the client's own
/// spacing and escapes, so that the store recognises its text and does not keep it twice.
pub fn as_sent(messages: &[Message]) -> String {
    let mut all: Vec<&RawValue> = messages.iter().map(|message| &*message.json).collect();
    let place = messages.iter().rposition(|message| message.role == Role::User);
    let afresh = place.and_then(|place| Some((place, raw_json::raw(&raw_json::read::<Value>(all[place])?))));
    if let Some((place, json)) = &afresh {
        all[*place] = json;
    }
    json::text(&all)
}
