//! The first release's `records`: JSON under a key, whose prefix says what it is.

use crate::column::Micros;
use crate::tables::conversations::TranscriptId;
use crate::{Query, Statement, digest};
use cuecard::api::{TurnEnd, TurnStatus, Who};
use cuecard::engine::{self, Undo, Work, custom::Answers, injections::Displaced};
use cuecard::model::{Author, Event, Injection, State, Time};
use cuecard::turn::{follow::Marks, wording};
use cuecard::{make, text::clip};
use postgres_from_row::FromRow;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

#[derive(Deserialize, FromRow)]
pub struct Record {
    pub key: String,
    expires: Micros,
    body: String,
}

impl Record {
    /// The key without its prefix.
    pub fn name(&self) -> &str {
        self.key.split_once(':').unwrap_or_default().1
    }

    pub fn expires(&self) -> Time {
        self.expires.0
    }

    /// Reads the body, or warns and returns `None` if it is damaged. The first release could not read it either, and it
    /// must not keep the server from starting.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let warn = |cause: &_| tracing::warn!("the record {} is damaged, and was left behind: {cause}", self.key);
        serde_json::from_str(&self.body).inspect_err(warn).ok()
    }
}

/// Reads the records of one kind in the order in which they were last written. That is the order of `expires`, since
/// all of a kind lived equally long.
pub fn records(prefix: &str, limit: u32) -> impl Query<Output = Vec<Record>> + use<> {
    let text = "SELECT key, expires, body FROM records WHERE key LIKE ? ORDER BY expires LIMIT ?";
    sql!(text, format!("{prefix}%"), limit).rows()
}

pub fn record(key: String) -> impl Query<Output = Option<Record>> {
    sql!("SELECT key, expires, body FROM records WHERE key = ?", key).first()
}

pub fn delete<'a>(records: impl IntoIterator<Item = &'a Record>) -> Statement {
    sql!("DELETE FROM records WHERE key IN").list(records.into_iter().map(|record| &record.key))
}

/// The key of a record about one character, user and conversation.
pub fn key(prefix: &str, who: &Who, more: &str) -> String {
    format!("{prefix}{}", digest(&[&who.character_id, &who.user_id, &who.conversation_id, more]))
}

/// Under `turn:` and its id, for a day from its last step.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub event: Event,
    pub root: String,
    pub fingerprint: String,
    pub status: TurnStatus,
    pub regenerated: bool,
    pub streamed: bool,
    pub expires: Time,
    pub number: u64,
    pub heard: Vec<String>,
    pub work: Work,
    pub answers: Answers,
    /// The events of a turn that has not committed, without the message.
    pub records: Vec<engine::Record>,
    pub used: Vec<String>,
    pub prompt: Vec<Injection>,
    pub sent: Option<Box<RawValue>>,
    pub state_before: State,
    pub end: TurnEnd,
    pub error: String,
}

impl Turn {
    pub fn who(&self) -> Who {
        let Event { character_id, user_id, conversation_id, .. } = self.event.clone();
        make!(Who { character_id, user_id, conversation_id })
    }

    pub fn author(&self) -> Author {
        Author::of(&self.event.user_id, &self.event.conversation_id)
    }

    pub fn transcript(&self) -> TranscriptId {
        TranscriptId::of(&self.who(), &self.event.group_id)
    }

    pub fn channel(&self) -> String {
        clip(&self.event.channel(), cuecard::validate::MAX_ID_BYTES)
    }

    /// Whether the turn's lines go into the transcript. Those of a group's turn were recorded by the group's route
    /// already.
    pub fn is_listed(&self) -> bool {
        self.event.group_id.is_empty()
    }

    /// Returns what the turn is recognised by, as yet without its reply. The first release did not record the history.
    pub fn marks(&self) -> Marks {
        let message = self.event.text("message");
        Marks {
            request: self.fingerprint.clone(),
            history: Marks::UNKNOWN,
            message: wording::digest(&message),
            opening: wording::opening(&message),
            replies: Vec::new(),
        }
    }

    /// Takes out its events, each with the message again.
    pub fn take_events(&mut self) -> Vec<engine::Record> {
        let message = self.event.payload.get("message").cloned().unwrap_or_default();
        for record in &mut self.records {
            record.event.payload.entry("message").or_insert_with(|| message.clone());
        }
        std::mem::take(&mut self.records)
    }
}

/// Under `latest:`: the one turn of a chat that could be regenerated.
#[derive(Deserialize)]
pub struct Latest {
    pub root: String,
    pub fingerprint: String,
    /// Whether a newer turn has failed since, so that a swipe means that one.
    #[serde(default)]
    pub is_passed: bool,
}

/// Under `done:` and its root, for thirty days: what it takes to undo a chat's latest turn.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Done {
    pub number: u64,
    pub undo: Vec<Undo>,
    pub displaced: Vec<Displaced>,
    /// The book and the id of each entry that it added.
    pub lore: Vec<(String, String)>,
    pub answers: Answers,
}
