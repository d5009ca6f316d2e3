//! The parts that pages are made of. Their styles are in `style/controls.css` and `style/layout.css`.

mod chart;
mod controls;
mod dialog;
pub mod icons;
mod layout;
mod notices;
mod picker;
mod tags;

pub use {chart::*, controls::*, dialog::*, icons::icon, layout::*, notices::*, picker::*, tags::*};

use crate::i18n::{lang, tr};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use wasm_bindgen::JsCast;

/// A part of a view that is drawn afresh whenever a signal it reads changes. Boxing the closure keeps one copy of the
/// machinery in the WASM, where a bare `move ||` makes one for each place.
pub fn dynamic(draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(draw: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        // Alternating between `Left` and `Right` makes Leptos replace the old nodes instead of patching them.
        let mut drawn = 0_u32;
        (move || {
            drawn = drawn.wrapping_add(1);
            if drawn.is_multiple_of(2) {
                leptos::either::Either::Left(draw())
            } else {
                leptos::either::Either::Right(draw())
            }
        })
        .into_any()
    }
    erased(Box::new(draw))
}

/// Draws a part while a condition holds, and only when the condition changes.
pub fn when(
    holds: impl Fn() -> bool + Send + Sync + 'static,
    draw: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased(holds: Box<dyn Fn() -> bool + Send + Sync>, draw: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        let holds = Memo::new(move |_| holds());
        dynamic(move || if holds.get() { untrack(&draw) } else { ().into_any() })
    }
    erased(Box::new(holds), Box::new(draw))
}

/// Whether this is Enter, other than the one that ends an IME composition (which Safari reports only as code 229).
pub fn is_enter(key: &KeyboardEvent) -> bool {
    key.key() == "Enter" && !key.is_composing() && key.key_code() != 229
}

/// Has Ctrl+S, or ⌘S, call `save` for as long as the current view is shown.
pub fn on_save_key(save: impl Fn() + Copy + 'static) {
    Effect::new(move || {
        let keys = window_event_listener(leptos::ev::keydown, move |key| {
            if (key.ctrl_key() || key.meta_key()) && key.key() == "s" {
                key.prevent_default();
                save();
            }
        });
        on_cleanup(move || keys.remove());
    });
}

/// Whether this is the second click of a double click, which could land on whatever the first one moved there.
pub fn is_second_click(click: &MouseEvent) -> bool {
    click.detail() > 1
}

/// Moves the focus to the first match of a selector, once pending changes are drawn.
pub fn focus(selector: &str) {
    let selector = selector.to_owned();
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
        }
    });
}

/// For the two elements whose text Leptos does not escape or cannot hydrate: `textarea` and `title`.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The text with its first letter in upper case.
pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A number with at most three decimals.
pub fn number(value: f64) -> String {
    (if value.abs() < 1e12 { (value * 1000.0).round() / 1000.0 + 0.0 } else { value }).to_string()
}
