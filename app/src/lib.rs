//! Cuecard's admin: Leptos views, rendered on the server and hydrated in the browser.
//!
//! `frame` surrounds every page and `pages` maps paths to pages. A page reads the REST API through `load`, edits
//! through `form` (or `rule`, for hooks and workflows), and is built from the parts in `ui`. Beneath the pages, each
//! of `i18n`, `wire`, `tab`, `router`, `api`, `time`, `ui` and `load` imports only those before it.
//!
//! "Reactive" in a comment means that the function reads signals, so a view or an effect that calls it runs again when
//! they change.
#![recursion_limit = "512"]

#[macro_use]
mod i18n;

mod api;
mod chat;
mod content;
#[cfg(feature = "ssr")]
mod document;
mod form;
mod frame;
mod import;
mod load;
mod pages;
mod preferences;
mod router;
mod rule;
mod runs;
mod tab;
mod things;
mod time;
mod ui;
mod usage;
mod wire;

#[cfg(feature = "ssr")]
pub use document::{Visit, shell};
pub use frame::App;

/// The first segment of each page's path. The server answers 404 for any other.
pub const PAGES: &[&str] = &[
    "",
    "login",
    "conversations",
    "hooks",
    "activity",
    "characters",
    "workflows",
    "playground",
    "connections",
    "models",
    "settings",
];

/// What every page needs.
mod prelude {
    pub(crate) use crate::{
        api::{self, Failure},
        i18n::{lang, tr},
        load::{Load, Row, load},
        router,
        tab::{Notice, confirm, notify, notify_with, refresh, reload_all, spawn, tab},
        time,
        ui::*,
    };
    pub(crate) use leptos::prelude::*;
    pub(crate) use serde_json::{Value, json};
}
