//! The Hooks page: the list, the pipeline and the recipes.

mod list;
mod pipeline;

use crate::{content, import, prelude::*, rule::text};

pub fn page() -> AnyView {
    let view = router::query("view");
    let body = move || match view.get().as_str() {
        "pipeline" => untrack(pipeline::view),
        "recipes" => recipes(),
        _ => untrack(list::view),
    };
    view! {
        <Header title=tr("Hooks", "钩子")>
            {import::button(tr("Import", "导入"))}
            {export()}
            <a class="button primary" href="/hooks/new">{icon(icons::PLUS)}{tr("New hook", "新建钩子")}</a>
        </Header>
        {tabs("view", &[("", tr("List", "列表")), ("pipeline", tr("Pipeline", "流程")), ("recipes", tr("Recipes", "模板"))])}
        {dynamic(body)}
    }
    .into_any()
}

fn export() -> AnyView {
    let open = RwSignal::new(false);
    let choice = move |href: &'static str, file: &'static str, title: &'static str, text: &'static str| {
        view! { <a class="card way" href=href download=file on:click=move |_| open.set(false)><strong>{title}</strong>{note("muted", text)}</a> }
    };
    view! {
        <Button icon=icons::DOWNLOAD label=tr("Export", "导出") on_click=move || open.set(true) />
        <Dialog title=tr("Export", "导出") open>
            {choice("/api/export", "cuecard.json", tr("Everything", "全部内容"), tr(
                "Hooks, characters, world books, workflows, state and history. Secrets are left out.",
                "钩子、角色、世界书、工作流、状态和历史记录，不含密钥。",
            ))}
            {choice("/api/export?format=nekobot", "hooks.json", tr("Hooks for NekoBot", "给 NekoBot 用的钩子"), tr(
                "Its hooks.json. Hooks that it could not run are switched off.",
                "即 hooks.json。它无法运行的钩子会被关闭。",
            ))}
        </Dialog>
    }
    .into_any()
}

fn recipes() -> AnyView {
    let tile = |recipe: Value| {
        view! {
            <a class="card way" href=api::url("/hooks/new", &[("recipe", &text(&recipe["id"]))])>
                <span class="symbol">{icon(recipe_icon(&text(&recipe["id"])))}</span>
                <strong>{text(&recipe["title"])}</strong>
                {note("muted", text(&recipe["description"]))}
            </a>
        }
    };
    view! { <div class="ways">{content::recipes().into_iter().map(tile).collect_view()}</div> }.into_any()
}

fn recipe_icon(id: &str) -> icons::Icon {
    match id {
        "comfort" | "comfort-upset" | "kindness" => icons::HEART,
        "late-night" => icons::MOON,
        "tired" => icons::BATTERY,
        "first-meeting" => icons::PEOPLE,
        "jealousy" => icons::ACTIVITY,
        "remember" | "remember-facts" => icons::EDIT,
        "lore" => icons::KEY,
        "channel-style" => icons::CHAT,
        "keyword" => icons::SEARCH,
        "cooldown" => icons::HISTORY,
        "every-n-turns" => icons::REFRESH,
        "follow-up" | "how-did-it-go" => icons::BELL,
        "milestone" => icons::SPARK,
        "random-event" => icons::DIE,
        "webhook" => icons::FLOW,
        "affection-tiers" => icons::SLIDERS,
        "good-morning" | "own-good-morning" => icons::SUN,
        _ => icons::BOLT,
    }
}
