//! What every chat shares: bubbles, stored lines, the composer, streamed replies and a turn's timeline.

mod composer;
mod exchanges;
mod history;
mod lore;
mod pictures;
mod recalled;
mod stream;
mod thread;
mod timeline;

pub use {
    composer::*, exchanges::*, history::*, lore::*, pictures::*, recalled::memory_facts, stream::*, thread::*,
    timeline::*,
};

use crate::prelude::*;

/// The user id under which the admin chats.
pub const USER: &str = "guest";

/// The style that gives a character the same colour everywhere.
pub fn hue(id: &str) -> String {
    format!("--hue:{}", cuecard::text::stable_hash(&[id]) % 12 * 30)
}

/// A character's picture, or else its initial.
pub fn avatar(id: &str, name: &str) -> AnyView {
    disc(id, name, picture(id))
}

/// The avatar of a user or a group. It never shows a picture, even if a character's id equals the name.
pub fn initial(name: &str) -> AnyView {
    disc(name, name, ().into_any())
}

fn disc(id: &str, name: &str, picture: AnyView) -> AnyView {
    let initial: String = name.trim().chars().take(1).flat_map(char::to_uppercase).collect();
    view! { <span class="avatar" style=hue(id) aria-hidden="true" data-initial=initial>{picture}</span> }.into_any()
}

/// Who says a line.
#[derive(Clone, Copy)]
pub enum Speaker<'a> {
    /// The only user of a chat, whose name need not be shown.
    User(&'a str),
    /// One of several users, by name.
    Participant(&'a str),
    Narrator,
    /// The id and the name.
    Character(&'a str, &'a str),
}

/// One line of a chat. `aside` stands beside the speaker's name.
pub fn bubble(speaker: Speaker, body: AnyView, aside: AnyView) -> AnyView {
    let (class, face, name) = match speaker {
        Speaker::User(name) => ("line from-user alone", None, name),
        Speaker::Participant(name) => ("line from-user", None, name),
        Speaker::Narrator => ("line from-narrator", None, tr("Narrator", "旁白")),
        Speaker::Character(id, name) => ("line from-character", Some(avatar(id, name)), name),
    };
    view! {
        <div class=class>
            {face}
            <div class="grow"><div class="byline"><strong>{name.to_owned()}</strong>{aside}</div>{body}</div>
        </div>
    }
    .into_any()
}

pub fn said(text: &str) -> AnyView {
    note("bubble", text)
}

/// The scrolling part of a chat. Its style keeps the latest line in view.
pub fn transcript(lines: AnyView) -> AnyView {
    view! { <div class="transcript" role="log" tabindex="0" aria-label=tr("Conversation", "对话")><div>{lines}</div></div> }
        .into_any()
}

/// The card beside a chat. It scrolls, so the keyboard must be able to reach it.
pub fn side_pane(title: &'static str, body: AnyView) -> AnyView {
    view! {
        <section class="card side-pane" tabindex="0" aria-label=title>
            <header><h2>{title}</h2></header>
            <div class="card-body">{body}</div>
        </section>
    }
    .into_any()
}

/// A titled part of a pane.
pub fn part(title: &'static str, body: AnyView) -> AnyView {
    view! { <div class="part" role="group" aria-label=title><h3>{title}</h3>{body}</div> }.into_any()
}

/// What to call a user, who may be known only by the id of a conversation.
pub fn user_label(name: &str, user_id: &str, conversation_id: &str) -> String {
    let known = [name, user_id, conversation_id].into_iter().find(|label| !label.is_empty());
    known.unwrap_or(tr("Someone", "匿名用户")).into()
}

/// A button that selects `id` for the side pane and focuses the pane, which on a phone is out of view.
pub fn reveal_button(label: String, shown: RwSignal<String>, id: String) -> AnyView {
    let mine = id.clone();
    view! {
        <button type="button" class="button ghost small" aria-pressed=move || shown.with(|shown| *shown == mine).to_string()
            on:click=move |_| { shown.set(id.clone()); focus(".side-pane") }>{label}</button>
    }
    .into_any()
}

/// Tells the user to type the replies while no model is set.
pub fn no_model_notice(by_hand: Memo<bool>) -> AnyView {
    let text = tr(
        "No model is set, so you type the replies. Hooks run all the same. ",
        "还没有设置模型，回复由你来输入，钩子照常运行。",
    );
    let notice = move || {
        view! { <p class="stand-in">{text}<a class="link" href="/models">{tr("Set a model", "设置模型")}</a></p> }
            .into_any()
    };
    when(move || by_hand.get(), notice)
}
