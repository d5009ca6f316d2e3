//! The Chat tab as it is drawn: the lines, the message under way, and the turn's timeline beside them.

use super::{Pending, Talk, conversation_of};
use crate::{
    chat::{self, Composer, Speaker, Thread, USER, bubble, said},
    form::alert,
    pages::characters::state_href,
    prelude::*,
};

impl Talk {
    fn character_says(self, body: AnyView, aside: AnyView) -> AnyView {
        bubble(Speaker::Character(&self.subject.id.get_value(), &self.subject.name()), body, aside)
    }

    fn greeting(self) -> AnyView {
        let (list, number) = (self.greetings.get().unwrap_or_default(), self.greeting_number());
        let (text, total) =
            (list.greetings.get(number as usize).map_or("", String::as_str), list.greetings.len() as u32);
        let is_shown = (!text.is_empty() || total > 1) && self.history.is_at_start();
        is_shown.then(|| self.character_says(said(text), ().into_any())).into_any()
    }

    /// Pages through the greetings while the chat is empty. It is drawn separately, so that it keeps the focus.
    fn greeting_switcher(self) -> AnyView {
        let total = move || self.greetings.get().map_or(0, |list| list.greetings.len() as u32).max(1);
        let step = move |by: u32| self.chosen_greeting.set(Some((self.greeting_number() + by) % total()));
        let switcher = move || {
            view! {
                <div class="alternates" role="group" aria-label=tr("Greetings", "开场白")>
                    <Button class="ghost square small" icon=icons::LEFT label=tr("Previous greeting", "上一个开场白") repeats=true on_click=move || step(total() - 1) />
                    {dynamic(move || note("", format!("{}/{}", self.greeting_number() + 1, total())))}
                    <Button class="ghost square small" icon=icons::RIGHT label=tr("Next greeting", "下一个开场白") repeats=true on_click=move || step(1) />
                </div>
            }
            .into_any()
        };
        when(move || total() > 1 && self.exchanges.with(Vec::is_empty) && self.pending.with(Option::is_none), switcher)
    }

    /// The pending message, and under it the model's words, a box for the user's, or a button to try again.
    fn pending_lines(self, pending: Pending) -> AnyView {
        let message = bubble(Speaker::User(tr("You", "你")), said(&pending.message), ().into_any());
        let reply = move || {
            let name = self.subject.name();
            if self.open_turn.with(|turn| !turn.is_empty()) {
                let typing = view! {
                    <Composer label=trf!("Type {name}'s reply", "输入{name}的回复") action=tr("Finish the turn", "完成本轮")
                        text=self.typed busy=self.busy on_send=Callback::new(move |()| self.finish_by_hand()) />
                };
                self.character_says(typing.into_any(), ().into_any())
            } else if !self.busy.get() {
                let pending = pending.clone();
                let again = move || self.answer(pending.clone());
                view! { <Button class="ghost small" icon=icons::REFRESH label=tr("Try again", "重试") on_click=again /> }.into_any()
            } else if self.by_hand.get() {
                ().into_any()
            } else {
                self.character_says(self.stream.bubble(), self.stream.stop_button())
            }
        };
        (message, dynamic(reply)).into_any()
    }

    fn lines(self) -> AnyView {
        let latest_turn = Memo::new(move |_| {
            let turn = self.latest()?.turn()?.clone();
            (!turn.message_id.is_empty()).then_some(turn.turn_id)
        });
        let regenerate = move || {
            let label = tr("Regenerate", "重新生成");
            view! { <Button class="ghost small" icon=icons::REFRESH label on_click=move || _ = self.regenerate() /> }
                .into_any()
        };
        let actions = move |turn_id: String| when(move || latest_turn.read().as_ref() == Some(&turn_id), regenerate);
        let thread = Thread {
            name_of: Callback::new(move |_| self.subject.name()),
            is_group: false,
            explained: Some(self.shown_turn),
            actions: Some(Callback::new(actions)),
        };
        [
            self.history.earlier_button(),
            dynamic(move || self.greeting()),
            self.greeting_switcher(),
            self.history.load.placeholder(),
            thread.view(self.exchanges),
            self.history.latest_button(),
            dynamic(move || self.pending.get().map(|pending| self.pending_lines(pending)).into_any()),
            dynamic(move || alert(self.failure.get())),
        ]
        .into_any()
    }

    pub fn tab(self) -> AnyView {
        // The URL keeps who is chatting, so that a reload shows the same transcript.
        Effect::new(move || router::set_query(&[("as", &self.chat_as.get())]));
        let switch_user = move |typed: String| {
            self.abandon();
            self.chat_as.set(typed);
        };
        let state = move || {
            let user = self.user.get();
            state_href(&self.subject.id.get_value(), &user, &conversation_of(&user))
        };
        let (name, label) = (self.subject.name(), tr("Chat as", "以此身份"));
        view! {
            <div class="talk">
                <section class="card chat-pane" aria-label=tr("Chat", "聊天")>
                    <header>
                        <fieldset class="chat-as" disabled=self.busy>
                            <span aria-hidden="true">{label}</span>
                            <TextInput label bare=true placeholder=USER value=Bind::new(move || self.chat_as.get(), switch_user) />
                        </fieldset>
                        <a class="button ghost small" href=state>{icon(icons::SLIDERS)}{tr("State", "状态")}</a>
                        <Button class="ghost small" icon=icons::TRASH label=tr("Clear", "清空") disabled=self.busy on_click=move || self.clear() />
                    </header>
                    {chat::no_model_notice(self.by_hand)}
                    {chat::transcript(self.lines())}
                    <Composer label=trf!("Message {name}", "对{name}说点什么") action=tr("Send", "发送") text=self.message
                        busy=Signal::derive(move || self.is_blocked()) on_send=Callback::new(move |()| self.send()) />
                </section>
                {self.turn_pane()}
            </div>
        }
        .into_any()
    }

    fn turn_pane(self) -> AnyView {
        let idle = || {
            let text = tr(
                "Send a message, or choose “Why” under a reply, to see each checkpoint, the hooks that fired, the prompt and what changed.",
                "发一条消息，或点击回复下方的“为什么”，就能看到每个检查点、触发的钩子、提示词和状态变化。",
            );
            view! { <Empty icon=icons::ACTIVITY title=tr("Behind the reply", "回复的背后") text /> }.into_any()
        };
        let unshown = move || self.shown_turn.with(String::is_empty);
        let turn = (when(unshown, idle), when(move || !unshown(), move || chat::timeline(self.timeline)));
        chat::side_pane(tr("This turn", "本轮"), turn.into_any())
    }
}
