//! The engine decides and its host commits. Given hooks, state, an event, a clock and a seed, a [`Run`] works out
//! effects, logs and what to store. It does no I/O: a custom action is handed back to the host as a [`custom::Call`],
//! and the host runs everything again with the answer in hand.
//!
//! This module serves `Manager` and the server. It is not part of the crate's stable interface.

mod actions;
mod asking;
pub mod backtest;
mod branch;
pub mod clock;
mod conditions;
pub mod custom;
pub mod decide;
mod edits;
mod firing;
mod gates;
pub mod injections;
pub mod leaderboard;
mod mute;
mod names;
pub mod questions;
mod record;
mod rules;
mod run;
mod state;
pub mod template;
mod trace;
mod work;

pub use {
    edits::{Edit, Operation, Undo},
    gates::{Claim, Spent},
    mute::Mute,
    record::{Pretend, Record},
    rules::{Rule, Rules},
    run::{Host, Link, Mode, Outcome, Run, Setup},
    state::{KeptPrompt, LoadedState, Owners, Slot, Slots},
    trace::explain,
    work::{Budget, Delayed, SPEAKS_FIRST, Speech, Work, Write},
};

const MAX_HOOKS_PER_TURN: usize = 20;
const MAX_RUNS_PER_TURN: u32 = 200;
const MAX_CHAIN_DEPTH: usize = 5;
