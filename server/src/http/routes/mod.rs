//! The REST API. A handler only reads its request, calls the service and shapes the answer.

mod cards;
mod connectors;
mod conversations;
mod events;
mod games;
mod groups;
mod history;
mod hooks;
mod keys;
mod library;
mod models;
mod onebot;
mod outbox;
mod service;
mod settings;
mod state;
mod stored;
mod transfer;
mod turns;
mod users;

use super::routing::Routes;

pub fn all() -> Routes {
    let all = [
        hooks::routes(),
        history::routes(),
        events::routes(),
        state::routes(),
        games::routes(),
        users::routes(),
        stored::routes(),
        library::routes(),
        cards::routes(),
        turns::routes(),
        conversations::routes(),
        groups::routes(),
        outbox::routes(),
        transfer::routes(),
        models::routes(),
        connectors::routes(),
        onebot::routes(),
        settings::routes(),
        keys::routes(),
    ];
    all.into_iter().fold(service::routes(), Routes::merge)
}
