//! The filters and the pager of a long list. Both live in the URL.

use crate::{prelude::*, rule::Source};
use cuecard::catalog::Thing;

/// One value of the query. Changing it goes back to the first page.
#[derive(Clone, Copy)]
pub struct Filter(Bind<String>);

impl Filter {
    pub fn new(key: &'static str) -> Self {
        let value = router::query(key);
        Self(Bind::new(move || value.get(), move |value: String| router::set_query(&[(key, &value), ("page", "")])))
    }

    /// Reactive.
    pub fn get(self) -> String {
        self.0.get()
    }

    /// A box that takes effect once the typing pauses.
    pub fn search(self, label: &'static str) -> AnyView {
        let typed = RwSignal::new(untrack(|| self.get()));
        let still = time::settled(typed.into(), 200);
        Effect::watch(move || still.get(), move |text, _, _| self.0.set(text.clone()), false);
        // The URL can also change by a link or the back button.
        Effect::watch(
            move || self.get(),
            move |text, _, _| _ = (*text != still.get_untracked()).then(|| typed.set(text.clone())),
            false,
        );
        view! { <TextInput label value=typed placeholder=label kind="search" class="search" bare=true /> }.into_any()
    }

    pub fn select(self, label: &'static str, any: &str, choices: Vec<(String, String)>) -> AnyView {
        let choices = choices.into_iter().map(|(value, label)| (value, capital(&label)));
        let options: Vec<_> = options(&[("", any)]).into_iter().chain(choices).collect();
        view! { <Select label value=self.0 options bare=true /> }.into_any()
    }

    pub fn picker(self, label: &'static str, any: &'static str, items: Signal<Vec<Item>>) -> AnyView {
        self.searched(label, any, items, RwSignal::default())
    }

    /// A choice among the things of one kind that the server knows of.
    pub fn thing(self, label: &'static str, any: &'static str, thing: Thing) -> AnyView {
        let source = Source::of(thing);
        self.searched(label, any, Signal::derive(move || source.items()), source.typed)
    }

    fn searched(
        self,
        label: &'static str,
        any: &'static str,
        items: Signal<Vec<Item>>,
        typed: RwSignal<String>,
    ) -> AnyView {
        let items = Signal::derive(move || [Item::new("", any)].into_iter().chain(items.get()).collect::<Vec<_>>());
        view! { <Picker label value=self.0 items typed custom=true bare=true /> }.into_any()
    }
}

/// `all` is the list without its filters.
pub fn no_match(all: &'static str) -> AnyView {
    view! {
        <Empty icon=icons::SEARCH title=tr("Nothing matches", "没有符合条件的内容")>
            <a class="button" href=all>{tr("Clear the filters", "清除筛选")}</a>
        </Empty>
    }
    .into_any()
}

/// Clamps `offset` to the start of the last page, for when deletions have shortened the list.
pub fn page_start(offset: usize, size: usize, total: usize) -> usize {
    offset.min(total.saturating_sub(1) / size * size)
}

/// A button's label, and the URL of its page if there is one.
type PageLink = (&'static str, Signal<Option<String>>);

pub fn pager(position: Signal<String>, back: PageLink, forward: PageLink) -> AnyView {
    let button = |(label, href): PageLink| {
        let go = move || {
            _ = href.get().map(|href| router::go(&href));
            window().scroll_to_with_x_and_y(0.0, 0.0);
        };
        view! { <Button label repeats=true disabled=Signal::derive(move || href.read().is_none()) on_click=go /> }
            .into_any()
    };
    view! {
        <div class="row">
            <span class="help grow" role="status">{position}</span>
            {when(move || back.1.read().is_some() || forward.1.read().is_some(), move || [button(back), button(forward)].into_any())}
        </div>
    }
    .into_any()
}

/// Paging by cursor. The URL holds the cursors of all pages so far, joined by dots, so that "Newer" can go back.
#[derive(Clone, Copy)]
pub struct CursorPages(Memo<String>);

impl CursorPages {
    pub fn new() -> Self {
        Self(router::query("page"))
    }

    /// The API's path for the current page. Reactive.
    pub fn path(self, path: &str, filters: &[(&'static str, Filter)]) -> String {
        let cursors = self.0.get();
        let page = api::url(path, &[("limit", "50"), ("cursor", cursors.rsplit('.').next().unwrap_or_default())]);
        filters.iter().fold(page, |url, (key, filter)| api::url(&url, &[(key, &filter.get())]))
    }

    pub fn pager(self, next: Signal<Option<i64>>) -> AnyView {
        let link = |cursors: &str| router::with_query(&[("page", cursors.trim_start_matches('.'))]);
        let newer = move || {
            self.0.with(|cursors| {
                (!cursors.is_empty()).then(|| link(cursors.rsplit_once('.').map_or("", |(rest, _)| rest)))
            })
        };
        let older = move || next.get().map(|cursor| link(&format!("{}.{cursor}", self.0.get())));
        pager(
            Signal::default(),
            (tr("Newer", "较新"), Signal::derive(newer)),
            (tr("Older", "更早"), Signal::derive(older)),
        )
    }
}
