//! The checkpoints of a turn in their order, with the hooks that hang on each.

use crate::{
    i18n::thousands,
    prelude::*,
    rule::{HOOK, text},
    runs,
};
use cuecard::{
    api::Overview,
    catalog::{self, EVENTS, EventInfo},
};

/// A checkpoint names this many hooks, and links to the list for the rest.
const MOST_NAMED: usize = 4;
/// How many wildcard patterns and custom events are listed.
const MOST_PATTERNS: usize = 50;

pub fn view() -> AnyView {
    let overview = load::<Overview>(|| "/api/overview?hours=1".into()).live();
    let hooks = load::<Value>(|| "/api/hooks?enabled=true&limit=200".into()).live();
    let counts = Memo::new(move |_| overview.get().map(|overview| overview.patterns.clone()).unwrap_or_default());
    let draw = move |list: &Value| {
        let hooks = list["hooks"].as_array().cloned().unwrap_or_default();
        dynamic(move || {
            let counts = counts.get();
            let stop = |pattern: &str| checkpoint(pattern, counts.get(pattern).copied().unwrap_or_default(), &hooks);
            let stage = |events: &[EventInfo]| {
                lane(events[0].stage.label().get(lang()), events.iter().map(|event| stop(event.name)).collect())
            };
            let (turn, others): (Vec<_>, Vec<_>) = EVENTS
                .chunk_by(|a, b| a.stage == b.stage)
                .partition(|events| events[0].stage as u8 <= catalog::Stage::After as u8);
            let own = counts.keys().filter(|pattern| catalog::event_info(pattern).is_none()).take(MOST_PATTERNS);
            let own: Vec<AnyView> = own.map(|pattern| stop(pattern)).collect();
            let own = (!own.is_empty()).then(|| lane(tr("Wildcards and your own events", "通配符和自定义事件"), own));
            view! {
                <div class="columns pipeline">
                    <section class="card turn"><h2>{tr("A turn, from message to reply", "一轮对话：从消息到回复")}</h2>{turn.into_iter().map(stage).collect_view()}</section>
                    <section class="card"><h2>{tr("At other times", "其他时机")}</h2>{others.into_iter().map(stage).collect_view()}{own}</section>
                </div>
            }
            .into_any()
        })
    };
    hooks.view(draw)
}

fn lane(title: &'static str, stops: Vec<AnyView>) -> AnyView {
    view! { <h3>{title}</h3><ol>{stops}</ol> }.into_any()
}

fn checkpoint(pattern: &str, count: u64, hooks: &[Value]) -> AnyView {
    let mine = hooks.iter().filter(|hook| catalog::canonical_event(&text(&hook["event"])) == pattern).take(MOST_NAMED);
    let chip = |href: String, text: String| view! { <a class="chip clip" href=href>{text}</a> };
    let mut chips: Vec<_> = mine.map(|hook| chip(HOOK.page(hook), text(&hook["name"]))).collect();
    if let more @ 1.. = count.saturating_sub(chips.len() as u64) {
        let filter = if pattern.contains('*') { "q" } else { "on" };
        chips.push(chip(api::url("/hooks", &[(filter, pattern)]), format!("+{}", thousands(more))));
    }
    let class = if chips.is_empty() { "stop" } else { "stop used" };
    let label = runs::event_label(pattern);
    let add = trf!("New hook: {label}", "新建钩子：{label}");
    view! {
        <li class=class>
            <span title=pattern.to_owned()>{label}</span>
            <a class="button ghost square small" href=api::url("/hooks/new", &[("on", pattern)]) title=add.clone() aria-label=add>{icon(icons::PLUS)}</a>
            <div class="row">{chips}</div>
        </li>
    }
    .into_any()
}
