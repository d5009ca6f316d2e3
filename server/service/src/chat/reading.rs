//! Which of a request's messages is the user's new one, what came before it, and what has happened since.

use super::lines::{Line, RequestedTool};
use super::quirks;
use crate::models::{Role, tool_step};
use cuecard::api::{Attachment, ChatMessage, ToolStep};
use cuecard::{Problem, make, say, text::clip};
use std::ops::Range;

/// Hooks see at most this many characters of a message. The model gets all of it.
const MAX_MESSAGE_CHARS: usize = 1 << 18;
/// Limits on one turn's tool calls, since each is parsed for the hooks, and again with its result.
const MAX_TOOL_STEPS: usize = 2000;
const MAX_TOOL_MIB: usize = 4;

#[derive(Default)]
pub struct Reading {
    /// Where the user's new words are among the messages. If there are none, it is empty and at the end.
    pub asked: Range<usize>,
    pub message: String,
    pub attachments: Vec<Attachment>,
    pub history: Vec<ChatMessage>,
    /// The assistant's lines after the message.
    pub trailing: Vec<String>,
    /// The tool calls since the message, and their results.
    pub tools: Vec<ToolStep>,
    /// The results since the model last spoke.
    pub results: Vec<ToolStep>,
}

/// Whether the messages show the request to be a background task of the client, such as naming the chat.
pub fn is_task(lines: &[Line], streams: bool) -> bool {
    let mut spoken = lines.iter().filter(|line| line.role != Role::System);
    let only = spoken.next().filter(|_| spoken.next().is_none());
    !streams && only.is_some_and(|line| line.is_users() && quirks::is_task(&line.text))
}

/// Divides the messages into the history, the user's new message, and what has followed it. Only SillyTavern sends a
/// generation type, so a request with one may hold a preset's instructions in the user's role.
pub fn read(mut lines: Vec<Line>, generation_type: &str) -> Result<Reading, Problem> {
    let found = find_asked(&lines, generation_type);
    let asked = found.clone().unwrap_or(lines.len()..lines.len());
    let since = lines.split_off(found.as_ref().map_or(0, |found| found.end));
    let own = lines.split_off(found.map_or(0, |found| found.start));

    let own = || own.iter().filter(|line| line.is_users());
    let words = own().map(|line| quirks::own_words(&line.text)).collect::<Vec<_>>().join("\n\n");
    let words = if generation_type.is_empty() { &words } else { quirks::without_joined_instructions(&words) };
    let mut reading = Reading {
        asked,
        message: clip(words, MAX_MESSAGE_CHARS),
        attachments: own().flat_map(Line::attachments).collect(),
        // System text holds the time and the like, so it does not tell one turn from another.
        history: lines.iter().filter_map(history_line).collect(),
        ..Reading::default()
    };
    reading.add_since(since)?;
    Ok(reading)
}

fn history_line(line: &Line) -> Option<ChatMessage> {
    match line.role {
        Role::Assistant => Some(make!(ChatMessage { role: "assistant".into(), content: line.text.trim().into() })),
        _ if line.is_users() => {
            Some(make!(ChatMessage { role: "user".into(), content: quirks::own_words(&line.text) }))
        }
        _ => None,
    }
}

fn find_asked(lines: &[Line], generation_type: &str) -> Option<Range<usize>> {
    let mut run = last_run(lines);
    if generation_type.is_empty() {
        return run.last().map(|&last| last..last + 1);
    }
    if is_request_to_go_on(lines, &run, generation_type) {
        run = last_run(&lines[..*run.first()?]);
    }
    // The first line of a run is the user's, even if it is in brackets.
    while run.len() > 1 && run.pop_if(|last| quirks::is_bracketed(&lines[*last].text)).is_some() {}
    // An instruction without brackets cannot be told from a second message, so hooks hear it with the line before it.
    let (&first, &last) = (run.first()?, run.last()?);
    let start = run.into_iter().rfind(|at| !quirks::sounds_like_instruction(&lines[*at].text)).unwrap_or(first);
    Some(start..last + 1)
}

/// Returns the indexes of the last run of user's messages, which only system messages may interrupt.
fn last_run(lines: &[Line]) -> Vec<usize> {
    let spoken = lines.iter().enumerate().rev().filter(|(_, line)| line.role != Role::System);
    let run = spoken.skip_while(|(_, line)| !line.is_users()).take_while(|(_, line)| line.is_users());
    let mut places: Vec<usize> = run.map(|(at, _)| at).collect();
    places.reverse();
    places
}

/// Whether the run stands between an assistant's line and the end, and only asks the model to go on.
fn is_request_to_go_on(lines: &[Line], run: &[usize], generation_type: &str) -> bool {
    let last_reply = lines.iter().rposition(|line| line.role == Role::Assistant);
    let follows_last_reply = last_reply.zip(run.first()).is_some_and(|(reply, first)| reply < *first);
    let texts = || run.iter().map(|at| lines[*at].text.as_str());
    let is_nudge = || texts().any(quirks::is_nudge) && texts().all(quirks::is_bracketed);
    follows_last_reply && (generation_type == quirks::CONTINUE_TYPE || is_nudge())
}

impl Reading {
    fn add_since(&mut self, lines: Vec<Line>) -> Result<(), Problem> {
        if lines.iter().map(Line::calls_bytes).sum::<usize>() > MAX_TOOL_MIB << 20 {
            return Err(too_many_tools());
        }
        let mut calls: Vec<RequestedTool> = Vec::new();
        for line in lines {
            if line.role == Role::Assistant {
                calls = line.requested_tools();
                self.results.clear();
                self.tools.extend(calls.iter().map(|call| call.step.clone()));
                if calls.is_empty() && !line.text.trim().is_empty() {
                    self.trailing.push(line.text);
                }
            } else if line.role == Role::Tool {
                // Each call is answered once, so calls that share an id are answered in their order.
                let id = line.answered_id();
                let call = calls.iter().position(|call| call.id == id).map(|at| calls.remove(at));
                let mut step = call.map_or_else(|| tool_step(&line.name(), "{}"), |call| call.step);
                step.tool_result = Some(line.text.into());
                self.tools.push(step.clone());
                self.results.push(step);
            }
            if self.tools.len() > MAX_TOOL_STEPS {
                return Err(too_many_tools());
            }
        }
        Ok(())
    }
}

fn too_many_tools() -> Problem {
    let message = say!(
        "the tool calls since the user's message are over the limit of {MAX_TOOL_STEPS} steps and {MAX_TOOL_MIB} MiB",
        "用户消息之后的工具调用超过了 {MAX_TOOL_STEPS} 步、{MAX_TOOL_MIB} MiB 的上限"
    );
    Problem::new("/messages", "too_many", message)
}

#[cfg(test)]
mod tests;
