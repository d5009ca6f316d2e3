//! What a character is yet to say first, as its jobs hold it.

use cuecard::model::Event;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    /// The text of a `say` or a `message` action.
    Fixed(String),
    /// The instruction of a `speak` action, from which the model writes the text.
    Own(String),
}

/// The body of a job that waits for the end of the quiet hours.
#[derive(Serialize, Deserialize)]
pub struct Postponed {
    /// The event of the timer that had something to say.
    pub event: Event,
    pub words: Vec<Words>,
}

/// The body of a job in which the model writes the words.
#[derive(Serialize, Deserialize)]
pub struct Speak {
    /// Names the chat, and in its payload the channel and the user's name.
    pub chat: Event,
    pub instruction: String,
    /// The holder of the message once it is written, by which it can be cancelled. For an idle timer's message, that is
    /// its chat's silence.
    pub holder: String,
    /// Whether it counts among the unanswered messages.
    pub is_counted: bool,
}
