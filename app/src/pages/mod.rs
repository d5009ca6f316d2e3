//! The pages, and which path shows which.

mod activity;
mod builder;
mod characters;
mod connections;
mod conversations;
mod erase;
mod filters;
mod first_steps;
mod hooks;
mod login;
mod models;
mod overview;
mod playground;
mod settings;
mod workflows;

use crate::{prelude::*, rule::Names};

/// A page is built anew when the path changes, and stays when only the query does.
pub fn at(path: &str) -> AnyView {
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    if matches!(segments[..], ["conversations" | "activity" | "playground", ..] | ["hooks" | "characters", _, ..]) {
        Names::load().label_variables();
    }
    match segments[..] {
        [] => overview::page(),
        ["conversations"] => conversations::page(),
        ["hooks"] => hooks::page(),
        ["hooks", id] => builder::page(router::decode(id)),
        ["activity"] => activity::page(),
        ["workflows"] => workflows::list(),
        ["workflows", id] => workflows::page(router::decode(id)),
        ["login"] => login::page(),
        ["characters"] => characters::list(),
        ["characters", id] => characters::detail(router::decode(id)),
        ["characters", "world-books", id] => characters::book(router::decode(id)),
        ["characters", id, "state"] => characters::person(router::decode(id)),
        ["playground"] => playground::page(String::new()),
        ["playground", id] => playground::page(router::decode(id)),
        ["connections"] => connections::page(),
        ["models"] => models::page(),
        ["settings"] => settings::page(),
        _ => view! {
            <Header title=tr("Page not found", "页面不存在") />
            <Empty icon=icons::SEARCH title=tr("There is nothing at this address", "这个地址没有内容")>
                <a class="button" href="/">{tr("Go to the overview", "回到总览")}</a>
            </Empty>
        }
        .into_any(),
    }
}
