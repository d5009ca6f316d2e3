//! The updates that a platform receives, in a form that is the same for all platforms.

use cuecard::model::Time;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq)]
pub enum Update {
    Message(Box<Incoming>),
    /// A group has got a new conversation id.
    Moved {
        from: String,
        to: String,
    },
}

/// Someone's message. It waits in the inbox as JSON, so no field may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Incoming {
    /// The platform's id for it, which an edit shares.
    pub id: String,
    /// Recognises a repeat: it is the same each time this update is delivered, and differs for any other in its chat.
    pub fingerprint: String,
    pub is_edit: bool,
    /// Whether the platform reports edits of messages.
    pub is_editable: bool,
    pub conversation_id: String,
    pub is_group: bool,
    pub chat_title: String,
    pub user_id: String,
    pub user_name: String,
    pub is_from_bot: bool,
    pub sent_at: Time,
    pub pieces: Vec<Piece>,
    /// The references by which the platform finds its pictures.
    pub pictures: Vec<String>,
    /// The id shared by pictures that the user sent together, or empty.
    pub album: String,
    /// The id of the message that it quotes.
    pub reply_to: String,
    /// Whether it quotes the bot, or is a command with the bot's name on it.
    pub is_for_bot: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    /// What the user typed, and the only place where a character's name counts.
    Typed(String),
    /// A mention of the bot.
    Bot,
    /// A mention of someone else. The name may be empty.
    Mention { user_id: String, name: String },
    /// Words that stand for something else, such as `[picture]`, or that are meant for another bot.
    Other(String),
}

impl Incoming {
    pub fn calls_bot(&self) -> bool {
        self.is_for_bot || self.pieces.contains(&Piece::Bot)
    }

    /// Returns what the user typed, with a space in place of each other piece.
    pub fn typed(&self) -> String {
        let pieces = self.pieces.iter().map(|piece| if let Piece::Typed(text) = piece { text.as_str() } else { " " });
        pieces.collect::<String>().trim().into()
    }

    /// The line for the transcript. A mention of the bot is written with this name, or left out if there is none.
    pub fn text(&self, bot_name: Option<&str>) -> String {
        let (mut text, mut follows_name) = (String::new(), false);
        for piece in &self.pieces {
            let written = match piece {
                Piece::Typed(words) | Piece::Other(words) => words.clone(),
                Piece::Bot => bot_name.map(|name| format!("@{name}")).unwrap_or_default(),
                Piece::Mention { user_id, name } => format!("@{}", if name.is_empty() { user_id } else { name }),
            };
            // A name must not run into the word after it.
            if follows_name && written.starts_with(char::is_alphanumeric) {
                text.push(' ');
            }
            text.push_str(&written);
            follows_name = matches!(piece, Piece::Bot | Piece::Mention { .. });
        }
        text.trim().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_typed_can_name_a_character() {
        let fan = Piece::Mention { user_id: "7".into(), name: "Mochi's fan".into() };
        let pieces = vec![Piece::Bot, Piece::Typed("ask ".into()), fan, Piece::Other("[picture]".into())];
        let message = Incoming { pieces, ..Incoming::default() };
        assert_eq!(message.typed(), "ask");
        assert_eq!(message.text(Some("Bo")), "@Bo ask @Mochi's fan[picture]");
        assert_eq!(message.text(None), "ask @Mochi's fan[picture]");
    }
}
