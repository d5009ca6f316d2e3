//! Search boxes and pagers for the lists on the Characters pages.

use crate::{
    form::{items, words},
    pages::filters::page_start,
    prelude::*,
};

/// Previous and Next under a list that shows `size` of `total` rows from `offset` on. Nothing if they all fit.
pub fn pager(offset: RwSignal<usize>, size: usize, total: usize) -> AnyView {
    let from = page_start(offset.get_untracked(), size, total);
    if from == 0 && total <= size {
        return ().into_any();
    }
    let (first, last) = ((from + 1).min(total), (from + size).min(total));
    view! {
        <div class="row paging">
            {note("help grow", trf!("{first}–{last} of {total}", "第 {first}–{last} 条，共 {total} 条"))}
            <Button class="small" label=tr("Previous", "上一页") repeats=true disabled=from == 0 on_click=move || offset.set(from.saturating_sub(size)) />
            <Button class="small" label=tr("Next", "下一页") repeats=true disabled=last == total on_click=move || offset.set(from + size) />
        </div>
    }
    .into_any()
}

/// Newest and Older under a list that is paged by a cursor.
pub fn cursor_pager(cursor: RwSignal<String>, next: Option<i64>) -> AnyView {
    let (newest, oldest) = (cursor.with_untracked(String::is_empty), next.is_none());
    if newest && oldest {
        return ().into_any();
    }
    view! {
        <div class="row paging">
            <Button class="small" label=tr("Newest", "最新") disabled=newest on_click=move || cursor.set(String::new()) />
            <Button class="small" label=tr("Older", "更早") disabled=oldest on_click=move || cursor.set(next.unwrap_or_default().to_string()) />
        </div>
    }
    .into_any()
}

/// A search box. Typing in it goes back to the first page.
pub fn search_box(label: &'static str, typed: RwSignal<String>, offset: RwSignal<usize>) -> AnyView {
    let value = Bind::new(move || typed.get(), move |text| _ = (typed.set(text), offset.set(0)));
    view! { <TextInput label placeholder=label kind="search" class="finder" bare=true value /> }.into_any()
}

/// Whether one of these fields, or of the words listed in them, holds what was typed.
pub fn matches(thing: &Value, fields: &[&str], typed: &str) -> bool {
    let typed = typed.trim().to_lowercase();
    let holds = |value: &Value| words(value).to_lowercase().contains(&typed);
    typed.is_empty() || fields.iter().any(|field| holds(&thing[field]) || items(&thing[field]).iter().any(holds))
}

pub fn nothing_found() -> AnyView {
    view! { <Empty icon=icons::SEARCH title=tr("Nothing matches your search", "没有符合搜索的结果") /> }.into_any()
}
