//! What surrounds every page: navigation, preferences, notices and the live connection.

mod live;

use crate::{chat, import, pages, prelude::*, tab::remember};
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
        // Times are told against the server's clock, which stamped them.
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

pub fn logo() -> AnyView {
    view! { <span class="logo"><img src="/favicon.svg" alt="" width="24" height="24" /><span>"Cuecard"</span></span> }
        .into_any()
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
                {preferences()}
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

/// The buttons for language and theme.
pub fn preferences() -> AnyView {
    let switch_language = || {
        remember("lang", tr("zh", "en"));
        _ = window().location().reload();
    };
    let theme = RwSignal::new(tab().seed.with_value(|seed| seed.theme.clone()));
    let look = move || match theme.get().as_str() {
        "light" => (icons::SUN, tr("Theme: light", "主题：浅色"), "dark"),
        "dark" => (icons::MOON, tr("Theme: dark", "主题：深色"), ""),
        _ => (icons::SCREEN, tr("Theme: system", "主题：跟随系统"), "light"),
    };
    let switch_theme = move |_| {
        let next = look().2;
        remember("theme", next);
        _ = document().document_element().map(|root| root.set_attribute("data-theme", next));
        theme.set(next.into());
    };
    view! {
        <Button class="ghost" label=tr("中文", "English") on_click=switch_language />
        <button type="button" class="button ghost square" title=move || look().1 aria-label=move || look().1 on:click=switch_theme>
            {dynamic(move || icon(look().0))}
        </button>
    }
    .into_any()
}
