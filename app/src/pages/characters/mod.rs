//! The Characters pages: the list, a character's profile, users and chat, one user's state, and world books.

mod book;
mod directory;
mod game;
mod habits;
mod ledger;
mod memories;
mod opening;
mod person;
mod profile;
mod share;
mod standing;
mod state;
mod talk;
mod users;

pub use {book::page as book, directory::page as list, person::page as person, users::state_href};

use crate::{
    form::{Form, items, once_loaded, words},
    pages::filters::page_start,
    prelude::*,
    things,
};
use cuecard::api::ThingKind;

fn href(id: &str) -> String {
    format!("/characters/{}", api::encode(id))
}

fn book_href(id: &str) -> String {
    format!("/characters/world-books/{}", api::encode(id))
}

/// The item with this id in a list that the API answered, or null.
fn find(list: Load<Value>, plural: &str, id: &str) -> Value {
    list.get().and_then(|list| items(&list[plural]).iter().find(|item| item["id"] == id).cloned()).unwrap_or_default()
}

/// The name of a stored thing, or else its id.
fn name_of(thing: &Value, id: &str) -> String {
    thing["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(id).into()
}

/// One character, as its tabs see it.
#[derive(Clone, Copy)]
struct Subject {
    id: StoredValue<String>,
    all: Load<Value>,
    /// Null where there is none, which is allowed.
    profile: Memo<Value>,
}

impl Subject {
    fn new(id: String) -> Self {
        let (id, all) = (StoredValue::new(id), load::<Value>(|| "/api/characters".into()));
        Self { id, all, profile: Memo::new(move |_| find(all, "characters", &id.get_value())) }
    }

    fn name(self) -> String {
        self.profile.with(|profile| name_of(profile, &self.id.get_value()))
    }
}

pub fn detail(id: String) -> AnyView {
    let subject = Subject::new(id);
    // These outlive a change of tab, and so does what was typed into them.
    let (form, talk) = (Form::new(move || subject.profile.get()), talk::Talk::new(subject));
    let section = router::query("tab");
    let body = move || {
        let section = section.get();
        untrack(|| match section.as_str() {
            "game" => game::tab(subject, form),
            "users" => users::tab(subject),
            "chat" => talk.tab(),
            _ => profile::tab(subject, form),
        })
    };
    // Only a new name redraws the header, which holds a dialog.
    let name = Memo::new(move |_| subject.name());
    let header = move || {
        let id = subject.id.get_value();
        view! { <Header title=name.get() text=format!("ID {id}") back=(tr("Characters", "角色"), "/characters")>{untrack(|| share::button(subject))}</Header> }
            .into_any()
    };
    view! {
        {dynamic(header)}
        {tabs("tab", &[("", tr("Profile", "人设")), ("game", tr("Game", "游戏")), ("users", tr("Users", "用户")), ("chat", tr("Chat", "聊天"))])}
        {once_loaded(subject.all, move || dynamic(body))}
    }
    .into_any()
}

/// Previous and Next under a list that shows `size` of `total` rows from `offset` on. Nothing if they all fit.
fn pager(offset: RwSignal<usize>, size: usize, total: usize) -> AnyView {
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
fn cursor_pager(cursor: RwSignal<String>, next: Option<i64>) -> AnyView {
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
fn search_box(label: &'static str, typed: RwSignal<String>, offset: RwSignal<usize>) -> AnyView {
    let value = Bind::new(move || typed.get(), move |text| _ = (typed.set(text), offset.set(0)));
    view! { <TextInput label placeholder=label kind="search" class="finder" bare=true value /> }.into_any()
}

/// Whether one of these fields, or of the words listed in them, holds what was typed.
fn matches(thing: &Value, fields: &[&str], typed: &str) -> bool {
    let typed = typed.trim().to_lowercase();
    let holds = |value: &Value| words(value).to_lowercase().contains(&typed);
    typed.is_empty() || fields.iter().any(|field| holds(&thing[field]) || items(&thing[field]).iter().any(holds))
}

fn nothing_found() -> AnyView {
    view! { <Empty icon=icons::SEARCH title=tr("Nothing matches your search", "没有符合搜索的结果") /> }.into_any()
}

/// Asks, deletes a stored thing, and leaves its page for `after`.
fn delete_button(
    kind: ThingKind,
    form: Form,
    label: &'static str,
    consequence: &'static str,
    after: &'static str,
) -> AnyView {
    let delete = move || {
        let [id, name] = ["/id", "/name"].map(|path| words(&form.get(path)));
        spawn(async move {
            if things::delete(kind, &id, &name, consequence).await {
                router::go(after);
            }
        });
    };
    view! { <Button class="danger" icon=icons::TRASH label on_click=delete /> }.into_any()
}
