//! The part of a stored chat that is on screen: its latest lines, and earlier ones when they are asked for.

use crate::prelude::*;
use serde::de::DeserializeOwned;

const PAGE: u32 = 100;
/// Every new line refetches all that is shown. Beyond this many lines, loading earlier ones drops the later ones.
const MOST_SHOWN: u32 = 500;

#[derive(Clone, Copy, PartialEq)]
struct Window {
    /// The cursor at which the shown lines end. `None` means the end of the chat.
    cursor: Option<i64>,
    size: u32,
}

const LATEST: Window = Window { cursor: None, size: PAGE };

pub struct History<T> {
    pub load: Load<T>,
    window: RwSignal<Window>,
    /// The cursor of the lines before those shown, if there are any.
    earlier: Memo<Option<i64>>,
}

impl<T> Copy for History<T> {}

impl<T> Clone for History<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> History<T> {
    /// Follows the chat at `path`, live. An empty path loads nothing.
    pub fn new(path: Memo<String>, next_cursor: fn(&T) -> Option<i64>) -> Self {
        let window = RwSignal::new(LATEST);
        Effect::watch(move || path.get(), move |_, _, _| window.set(LATEST), false);
        let load = load::<T>(move || paged(&path.get(), window.get())).live();
        Self { load, window, earlier: Memo::new(move |_| next_cursor(&*load.get()?)) }
    }

    /// Whether the end of the chat is in view. Reactive.
    pub fn is_at_latest(self) -> bool {
        self.window.get().cursor.is_none()
    }

    /// Whether the start of the chat is in view. Reactive.
    pub fn is_at_start(self) -> bool {
        self.earlier.get().is_none()
    }

    pub fn show_latest(self) {
        if !untrack(|| self.is_at_latest()) {
            self.window.set(LATEST);
        }
    }

    /// The button that loads earlier lines, shown above the transcript.
    pub fn earlier_button(self) -> AnyView {
        earlier_button(self.window, self.earlier)
    }

    /// The button that returns to the latest lines, shown below the transcript.
    pub fn latest_button(self) -> AnyView {
        latest_button(self.window)
    }
}

fn paged(path: &str, window: Window) -> String {
    if path.is_empty() {
        return String::new();
    }
    let cursor = window.cursor.map(|cursor| cursor.to_string()).unwrap_or_default();
    api::url(path, &[("limit", &window.size.to_string()), ("cursor", &cursor)])
}

fn earlier_button(window: RwSignal<Window>, earlier: Memo<Option<i64>>) -> AnyView {
    let go_back = move || {
        let Window { cursor, size } = window.get();
        let grown = Window { cursor, size: size + PAGE };
        window.set(if size < MOST_SHOWN { grown } else { Window { cursor: earlier.get(), size: PAGE } });
    };
    let button = move || {
        view! { <Button class="small more" label=tr("Earlier lines", "更早的消息") on_click=go_back /> }.into_any()
    };
    when(move || earlier.get().is_some(), button)
}

fn latest_button(window: RwSignal<Window>) -> AnyView {
    let label = tr("Back to the latest lines", "回到最新的消息");
    let button = move || view! { <Button class="small more" label on_click=move || window.set(LATEST) /> }.into_any();
    when(move || window.get().cursor.is_some(), button)
}
