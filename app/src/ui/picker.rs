//! A searchable list of choices, each with a line that explains it.

use super::*;
use leptos::ev::KeyboardEvent;

/// More than this are found by typing.
const MOST_SHOWN: usize = 100;

#[derive(Clone, Default, PartialEq)]
pub struct Item {
    pub value: String,
    pub label: String,
    pub help: String,
    /// A heading, shown where it differs from the item before.
    pub group: String,
    /// More words to be found by.
    pub keywords: String,
}

impl Item {
    pub fn new(value: &str, label: &str) -> Self {
        Self { value: value.into(), label: label.into(), ..Self::default() }
    }
}

#[component]
pub fn Picker(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<String>,
    #[prop(into)] items: Signal<Vec<Item>>,
    /// Shown while the value is empty.
    #[prop(optional, into)]
    placeholder: String,
    /// Also accept whatever is typed.
    #[prop(optional)]
    custom: bool,
    /// Gets what is typed into the search box, for items that the server must search.
    #[prop(optional)]
    typed: RwSignal<String>,
    /// Look like an "add" button that bears the label.
    #[prop(optional)]
    adds: bool,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let button = NodeRef::<leptos::html::Button>::new();
    let place = RwSignal::new(None::<String>);
    let close = Callback::new(move |chosen: Option<String>| {
        place.set(None);
        typed.set(String::new());
        _ = button.get_untracked().map(|button| button.focus());
        _ = chosen.map(|chosen| value.set(chosen));
    });
    let idle = if adds {
        label.clone()
    } else if placeholder.is_empty() {
        tr("Choose…", "请选择…").into()
    } else {
        placeholder
    };
    let shown = Memo::new(move |_| {
        let value = value.get();
        let known = items.with(|items| items.iter().find(|item| item.value == value).map(|item| item.label.clone()));
        known.unwrap_or_else(|| if value.is_empty() { idle.clone() } else { value })
    });
    let name = label.clone();
    let name = move || if adds { name.clone() } else { format!("{name}: {}", shown.get()) };
    let control = view! {
        <div class="picker">
            <button type="button" class=if adds { "button ghost small" } else { "input" } node_ref=button aria-label=name
                aria-haspopup="listbox" aria-expanded=move || place.with(Option::is_some).to_string()
                on:click=move |_| place.set(button.get().map(|button| beside(&button)))>
                {adds.then(|| icon(icons::PLUS))}
                <span>{move || shown.get()}</span>
            </button>
            {dynamic(move || place.get().map(|place| untrack(|| popup(place, items, typed, value.get(), custom, close))).into_any())}
        </div>
    };
    field(&label, "", bare || adds, control.into_any())
}

/// The style that puts the list under its button, or over it where there is more room.
fn beside(button: &web_sys::Element) -> String {
    let size = |side: Result<wasm_bindgen::JsValue, _>| side.ok().and_then(|side| side.as_f64()).unwrap_or_default();
    let (across, down, at) =
        (size(window().inner_width()), size(window().inner_height()), button.get_bounding_client_rect());
    let width = at.width().clamp(340.0, 520.0).min(across - 16.0);
    let left = at.left().min(across - width - 8.0).max(8.0);
    let below = down - at.bottom();
    let (edge, offset, room) = if below < 300.0 && at.top() > below {
        ("bottom", down - at.top(), at.top())
    } else {
        ("top", at.bottom(), below)
    };
    format!("left:{left}px;width:{width}px;{edge}:{}px;max-height:{}px", offset + 4.0, (room - 16.0).min(440.0))
}

fn search(items: &[Item], typed: &str, custom: bool) -> Vec<Item> {
    let (typed, needle) = (typed.trim(), typed.trim().to_lowercase());
    let holds = |text: &str| needle.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let (mut found, rest): (Vec<_>, Vec<_>) = items.iter().cloned().partition(|item| holds(&item.label));
    found.extend(
        rest.into_iter()
            .filter(|item| holds(&format!("{} {} {} {}", item.label, item.value, item.help, item.keywords))),
    );
    found.truncate(MOST_SHOWN);
    if let Some(exact) = found.iter().position(|item| !typed.is_empty() && (item.value == typed || item.label == typed))
    {
        found[..=exact].rotate_right(1);
    } else if custom && !typed.is_empty() {
        found.push(Item::new(typed, &trf!("Use “{typed}”", "使用“{typed}”")));
    }
    found
}

/// The open list. Only one is open at a time, so its element ids are fixed.
fn popup(
    place: String,
    items: Signal<Vec<Item>>,
    typed: RwSignal<String>,
    current: String,
    custom: bool,
    close: Callback<Option<String>>,
) -> AnyView {
    let active =
        RwSignal::new(items.read().iter().take(MOST_SHOWN).position(|item| item.value == current).unwrap_or(0));
    let found = Memo::new(move |_| search(&items.read(), &typed.get(), custom));
    let input = NodeRef::<leptos::html::Input>::new();
    let reveal = move || {
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Nearest);
        let option = document().get_element_by_id(&format!("option-{}", active.get_untracked()));
        _ = option.map(|option| option.scroll_into_view_with_scroll_into_view_options(&options));
    };
    Effect::new(move || _ = input.get().map(|input| (input.focus(), reveal())));
    let on_key = move |key: KeyboardEvent| {
        let count = found.with(Vec::len).max(1);
        match key.key().as_str() {
            _ if key.is_composing() => return,
            "ArrowDown" => active.set((active.get() + 1) % count),
            "ArrowUp" => active.set((active.get() + count - 1) % count),
            "Escape" | "Tab" => close.run(None),
            _ if is_enter(&key) => {
                close.run(found.with(|found| found.get(active.get()).map(|item| item.value.clone())))
            }
            _ => return,
        }
        key.prevent_default();
        if key.key().starts_with("Arrow") {
            reveal();
        }
    };
    let list = move || {
        let (mut group, grouped) = (String::new(), typed.with(String::is_empty));
        let option = |(at, item): (usize, Item)| {
            let heading = (grouped && item.group != group)
                .then(|| view! { <div class="heading" aria-hidden="true">{item.group.clone()}</div> });
            group = item.group;
            let mark = (item.value == current).then(|| icon(icons::CHECK));
            view! {
                {heading}
                <div role="option" id=format!("option-{at}") aria-selected=move || (active.get() == at).to_string()
                    on:mousemove=move |_| active.set(at) on:click=move |_| close.run(Some(item.value.clone()))>
                    <div class="grow">{item.label}{note("help", item.help)}</div>
                    {mark}
                </div>
            }
        };
        found.get().into_iter().enumerate().map(option).collect_view().into_any()
    };
    let hint = if custom { tr("Search, or type your own", "搜索，或直接输入") } else { tr("Search", "搜索") };
    view! {
        <div class="veil" on:click=move |_| close.run(None) on:wheel=move |_| close.run(None) />
        <div class="popup" style=place>
            <input role="combobox" aria-label=hint placeholder=hint aria-expanded="true" aria-controls="options" node_ref=input
                aria-activedescendant=move || found.with(|found| !found.is_empty()).then(|| format!("option-{}", active.get()))
                on:input=move |event| { typed.set(event_target_value(&event)); active.set(0) } on:keydown=on_key />
            <div role="listbox" id="options" aria-label=tr("Choices", "选项") data-empty=tr("Nothing found", "没有找到")>{dynamic(list)}</div>
        </div>
    }
    .into_any()
}
