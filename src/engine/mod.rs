//! The engine decides and its host commits. Given hooks, state, an event, a clock and a seed, a [`Run`] works out
//! effects, logs and what to store. It does no I/O: a custom action is handed back to the host as a [`calls::Call`],
//! and the host runs everything again with the answer in hand.
//!
//! This module serves `Manager` and the server. It is not part of the crate's stable interface.

pub mod backtest;
pub mod calls;
mod chain;
mod claims;
mod conditions;
pub mod custom;
pub mod decide;
mod delayed;
mod edits;
mod host;
pub mod injections;
pub mod leaderboard;
mod paths;
pub mod questions;
mod rewrite;
mod rule;
mod rules;
mod run;
mod state;
mod trace;
mod work;

pub use crate::record::{Pretend, Record};
pub use crate::{clock, template};
pub use {
    chain::Link,
    claims::{Claim, Spent},
    delayed::Delayed,
    edits::{Edit, Operation, Undo},
    host::Host,
    rule::Rule,
    rules::Rules,
    run::{Mode, Outcome, Run, Setup},
    state::{KeptPrompt, LoadedState, Mute, Owners, Slot, Slots},
    trace::explain,
    work::{Budget, SPEAKS_FIRST, Speech, Work, Write},
};

const MAX_HOOKS_PER_TURN: usize = 20;
const MAX_RUNS_PER_TURN: u32 = 200;
const MAX_CHAIN_DEPTH: usize = 5;
