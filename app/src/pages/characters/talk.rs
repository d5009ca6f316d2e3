//! A chat with one character, with each turn's timeline beside it.

use super::{Subject, users::state_href};
use crate::{
    chat::{self, Composer, Speaker, USER, Voice, bubble, said},
    form::{alert, items, words},
    prelude::*,
};
use cuecard::api::Timeline;

/// A message and what came of it.
#[derive(Clone, Default, PartialEq)]
struct Exchange {
    /// Sending the same id again regenerates the turn.
    id: String,
    message: String,
    reply: String,
    turn_id: String,
}

#[derive(Clone, Copy)]
pub struct Talk {
    subject: Subject,
    voice: Voice,
    user: RwSignal<String>,
    exchanges: RwSignal<Vec<Exchange>>,
    message: RwSignal<String>,
    /// The reply that the user types in place of a model.
    typed: RwSignal<String>,
    /// The turn that waits for `typed`.
    open_turn: RwSignal<String>,
    busy: RwSignal<bool>,
    failure: RwSignal<String>,
    shown_turn: RwSignal<String>,
    timeline: Load<Timeline>,
}

impl Talk {
    pub fn new(subject: Subject) -> Self {
        let shown_turn = RwSignal::new(String::new());
        let talk = Self {
            subject,
            voice: Voice::new(),
            user: RwSignal::new(USER.into()),
            exchanges: RwSignal::default(),
            message: RwSignal::default(),
            typed: RwSignal::default(),
            open_turn: RwSignal::default(),
            busy: RwSignal::new(false),
            failure: RwSignal::default(),
            shown_turn,
            timeline: chat::load_turn(shown_turn.into()),
        };
        // The server keeps no transcript of a gateway chat, so the tab does.
        let key = move || format!("chat:{}", subject.id.get_value());
        Effect::new(move |restored: Option<()>| {
            let Ok(Some(storage)) = window().session_storage() else { return };
            if restored.is_none() {
                untrack(|| talk.restore(&storage.get_item(&key()).ok().flatten().unwrap_or_default()));
            }
            let rows: Vec<Value> =
                talk.exchanges.get().iter().map(|e| json!([e.id, e.message, e.reply, e.turn_id])).collect();
            _ = storage.set_item(&key(), &json!({ "user": talk.user.get(), "exchanges": rows }).to_string());
        });
        talk
    }

    fn restore(self, json: &str) {
        let Ok(kept) = serde_json::from_str::<Value>(json) else { return };
        let exchange = |row: &Value| Exchange {
            id: words(&row[0]),
            message: words(&row[1]),
            reply: words(&row[2]),
            turn_id: words(&row[3]),
        };
        self.exchanges.set(items(&kept["exchanges"]).iter().map(exchange).collect());
        self.user.set(words(&kept["user"]));
    }

    /// The user's id and the conversation's. Reactive.
    fn who(self) -> (String, String) {
        let user = self.user.with(|user| if user.trim().is_empty() { USER } else { user.trim() }.to_owned());
        (user.clone(), format!("admin-{user}"))
    }

    fn send(self) {
        let exchange =
            Exchange { id: chat::new_id(), message: self.message.get().trim().into(), ..Exchange::default() };
        self.exchanges.update(|exchanges| exchanges.push(exchange));
        self.message.set(String::new());
        self.answer();
    }

    /// Runs the turn of the latest message, for the first time or again.
    fn answer(self) {
        let exchanges = self.exchanges.get();
        let Some((latest, earlier)) = exchanges.split_last() else { return };
        let line = |role: &str, content: &str| json!({ "role": role, "content": content });
        let mut lines = vec![line("assistant", &self.greeting())];
        lines.extend(earlier.iter().flat_map(|e| [line("user", &e.message), line("assistant", &e.reply)]));
        lines.retain(|line| line["content"] != "");
        let (id, (user, conversation)) = (self.subject.id.get_value(), self.who());
        let mut turn = json!({ "character_id": id, "user_id": user, "conversation_id": conversation, "channel": "web", "message_id": latest.id });
        if let Some(model) = self.voice.model() {
            lines.push(line("user", &latest.message));
            // Naming the character as the model makes the gateway supply its profile.
            let model = if self.subject.profile.with(Value::is_null) { model } else { id };
            return self.work(async move {
                let spoken = self.voice.speak(json!({ "model": model, "messages": lines, "cuecard": turn })).await;
                self.shown_turn.set(spoken.turn_id.clone());
                spoken.reply.map(|reply| self.record(spoken.turn_id, reply))
            });
        }
        (turn["message"], turn["history"]) = (latest.message.as_str().into(), lines.into());
        self.work(async move {
            let start = api::post("/api/turns", &turn).await.map_err(|failure| failure.text())?;
            self.shown_turn.set(words(&start["turn_id"]));
            match start["effects"]["blocked"]["reply"].as_str() {
                Some(reply) => self.record(words(&start["turn_id"]), reply.into()),
                None => self.open_turn.set(words(&start["turn_id"])),
            }
            focus(".line .composer textarea");
            Ok(())
        });
    }

    fn finish(self) {
        let (turn_id, reply) = (self.open_turn.get(), self.typed.get());
        self.work(async move {
            let end = api::post(&format!("/api/turns/{turn_id}/finish"), &json!({ "reply": reply.trim() })).await;
            // A turn that has expired cannot be finished. The typed reply is kept for the next try.
            if end.as_ref().map_or_else(|failure| matches!(failure.status, 404 | 409 | 410), |_| true) {
                self.open_turn.set(String::new());
            }
            self.record(turn_id, words(&end.map_err(|failure| failure.text())?["reply"]));
            self.typed.set(String::new());
            focus(".chat-pane > .composer textarea");
            Ok(())
        });
    }

    fn work(self, task: impl Future<Output = Result<(), String>> + 'static) {
        self.busy.set(true);
        self.failure.set(String::new());
        spawn(async move {
            self.failure.set(task.await.err().unwrap_or_default());
            self.busy.set(false);
            self.timeline.reload();
        });
    }

    fn record(self, turn_id: String, reply: String) {
        self.exchanges.update(|exchanges| {
            _ = exchanges.last_mut().map(|latest| (latest.turn_id, latest.reply) = (turn_id, reply))
        });
    }

    /// Clears the transcript. State and memories stay.
    fn clear(self) {
        let abandoned = self.open_turn.get();
        for text in [self.open_turn, self.shown_turn, self.failure] {
            text.set(String::new());
        }
        self.exchanges.set(Vec::new());
        if !abandoned.is_empty() {
            spawn(async move { _ = api::delete(&format!("/api/turns/{abandoned}")).await });
        }
    }

    fn greeting(self) -> String {
        let greeting = self.subject.profile.with(|profile| words(&profile["first_message"]));
        greeting.replace("{{char}}", &self.subject.name()).replace("{{user}}", &self.who().0)
    }

    fn character_says(self, body: AnyView, aside: AnyView) -> AnyView {
        bubble(Speaker::Character(&self.subject.id.get_value(), &self.subject.name()), body, aside)
    }

    fn exchange(self, at: usize) -> AnyView {
        let exchange = Memo::new(move |_| self.exchanges.with(|all| all.get(at).cloned().unwrap_or_default()));
        let latest = Memo::new(move |_| self.exchanges.with(|all| at + 1 == all.len()));
        let waiting = Memo::new(move |_| latest.get() && self.open_turn.with(|turn| !turn.is_empty()));
        let speaking = Memo::new(move |_| latest.get() && self.voice.is_speaking());
        let again = move |label: &'static str| {
            view! { <Button class="ghost small" icon=icons::REFRESH label disabled=self.busy on_click=move || self.answer() /> }.into_any()
        };
        let reply = move || {
            let (Exchange { reply, turn_id, .. }, name) = (exchange.get(), self.subject.name());
            if speaking.get() {
                self.character_says(self.voice.bubble(), self.voice.stop_button())
            } else if waiting.get() {
                let typing = view! {
                    <Composer label=trf!("Type {name}'s reply", "输入{name}的回复") action=tr("Finish the turn", "完成本轮")
                        text=self.typed busy=self.busy on_send=Callback::new(move |()| self.finish()) />
                };
                self.character_says(typing.into_any(), ().into_any())
            } else if turn_id.is_empty() {
                when(move || latest.get() && !self.busy.get(), move || again(tr("Try again", "重试")))
            } else {
                let show = chat::reveal_button(tr("Timeline", "时间线"), self.shown_turn, turn_id);
                let aside = (show, when(move || latest.get(), move || again(tr("Regenerate", "重新生成"))));
                self.character_says(said(&reply), aside.into_any())
            }
        };
        (bubble(Speaker::User, said(&exchange.get_untracked().message), ().into_any()), dynamic(reply)).into_any()
    }

    pub fn tab(self) -> AnyView {
        let name = self.subject.name();
        let greeting = move || {
            Some(self.greeting())
                .filter(|text| !text.is_empty())
                .map(|text| self.character_says(said(&text), ().into_any()))
                .into_any()
        };
        let lines = (
            dynamic(greeting),
            chat::lines(move || self.exchanges.with(Vec::len), move |at| self.exchange(at)),
            dynamic(move || alert(self.failure.get())),
        );
        let state = move || {
            let (user, conversation) = self.who();
            state_href(&self.subject.id.get_value(), &user, &conversation)
        };
        let held = Signal::derive(move || self.busy.get() || self.open_turn.with(|turn| !turn.is_empty()));
        let idle = || {
            let text = tr(
                "Send a message to see each checkpoint, the hooks that fired, the prompt and what changed.",
                "发一条消息，就能看到每个检查点、触发的钩子、提示词和状态变化。",
            );
            view! { <Empty icon=icons::ACTIVITY title=tr("Behind the reply", "回复的背后") text /> }.into_any()
        };
        let unshown = move || self.shown_turn.with(String::is_empty);
        let turn = (when(unshown, idle), when(move || !unshown(), move || chat::timeline(self.timeline)));
        view! {
            <div class="talk">
                <section class="card chat-pane" aria-label=tr("Chat", "聊天")>
                    <header>
                        <label class="chat-as">{tr("Chat as", "以此身份")}<TextInput label=tr("Chat as", "以此身份") bare=true placeholder=USER value=self.user /></label>
                        <a class="button ghost small" href=state>{icon(icons::SLIDERS)}{tr("State", "状态")}</a>
                        <Button class="ghost small" icon=icons::TRASH label=tr("Clear", "清空") disabled=self.busy on_click=move || self.clear() />
                    </header>
                    {chat::no_model_notice(self.voice)}
                    {chat::transcript(lines.into_any())}
                    <Composer label=trf!("Message {name}", "对{name}说点什么") action=tr("Send", "发送") text=self.message busy=held
                        on_send=Callback::new(move |()| self.send()) />
                </section>
                {chat::side_pane(tr("This turn", "本轮"), turn.into_any())}
            </div>
        }
        .into_any()
    }
}
