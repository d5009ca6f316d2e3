//! Page headers, cards, buttons and the states of a list.

use super::{icons::Icon, *};
use crate::{
    api, router,
    tab::{notify, tab},
};
use cuecard::{Problem, say};

/// Names the page in the browser's tab.
pub fn set_title(title: &str) {
    tab().title.set(format!("{title} · Cuecard"));
}

/// A page's heading, with its buttons as children. It also names the browser's tab.
#[component]
pub fn Header(
    #[prop(into)] title: String,
    #[prop(optional, into)] text: String,
    /// The label and URL of the page above.
    #[prop(optional)]
    back: Option<(&'static str, &'static str)>,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    set_title(&title);
    view! {
        <header class="page-header">
            <div class="grow">
                {back.map(|(label, href)| view! { <a class="back" href=href>{icon(icons::LEFT)}{label}</a> })}
                <h1>{title}</h1>
                {note("muted", text)}
            </div>
            <div class="row">{children.map(|children| children())}</div>
        </header>
    }
    .into_any()
}

/// A paragraph of this class, unless the text is empty.
pub fn note(class: &'static str, text: impl Into<String>) -> AnyView {
    let text = text.into();
    if text.is_empty() { ().into_any() } else { view! { <p class=class>{text}</p> }.into_any() }
}

/// A small label. The tone is `""`, `accent`, `good`, `warn` or `bad`.
pub fn badge(tone: &str, text: impl Into<String>) -> AnyView {
    view! { <span class=format!("badge {tone}")>{text.into()}</span> }.into_any()
}

#[component]
pub fn Card(
    #[prop(into)] title: String,
    /// Shown at the right of the title.
    #[prop(optional)]
    aside: Option<AnyView>,
    #[prop(optional)] class: &'static str,
    children: Children,
) -> AnyView {
    view! {
        <section class=format!("card {class}")>
            <header><h2>{title}</h2>{aside}</header>
            <div class="card-body">{children()}</div>
        </section>
    }
    .into_any()
}

/// A card with its heading beside it, for a page of the class `settings`.
pub fn section(title: &'static str, text: &'static str, body: AnyView) -> AnyView {
    view! { <section aria-label=title><div><h2>{title}</h2>{note("muted", text)}</div><div class="card stack">{body}</div></section> }
        .into_any()
}

/// The empty state of a list, with its buttons as children.
#[component]
pub fn Empty(
    icon: Icon,
    #[prop(into)] title: String,
    #[prop(optional, into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    view! {
        <div class="empty">
            {icons::icon(icon)}
            <strong>{title}</strong>
            {note("muted", text)}
            {children.map(|children| view! { <div class="row">{children()}</div> })}
        </div>
    }
    .into_any()
}

/// What a click does.
pub struct Handler(Box<dyn Fn() + Send + Sync>);

impl<F: Fn() + Send + Sync + 'static> From<F> for Handler {
    fn from(run: F) -> Self {
        Self(Box::new(run))
    }
}

#[component]
pub fn Button(
    #[prop(into)] label: String,
    #[prop(optional)] icon: Option<Icon>,
    /// Any of `primary`, `ghost`, `danger` and `small`; `square` shows the icon alone.
    #[prop(optional)]
    class: &'static str,
    #[prop(optional, into)] disabled: Option<Signal<bool>>,
    /// Whether quick clicks each count, as on a pager. Otherwise a double click acts once.
    #[prop(optional)]
    repeats: bool,
    #[prop(into)] on_click: Handler,
) -> AnyView {
    let (shown, hidden) = if class.contains("square") { (None, Some(label)) } else { (Some(label), None) };
    view! {
        <button
            type="button"
            class=format!("button {class}")
            title=hidden.clone()
            aria-label=hidden
            disabled=move || disabled.is_some_and(|disabled| disabled.get())
            on:click=move |click| _ = (repeats || !is_second_click(&click)).then(&on_click.0)
        >
            {icon.map(icons::icon)}
            {shown}
        </button>
    }
    .into_any()
}

/// Links to the sections of a page, as value and label. The query's `key` holds the value; the first is `""`.
pub fn tabs(key: &'static str, sections: &[(&'static str, &'static str)]) -> AnyView {
    let (current, path) = (router::query(key), untrack(router::path));
    let link = |&(value, label): &(&'static str, &'static str)| {
        let here = move || (current.get() == value).then_some("page");
        view! { <a href=api::url(&path, &[(key, value)]) aria-current=here>{label}</a> }
    };
    view! { <nav class="tabs" aria-label=tr("Sections", "分区")>{sections.iter().map(link).collect_view()}</nav> }
        .into_any()
}

/// Problems or warnings, one a line. The tone is `bad` or `warn`.
pub fn problem_list(tone: &str, problems: &[Problem]) -> AnyView {
    let line = |problem: &Problem| {
        view! { <p class=format!("problem {tone}")>{icon(icons::ALERT)}<span>{capital(problem.text(lang()))}</span></p> }
    };
    problems.iter().map(line).collect_view().into_any()
}

/// Like [`problem_list`], with each problem's path, for problems that are not shown beside their field.
pub fn placed_problems(tone: &str, problems: &[Problem]) -> AnyView {
    let placed = |problem: &Problem| {
        let (path, text) = (&problem.path, problem.text(lang()));
        if path.is_empty() {
            problem.clone()
        } else {
            Problem::new(path, "", say!("{text} ({path})", "{text}（{path}）"))
        }
    };
    problem_list(tone, &problems.iter().map(placed).collect::<Vec<_>>())
}

/// A part that opens on a click, and is drawn only while it is open.
pub fn fold(
    label: impl Into<String>,
    open: RwSignal<bool>,
    draw: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn framed(label: String, open: RwSignal<bool>, content: AnyView) -> AnyView {
        view! {
            <div class="expander">
                <button type="button" aria-expanded=move || open.get().to_string() on:click=move |_| open.set(!open.get())>
                    {icon(icons::RIGHT)}
                    {label}
                </button>
                {content}
            </div>
        }
        .into_any()
    }
    framed(label.into(), open, when(move || open.get(), draw))
}

/// Text to paste elsewhere, with a button that copies it.
pub fn snippet(text: String) -> AnyView {
    let copied = text.clone();
    let copy = move || {
        // Browsers offer the clipboard only to HTTPS and localhost.
        if window().is_secure_context() {
            _ = window().navigator().clipboard().write_text(&copied);
            notify(tr("Copied", "已复制"));
        } else {
            notify(tr("Select the text and copy it: this needs HTTPS.", "自动复制需要 HTTPS，请选中文字后手动复制。"));
        }
    };
    view! {
        <div class="snippet">
            <pre>{text}</pre>
            <Button class="ghost square" icon=icons::COPY label=tr("Copy", "复制") on_click=copy />
        </div>
    }
    .into_any()
}

pub fn logo() -> AnyView {
    view! { <span class="logo"><img src="/favicon.svg" alt="" width="24" height="24" /><span>"Cuecard"</span></span> }
        .into_any()
}

/// A tick, a cross, or a dot while the outcome is not known.
pub fn outcome_mark(passed: Option<bool>) -> AnyView {
    let (class, symbol, name) = match passed {
        Some(true) => ("mark good", icons::CHECK, tr("Met", "满足")),
        Some(false) => ("mark bad", icons::CLOSE, tr("Not met", "不满足")),
        None => ("mark", "M12 12h.01", tr("Not tried", "未试运行")),
    };
    view! { <span class=class role="img" aria-label=name title=name>{icon(symbol)}</span> }.into_any()
}
