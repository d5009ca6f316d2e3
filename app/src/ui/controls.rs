//! Form controls. Each edits a [`Bind`] and has a label, which `bare` hides from all but screen readers.

use super::*;
use leptos::ev::Event;
use std::sync::Arc;

type Ends<T> = (Box<dyn Fn() -> T + Send + Sync>, Box<dyn Fn(T) + Send + Sync>);

/// A value that a control reads and writes: an `RwSignal`, or any pair of closures.
pub struct Bind<T>(StoredValue<Arc<Ends<T>>>);

impl<T> Copy for Bind<T> {}

impl<T> Clone for Bind<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Default + 'static> Bind<T> {
    pub fn new(get: impl Fn() -> T + Send + Sync + 'static, set: impl Fn(T) + Send + Sync + 'static) -> Self {
        Self::boxed((Box::new(get), Box::new(set)))
    }

    #[inline(never)]
    fn boxed(ends: Ends<T>) -> Self {
        Self(StoredValue::new(Arc::new(ends)))
    }

    /// Reactive. A control that has left the page may still get a blur event, and then reads the default.
    pub fn get(self) -> T {
        self.0.try_get_value().map(|ends| ends.0()).unwrap_or_default()
    }

    pub fn set(self, value: T) {
        if let Some(ends) = self.0.try_get_value() {
            ends.1(value);
        }
    }
}

impl<T: Clone + Default + Send + Sync + 'static> From<RwSignal<T>> for Bind<T> {
    fn from(signal: RwSignal<T>) -> Self {
        Self::new(move || signal.try_get().unwrap_or_default(), move |value| signal.set(value))
    }
}

/// Puts a visible label above a control and its help below.
pub fn field(label: &str, help: &str, bare: bool, control: AnyView) -> AnyView {
    if bare {
        return control;
    }
    view! { <div class="field"><span class="label" aria-hidden="true">{label.to_owned()}</span>{control}{note("help", help)}</div> }
        .into_any()
}

#[component]
pub fn TextInput(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<String>,
    #[prop(optional, into)] placeholder: String,
    #[prop(optional, into)] help: String,
    /// The input's `type`.
    #[prop(default = "text")]
    kind: &'static str,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] bare: bool,
    #[prop(optional, into)] on_enter: Option<Callback<()>>,
) -> AnyView {
    let control = view! {
        <input
            type=kind
            class=format!("input {class}")
            aria-label=label.clone()
            placeholder=placeholder
            autocomplete=if kind == "password" { "new-password" } else { "off" }
            value=untrack(|| value.get())
            prop:value=move || value.get()
            on:input=move |event| value.set(event_target_value(&event))
            on:keydown=move |key| _ = on_enter.filter(|_| is_enter(&key)).map(|enter| enter.run(()))
        />
    };
    field(&label, &help, bare, control.into_any())
}

/// Grows with its text.
#[component]
pub fn TextArea(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<String>,
    #[prop(optional, into)] placeholder: String,
    #[prop(optional, into)] help: String,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let control = view! {
        <textarea
            class=format!("input {class}")
            aria-label=label.clone()
            placeholder=placeholder
            spellcheck=if class.contains("mono") { "false" } else { "true" }
            inner_html=escape(&untrack(|| value.get()))
            prop:value=move || value.get()
            on:input=move |event| value.set(event_target_value(&event))
        />
    };
    field(&label, &help, bare, control.into_any())
}

/// An empty box is `None`.
#[component]
pub fn NumberInput(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<Option<f64>>,
    #[prop(optional, into)] placeholder: String,
    #[prop(optional, into)] help: String,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let text = move || value.get().map(|value| value.to_string()).unwrap_or_default();
    // While the user types, the box is left alone: "-" and "1." are on their way to being numbers.
    let typing = RwSignal::new(false);
    let input = NodeRef::<leptos::html::Input>::new();
    Effect::new(move || {
        if let (text, Some(input), false) = (text(), input.get(), typing.get()) {
            input.set_value(&text);
        }
    });
    let edit = move |event: Event| {
        typing.set(true);
        value.set(event_target_value(&event).parse().ok().filter(|number: &f64| number.is_finite()));
    };
    let control = view! {
        <input type="number" step="any" class="input number" aria-label=label.clone() placeholder=placeholder node_ref=input
            value=untrack(text) on:input=edit on:blur=move |_| _ = typing.try_set(false) />
    };
    field(&label, &help, bare, control.into_any())
}

/// A slider from 0 to `max`, with a box for the exact number.
#[component]
pub fn Slider(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<f64>,
    #[prop(default = 100.0)] max: f64,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let step = if max > 1.0 { "1" } else { "0.01" };
    let exact = Bind::new(move || Some(value.get()), move |typed: Option<f64>| _ = typed.map(|typed| value.set(typed)));
    let control = view! {
        <div class="slider">
            <input type="range" min="0" max=max.to_string() step=step aria-label=label.clone()
                style=move || format!("--fill:{}%", number(value.get() / max * 100.0))
                value=untrack(|| value.get().to_string())
                prop:value=move || value.get().to_string()
                on:input=move |event| value.set(event_target_value(&event).parse().unwrap_or_default()) />
            <NumberInput label=label.clone() value=exact bare=true />
        </div>
    };
    field(&label, "", bare, control.into_any())
}

/// A number from 0 to 1, edited as a percentage.
#[component]
pub fn Percentage(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<f64>,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let percent = Bind::new(
        move || (value.get() * 1e8).round() / 1e6,
        move |percent: f64| value.set((percent.clamp(0.0, 100.0) * 1e6).round() / 1e8),
    );
    let control = view! { <div class="percentage"><Slider label=label.clone() value=percent bare=true /><span aria-hidden="true">"%"</span></div> };
    field(&label, "", bare, control.into_any())
}

#[component]
pub fn Toggle(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<bool>,
    #[prop(optional, into)] help: String,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let control = view! {
        <button type="button" class="switch" role="switch" aria-label=label.clone()
            aria-checked=move || value.get().to_string() on:click=move |_| value.set(!value.get()) />
    };
    if bare {
        return control.into_any();
    }
    view! { <div class="field"><label class="row">{control}{label}</label>{note("help", help)}</div> }.into_any()
}

/// One of a few options, as value and label. A value that is not among them is shown as itself.
#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<String>,
    options: Vec<(String, String)>,
    #[prop(optional, into)] help: String,
    #[prop(optional)] bare: bool,
) -> AnyView {
    let known: Vec<String> = options.iter().map(|(value, _)| value.clone()).collect();
    let option = move |(key, text): (String, String)| {
        let (shown, chosen) = (key.clone(), untrack(|| value.get()) == key);
        view! { <option value=shown selected=chosen prop:selected=move || value.get() == key>{text}</option> }
            .into_any()
    };
    let stray = Memo::new(move |_| Some(value.get()).filter(|value| !known.contains(value)));
    let control = view! {
        <select class="input" aria-label=label.clone() on:change=move |event| value.set(event_target_value(&event))>
            {options.into_iter().map(option).collect_view()}
            {dynamic(move || stray.get().map(|stray| option((stray.clone(), stray))).into_any())}
        </select>
    };
    field(&label, &help, bare, control.into_any())
}

/// The options of a [`Select`] or a [`Segmented`].
pub fn options(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(value, label)| (value.into(), label.into())).collect()
}

/// Two to four options side by side.
#[component]
pub fn Segmented(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<String>,
    options: Vec<(String, String)>,
) -> AnyView {
    let option = |(key, text): (String, String)| {
        let mine = key.clone();
        let pressed = move || (value.get() == mine).to_string();
        view! { <button type="button" aria-pressed=pressed on:click=move |_| value.set(key.clone())>{text}</button> }
    };
    view! { <div class="segmented" role="group" aria-label=label>{options.into_iter().map(option).collect_view()}</div> }.into_any()
}
