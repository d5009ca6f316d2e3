//! Reading turns back.

use crate::error::{Error, Result};
use crate::history::{open_summary, summaries};
use crate::service::Service;
use cuecard::api::{Timeline, TurnEnd, TurnSummary};
use cuecard::make;
use cuecard_store::tables::open_turns::{self, OpenTurn};
use cuecard_store::tables::{events, messages, timelines};

pub(super) const NO_SUCH_TURN: Error = Error::NotFound("Turn", "这一轮对话");

pub async fn timeline(service: &Service, id: &str) -> Result<Timeline> {
    let ids = [id.to_owned()];
    let query =
        (open_turns::get(id), summaries(&ids), timelines::get(id), messages::of_turns(&ids), events::of_turn(id));
    let (open, mut summaries, row, mut texts, event_rows) = service.store.read(query).await?;
    let Some(summary) = summaries.remove(id) else { return open.map(open_timeline).ok_or(NO_SUCH_TURN) };

    let texts = texts.remove(id).unwrap_or_default();
    let timeline = row.map(|row| row.read(&texts)).transpose()?.unwrap_or_default();
    let mut events = Vec::new();
    for row in event_rows {
        events.extend(row.records(&texts)?.into_iter().map(Into::into));
    }
    let (stored, TurnSummary { turn_id, status, regenerated, taken_back, error, error_zh, usage, .. }) =
        (timeline.stored, summary);
    Ok(make!(Timeline {
        turn_id,
        status,
        regenerated,
        events,
        logs: stored.logs,
        prompt: stored.prompt,
        memories: stored.recalled,
        sent: timeline.sent,
        reply: if stored.end.reply.is_empty() { texts.reply } else { stored.end.reply },
        effects: stored.end.effects,
        state_before: stored.state_before,
        state_after: stored.end.state,
        error,
        error_zh,
        taken_back,
        usage,
    }))
}

fn open_timeline(open: OpenTurn) -> Timeline {
    let TurnSummary { turn_id, status, regenerated, .. } = open_summary(&open);
    let OpenTurn { turn, recalled, state_before, end, .. } = open;
    make!(Timeline {
        turn_id,
        status,
        regenerated,
        events: turn.records.into_iter().map(Into::into).collect(),
        logs: turn.work.logs,
        prompt: turn.prompt,
        memories: recalled,
        reply: end.reply,
        effects: end.effects,
        state_before,
        state_after: end.state,
    })
}

/// What a finished turn answered, while its timeline is kept.
pub(super) async fn end(service: &Service, id: &str) -> Result<Option<TurnEnd>> {
    let (row, mut texts) = service.store.read((timelines::get(id), messages::of_turns(&[id.into()]))).await?;
    let timeline = row.map(|row| row.read(&texts.remove(id).unwrap_or_default())).transpose()?;
    Ok(timeline.map(|timeline| timeline.stored.end))
}
