//! The box in which a line is typed. Enter sends, Shift+Enter breaks the line, and `@` completes a name.

use crate::prelude::*;
use leptos::ev::{Event, KeyboardEvent};

const MOST_OFFERED: usize = 6;

/// The text stays until `on_send` clears it, so a line that could not be sent is not lost.
#[component]
pub fn Composer(
    #[prop(into)] label: String,
    #[prop(into)] action: String,
    text: RwSignal<String>,
    #[prop(into)] busy: Signal<bool>,
    /// The names that `@` offers.
    #[prop(optional, into)]
    names: Signal<Vec<String>>,
    on_send: Callback<()>,
) -> AnyView {
    let area = NodeRef::<leptos::html::Textarea>::new();
    // The text up to the caret, as of the last keystroke.
    let (before, active) = (RwSignal::new(String::new()), RwSignal::new(0));
    let offers = Memo::new(move |_| completions(&before.get(), &names.get()));
    let is_disabled = move || busy.get() || text.with(|text| text.trim().is_empty());
    router::guard(Signal::derive(move || !is_disabled()));
    let send = move || {
        if !is_disabled() {
            before.set(String::new());
            on_send.run(());
        }
    };
    let complete = move |name: &str| {
        let (typed, whole) = (before.get(), text.get());
        let head = format!("{}@{name} ", typed.rsplit_once(AT).unwrap_or_default().0);
        let whole = format!("{head}{}", whole.strip_prefix(&typed).unwrap_or_default());
        if let Some(area) = area.get() {
            let caret = head.encode_utf16().count() as u32;
            area.set_value(&whole);
            _ = area.set_selection_range(caret, caret);
        }
        text.set(whole);
        before.set(String::new());
    };
    let on_input = move |event: Event| {
        let typed = event_target_value(&event);
        let caret = area.get().and_then(|area| area.selection_start().ok()?).unwrap_or_default();
        before.set(String::from_utf16_lossy(&typed.encode_utf16().take(caret as usize).collect::<Vec<_>>()));
        active.set(0);
        text.set(typed);
    };
    let on_key = move |key: KeyboardEvent| {
        let (offers, enter) = (offers.get(), is_enter(&key) && !key.shift_key());
        match (key.key().as_str(), offers.get(active.get())) {
            _ if key.is_composing() => return,
            ("ArrowDown", Some(_)) => active.set((active.get() + 1) % offers.len()),
            ("ArrowUp", Some(_)) => active.set((active.get() + offers.len() - 1) % offers.len()),
            ("Escape", Some(_)) => before.set(String::new()),
            (pressed, Some(name)) if enter || pressed == "Tab" => complete(name),
            _ if enter => send(),
            _ => return,
        }
        key.prevent_default();
    };
    let offer = move |(at, name): (usize, String)| {
        let shown = name.clone();
        view! {
            <div role="option" id=format!("mention-{at}") aria-selected=move || (active.get() == at).to_string()
                on:mousedown=move |press| { press.prevent_default(); complete(&name) }>{shown}</div>
        }
    };
    let list = move || {
        let options = offers.get().into_iter().enumerate().map(offer).collect_view();
        (!options.is_empty())
            .then(|| view! { <div class="mentions" role="listbox" id="mentions" aria-label=tr("Names", "名字")>{options}</div> })
            .into_any()
    };
    let open = move || offers.with(|offers| !offers.is_empty());
    view! {
        <div class="composer">
            {dynamic(list)}
            <textarea class="input" rows="1" aria-label=label.clone() placeholder=label node_ref=area
                aria-controls=move || open().then_some("mentions")
                aria-activedescendant=move || open().then(|| format!("mention-{}", active.get()))
                prop:value=move || text.get() on:input=on_input on:keydown=on_key
                on:blur=move |_| _ = before.try_set(String::new()) />
            <Button class="primary square" icon=icons::SEND label=action disabled=Signal::derive(is_disabled) on_click=send />
        </div>
    }
    .into_any()
}

const AT: [char; 2] = ['@', '＠'];

/// The names that complete what follows the last `@` in this text. An e-mail address offers none.
fn completions(before: &str, names: &[String]) -> Vec<String> {
    let mention = before.rsplit_once(AT).filter(|(head, _)| !head.ends_with(|c: char| c.is_ascii_alphanumeric()));
    let Some(typed) = mention.map(|(_, typed)| typed.to_lowercase()) else { return Vec::new() };
    names.iter().filter(|name| name.to_lowercase().starts_with(&typed)).take(MOST_OFFERED).cloned().collect()
}

#[test]
fn at_offers_the_names_that_fit() {
    let names = ["Wren".to_owned(), "Old Otto".into(), "小满".into()];
    assert_eq!(completions("@", &names), names);
    assert_eq!(completions("hi @old o", &names), ["Old Otto"]);
    assert_eq!(completions("你好＠小", &names), ["小满"]);
    for none in ["Wren", "me@w", "@Wren "] {
        assert!(completions(none, &names).is_empty());
    }
}
