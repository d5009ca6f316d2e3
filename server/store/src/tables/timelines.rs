//! An ended turn's prompt and outcome, which are kept as long as its events are.

use crate::column::json;
use crate::digest::quotes;
use crate::formats::Texts;
use crate::formats::turn::{Sent, StoredTimeline};
use crate::{Query, Result, Statement};
use cuecard::model::{Author, Time};
use cuecard::prompt::PROFILE;
use postgres_from_row::FromRow;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, FromRow)]
pub struct TimelineRow {
    body: String,
    sent: String,
}

#[derive(Default)]
pub struct Timeline {
    pub stored: StoredTimeline,
    /// The messages that the model got, while they are kept.
    pub sent: Option<Value>,
    /// False once the profile's text is no longer kept.
    pub has_whole_prompt: bool,
}

impl TimelineRow {
    pub fn read(&self, texts: &Texts) -> Result<Timeline> {
        let mut stored: StoredTimeline = texts.restore(&self.body)?;
        let Sent { profile, messages } =
            if self.sent.is_empty() { Sent::default() } else { texts.restore(&self.sent)? };
        if let Some(part) = stored.prompt.iter_mut().find(|part| part.key == PROFILE && part.content.is_empty()) {
            part.content = profile;
        }
        let has_whole_prompt = stored.prompt.extract_if(.., |part| part.content.is_empty()).count() == 0;
        Ok(Timeline { stored, sent: messages, has_whole_prompt })
    }
}

/// `sent` is the JSON of the messages that the model got. `quoted` are all whose words the prompt holds.
pub fn add(
    turn_id: &str,
    mut timeline: StoredTimeline,
    sent: Option<&str>,
    texts: &Texts,
    quoted: &[Author],
    at: Time,
) -> Statement {
    let profile =
        timeline.prompt.iter_mut().find(|part| part.key == PROFILE).map(|part| std::mem::take(&mut part.content));
    let sent = match (profile.unwrap_or_default(), sent) {
        (profile, None) if profile.is_empty() => String::new(),
        (profile, sent) => {
            texts.elide(format!(r#"{{"profile":{},"messages":{}}}"#, json(&profile), sent.unwrap_or("null")))
        }
    };
    let text = "INSERT INTO timelines (turn_id, quotes, at, body, sent) VALUES (?, ?, ?, ?, ?)";
    sql!(text, turn_id, quotes(quoted), at, texts.elide(json(&timeline)), sent)
}

pub fn get(turn_id: &str) -> impl Query<Output = Option<TimelineRow>> + use<> {
    sql!("SELECT body, sent FROM timelines WHERE turn_id = ?", turn_id).first()
}
