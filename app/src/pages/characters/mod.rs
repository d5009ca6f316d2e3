//! The Characters pages: the list, a character's profile, users and chat, one user's state, and world books.

mod book;
mod directory;
mod game;
mod greetings;
mod habits;
mod ledger;
mod lists;
mod memories;
mod owner;
mod person;
mod picture;
mod profile;
mod progress;
mod share;
mod state;
mod talk;
mod users;

pub use {book::page as book, directory::page as list, person::page as person, users::state_href};

use crate::{
    form::{Form, items, once_loaded, words},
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

/// The character that the page is about, shared by its tabs.
#[derive(Clone, Copy)]
struct OpenCharacter {
    id: StoredValue<String>,
    all: Load<Value>,
    /// Null if the character has no profile, as when only events have named it.
    profile: Memo<Value>,
}

impl OpenCharacter {
    fn new(id: String) -> Self {
        let (id, all) = (StoredValue::new(id), load::<Value>(|| "/api/characters".into()));
        Self { id, all, profile: Memo::new(move |_| find(all, "characters", &id.get_value())) }
    }

    fn name(self) -> String {
        self.profile.with(|profile| name_of(profile, &self.id.get_value()))
    }
}

pub fn detail(id: String) -> AnyView {
    let subject = OpenCharacter::new(id);
    // Created here, so that what was typed survives a change of tab.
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
