//! A control for a list of words.

use super::*;
use leptos::ev::KeyboardEvent;

/// The words, and those of `text` that are not among them.
fn with_words(mut words: Vec<String>, text: &str) -> Vec<String> {
    for word in cuecard::lenient::split_list(text) {
        if !words.iter().any(|known| known == word) {
            words.push(word.into());
        }
    }
    words
}

/// What is typed is part of the value at once, so no way of saving can miss it. Enter, a comma or leaving the box turns
/// it into a chip.
#[component]
pub fn Tags(
    #[prop(into)] label: String,
    #[prop(into)] value: Bind<Vec<String>>,
    /// Offered as one-click additions: value and label.
    #[prop(optional)]
    suggestions: Vec<(String, String)>,
    #[prop(optional, into)] help: String,
    #[prop(optional)] bare: bool,
) -> AnyView {
    // The text in the box, and the words that it has put at the end of the value.
    let (typed, pending) = (RwSignal::new(String::new()), RwSignal::new(Vec::<String>::new()));
    let chips = Memo::new(move |_| {
        let words = value.get();
        pending.with(|pending| words.strip_suffix(pending.as_slice()).unwrap_or(&words).to_vec())
    });
    let write = move |chips: Vec<String>, text: String| {
        let words = with_words(chips.clone(), &text);
        pending.set(words.iter().skip(chips.len()).cloned().collect());
        typed.set(text);
        if words != value.get() {
            value.set(words);
        }
    };
    let empty_box = move || _ = (typed.try_set(String::new()), pending.try_set(Vec::new()));
    // The value has been replaced from outside, as by Discard.
    let is_replaced = move || !value.get().ends_with(&pending.get());
    Effect::new(move || _ = is_replaced().then(empty_box));

    let on_key = move |key: KeyboardEvent| {
        // A comma may be part of a /pattern/, which only its end can show.
        let ends_word =
            key.key() == "," && !key.is_composing() && !typed.with(|text| text.trim_start().starts_with('/'));
        if is_enter(&key) || ends_word {
            key.prevent_default();
            empty_box();
        } else if key.key() == "Backspace" && !key.is_composing() && typed.with(String::is_empty) {
            value.set(value.get().split_last().map(|(_, rest)| rest.to_vec()).unwrap_or_default());
        }
    };
    let chip = move |word: String| {
        let (text, name) = (word.clone(), trf!("Remove {word}", "移除 {word}"));
        let remove = move |click| {
            if !is_second_click(&click) {
                value.set(value.get().into_iter().filter(|kept| *kept != word).collect());
            }
        };
        view! { <span class="tag">{text}<button type="button" aria-label=name on:click=remove>{icon(icons::CLOSE)}</button></span> }
    };
    let offers = move || {
        let offer = |(word, text): (String, String)| {
            let add = move |click| _ = (!is_second_click(&click)).then(|| value.set(with_words(value.get(), &word)));
            view! { <button type="button" class="offer" on:click=add>{format!("+ {text}")}</button> }
        };
        suggestions.iter().filter(|(word, _)| !chips.get().contains(word)).cloned().map(offer).collect_view().into_any()
    };
    let control = view! {
        <div class="input tags">
            {dynamic(move || chips.get().into_iter().map(chip).collect_view().into_any())}
            <input aria-label=label.clone() placeholder=tr("Type, then Enter", "输入后按回车") prop:value=move || typed.get()
                on:input=move |event| write(chips.get(), event_target_value(&event)) on:keydown=on_key on:blur=move |_| empty_box() />
            {dynamic(offers)}
        </div>
    };
    field(&label, &help, bare, control.into_any())
}
