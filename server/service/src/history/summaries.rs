//! A turn as lists show it.

use cuecard::api::{TurnStatus, TurnSummary, Usage};
use cuecard::engine::{Undo, clock};
use cuecard::turn::follow::is_turn_id;
use cuecard::{Message, make};
use cuecard_store::Query;
use cuecard_store::tables::model_calls;
use cuecard_store::tables::open_turns::OpenTurn;
use cuecard_store::tables::turns::{self, EndedTurn, Ending};
use std::collections::HashMap;

pub(crate) fn open_summary(OpenTurn { head, turn, .. }: &OpenTurn) -> TurnSummary {
    make!(TurnSummary {
        turn_id: head.id.clone(),
        message_id: head.plan.message_id.clone(),
        status: if head.expires > clock::now() { TurnStatus::Open } else { TurnStatus::Expired },
        regenerated: head.plan.repeats.is_some(),
        hooks_triggered: turn.work.logs.len() as u64,
    })
}

/// Those of these turns that have ended, by their id.
pub(crate) fn summaries(ids: &[String]) -> impl Query<Output = HashMap<String, TurnSummary>> + use<> {
    (turns::by_id(ids), model_calls::of_turns(ids)).map(|(turns, mut usage)| {
        turns.into_iter().map(|turn| (turn.id.clone(), summary(usage.remove(&turn.id), turn))).collect()
    })
}

fn summary(usage: Option<Usage>, turn: EndedTurn) -> TurnSummary {
    let (error, error_zh) = turn.error.map(|Message { en, zh }| (en, zh)).unwrap_or_default();
    make!(TurnSummary {
        turn_id: turn.id,
        parent_id: Some(turn.parent_id).filter(|id| is_turn_id(id)).unwrap_or_default(),
        message_id: turn.message_id,
        status: match turn.ending {
            Ending::Finished | Ending::Continued | Ending::SpokeFirst => TurnStatus::Finished,
            Ending::Failed => TurnStatus::Failed,
            Ending::Expired => TurnStatus::Expired,
        },
        regenerated: turn.regenerated,
        taken_back: turn.taken_back,
        changes: turn.effects.undo.iter().flat_map(Undo::shown).collect(),
        memories: turn.effects.memories,
        hooks_triggered: turn.runs,
        error,
        error_zh,
        usage,
    })
}
