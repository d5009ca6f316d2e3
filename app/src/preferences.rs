//! The language and theme buttons, shown in the sidebar and on the sign-in page.

use crate::{prelude::*, tab::remember};

pub fn buttons() -> AnyView {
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
