//! Short messages in the corner: what just worked, what failed, and which hook ran.

use crate::prelude::*;
use std::sync::Arc;

/// How long a notice stays, in ticks of half a second.
const LIFE: u32 = 12;

type Press = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Default)]
pub struct Notice {
    pub id: u32,
    /// `good`, `bad`, `quiet`, `run` for a hook's run, or `more` for the count of runs not shown.
    pub tone: &'static str,
    pub title: String,
    pub text: String,
    pub detail: String,
    pub href: Option<String>,
    pub action: Option<(&'static str, Press)>,
    pub ticks_left: u32,
}

impl Notice {
    pub fn show(mut self) {
        self.ticks_left = if self.action.is_some() || self.tone == "bad" { 2 * LIFE } else { LIFE };
        self.id = (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
        tab().notices.update(|notices| {
            notices.retain(|old| old.tone == "run" || old.title != self.title);
            notices.push(self);
        });
    }
}

pub fn notify(text: impl Into<String>) {
    Notice { tone: "good", title: text.into(), ..Notice::default() }.show();
}

/// A notice with a button, such as Undo. It may be pressed after the page is left.
pub fn notify_with(text: impl Into<String>, label: &'static str, run: impl Fn() + Send + Sync + 'static) {
    Notice { tone: "good", title: text.into(), action: Some((label, Arc::new(run))), ..Notice::default() }.show();
}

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
