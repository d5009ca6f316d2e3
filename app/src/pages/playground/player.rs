//! Plays a scene. The server picks speakers, calls the model and stores lines; this reads its stream.

use super::scene::Scene;
use crate::{
    chat::{self, History, ModelStream, Outcome},
    prelude::*,
};
use cuecard::{
    api::{GroupHistory, Part, PlayAnswer, PlayEvent},
    model::{Blocked, ExecutionLog, GroupLine, Why},
};

/// Auto-play stops by itself, since each turn may cost money.
const AUTO_TURNS: u32 = 12;

/// The choice of a speaker, which the side pane explains.
#[derive(Clone, PartialEq)]
pub struct SpeakerPick {
    pub why: Why,
    /// The turn in which the speaker answered, once they have.
    pub turn_id: String,
}

#[derive(Clone, Copy)]
pub struct Player {
    pub scene: Scene,
    pub stream: ModelStream,
    /// Whether the user types the lines because no model is set.
    pub by_hand: Memo<bool>,
    pub history: History<GroupHistory>,
    /// The lines streamed since `history` was last fetched.
    streamed: RwSignal<Vec<GroupLine>>,
    pub lines: Memo<Vec<GroupLine>>,
    /// The part that the model is saying.
    spoken: RwSignal<Option<Part>>,
    /// The current part: the one being streamed, or else the first that waits.
    pub part: Memo<Option<Part>>,
    /// The line that the side pane explains; if empty, it follows the play.
    pub shown_line: RwSignal<String>,
    /// The runs that kept the latest message from being answered.
    pub blocking: RwSignal<Vec<ExecutionLog>>,
    pub message: RwSignal<String>,
    /// The line that the user types in place of a model.
    pub typed: RwSignal<String>,
    pub turns_left: RwSignal<u32>,
    /// Whether the message was sent during auto-play, and waits for the line that is being said.
    is_queued: StoredValue<bool>,
    pub busy: RwSignal<bool>,
    pub failure: RwSignal<String>,
}

impl Player {
    pub fn new(scene: Scene) -> Self {
        let path = Memo::new(move |_| if scene.is_stored() { scene.path() + "/messages" } else { String::new() });
        let history = History::<GroupHistory>::new(path, |page| page.next_cursor);
        let (stream, busy) = (ModelStream::new(), RwSignal::new(false));
        let (streamed, spoken) = (RwSignal::new(Vec::<GroupLine>::new()), RwSignal::new(None));
        let by_hand = Memo::new(move |_| {
            let cast = scene.cast.get();
            let lacks_model = |(id, _): &(String, String)| stream.lacks_model(&scene.model_id(id));
            if cast.is_empty() { stream.lacks_model("") } else { cast.iter().any(lacks_model) }
        });
        let lines = Memo::new(move |_| {
            let (stored, streamed) = (history.load.get().unwrap_or_default(), streamed.read());
            let later = streamed.iter().filter(|line| stored.messages.iter().all(|known| known.id != line.id));
            stored.messages.iter().chain(later).cloned().collect()
        });
        let part = Memo::new(move |_| {
            let waiting = || history.load.get()?.waiting.first().cloned();
            if busy.get() && !by_hand.get() { spoken.get() } else { waiting() }
        });
        Self {
            scene,
            stream,
            by_hand,
            history,
            streamed,
            lines,
            spoken,
            part,
            shown_line: RwSignal::default(),
            blocking: RwSignal::default(),
            message: RwSignal::default(),
            typed: RwSignal::default(),
            turns_left: RwSignal::new(0),
            is_queued: StoredValue::new(false),
            busy,
            failure: RwSignal::default(),
        }
    }

    /// Whether it is known that nothing has been said. Reactive.
    pub fn is_fresh(self) -> bool {
        let is_known = !self.scene.is_stored() || self.history.load.get().is_some();
        is_known && self.lines.with(Vec::is_empty) && self.part.with(Option::is_none)
    }

    /// The pick behind the chosen line, or else the latest pick. Reactive.
    pub fn pick(self) -> Option<SpeakerPick> {
        let (lines, shown) = (self.lines.read(), self.shown_line.get());
        let of_line = |line: &GroupLine| Some(SpeakerPick { why: line.why.clone()?, turn_id: line.turn_id.clone() });
        let chosen = lines.iter().find(|line| line.id == shown).and_then(of_line);
        let upcoming = || self.part.get().map(|part| SpeakerPick { why: part.why, turn_id: String::new() });
        chosen.or_else(upcoming).or_else(|| lines.iter().rev().find_map(of_line))
    }

    /// Posts the user's line. Parts that were still open are dropped.
    pub fn send(self) {
        self.is_queued.set_value(true);
        if !self.busy.get() {
            self.run(self.next_request());
        }
    }

    /// The user's message if one waits, and otherwise a request for the next line.
    fn next_request(self) -> Value {
        let is_queued = self.is_queued.try_update_value(std::mem::take).unwrap_or_default();
        match self.message.get_untracked().trim() {
            message if is_queued && !message.is_empty() => json!({ "message": message }),
            _ => json!({}),
        }
    }

    /// Plays the parts that are open, or else lets the next member speak.
    pub fn step(self) {
        self.run(json!({}));
    }

    pub fn skip(self) {
        self.run(json!({ "skip": true, "by_hand": true }));
    }

    /// Says the open part in the user's words.
    pub fn submit_typed(self) {
        self.run(json!({ "line": self.typed.get().trim() }));
    }

    pub fn toggle_auto(self) {
        let start = self.turns_left.get() == 0;
        self.turns_left.set(if start { AUTO_TURNS } else { 0 });
        if start && !self.busy.get() {
            self.step();
        }
    }

    pub fn reset(self) {
        spawn(async move {
            let text = tr("The chat is cleared. The cast and its settings stay.", "聊天记录会被清空，成员和设置保留。");
            if confirm(tr("Start the scene again?", "重新开始这个场景？"), text, tr("Reset", "重置")).await
                && (!untrack(|| self.scene.is_stored())
                    || report(api::delete(&(untrack(|| self.scene.path()) + "/messages")).await).is_some())
            {
                self.turns_left.set(0);
                self.failure.set(String::new());
                self.history.show_latest();
                self.history.load.reload();
            }
        });
    }

    fn run(self, request: Value) {
        self.busy.set(true);
        self.failure.set(String::new());
        spawn(async move {
            if let Err(cause) = self.play_on(request).await {
                self.failure.set(cause);
                self.turns_left.set(0);
                self.is_queued.set_value(false);
            }
            self.busy.set(false);
        });
    }

    /// Makes one request, and during auto-play one more for each turn, until something is needed from the user.
    async fn play_on(self, mut request: Value) -> Outcome {
        loop {
            let is_typed = request["line"].is_string();
            self.ask(request).await?;
            if self.is_queued.get_value() {
                request = self.next_request();
                continue;
            }
            let is_waiting = untrack(|| self.history.load.get()).is_some_and(|page| !page.waiting.is_empty());
            if is_waiting && self.by_hand.get_untracked() {
                focus(".line .composer textarea");
                return Ok(());
            }
            if is_waiting {
                // The part before these was skipped.
                self.ask(json!({})).await?;
            }
            if is_typed {
                focus(".chat-pane > .composer textarea");
            }
            self.turns_left.update(|left| *left = left.saturating_sub(1));
            if self.turns_left.get_untracked() > 0 {
                // Time to read, and to pause.
                time::sleep(600).await;
            }
            if self.turns_left.get_untracked() == 0 && !self.is_queued.get_value() {
                return Ok(());
            }
            request = self.next_request();
        }
    }

    /// Sends one play request, and returns once the stored chat has been fetched again.
    async fn ask(self, mut request: Value) -> Outcome {
        self.scene.flush().await.map_err(|failure| failure.text())?;
        self.history.show_latest();
        self.shown_line.set(String::new());
        self.blocking.set(Vec::new());
        (request["user_id"], request["channel"], request["compare"]) = (chat::USER.into(), "web".into(), true.into());
        request["by_hand"] = (request["by_hand"] == true || self.by_hand.get_untracked()).into();
        let path = untrack(|| self.scene.path()) + "/play";
        let on_event = |data: &str| self.on_event(api::parse(data).ok()?, &request);
        let outcome = self.stream.post(&path, request.clone(), &on_event).await.outcome;
        self.history.load.fetch().await;
        self.streamed.set(Vec::new());
        self.spoken.set(None);
        outcome
    }

    fn on_event(self, event: PlayEvent, request: &Value) -> Option<Outcome> {
        if event.part.is_some() {
            self.stream.text.set(String::new());
            self.spoken.set(event.part);
        }
        if let Some(more) = event.text {
            self.stream.text.update(|text| *text += &more);
        }
        if let Some(line) = event.line {
            if self.streamed.with_untracked(Vec::is_empty) {
                self.clear_what_was_sent(request);
            }
            self.streamed.update(|streamed| streamed.push(line));
            self.spoken.set(None);
        }
        if let Some(error) = event.error {
            return Some(Err(capital(&Failure { status: 200, error }.text())));
        }
        let answer = event.done?;
        if self.streamed.with_untracked(Vec::is_empty) {
            self.clear_what_was_sent(request);
        }
        self.blocking.set(answer.logs.clone());
        Some(explain_silence(&answer, request))
    }

    /// Removes the sent text from its box once the server has it, keeping anything typed since.
    fn clear_what_was_sent(self, request: &Value) {
        // A skip or a new message ends the part that the user was typing a line for.
        if request["skip"] == true || request["message"].is_string() {
            self.typed.set(String::new());
        }
        for (key, text) in [("message", self.message), ("line", self.typed)] {
            if let Some(sent) = request[key].as_str() {
                text.update(|text| *text = text.trim_start().strip_prefix(sent).unwrap_or(text).trim_start().into());
            }
        }
    }
}

/// Returns an error that explains why a successful request produced no line.
fn explain_silence(answer: &PlayAnswer, request: &Value) -> Outcome {
    if let Some(Blocked { reply, .. }) = &answer.blocked {
        return Err(trf!("A hook blocked this message. {reply}", "这条消息被钩子拦截了。{reply}"));
    }
    let asked_for_speaker = request["skip"].is_null() && request["line"].is_null();
    let has_speaker =
        !answer.waiting.is_empty() || answer.lines.iter().any(|line| line.narrator || !line.speaker_id.is_empty());
    if asked_for_speaker && !has_speaker {
        return Err(tr(
            "Nobody speaks: every member is muted or waits to be named.",
            "没有人发言：所有成员都已静音，或只在被点名时发言。",
        )
        .into());
    }
    Ok(())
}
