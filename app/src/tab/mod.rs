//! State that is global to one browser tab or, on the server, to one rendering.

mod messages;

pub use messages::{Notice, Question, confirm, notify, notify_with};

use cuecard::Lang;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use std::{cell::Cell, collections::BTreeMap, task::Poll};
use wasm_bindgen::JsCast;

/// The input of a server rendering. The browser hydrates from the same seed, so the two cannot disagree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seed {
    pub url: String,
    pub lang: Lang,
    /// `light`, `dark`, or empty to follow the system.
    pub theme: String,
    pub muted: bool,
    /// Milliseconds since the epoch.
    pub now: i64,
    /// How many minutes the browser's clock was ahead of UTC on its last visit.
    pub utc_offset: i32,
    /// The status and body of each GET, by path.
    pub answers: BTreeMap<String, (u16, String)>,
}

#[derive(Clone, Copy)]
pub struct Tab {
    pub seed: StoredValue<Seed>,
    /// On the server, the paths that the page asked for and the seed lacks.
    pub wanted: StoredValue<Vec<String>>,
    /// The path and query.
    pub url: RwSignal<String>,
    /// The path that the page on screen was drawn for.
    pub opened: RwSignal<String>,
    pub title: RwSignal<String>,
    /// False on the server and until the page is hydrated.
    pub ready: RwSignal<bool>,
    pub now: RwSignal<i64>,
    /// Changes, at most twice a second, when hooks have run, a chat has got lines or a lost connection is back.
    pub refreshes: RwSignal<u32>,
    /// Changes when this tab has changed what any page may show, as by an import or a delete.
    pub changes: RwSignal<u32>,
    /// Whether the import dialog is open.
    pub importing: RwSignal<bool>,
    /// For each collection of the API, the id of a new thing whose save got no answer.
    pub unanswered: StoredValue<BTreeMap<String, String>>,
    pub notices: RwSignal<Vec<Notice>>,
    pub question: RwSignal<Option<Question>>,
    /// The editors that may hold unsaved work.
    pub editors: StoredValue<Vec<Signal<bool>>>,
    /// Returns the digest of the picture of the character with an id. Reactive.
    pub picture_digest: StoredValue<Option<Callback<String, Option<String>>>>,
    /// Returns the label of the variable with a name, on a page that has loaded the characters. Reactive.
    pub variable_label: StoredValue<Option<Callback<String, String>>>,
    /// Counts the pages shown.
    pub page: StoredValue<u32>,
}

thread_local! {
    // Not a context, because tasks and timers have no reactive owner. The server renders without awaiting, so one
    // rendering has the thread to itself.
    static TAB: Cell<Option<Tab>> = const { Cell::new(None) };
}

pub fn tab() -> Tab {
    TAB.get().unwrap_or_else(|| Tab::open(Seed::from_document()))
}

impl Seed {
    fn from_document() -> Self {
        let json = document().get_element_by_id("seed").and_then(|script| script.text_content());
        json.and_then(|json| crate::wire::parse(&json).ok()).unwrap_or_default()
    }
}

impl Tab {
    pub fn open(seed: Seed) -> Self {
        crate::i18n::set_lang(seed.lang);
        let tab = Self {
            wanted: StoredValue::default(),
            url: RwSignal::new(seed.url.clone()),
            opened: RwSignal::new(seed.url.split('?').next().unwrap_or_default().into()),
            title: RwSignal::new("Cuecard".into()),
            ready: RwSignal::new(false),
            now: RwSignal::new(seed.now),
            refreshes: RwSignal::new(0),
            changes: RwSignal::new(0),
            importing: RwSignal::new(false),
            unanswered: StoredValue::default(),
            notices: RwSignal::default(),
            question: RwSignal::new(None),
            editors: StoredValue::default(),
            picture_digest: StoredValue::new(None),
            variable_label: StoredValue::new(None),
            page: StoredValue::new(0),
            seed: StoredValue::new(seed),
        };
        TAB.set(Some(tab));
        tab
    }
}

/// Runs a task in the browser until it ends or the page is left, so that it never meets a page's disposed signals.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    fn start(mut task: std::pin::Pin<Box<dyn Future<Output = ()>>>) {
        let page = tab().page.get_value();
        leptos::task::spawn_local(std::future::poll_fn(move |context| {
            if tab().page.get_value() == page { task.as_mut().poll(context) } else { Poll::Ready(()) }
        }));
    }
    start(Box::pin(task));
}

/// Has every live load fetch again.
pub fn refresh() {
    tab().refreshes.update(|refreshes| *refreshes = refreshes.wrapping_add(1));
}

/// Has every load fetch again, live or not.
pub fn reload_all() {
    tab().changes.update(|changes| *changes = changes.wrapping_add(1));
}

/// Keeps a preference in a cookie, where the server can see it too.
pub fn remember(name: &str, value: &str) {
    let cookie = format!("cuecard_{name}={value}; path=/; max-age=31536000; samesite=lax");
    _ = document().unchecked_into::<web_sys::HtmlDocument>().set_cookie(&cookie);
}
