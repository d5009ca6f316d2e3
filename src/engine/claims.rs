//! Once-marks, cooldowns and daily limits. Each is an allowance, against which a firing makes a claim.

use super::Owners;
use crate::model::Time;
use serde::{Deserialize, Serialize};

/// One firing, counted against an allowance. Once-marks, cooldowns and daily limits are all claims.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub hook_id: String,
    /// Names the kind of allowance and whom it is for, as [`Claim::slots`] writes it.
    pub slot: String,
    pub at: Time,
    /// Only claims made from this moment on count against the allowance.
    pub since: Time,
    /// When the claim can be deleted. A once-mark never can.
    pub expires: Option<Time>,
}

impl Claim {
    /// What the slot of a once-a-conversation mark starts with. The conversation's id follows.
    pub const CONVERSATION: &str = "conversation/";

    /// Every slot in which an event with these ids can make a claim.
    pub fn slots(character_id: &str, user_id: &str, conversation_id: &str) -> [String; 4] {
        let pair = format!("{character_id}\u{1F}{}", Owners::of(user_id, conversation_id).bond);
        let conversation = format!("{}{conversation_id}", Self::CONVERSATION);
        [conversation, format!("user/{pair}"), format!("cooldown/{pair}"), format!("day/{pair}")]
    }
}

/// How much of an allowance is gone.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub committed: u64,
    /// The claims of turns that are still open. A turn that fails gives its claims back.
    pub reserved: u64,
    /// When the latest claim was made, committed or reserved.
    pub latest: Option<Time>,
}

impl Spent {
    /// Counts the claims in `made` that are against the same allowance as `claim`.
    pub fn by<'a>(made: impl IntoIterator<Item = &'a Claim>, claim: &Claim) -> Self {
        let alike = made
            .into_iter()
            .filter(|made| made.hook_id == claim.hook_id && made.slot == claim.slot && made.at >= claim.since);
        alike.fold(Self::default(), |spent, made| Self {
            committed: spent.committed + 1,
            latest: spent.latest.max(Some(made.at)),
            ..spent
        })
    }
}
