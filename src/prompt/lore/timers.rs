//! Sticky entries and cooldowns. Both follow from the turn that last called an entry up, which is all that is stored.

use crate::model::LoreEntry;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Entries give their timers in messages, while the state counts turns.
const MESSAGES_PER_TURN: u32 = 2;

/// By the [`key`] of an entry, the number of the turn that last called it up.
pub type Timers = BTreeMap<String, u64>;

/// A timer that a turn started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub key: String,
    /// The turn that had started it before.
    pub earlier: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Ready,
    Sticky,
    Cooldown,
}

/// The key of an entry's timer. `None` if it is neither sticky nor has a cooldown.
pub(super) fn key(book_id: &str, entry: &LoreEntry) -> Option<String> {
    (entry.sticky > 0 || entry.cooldown > 0).then(|| format!("{book_id}/{}", entry.id))
}

/// The cooldown starts when the entry has stopped being sticky.
pub(super) fn phase(timers: &Timers, book_id: &str, entry: &LoreEntry, turn: u64) -> Phase {
    let started = key(book_id, entry).and_then(|key| timers.get(&key));
    let Some(elapsed) = started.and_then(|started| turn.checked_sub(*started)) else { return Phase::Ready };
    let turns = |messages: u32| u64::from(messages.div_ceil(MESSAGES_PER_TURN));
    if elapsed < turns(entry.sticky) {
        Phase::Sticky
    } else if elapsed > 0 && elapsed < turns(entry.sticky) + turns(entry.cooldown) {
        Phase::Cooldown
    } else {
        Phase::Ready
    }
}

/// The length of a chat in which the user has just written the message of this turn.
pub(super) fn messages_by(turn: u64) -> u64 {
    (turn * u64::from(MESSAGES_PER_TURN)).saturating_sub(1)
}

pub fn start<'a>(timers: &mut Timers, keys: impl IntoIterator<Item = &'a String>, turn: u64) -> Vec<Started> {
    keys.into_iter().map(|key| Started { key: key.clone(), earlier: timers.insert(key.clone(), turn) }).collect()
}

/// Reverses [`start`], except where a later turn has started the same timer again.
pub fn take_back(timers: &mut Timers, started: &[Started], turn: u64) {
    for Started { key, earlier } in started {
        if timers.get(key) == Some(&turn) {
            timers.remove(key);
            timers.extend(earlier.map(|earlier| (key.clone(), earlier)));
        }
    }
}
