//! The list of hooks, a page at a time.

use crate::{
    i18n::{count, thousands},
    pages::filters::{self, Filter},
    prelude::*,
    rule::{self, HOOK, Names, sentence, text},
};
use cuecard::{api::HookDetails, catalog::SCOPES};

const PAGE: u64 = 50;
/// How many warnings a row shows. The hook's own page has them all.
const MOST_WARNINGS: usize = 2;

pub fn view() -> AnyView {
    let [q, enabled, scope, event] = ["q", "enabled", "scope", "on"].map(Filter::new);
    let page = router::query("page");
    let offset = move || page.get().parse::<u16>().map_or(0, |page| u64::from(page).saturating_sub(1) * PAGE);
    let hooks = load::<Value>(move || {
        let (limit, offset) = (PAGE.to_string(), offset().to_string());
        let (q, enabled, scope, event) = (q.get(), enabled.get(), scope.get(), event.get());
        let filters = [("q", q.trim()), ("enabled", &enabled), ("scope", &scope), ("event", &event)];
        api::url(&api::url("/api/hooks?details=true", &[("limit", &limit), ("offset", &offset)]), &filters)
    })
    .live();
    let names = Names::load();
    let rows = move |list: &Value| {
        let keyed = |hook: &Value| {
            let (mut key, hook) = (rule::editable(hook), hook.clone());
            key["enabled"].take();
            Row::new(key.to_string(), move || row(hook.clone(), hooks, names))
        };
        list["hooks"].as_array().into_iter().flatten().map(keyed).collect()
    };
    let empty = move || {
        if [q, enabled, scope, event].iter().any(|filter| !filter.get().is_empty()) {
            return filters::no_match("/hooks");
        }
        let text = tr(
            "A hook says: when this happens and these hold, do these things.",
            "钩子就是：当某事发生且条件满足时，做这些事。",
        );
        view! {
            <Empty icon=icons::BOLT title=tr("No hooks yet", "还没有钩子") text>
                <a class="button" href="/hooks?view=recipes">{tr("Start from a recipe", "从模板开始")}</a>
            </Empty>
        }
        .into_any()
    };
    let total = Memo::new(move |_| hooks.get().and_then(|list| list["total"].as_u64()).unwrap_or_default());
    // Go back a page when the last row of the last page is deleted.
    Effect::new(move || {
        let start = filters::page_start(offset() as usize, PAGE as usize, total.get() as usize) as u64;
        if hooks.get().is_some_and(|list| list["hooks"] == json!([])) && start < offset() {
            router::set_query(&[("page", &(start / PAGE + 1).to_string())]);
        }
    });
    let link = move |shown: bool, page: u64| shown.then(|| router::with_query(&[("page", &page.to_string())]));
    let position = move || match (total.get(), count(total.get(), "hook", "hooks", "个钩子")) {
        (0, _) => String::new(),
        (..=PAGE, all) => all,
        (total, all) => {
            let (first, last) = (thousands((offset() + 1).min(total)), thousands((offset() + PAGE).min(total)));
            trf!("{first}–{last} of {all}", "第 {first}–{last} 个，共 {all}")
        }
    };
    let switches = options(&[("true", tr("On", "已启用")), ("false", tr("Off", "已关闭"))]);
    view! {
        <div class="filters">
            {q.search(tr("Search hooks", "搜索钩子"))}
            {event.picker(tr("Event", "事件"), tr("Any event", "所有事件"), rule::event_items(false).into())}
            {scope.select(tr("Scope", "范围"), tr("Any scope", "所有范围"), rule::choices(SCOPES))}
            {enabled.select(tr("Switch", "开关"), tr("On or off", "开关不限"), switches)}
        </div>
        <div class="card">{hooks.list(rows, empty)}</div>
        {filters::pager(
            Signal::derive(position),
            (tr("Previous", "上一页"), Signal::derive(move || link(offset() > 0, offset() / PAGE))),
            (tr("Next", "下一页"), Signal::derive(move || link(offset() + PAGE < total.get(), offset() / PAGE + 2))),
        )}
    }
    .into_any()
}

fn row(hook: Value, hooks: Load<Value>, names: Names) -> AnyView {
    let (id, name, href) = (text(&hook["id"]), text(&hook["name"]), HOOK.page(&hook));
    let runs_href = api::url("/activity?view=runs", &[("hook_id", &id)]);
    let (on, hook) = (RwSignal::new(hook["enabled"] == true), StoredValue::new(hook));
    let listed = Memo::new(move |_| {
        let list = hooks.get().unwrap_or_default();
        let hook = list["hooks"].as_array().and_then(|hooks| hooks.iter().find(|hook| hook["id"] == id));
        (hook.map(|hook| hook["enabled"] == true), api::read::<HookDetails>(&list["details"][&id]))
    });
    let stored_on = Memo::new(move |_| listed.read().0);
    Effect::new(move || _ = stored_on.get().map(|stored| on.set(stored)));
    let switch = move |wanted: bool| {
        on.set(wanted);
        let path = format!("/api{}/toggle", HOOK.page(&hook.get_value()));
        spawn(async move {
            match report(api::post(&path, &json!({ "enabled": wanted })).await) {
                Some(_) => hooks.reload(),
                None => _ = on.try_set(!wanted),
            }
        });
    };
    let duplicate = move || {
        let mut copy = rule::editable(&hook.get_value());
        let name = text(&copy["name"]);
        // The copy starts switched off, or its actions would run twice until it is edited.
        (copy["id"], copy["enabled"], copy["name"]) =
            (Value::Null, false.into(), trf!("{name} (copy)", "{name}（副本）").into());
        spawn(async move {
            if let Some(answer) = report(api::create("/api/hooks", &copy).await) {
                hooks.reload();
                let page = HOOK.page(&answer["hook"]);
                notify_with(
                    tr("Copied, and left off", "已复制，副本默认关闭"),
                    tr("Open", "打开"),
                    move || router::leave_for(page.clone()),
                );
            }
        });
    };
    let facts = move || {
        let details = listed.get().1;
        let warnings = count(details.warnings.len() as u64, "warning", "warnings", "条警告");
        let warnings = (!details.warnings.is_empty()).then(|| badge("warn", warnings));
        let runs = match details.last_run {
            Some(last) => view! { <a href=runs_href.clone()><span>{count(details.runs, "run", "runs", "次运行")}</span>{time::ago(last)}</a> }.into_any(),
            None => note("", tr("Never run", "从未运行")),
        };
        [warnings.into_any(), runs].into_any()
    };
    let words = Memo::new(move |_| hook.with_value(|hook| sentence::hook(hook, names)));
    view! {
        <article class=move || if on.get() { "rule" } else { "rule off" } aria-label=name.clone()>
            <Toggle label=name.clone() value=Bind::new(move || on.get(), switch) bare=true />
            <a class="grow" href=href>
                <strong class="clip">{name.clone()}</strong>
                <p class="sentence">{dynamic(move || sentence::show(&words.get()))}</p>
                {dynamic(move || listed.with(|(_, details)| problem_list("warn", details.warnings.get(..MOST_WARNINGS).unwrap_or(&details.warnings))))}
            </a>
            <div class="facts">{dynamic(facts)}</div>
            <div class="tools">
                <Button class="ghost square" icon=icons::COPY label=tr("Duplicate", "复制") on_click=duplicate />
                <Button class="ghost square danger" icon=icons::TRASH label=tr("Delete", "删除") on_click=move || HOOK.delete(&hook.get_value()) />
            </div>
        </article>
    }
    .into_any()
}
