//! The REST API. Each handler's attribute gives both its route and its entry in the OpenAPI document.

mod events;
mod groups;
mod history;
mod hooks;
mod keys;
mod outbox;
mod service;
mod settings;
mod state;
mod stored;
mod transfer;
mod turns;

/// What every file of routes needs.
pub mod prelude {
    macro_rules! route_list {
        ($($handler:ident),* $(,)?) => { Routes::new()$(.routes(utoipa_axum::routes!($handler)))* };
    }

    pub(crate) use crate::http::{door::Caller, extract::*};
    pub(crate) use crate::{json::Json, prelude::*};
    pub(crate) use axum::response::{IntoResponse, Response};
    pub(crate) use axum::{Extension, http::HeaderMap};
    pub(crate) use route_list;

    pub type Routes = utoipa_axum::router::OpenApiRouter<App>;
    pub type Reply<T> = Result<Json<T>>;
    pub type Created<T> = Result<(StatusCode, Json<T>)>;
}

pub fn all() -> prelude::Routes {
    let all = [
        hooks::routes(),
        history::routes(),
        events::routes(),
        state::routes(),
        stored::routes(),
        turns::routes(),
        crate::gateway::routes(),
        groups::routes(),
        outbox::routes(),
        transfer::routes(),
        settings::routes(),
        keys::routes(),
        crate::http::sign_in::routes(),
    ];
    all.into_iter().fold(service::routes(), prelude::Routes::merge)
}
