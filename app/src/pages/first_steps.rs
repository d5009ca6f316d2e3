//! The three things that a new server needs before anyone can chat, ticked off as they are done.

use crate::{form::items, prelude::*};

/// Nothing once all three are done.
pub fn view() -> AnyView {
    let list = |path: &'static str| load::<Value>(move || path.into()).live();
    let (models, characters) = (list("/api/models"), list("/api/characters"));
    let (connectors, keys) = (list("/api/connectors"), list("/api/keys"));
    let has = |answer: Load<Value>, key: &str| Some(!items(&answer.get()?[key]).is_empty());
    let done = Memo::new(move |_| {
        let has_bot = items(&keys.get()?["keys"]).iter().any(|key| key["role"] == "bot");
        let has_place = has(connectors, "connectors")? || has_bot;
        Some([has(models, "models")?, has(characters, "characters")?, has_place])
    });
    dynamic(move || done.get().filter(|done| done.contains(&false)).map(steps).into_any())
}

fn steps(done: [bool; 3]) -> AnyView {
    let steps = [
        (
            "/models",
            tr("Add a model", "添加模型"),
            tr("Any server that speaks OpenAI's API.", "任何兼容 OpenAI 接口的服务都可以。"),
        ),
        (
            "/characters",
            tr("Add a character", "添加角色"),
            tr("Drop in a card, or write one.", "导入一张角色卡，或者自己写一个。"),
        ),
        (
            "/connections",
            tr("Choose a place to chat", "选一个聊天的地方"),
            tr("Telegram, QQ, or a bot of your own.", "Telegram、QQ，或者你自己的机器人。"),
        ),
    ];
    let step = |(place, (href, title, text)): (usize, (&'static str, &'static str, &'static str))| {
        let mark = match done[place] {
            true => {
                view! { <span class="symbol" role="img" aria-label=tr("Done:", "已完成：")>{icon(icons::CHECK)}</span> }
                    .into_any()
            }
            false => view! { <span class="symbol">{place + 1}</span> }.into_any(),
        };
        let class = if done[place] { "card way done" } else { "card way" };
        view! { <li><a class=class href=href>{mark}<strong>{title}</strong>{note("muted", text)}</a></li> }
    };
    view! { <ol class="ways first-steps" aria-label=tr("First steps", "入门三步")>{steps.into_iter().enumerate().map(step).collect_view()}</ol> }
        .into_any()
}
