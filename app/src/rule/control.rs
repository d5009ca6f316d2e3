//! The control for each kind of value in the catalog.

use super::{
    Names, event_items,
    inserts::{self, Named},
    names::{self, Source},
    numbers::{amount, duration, numeric, pairs},
    schedule,
    values::{choices, items, text, textual, words},
    variables,
};
use crate::prelude::*;
use cuecard::{
    catalog::{self, STATS, ValueKind},
    lenient,
    validate::SECRET_REFERENCE,
};

pub fn control(label: &str, help: &str, control: ValueKind, value: Bind<Value>, bare: bool) -> AnyView {
    hinted(label, help, "", control, value, bare)
}

/// `hint` is what an empty box stands for.
pub(super) fn hinted(
    label: &str,
    help: &str,
    hint: &str,
    control: ValueKind,
    value: Bind<Value>,
    bare: bool,
) -> AnyView {
    let line = |class: &'static str, placeholder: &str| {
        view! { <TextInput label value=textual(value) class placeholder bare=true /> }.into_any()
    };
    let picker = |items: Signal<Vec<Item>>, value: Bind<String>| {
        view! { <Picker label value items custom=true bare=true /> }.into_any()
    };
    let drawn = match control {
        ValueKind::Line | ValueKind::Scalar => line("", hint),
        ValueKind::Question => line("", tr("Is the user apologising?", "用户是在道歉吗？")),
        ValueKind::Regex | ValueKind::Expression => line("mono", ""),
        ValueKind::Url => line("mono", "https://"),
        ValueKind::Template | ValueKind::Moment => template(label, textual(value), Signal::default()),
        ValueKind::Number { .. } | ValueKind::Integer { .. } => {
            view! { <NumberInput label value=numeric(value) placeholder=hint bare=true /> }.into_any()
        }
        ValueKind::Slider { max } => {
            let exact = numeric(value);
            let value = Bind::new(move || exact.get().unwrap_or_default(), move |level| exact.set(Some(level)));
            view! { <Slider label value max bare=true /> }.into_any()
        }
        ValueKind::Chance => {
            let exact = numeric(value);
            let value = Bind::new(move || exact.get().unwrap_or_default(), move |odds| exact.set(Some(odds)));
            view! { <Percentage label value bare=true /> }.into_any()
        }
        ValueKind::Duration => duration(label, numeric(value)),
        ValueKind::Toggle => {
            let on = move || lenient::read(value.get()).unwrap_or_default();
            view! { <Toggle label value=Bind::new(on, move |on: bool| value.set(on.into())) bare=true /> }.into_any()
        }
        ValueKind::Choice(known) => {
            view! { <Select label value=textual(value) options=choices(known) bare=true /> }.into_any()
        }
        ValueKind::Suggest(known) => picker(items(known).into(), textual(value)),
        ValueKind::Tags(known) => {
            let value = Bind::new(move || words(&value.get()), move |words: Vec<String>| value.set(words.into()));
            view! { <Tags label value suggestions=choices(known) bare=true /> }.into_any()
        }
        ValueKind::Reference(thing) => {
            let source = Source::of(thing);
            let items = Signal::derive(move || {
                let (mut items, chosen) = (source.items(), text(&value.get()));
                let label = names::unknown(&chosen);
                if label != chosen && items.iter().all(|item| item.value != chosen) {
                    items.push(Item::new(&chosen, &label));
                }
                items
            });
            let (items, typed) = (clearable(value, items), source.typed);
            view! { <Picker label value=textual(value) items typed custom=true bare=true /> }.into_any()
        }
        ValueKind::Event => {
            let name = move || catalog::canonical_event(&text(&value.get())).to_owned();
            picker(event_items(true).into(), Bind::new(name, move |name: String| value.set(name.into())))
        }
        ValueKind::Zone => picker(clearable(value, names::zones()), textual(value)),
        ValueKind::TimeRange => schedule::time_range(label, value),
        ValueKind::Weekdays => schedule::weekdays(label, value),
        ValueKind::Cron => schedule::cron(label, textual(value)),
        ValueKind::Levels => pairs(STATS, value, true),
        ValueKind::Amounts(fields) => pairs(fields, value, false),
        ValueKind::Amount => amount(label, "", value),
        ValueKind::Secret => secret(label, value, Signal::default()),
        ValueKind::VariableLevels | ValueKind::VariableValues | ValueKind::TierNames => {
            variables::entries(label, control, value)
        }
        ValueKind::Ranked => variables::ranked(label, value),
        // Lists of conditions and of actions have forms of their own.
        ValueKind::Json | ValueKind::Conditions | ValueKind::Actions => json_box(label, value),
    };
    field(label, help, bare, drawn)
}

/// Puts a "(none)" item first while the value is set.
fn clearable(value: Bind<Value>, items: Signal<Vec<Item>>) -> Signal<Vec<Item>> {
    Signal::derive(move || {
        let none = (!text(&value.get()).is_empty()).then(|| Item::new("", tr("(none)", "（不指定）")));
        none.into_iter().chain(items.get()).collect()
    })
}

/// A template's text box, with a menu of values to insert. Those that earlier actions have `named` come first.
pub(super) fn template(label: &str, value: Bind<String>, named: Signal<Vec<Named>>) -> AnyView {
    let names = use_context::<Names>();
    let items = Signal::derive(move || inserts::items(&named.read(), names));
    let area = NodeRef::<leptos::html::Div>::new();
    let insert = move |quote: String| {
        use wasm_bindgen::JsCast;
        if let Some(area) = area.get().and_then(|area| area.first_element_child()) {
            let area = area.unchecked_into::<web_sys::HtmlTextAreaElement>();
            let start = area.selection_start().ok().flatten().unwrap_or_default();
            _ = (area.set_range_text(&quote), area.focus());
            value.set(area.value());
            let end = start + quote.encode_utf16().count() as u32;
            _ = area.set_selection_range(end, end);
        }
    };
    view! {
        <div class="template" node_ref=area>
            <TextArea label value bare=true />
            <Picker label=tr("Insert a value", "插入变量") value=Bind::new(String::new, insert) items adds=true />
        </div>
    }
    .into_any()
}

/// `is_missing` says that the value refers to a secret which this server does not hold.
pub(super) fn secret(label: &str, value: Bind<Value>, is_missing: Signal<bool>) -> AnyView {
    let (label, value) = (label.to_owned(), textual(value));
    let is_reference = move || value.get().starts_with(SECRET_REFERENCE);
    let stored = move || is_reference() && !is_missing.get();
    let shown =
        Bind::new(move || if is_reference() { String::new() } else { value.get() }, move |typed| value.set(typed));
    let kept = move || {
        view! {
            <div class="row">
                {badge("good", tr("Saved and hidden", "已保存，不再显示"))}
                <Button class="small" label=tr("Replace", "更换") on_click=move || value.set(String::new()) />
            </div>
        }
        .into_any()
    };
    let typed = move || view! { <TextInput label=label.clone() value=shown kind="password" bare=true /> }.into_any();
    [when(stored, kept), when(move || !stored(), typed)].into_any()
}

/// JSON where the text is JSON, and otherwise the text itself.
fn json_box(label: &str, value: Bind<Value>) -> AnyView {
    fn read(typed: &str) -> Value {
        if typed.is_empty() { Value::Null } else { typed.parse().unwrap_or_else(|_| typed.into()) }
    }
    // Keep the user's own formatting for as long as it parses to the current value.
    let typed = StoredValue::new(String::new());
    let show = move || match value.get() {
        value if typed.with_value(|typed| read(typed) == value) => typed.get_value(),
        Value::Null => String::new(),
        Value::String(text) if text.parse::<Value>().is_err() => text,
        value => format!("{value:#}"),
    };
    let write = move |text: String| {
        typed.set_value(text.clone());
        value.set(read(&text));
    };
    let broken = move || {
        let opens = |text: &str| text.starts_with(['{', '[']) && !text.starts_with("{{") && !text.starts_with("{%");
        value.get().as_str().is_some_and(|text| opens(text.trim_start()))
    };
    let warning = tr("This is not valid JSON, so it counts as text.", "这不是有效的 JSON，将按文本处理。");
    view! {
        <TextArea label value=Bind::new(show, write) class="mono" bare=true />
        {when(broken, move || note("problem warn", warning))}
    }
    .into_any()
}
