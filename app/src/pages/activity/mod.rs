//! The Activity page: turns, events, runs and webhook deliveries as they happen.

mod deliveries;
mod event;
mod rows;
mod turn;

use super::filters::{self, CursorPages, Filter};
use crate::{
    prelude::*,
    rule::{self, Names},
    runs,
};
use cuecard::{
    api::{ActivityList, LogList},
    catalog::Thing,
};

pub fn page() -> AnyView {
    let (view, names) = (router::query("view"), Names::load());
    let body = move || match view.get().as_str() {
        "runs" => untrack(|| logs(names)),
        "webhooks" => untrack(deliveries::view),
        _ => untrack(|| events(names)),
    };
    let text = tr(
        "Open a turn or an event to see why each hook did or did not fire.",
        "打开一轮对话或一个事件，就能看到每个钩子为什么触发或没有触发。",
    );
    view! {
        <Header title=tr("Activity", "活动") text />
        {tabs("view", &[("", tr("Events", "事件")), ("runs", tr("Runs", "运行记录")), ("webhooks", tr("Webhooks", "Webhook"))])}
        {dynamic(body)}
        {event::drawer(names)}
        {turn::drawer()}
    }
    .into_any()
}

/// The filters that events and runs share, followed by `own`, those of the current tab.
fn filter_bar(filters: &[(&'static str, Filter)], own: AnyView) -> AnyView {
    let [event, character, user, conversation] = [0, 1, 2, 3].map(|at| filters[at].1);
    view! {
        <div class="filters">
            {event.picker(tr("Event", "事件"), tr("Any event", "所有事件"), rule::event_items(true).into())}
            {character.thing(tr("Character", "角色"), tr("Any character", "所有角色"), Thing::Character)}
            {user.thing(tr("User", "用户"), tr("Any user", "所有用户"), Thing::User)}
            {conversation.thing(tr("Conversation", "会话"), tr("Any conversation", "所有会话"), Thing::Conversation)}
            {own}
        </div>
    }
    .into_any()
}

fn filters_and(own: &[&'static str]) -> Vec<(&'static str, Filter)> {
    ["event_type", "character_id", "user_id", "conversation_id"]
        .iter()
        .chain(own)
        .map(|&key| (key, Filter::new(key)))
        .collect()
}

fn nothing(filters: &[(&'static str, Filter)], all: &'static str, title: &'static str) -> AnyView {
    if filters.iter().any(|(_, filter)| !filter.get().is_empty()) {
        return filters::no_match(all);
    }
    let text = tr("Connect a bot, or fire a hook from its own page.", "接入机器人，或在钩子的页面里触发一次。");
    view! { <Empty icon=icons::ACTIVITY title text /> }.into_any()
}

fn events(names: Names) -> AnyView {
    let (pages, filters) = (CursorPages::new(), filters_and(&["fired"]));
    let outcomes = options(&[("true", tr("Ran a hook", "触发了钩子")), ("false", tr("Ran none", "没有触发"))]);
    let bar = filter_bar(&filters, filters[4].1.select(tr("Outcome", "结果"), tr("Any outcome", "所有结果"), outcomes));
    let filters = StoredValue::new(filters);
    let events = load::<ActivityList>(move || pages.path("/api/activity", &filters.get_value())).polled();
    let rows = move |list: &ActivityList| list.rows.iter().filter_map(|activity| rows::row(activity, names)).collect();
    view! {
        {bar}
        <div class="card">{events.list(rows, move || nothing(&filters.get_value(), "/activity", tr("No events yet", "还没有事件")))}</div>
        {pages.pager(Signal::derive(move || events.get()?.next_cursor))}
    }
    .into_any()
}

fn logs(names: Names) -> AnyView {
    let (pages, filters) = (CursorPages::new(), filters_and(&["status", "hook_id"]));
    let (status, hook) = (filters[4].1, filters[5].1);
    let statuses = runs::statuses().iter().map(|(status, _, name)| (status.key().into(), (*name).into())).collect();
    let filters = StoredValue::new(filters);
    let logs = load::<LogList>(move || pages.path("/api/hooks/logs", &filters.get_value())).polled();
    // There may be far too many hooks to list, so the choice is among those on the page.
    let hooks = Signal::derive(move || {
        let mut items: Vec<Item> =
            logs.get().unwrap_or_default().logs.iter().map(|log| Item::new(&log.hook_id, &log.hook_name)).collect();
        items.sort_by_key(|item| item.value.clone());
        items.dedup_by_key(|item| item.value.clone());
        items
    });
    let own = [
        hook.picker(tr("Hook", "钩子"), tr("Any hook", "所有钩子"), hooks),
        status.select(tr("Status", "状态"), tr("Any status", "所有状态"), statuses),
    ];
    let empty = move || nothing(&filters.get_value(), "/activity?view=runs", tr("No runs yet", "还没有运行记录"));
    view! {
        {filter_bar(&filters.get_value(), own.into_any())}
        <div class="card">{logs.list(move |list| runs::log_rows(&list.logs, names), empty)}</div>
        {pages.pager(Signal::derive(move || logs.get()?.next_cursor))}
    }
    .into_any()
}
