//! What surrounds every page: navigation, preferences, notices and the live connection.

mod live;

use crate::{chat, import, pages, preferences, prelude::*, tab::remember};
use std::{collections::BTreeMap, time::Duration};

#[component]
pub fn App() -> impl IntoView {
    let tab = tab();
    Effect::new(move || {
        router::listen();
        tab.seed.update_value(|seed| seed.answers.clear());
        tab.ready.set(true);
        if time::learn_utc_offset() && untrack(router::path) != "/login" {
            tab.opened.notify();
        }
        // Relative times use the server's clock, since the server made the timestamps.
        let skew = tab.now.get_untracked() - js_sys::Date::now() as i64;
        set_interval(move || tab.now.set(js_sys::Date::now() as i64 + skew), Duration::from_secs(10));
    });
    Effect::new(move || document().set_title(&tab.title.get()));
    let page = dynamic(move || {
        let path = tab.opened.get();
        tab.page.update_value(|page| *page += 1);
        tab.unanswered.update_value(BTreeMap::clear);
        untrack(|| pages::at(&path))
    });
    let signed_in = untrack(router::path) != "/login";
    if signed_in {
        chat::load_pictures();
    }
    view! {
        <div class=if signed_in { "frame" } else { "frame alone" } data-ready=move || tab.ready.get()>
            {signed_in.then(sidebar)}
            <main id="main" tabindex="-1">{page}</main>
            {signed_in.then(import::dialog)}
            {notices()}
            {questions()}
        </div>
    }
}

fn sidebar() -> AnyView {
    let link = |(href, symbol, label): (&'static str, icons::Icon, &'static str)| {
        let here = move || (router::path().split('/').nth(1) == href.get(1..)).then_some("page");
        view! { <a href=href aria-current=here>{icon(symbol)}<span>{label}</span></a> }
    };
    let links = [
        ("/", icons::GRID, tr("Overview", "总览")),
        ("/conversations", icons::CHAT, tr("Conversations", "对话")),
        ("/hooks", icons::BOLT, tr("Hooks", "钩子")),
        ("/activity", icons::ACTIVITY, tr("Activity", "活动")),
        ("/characters", icons::PEOPLE, tr("Characters", "角色")),
        ("/workflows", icons::FLOW, tr("Workflows", "工作流")),
        ("/playground", icons::MASK, tr("Playground", "演练场")),
        ("/connections", icons::PLUG, tr("Connections", "接入")),
        ("/models", icons::CHIP, tr("Models", "模型")),
        ("/settings", icons::SLIDERS, tr("Settings", "设置")),
    ];
    let muted = RwSignal::new(tab().seed.with_value(|seed| seed.muted));
    let mute = move |_| {
        muted.set(!muted.get());
        remember("muted", &muted.get().to_string());
    };
    let sign_out = || {
        spawn(async {
            if router::may_leave().await && report(api::post("/api/logout", &json!({})).await).is_some() {
                tab().editors.set_value(Vec::new());
                _ = window().location().set_href("/login");
            }
        });
    };
    let mute_label = tr("Mute hook toasts", "静音钩子弹窗");
    view! {
        <header class="sidebar">
            <button type="button" class="button skip" on:click=|_| focus("#main")>{tr("Skip to content", "跳到正文")}</button>
            <a href="/" class="home" aria-label="Cuecard">{logo()}</a>
            <nav aria-label=tr("Pages", "页面")>{links.into_iter().map(link).collect_view()}</nav>
            {live::connection(muted)}
            <div class="preferences">
                {preferences::buttons()}
                <button type="button" class="button ghost square" title=mute_label aria-label=mute_label
                    aria-pressed=move || muted.get().to_string() on:click=mute>
                    {dynamic(move || icon(if muted.get() { icons::BELL_OFF } else { icons::BELL }))}
                </button>
                <Button class="ghost square" icon=icons::EXIT label=tr("Sign out", "退出登录") on_click=sign_out />
            </div>
        </header>
    }
    .into_any()
}
