//! Loads what a turn knows of its chat's past beside the history. Each part is read only for a turn that has a use for
//! it.

use crate::error::Result;
use crate::service::Service;
use cuecard::api::{ChatMessage, Who};
use cuecard::model::Time;
use cuecard::prompt::past::Past;
use cuecard::turn::wording;
use cuecard_store::Query;
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::windows::{self, Window};
use cuecard_store::tables::{jobs, participants};

pub struct Wanted<'a> {
    pub who: &'a Who,
    pub transcript: &'a TranscriptId,
    /// The turns that the new one does not follow.
    pub hidden: &'a [String],
    /// The position of the earliest of them.
    pub hidden_from: Option<i64>,
    pub summary: bool,
    pub absence: bool,
    /// Whether the character speaks first, so that the user's absence goes on.
    pub is_unasked: bool,
}

impl Wanted<'_> {
    /// Loads the running summary and when the user last spoke, as far as they are wanted.
    pub async fn load(&self, service: &Service) -> Result<Past> {
        if !self.summary && !self.absence {
            return Ok(Past::default());
        }
        let Self { who, transcript, .. } = self;
        let window = self.summary.then(|| windows::get(transcript, &who.character_id));
        let (window, spoke_at) = service.store.load((window, self.absence.then(|| self.user_spoke_at()))).await?;
        let holds = |window: &Window| self.hidden_from.is_none_or(|position| position >= window.summed_until);
        let summary = window.filter(holds).unwrap_or_default().summary;
        Ok(Past { summary, user_spoke_at: spoke_at.flatten(), ..Past::default() })
    }

    fn user_spoke_at(&self) -> impl Query<Output = Option<Time>> + use<> {
        let in_turns = messages::last_turn_at(self.transcript, &self.who.user_id, self.hidden);
        // A bot that only posts events has no turns.
        let here = self.is_unasked.then(|| participants::get(self.who));
        (in_turns, here, participants::latest_elsewhere(self.who)).map(|(in_turns, here, elsewhere)| {
            let active = here.flatten().into_iter().chain(elsewhere).map(|participant| participant.active_at());
            active.chain(in_turns).filter(|time| *time > Time::UNIX_EPOCH).max()
        })
    }
}

/// The lines that characters have said first since a user last wrote.
fn said_first(lines: &[Line]) -> impl Iterator<Item = &Line> {
    let since = lines.iter().rposition(|line| line.role == Role::User).map_or(0, |place| place + 1);
    lines[since..].iter().filter(|line| !line.outbox_id.is_empty())
}

/// Removes from `lines` the idle messages that no bot has fetched yet, since the user's message is about to cancel
/// them.
pub async fn drop_waiting_nudges(
    service: &Service,
    who: &Who,
    connector_id: &str,
    lines: &mut Vec<Line>,
) -> Result<()> {
    if said_first(lines).next().is_some() {
        let silence = jobs::silence(&jobs::chat(&who.character_id, &who.user_id, &who.conversation_id, connector_id));
        let waiting = service.store.load(jobs::untouched(&silence)).await?;
        lines.retain(|line| !waiting.contains(&line.outbox_id));
    }
    Ok(())
}

/// Returns what the character has said first since the user last wrote, as far as the client's history lacks it.
pub fn left_out(lines: &[Line], character_id: &str, history: &[ChatMessage]) -> Vec<String> {
    let own: Vec<&Line> = said_first(lines).filter(|line| line.character_id == character_id).collect();
    if own.is_empty() {
        return Vec::new();
    }
    let latest = history.iter().rev().take_while(|line| line.role != "user");
    let shown: Vec<_> = latest.flat_map(|line| wording::readings(&line.content)).map(wording::digest).collect();
    let unshown = own.into_iter().filter(|line| !shown.contains(&wording::digest(&line.content)));
    unshown.map(|line| line.content.clone()).collect()
}
