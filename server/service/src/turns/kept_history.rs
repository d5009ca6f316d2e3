//! The history that Cuecard supplies from the transcript, for a bot that sends only the new message.

use crate::library::Library;
use cuecard::api::ChatMessage;
use cuecard::make;
use cuecard::model::Character;
use cuecard::prompt::history::lines_to_cut;
use cuecard_store::Query;
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::messages::{self, Line, Role};

const MOST_LINES: u32 = 10_000;

pub struct KeptHistory {
    pub messages: Vec<ChatMessage>,
    /// Set if lines were cut: the position at which the history starts from now on.
    pub new_start: Option<i64>,
}

pub fn load(transcript: &TranscriptId, character_id: &str) -> impl Query<Output = Vec<Line>> + use<> {
    messages::in_window(transcript, character_id, MOST_LINES)
}

/// What a user is called in a group's prompt.
pub fn user_label<'a>(user_name: &'a str, user_id: &'a str) -> &'a str {
    [user_name, user_id].into_iter().find(|name| !name.is_empty()).unwrap_or("User")
}

/// In a group, everyone else's lines come as a user's, each with its author's name.
pub fn messages(lines: &[Line], is_group: bool, character_id: &str, library: &Library) -> Vec<ChatMessage> {
    let message = |line: &Line| {
        let author = match line.role {
            Role::Assistant if !is_group || line.character_id == character_id => {
                return make!(ChatMessage { role: "assistant".into(), content: line.content.clone() });
            }
            _ if !is_group => return make!(ChatMessage { role: "user".into(), content: line.content.clone() }),
            Role::User => user_label(&line.user_name, &line.user_id),
            Role::Assistant => {
                library.characters.get(&line.character_id).map_or(&line.character_id, |found| &found.name)
            }
            Role::Narrator => "Narrator",
        };
        make!(ChatMessage { role: "user".into(), content: format!("{author}: {}", line.content) })
    };
    lines.iter().map(message).collect()
}

/// The lines as [`messages`], cut to the character's budget.
pub fn write(lines: &[Line], is_group: bool, character_id: &str, library: &Library) -> KeptHistory {
    let mut messages = messages(lines, is_group, character_id, library);
    let budget =
        library.characters.get(character_id).map_or(Character::default().history_budget, |found| found.history_budget);
    let sizes: Vec<_> =
        messages.iter().map(|message| (message.content.chars().count(), message.role == "user")).collect();
    let cut = lines_to_cut(&sizes, budget as usize);
    messages.drain(..cut);
    KeptHistory { messages, new_start: lines.iter().take(cut).next_back().map(|last| last.position + 1) }
}
