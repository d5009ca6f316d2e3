//! Short messages in the corner: what just worked, what failed, and which hook ran.

use super::*;
use crate::{
    api::Failure,
    tab::{Notice, tab},
};
use serde_json::Value;

/// Returns the response, or shows the failure as a notice and returns `None`.
pub fn report(result: Result<Value, Failure>) -> Option<Value> {
    result.map_err(|failure| Notice { tone: "bad", title: failure.text(), ..Notice::default() }.show()).ok()
}

fn card(notice: Notice) -> AnyView {
    let dismiss = move || tab().notices.update(|notices| notices.retain(|other| other.id != notice.id));
    let symbol = match notice.tone {
        "good" => icons::CHECK,
        "bad" => icons::ALERT,
        _ => icons::BOLT,
    };
    let words = view! { <strong>{notice.title}</strong>{note("", notice.text)}{note("help", notice.detail)} };
    let action = notice
        .action
        .map(|(label, run)| view! { <Button class="small" label on_click=move || { run(); dismiss() } /> });
    view! {
        <div class=format!("notice {}", notice.tone)>
            {icon(symbol)}
            <a class="grow" href=notice.href>{words}</a>
            {action}
            <Button class="ghost square small" icon=icons::CLOSE label=tr("Dismiss", "关闭提示") on_click=dismiss />
        </div>
    }
    .into_any()
}

/// Where notices appear. They wait while the pointer or the focus is on them.
pub fn notices() -> AnyView {
    let notices = tab().notices;
    let tick = move || {
        if !matches!(document().query_selector(".notice:hover, .notice:focus-within"), Ok(Some(_))) {
            notices.maybe_update(|notices| {
                let before = notices.len();
                notices.iter_mut().for_each(|notice| notice.ticks_left = notice.ticks_left.saturating_sub(1));
                notices.retain(|notice| notice.ticks_left > 0);
                notices.len() != before
            });
        }
    };
    Effect::new(move || set_interval(tick, std::time::Duration::from_millis(500)));
    view! {
        <div class="notices" role="log" aria-live="polite" aria-label=tr("Notifications", "通知")>
            <For each=move || notices.get() key=|notice| notice.id children=card />
        </div>
    }
    .into_any()
}
