//! The requests and answers of the REST API. Every error is an [`Error`](crate::Error).
//!
//! A list that can be long takes `limit` and `cursor`, and answers `next_cursor` while there is more.

mod admin;
mod cards;
mod connectors;
mod conversations;
mod events;
mod games;
mod groups;
mod hooks;
mod library;
mod models;
mod stored;
mod turns;

pub use {
    admin::*, cards::*, connectors::*, conversations::*, events::*, games::*, groups::*, hooks::*, library::*,
    models::*, stored::*, turns::*,
};

use macro_rules_attribute::apply;

#[apply(wire!)]
pub struct Success {
    #[default = true]
    pub success: bool,
}

/// Whose state is meant. Where the user or the conversation is empty, the other stands in.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct Who {
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
}

/// A page of a long list, newest first.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct Page {
    /// At most 10,000.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<i64>,
}
