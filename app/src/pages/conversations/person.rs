//! The side panel of a chat: the user's state, their memories, and today's cost.

use super::{ChatId, Directory};
use crate::{
    chat::{self, initial, rounded},
    i18n::count,
    pages::{
        characters::state_href,
        erase::{clear_chat, erase_user},
    },
    prelude::*,
    runs, usage,
};
use cuecard::{
    api::{MemoryList, StateAnswer, Transcript, UsageList},
    model::Stat,
};

/// How many memories the panel shows. The user's state page has them all.
const MEMORIES_SHOWN: &str = "5";

#[derive(Clone, Default, PartialEq)]
pub struct Person {
    /// Empty for someone who is known only by the conversation.
    id: String,
    pub name: String,
}

/// Who takes part in a chat. A group has several users and characters, of which the panel shows one pair.
#[derive(Clone, Copy)]
pub struct People {
    chat: StoredValue<ChatId>,
    users: Memo<Vec<Person>>,
    characters: Memo<Vec<String>>,
    wanted_user: RwSignal<String>,
    wanted_character: RwSignal<String>,
    pub chosen: Memo<Option<Person>>,
    character: Memo<String>,
}

impl People {
    pub fn new(id: ChatId, transcript: Load<Transcript>) -> Self {
        let chat = StoredValue::new(id);
        let users = Memo::new(move |_| users_in(&chat.get_value(), &transcript.get().unwrap_or_default()));
        let characters = Memo::new(move |_| characters_in(&chat.get_value(), &transcript.get().unwrap_or_default()));
        let (wanted_user, wanted_character) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
        let chosen = Memo::new(move |_| {
            let users = users.read();
            users.iter().find(|user| user.id == *wanted_user.read()).or(users.first()).cloned()
        });
        let character = Memo::new(move |_| {
            let characters = characters.read();
            let wanted = characters.iter().find(|id| **id == *wanted_character.read());
            wanted.or(characters.first()).cloned().unwrap_or_default()
        });
        Self { chat, users, characters, wanted_user, wanted_character, chosen, character }
    }

    pub fn pane(self, directory: Directory) -> AnyView {
        let pair =
            Memo::new(move |_| Some((self.character.get(), self.chosen.get()?.id)).filter(|pair| !pair.0.is_empty()));
        let details = move || {
            let conversation = self.chat.get_value().conversation_id;
            pair.get().map(|(character, user)| untrack(|| details(&character, &user, &conversation))).into_any()
        };
        view! {
            <section class="card side-pane person-pane" tabindex="0" aria-label=tr("Person", "用户")>
                {dynamic(move || self.heading())}
                {dynamic(move || self.choosers(directory))}
                {dynamic(details)}
                {self.buttons()}
            </section>
        }
        .into_any()
    }

    fn label(self, person: &Person) -> String {
        chat::user_label(&person.name, &person.id, &self.chat.get_value().conversation_id)
    }

    fn heading(self) -> AnyView {
        let Some(person) = self.chosen.get() else { return ().into_any() };
        let name = self.label(&person);
        let id = note("help clip", if person.id == name { "" } else { &person.id });
        view! { <div class="verdict">{initial(&name)}<div class="grow"><h2 class="clip">{name.clone()}</h2>{id}</div></div> }.into_any()
    }

    fn choosers(self, directory: Directory) -> AnyView {
        let users: Vec<_> = self.users.read().iter().map(|user| (user.id.clone(), self.label(user))).collect();
        let characters: Vec<_> =
            self.characters.read().iter().map(|id| (id.clone(), directory.character(id))).collect();
        let chooser = |label: &'static str, options: Vec<(String, String)>, value: Bind<String>| {
            let is_needed = options.len() > 1;
            is_needed.then(|| untrack(|| view! { <Select label options value /> }))
        };
        let user = Bind::new(move || self.chosen.get().unwrap_or_default().id, move |id| self.wanted_user.set(id));
        let character = Bind::new(move || self.character.get(), move |id| self.wanted_character.set(id));
        [
            chooser(tr("Participant", "参与者"), users, user),
            chooser(tr("As seen by", "在谁眼中"), characters, character),
        ]
        .into_any()
    }

    fn buttons(self) -> AnyView {
        let back_to_list = || {
            router::replace(&untrack(|| ChatId::default().href()));
            refresh();
        };
        let clear = move || {
            let path = self.chat.get_value().messages_path();
            spawn(async move { _ = clear_chat(&path).await.then(back_to_list) });
        };
        let erase = move || {
            let (person, conversation) = (self.chosen.get().unwrap_or_default(), self.chat.get_value().conversation_id);
            spawn(async move { _ = erase_user(&person.name, &person.id, &conversation).await.then(back_to_list) });
        };
        let nobody = Signal::derive(move || self.chosen.with(Option::is_none));
        view! {
            <div class="part">
                <div class="row">
                    <Button class="small" label=tr("Clear chat", "清空聊天") on_click=clear />
                    <Button class="small danger" icon=icons::TRASH label=tr("Erase user", "抹除用户") disabled=nobody on_click=erase />
                </div>
            </div>
        }
        .into_any()
    }
}

/// The users in the order in which they first speak, each under their latest name.
fn users_in(chat: &ChatId, transcript: &Transcript) -> Vec<Person> {
    let own = (!chat.is_group()).then(|| Person { id: chat.user_id.clone(), name: String::new() });
    let mut users: Vec<Person> = own.into_iter().collect();
    for line in transcript.messages.iter().filter(|line| line.role == "user") {
        match users.iter_mut().find(|user| user.id == line.user_id) {
            Some(user) if !line.user_name.is_empty() => user.name.clone_from(&line.user_name),
            // In a group, a line with no user id belongs to nobody in particular.
            None if !line.user_id.is_empty() => {
                users.push(Person { id: line.user_id.clone(), name: line.user_name.clone() })
            }
            _ => {}
        }
    }
    users
}

fn characters_in(chat: &ChatId, transcript: &Transcript) -> Vec<String> {
    let speakers = transcript.messages.iter().filter(|line| line.role == "assistant").map(|line| &line.character_id);
    let mut characters: Vec<String> = Vec::new();
    for id in [&chat.character_id].into_iter().chain(speakers) {
        if !id.is_empty() && !characters.contains(id) {
            characters.push(id.clone());
        }
    }
    characters
}

fn details(character: &str, user: &str, conversation: &str) -> AnyView {
    let whose = [("character_id", character), ("user_id", user), ("conversation_id", conversation)];
    let state_path = api::url("/api/state", &whose);
    let memories_path = api::url(&api::url("/api/memories", &whose), &[("limit", MEMORIES_SHOWN)]);
    let state = load::<StateAnswer>(move || state_path.clone()).live();
    let memories = load::<MemoryList>(move || memories_path.clone()).live();
    let edit = view! { <a class="link help" href=state_href(character, user, conversation)>{tr("Edit state and memories", "编辑状态和记忆")}</a> };
    // Usage is counted by user id.
    let today = (!user.is_empty()).then(|| chat::part(tr("Today", "今天"), today(character, user)));
    view! {
        {chat::part(tr("State", "状态"), state.view(gauges))}
        {chat::part(tr("Memories", "记忆"), (memories.view(latest_memories), edit).into_any())}
        {today}
    }
    .into_any()
}

fn gauges(answer: &StateAnswer) -> AnyView {
    let state = &answer.state;
    let gauge = |&stat: &Stat| {
        let style = format!("--share:{}%", number(state.get(stat) / stat.max() * 100.0));
        view! { <div style=style><dt>{runs::field_label(stat.key())}</dt><dd><i />{rounded(state.get(stat))}</dd></div> }
    };
    let fact =
        |name: String, value: String| view! { <div><dt class="clip">{name}</dt><dd class="clip">{value}</dd></div> };
    let tier = |(field, name): (&String, &String)| {
        let field = runs::field_label(field);
        fact(trf!("{field} tier", "{field}等级"), name.clone())
    };
    view! {
        <dl class="standing">
            {fact(runs::field_label("mood"), runs::value_text("mood", &state.mood.as_str().into()))}
            {answer.tiers.iter().map(tier).collect_view()}
            {answer.muted_until.map(|until| fact(runs::field_label("mute"), time::stamp(until)))}
            {Stat::ALL.iter().map(gauge).collect_view()}
            {state.vars.iter().map(|(name, value)| fact(runs::variable_label(name), runs::value_text("", value))).collect_view()}
        </dl>
    }
    .into_any()
}

fn latest_memories(list: &MemoryList) -> AnyView {
    if list.memories.is_empty() {
        return note("muted", tr("Nothing is remembered yet.", "还没有记忆。"));
    }
    let rows = list.memories.iter().map(|memory| view! { <li>{cuecard::text::clip(&memory.content, 140)}</li> });
    let more = list.total.saturating_sub(list.memories.len() as u64);
    let more = (more > 0).then(|| note("help", trf!("and {more} more", "还有 {more} 条")));
    view! { <ul class="remembered">{rows.collect_view()}</ul>{more} }.into_any()
}

fn today(character: &str, user: &str) -> AnyView {
    let path = api::url("/api/usage?by=day&days=1", &[("character_id", character), ("user_id", user)]);
    load::<UsageList>(move || path.clone()).live().view(|list| {
        let total = usage::total(&list.rows);
        if total.calls == 0 {
            return note("muted", tr("No call to a model.", "还没有调用模型。"));
        }
        note(
            "",
            format!("{} · {}", count(total.calls, "model call", "model calls", "次模型调用"), usage::sentence(&total)),
        )
    })
}
