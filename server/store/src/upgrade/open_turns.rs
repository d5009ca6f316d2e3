//! Turns that were open when the first release stopped can be finished on this one.

use super::turns::{STILL_OPEN, standing_id};
use super::{Upgrade, old};
use crate::formats::turn::TurnPlan;
use crate::tables::open_turns::{self, Head, OpenTurn};
use crate::tables::turns;
use crate::{Result, Statement};
use cuecard::turn::{Turn, follow};

/// A batch is small, since a turn can be megabytes long.
const BATCH: u32 = 50;
/// How far back a chat's latest standing turn is looked for.
const RECENT_TURNS: u32 = 200;

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    loop {
        let records = upgrade.store.read(old::records(STILL_OPEN, BATCH)).await?;
        if records.is_empty() {
            return Ok(());
        }
        let mut commit = vec![old::delete(&records)];
        for turn in records.iter().filter_map(old::Record::read).collect::<Vec<_>>() {
            commit.push(open_turn(upgrade, turn).await?);
        }
        upgrade.commit(commit).await?;
    }
}

async fn open_turn(upgrade: &Upgrade<'_>, mut old: old::Turn) -> Result<Statement> {
    let (id, who, marks) = (old.event.turn_id.clone(), old.who(), old.marks());
    let waiting = old::record(old::key("waiting:", &who, &old.fingerprint));
    let query = (standing_id(&who, &old.root), turns::tree(&who, RECENT_TURNS), waiting);
    let (repeats, tree, waiting) = upgrade.store.read(query).await?;
    let plan = TurnPlan {
        group_id: old.event.group_id.clone(),
        channel: old.channel(),
        user_name: old.event.text("user_name").into(),
        take_back: repeats.iter().cloned().collect(),
        repeats,
        known_until: tree.newest,
        after_position: follow::latest(&tree.nodes).map_or(0, |latest| latest.position),
        history: marks.history,
        message: marks.message,
        opening: marks.opening,
        lists_message: old.is_listed(),
        lists_reply: old.is_listed(),
        ..TurnPlan::default()
    };
    let awaits_tools = waiting.and_then(|record| record.read::<String>()).is_some_and(|waits| waits == id);
    let records = old.take_events();
    let old::Turn { event, root, number, work, answers, prompt, used, streamed, state_before, end, heard, .. } = old;
    let head =
        Head { id, who, root: root.clone(), request: marks.request, number, awaits_tools, expires: old.expires, plan };
    let turn = Turn { event, root, number, work, answers, records, prompt, used, streamed, ..Turn::default() };
    Ok(open_turns::save(OpenTurn { head, turn, state_before, end, heard, recalled: Vec::new() }))
}
