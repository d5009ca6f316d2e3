//! Past events and runs, and the figures drawn from them.

mod backtest;
mod events;
mod figures;
mod summaries;

pub use backtest::backtest;
pub use events::{activity, event, events, logs};
pub use figures::{overview, stats};
pub(crate) use summaries::{open_summary, summaries};
