//! Lets a play that was cut off go on where it stopped, when it is asked for again under the same idempotency key.
//!
//! Each line is committed together with the parts that remain, and each event has a key of its own. So the transcript
//! says how far the play came, and an event that may have been missed can safely be raised again.

use super::Player;
use crate::error::Result;
use crate::groups::snapshot::ChatSnapshot;
use crate::idempotency::{self, Idempotency};
use cuecard::api::PlayAnswer;
use cuecard::engine::clock;
use cuecard::model::{Author, GroupLine};
use cuecard_store::Statement;
use cuecard_store::tables::conversations::WaitingPart;
use serde::{Deserialize, Serialize};

const BEGUN: &str = "begun";

/// Stored with a play's first plan.
#[derive(Serialize, Deserialize)]
struct Begun {
    /// The id of the line that the play's own lines follow. Empty if there was none.
    after: String,
}

/// Where a play stands before its next part.
#[derive(Default)]
pub(super) struct Position {
    pub parts: Vec<WaitingPart>,
    /// The lines that members and the narrator have said in it.
    pub said: Vec<GroupLine>,
    /// To be committed with the parts.
    pub mark: Option<Statement>,
}

fn is_users(line: &GroupLine) -> bool {
    line.speaker_id.is_empty() && !line.narrator
}

impl Player {
    /// The key for one of the play's steps, if the play has a key.
    pub(super) fn step(&self, name: &str) -> Option<Idempotency> {
        self.once.as_ref().map(|once| once.step(name))
    }

    /// The start of a play whose lines will follow the snapshot's.
    pub(super) fn begin_with(&self, parts: Vec<WaitingPart>, snapshot: &ChatSnapshot) -> Position {
        let begun = Begun { after: snapshot.lines.last().map(|line| line.id.clone()).unwrap_or_default() };
        let author = Author::of(&self.chat.user_id, self.chat.conversation_id());
        let mark = self.step(BEGUN).map(|once| once.save(&begun, &[author], clock::now()));
        Position { parts, said: Vec::new(), mark }
    }

    /// Goes over the lines of an earlier attempt again. `None` if no attempt has come as far as a plan.
    pub(super) async fn resume(&self, answer: &mut PlayAnswer) -> Result<Option<Position>> {
        let Some(once) = self.step(BEGUN) else { return Ok(None) };
        let Some(Begun { after }) = idempotency::stored(&self.service, &once).await? else { return Ok(None) };
        let ChatSnapshot { mut lines, waiting, .. } = ChatSnapshot::load(&self.service, &self.chat, None).await?;
        let start = match lines.iter().position(|line| line.id == after) {
            Some(place) => place + 1,
            None if after.is_empty() => 0,
            // The chat has been cleared, or has moved far on.
            None => return Ok(Some(Position::default())),
        };
        let mut said = lines.split_off(start);
        // A user's line ends the play before it, and any parts that wait are then another play's.
        let end = said.iter().position(is_users);
        said.truncate(end.unwrap_or(said.len()));
        for line in &said {
            self.announce_line(line, answer).await?;
        }
        Ok(Some(Position { parts: if end.is_none() { waiting } else { Vec::new() }, said, mark: None }))
    }
}
