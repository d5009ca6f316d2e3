//! A mute is a value of the bond, set by an edit like any other. So it shows in the ledger, and goes with its turn.

use super::{Run, clock};
use crate::model::{Blocked, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    pub until: Time,
    /// What the user gets in place of a reply.
    pub reply: String,
}

impl Mute {
    /// No time at all lifts a mute.
    pub(super) fn lasting(seconds: f64, reply: String, now: Time) -> Option<Self> {
        (seconds > 0.0).then(|| Self { until: now + clock::seconds(seconds), reply })
    }
}

impl Run<'_> {
    /// Blocks the turn if its user is muted, and says whether they are.
    pub(crate) fn block_if_muted(&mut self) -> bool {
        let Some(mute) = self.loaded.mute(self.setup.now) else { return false };
        self.work.blocked.get_or_insert_with(|| Blocked { reply: mute.reply.clone() });
        true
    }
}
