//! A chat with one character, on its stored transcript: sending, regenerating and typing the reply by hand.

mod view;

use super::OpenCharacter;
use crate::{
    chat::{self, Exchange, History, ModelStream, Outcome, USER, Version},
    form::words,
    pages::erase::clear_chat,
    prelude::*,
};
use cuecard::api::{GreetingList, Timeline, Transcript};

/// A message whose turn has not been committed, and so is not in the transcript.
#[derive(Clone, PartialEq)]
struct Pending {
    /// Sending the id of the latest turn again regenerates it, so a retry cannot act twice.
    message_id: String,
    message: String,
    is_regenerate: bool,
}

#[derive(Clone, Copy)]
pub struct Talk {
    subject: OpenCharacter,
    stream: ModelStream,
    by_hand: Memo<bool>,
    /// What is typed into "Chat as".
    chat_as: RwSignal<String>,
    user: Memo<String>,
    /// The path of this user's transcript.
    path: Memo<String>,
    history: History<Transcript>,
    exchanges: Memo<Vec<Exchange>>,
    greetings: Load<GreetingList>,
    /// The number of the greeting that the user has turned to, until the first message is sent.
    chosen_greeting: RwSignal<Option<u32>>,
    pending: RwSignal<Option<Pending>>,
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

fn conversation_of(user: &str) -> String {
    format!("admin-{user}")
}

impl Talk {
    pub fn new(subject: OpenCharacter) -> Self {
        let (stream, shown_turn) = (ModelStream::new(), RwSignal::new(String::new()));
        let chat_as = RwSignal::new(router::query("as").get_untracked());
        let user = Memo::new(move |_| {
            chat_as.with(|typed| if typed.trim().is_empty() { USER } else { typed.trim() }.to_owned())
        });
        let path = Memo::new(move |_| {
            let (character, user) = (subject.id.get_value(), user.get());
            let whose =
                [("character_id", &*character), ("user_id", &user), ("conversation_id", &conversation_of(&user))];
            api::url("/api/messages", &whose)
        });
        let (history, pending) = (chat::load_transcript(path), RwSignal::new(None::<Pending>));
        let exchanges = Memo::new(move |_| {
            // After a change of user, the previous user's lines stay loaded until the new ones arrive.
            let mut lines = history.load.get().unwrap_or_default().messages.clone();
            lines.retain(|line| line.user_id == *user.read());
            let mut exchanges = chat::exchanges(&lines);
            if let Some(pending) = pending.get() {
                let message_id = |exchange: &Exchange| Some(exchange.visible()?.turn()?.message_id.clone());
                exchanges.retain(|exchange| message_id(exchange).as_ref() != Some(&pending.message_id));
            }
            exchanges
        });
        let greetings = load::<GreetingList>(move || {
            let (path, user) =
                (format!("/api/characters/{}/greetings", api::encode(&subject.id.get_value())), user.get());
            let whose = [("user_name", &*user), ("user_id", &user), ("conversation_id", &conversation_of(&user))];
            if subject.profile.with(Value::is_null) { String::new() } else { api::url(&path, &whose) }
        });
        Effect::watch(move || subject.profile.get(), move |_, _, _| greetings.reload(), false);
        let chosen_greeting = RwSignal::new(None);
        Effect::watch(move || user.get(), move |_, _, _| chosen_greeting.set(None), false);
        Self {
            greetings,
            chosen_greeting,
            subject,
            stream,
            by_hand: Memo::new(move |_| stream.lacks_model(&words(&subject.profile.read()["model_id"]))),
            chat_as,
            user,
            path,
            history,
            exchanges,
            pending,
            message: RwSignal::default(),
            typed: RwSignal::default(),
            open_turn: RwSignal::default(),
            busy: RwSignal::new(false),
            failure: RwSignal::default(),
            shown_turn,
            timeline: chat::load_turn(shown_turn.into()),
        }
    }

    /// The number of the greeting that opens this chat. Reactive.
    fn greeting_number(self) -> u32 {
        self.chosen_greeting.get().unwrap_or_else(|| self.greetings.get().map_or(0, |list| list.chosen))
    }

    fn is_blocked(self) -> bool {
        self.busy.get() || self.open_turn.with(|turn| !turn.is_empty())
    }

    fn send(self) {
        let message = self.message.get().trim().into();
        self.message.set(String::new());
        self.answer(Pending { message_id: api::new_id(), message, is_regenerate: false });
    }

    /// The latest turn that the user sees, which alone can be regenerated. Reactive.
    fn latest(self) -> Option<Version> {
        let latest = self.exchanges.read().iter().rev().find_map(Exchange::visible).cloned();
        latest.filter(|_| self.history.is_at_latest() && self.pending.with(Option::is_none))
    }

    fn regenerate(self) -> Option<()> {
        let latest = self.latest()?;
        let message = latest.lines.iter().find(|line| line.role == "user")?.content.clone();
        self.answer(Pending { message_id: latest.turn()?.message_id.clone(), message, is_regenerate: true });
        Some(())
    }

    /// Runs a message's turn. The server supplies the history.
    fn answer(self, pending: Pending) {
        let (id, user) = (self.subject.id.get_value(), self.user.get());
        let mut turn = json!({
            "character_id": id,
            "user_id": user,
            "conversation_id": conversation_of(&user),
            "channel": "web",
            "message_id": pending.message_id,
            "keep_history": true,
            "user_name": user,
            "greeting": self.greeting_number(),
        });
        self.history.show_latest();
        self.pending.set(Some(pending.clone()));
        if self.by_hand.get() {
            turn["message"] = pending.message.into();
            return self.run_step(Box::pin(self.begin_by_hand(turn)));
        }
        // Naming the character as the model makes the gateway supply its profile.
        let has_profile = !self.subject.profile.with(Value::is_null);
        let model = if has_profile { id } else { self.stream.model("").unwrap_or_default().model };
        let messages = json!([{ "role": "user", "content": pending.message }]);
        self.run_step(Box::pin(async move {
            let spoken = self.stream.speak(json!({ "model": model, "messages": messages, "cuecard": turn })).await;
            self.shown_turn.set(spoken.turn_id);
            spoken.outcome
        }));
    }

    async fn begin_by_hand(self, turn: Value) -> Outcome {
        let start = api::post("/api/turns", &turn).await.map_err(|failure| failure.text())?;
        self.shown_turn.set(words(&start["turn_id"]));
        // A turn that a hook blocked is already finished.
        if start["effects"]["blocked"].is_null() {
            self.open_turn.set(words(&start["turn_id"]));
            focus(".line .composer textarea");
        }
        Ok(())
    }

    fn finish_by_hand(self) {
        let path = format!("/api/turns/{}/finish", api::encode(&self.open_turn.get()));
        let body = json!({ "reply": self.typed.get().trim() });
        self.run_step(Box::pin(async move {
            let end = api::post(&path, &body).await;
            // A turn that has expired cannot be finished. The typed reply is kept for the next try.
            if end.as_ref().map_or_else(|failure| matches!(failure.status, 404 | 409 | 410), |_| true) {
                self.history.load.fetch().await;
                self.open_turn.set(String::new());
            }
            end.map_err(|failure| failure.text())?;
            self.typed.set(String::new());
            focus(".chat-pane > .composer textarea");
            Ok(())
        }));
    }

    /// Does one step of a turn. Once the turn is over, the transcript takes the place of the pending message.
    fn run_step(self, step: futures::future::LocalBoxFuture<'static, Outcome>) {
        self.busy.set(true);
        self.failure.set(String::new());
        spawn(async move {
            let outcome = step.await;
            if self.open_turn.with_untracked(String::is_empty) {
                self.history.load.fetch().await;
                // A message that failed stays, to be tried again. A failed regenerate leaves the reply that there was.
                self.pending.update(|pending| _ = pending.take_if(|pending| outcome.is_ok() || pending.is_regenerate));
            }
            self.failure.set(outcome.err().unwrap_or_default());
            self.busy.set(false);
            self.timeline.reload();
        });
    }

    /// Gives up the turn that is under way. Its message goes back into the box, unless another has been typed there.
    fn abandon(self) {
        let unsent = self.pending.try_update(Option::take).flatten().filter(|pending| !pending.is_regenerate);
        if let Some(unsent) = unsent.filter(|_| self.message.with_untracked(String::is_empty)) {
            self.message.set(unsent.message);
        }
        let abandoned = self.open_turn.get_untracked();
        for text in [self.open_turn, self.shown_turn, self.failure] {
            text.set(String::new());
        }
        if !abandoned.is_empty() {
            spawn(async move { _ = api::delete(&format!("/api/turns/{}", api::encode(&abandoned))).await });
        }
    }

    fn clear(self) {
        spawn(async move {
            if clear_chat(&self.path.get_untracked()).await {
                self.abandon();
                self.history.show_latest();
                self.history.load.reload();
            }
        });
    }
}
