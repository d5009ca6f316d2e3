//! Views of what hooks did and why, shared by the builder, the chats and the Activity page.

mod effects;
mod fire;
mod history;
mod labels;
mod trace;

pub use {
    effects::{change, effects, passage, planned, rounded_wait, totals},
    fire::fire,
    history::{HistoryRow, Opens, event_href, log_rows, turn_href},
    labels::{cause, event_label, field_label, statuses, value_text, variable_label},
    trace::{action_result, asked, checks, failure, reason, trace},
};
