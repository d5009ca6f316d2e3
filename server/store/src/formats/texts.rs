//! A turn's message and reply are stored once, in `messages`. In its other rows a mark stands for each.

use crate::column::json;
use crate::{Error, Result};
use serde::de::DeserializeOwned;

/// JSON escapes control characters, so these cannot occur in it by chance.
const MESSAGE: &str = "\u{1}";
const REPLY: &str = "\u{2}";
/// A text shorter than this is not replaced. That would save little, and the text could equal an unrelated value, such
/// as a time.
const SHORTEST: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    pub message: String,
    pub reply: String,
}

impl Texts {
    /// Puts a mark in place of a text wherever a field of the JSON starts with it, as a message with directions does.
    pub fn elide(&self, mut json_text: String) -> String {
        for (text, mark) in [(&self.message, MESSAGE), (&self.reply, REPLY)] {
            if (SHORTEST..json_text.len()).contains(&text.len()) {
                json_text = json_text.replace(&format!("\":\"{}", escaped(text)), &format!("\":\"{mark}"));
            }
        }
        json_text
    }

    /// Reads JSON that [`Self::elide`] made. With empty texts, as after their transcript was cleared, it still reads.
    pub fn restore<T: DeserializeOwned>(&self, stored: &str) -> Result<T> {
        let mut restored = std::borrow::Cow::Borrowed(stored);
        for (text, mark) in [(&self.message, MESSAGE), (&self.reply, REPLY)] {
            if stored.contains(mark) {
                restored = restored.replace(mark, &escaped(text)).into();
            }
        }
        serde_json::from_str(&restored).map_err(Error::damaged)
    }
}

/// The text as it stands between the quotes of a JSON string.
pub(crate) fn escaped(text: &str) -> String {
    let quoted = json(&text);
    quoted.get(1..quoted.len() - 1).unwrap_or_default().into()
}
