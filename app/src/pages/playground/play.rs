//! Playing a scene: post a line, then voice each step of the answer, by the model or by what the user types.

use super::scene::Scene;
use crate::{
    chat::{self, Voice},
    form::words,
    prelude::*,
};
use cuecard::{
    api::{GroupAnswer, GroupHistory, Step, StepKind},
    model::{Blocked, GroupLine},
};
use std::sync::Arc;

/// Auto-play stops by itself, since each turn may cost money.
const AUTO_TURNS: u32 = 12;

/// One decision of the WorldEngine.
#[derive(Clone, PartialEq)]
pub struct Cue {
    pub id: String,
    pub answer: Arc<GroupAnswer>,
    /// The turn in which the speaker answered.
    pub turn_id: String,
}

#[derive(Clone, Copy)]
pub struct Play {
    pub scene: Scene,
    pub voice: Voice,
    pub history: Load<GroupHistory>,
    /// The lines recorded from this page, each with the id of the cue that called for it.
    pub added: RwSignal<Vec<(GroupLine, String)>>,
    pub lines: Memo<Vec<GroupLine>>,
    pub cues: RwSignal<Vec<Cue>>,
    pub shown_cue: RwSignal<String>,
    /// The latest cue's steps that are still to be voiced.
    pub steps: RwSignal<Vec<Step>>,
    /// Recording a member's line also picks who answers it. That decision waits here for the next step.
    upcoming: RwSignal<Option<Arc<GroupAnswer>>>,
    pub message: RwSignal<String>,
    /// The line that the user types in place of a model.
    pub typed: RwSignal<String>,
    pub turns_left: RwSignal<u32>,
    pub busy: RwSignal<bool>,
    pub failure: RwSignal<String>,
}

type Outcome = Result<(), String>;

impl Play {
    pub fn new(scene: Scene) -> Self {
        let history =
            load::<GroupHistory>(
                move || if scene.is_stored() { scene.path() + "/messages?limit=200" } else { String::new() },
            );
        let added = RwSignal::new(Vec::<(GroupLine, String)>::new());
        let lines = Memo::new(move |_| {
            let (earlier, added) = (history.get().unwrap_or_default(), added.read());
            let later = added
                .iter()
                .map(|(line, _)| line)
                .filter(|line| earlier.messages.iter().all(|known| known.id != line.id));
            earlier.messages.iter().chain(later).cloned().collect()
        });
        let upcoming = RwSignal::new(None);
        // A decision made before the scene was edited no longer holds.
        Effect::new(move || _ = scene.form.unsaved().then(|| upcoming.set(None)));
        Self {
            scene,
            voice: Voice::new(),
            history,
            added,
            lines,
            cues: RwSignal::default(),
            shown_cue: RwSignal::default(),
            steps: RwSignal::default(),
            upcoming,
            message: RwSignal::default(),
            typed: RwSignal::default(),
            turns_left: RwSignal::new(0),
            busy: RwSignal::new(false),
            failure: RwSignal::default(),
        }
    }

    /// Posts the user's line. Steps that were still open are dropped.
    pub fn send(self) {
        let message = self.message.get();
        self.run(Box::pin(async move {
            let answer = self.post(json!({ "message": message.trim() }), String::new()).await?;
            self.message.update(|text| *text = text.strip_prefix(&message).unwrap_or(text).into());
            self.cue(answer);
            Ok(())
        }));
    }

    /// Voices what is open, or else lets the next member speak.
    pub fn step(self) {
        self.run(Box::pin(async move {
            if self.steps.with_untracked(Vec::is_empty) { self.advance().await } else { Ok(()) }
        }));
    }

    pub fn toggle_auto(self) {
        let start = self.turns_left.get() == 0;
        self.turns_left.set(if start { AUTO_TURNS } else { 0 });
        if start && !self.busy.get() {
            self.step();
        }
    }

    pub fn skip(self) {
        self.steps.update(|steps| _ = steps.drain(..steps.len().min(1)));
        self.run(Box::pin(async { Ok(()) }));
    }

    /// Records the typed line. A member's goes through a turn first, so that its hooks run as they would with a model.
    pub fn submit_typed(self) {
        let (Some(step), mut line) = (self.steps.get().first().cloned(), self.typed.get().trim().to_owned()) else {
            return;
        };
        self.run(Box::pin(async move {
            let mut turn_id = String::new();
            if step.kind == StepKind::Speaker {
                (turn_id, line) = typed_turn(&step, &line).await.map_err(|failure| failure.text())?;
            }
            self.record(&step, line, turn_id).await?;
            self.typed.set(String::new());
            focus(".chat-pane > .composer textarea");
            Ok(())
        }));
    }

    pub fn reset(self) {
        spawn(async move {
            let text = tr("The chat is cleared. The cast and its settings stay.", "聊天记录会被清空，成员和设置保留。");
            if confirm(tr("Start the scene again?", "重新开始这个场景？"), text, tr("Reset", "重置")).await
                && (!untrack(|| self.scene.is_stored())
                    || report(api::delete(&(untrack(|| self.scene.path()) + "/messages")).await).is_some())
            {
                self.added.set(Vec::new());
                self.cues.set(Vec::new());
                self.steps.set(Vec::new());
                self.upcoming.set(None);
                self.turns_left.set(0);
                self.failure.set(String::new());
                self.history.reload();
            }
        });
    }

    /// Does one thing, and then plays on for as long as nothing is needed from the user.
    fn run(self, first: futures::future::LocalBoxFuture<'static, Outcome>) {
        self.busy.set(true);
        self.failure.set(String::new());
        spawn(async move {
            if let Err(cause) = async { first.await.and(Ok(self))?.play_on().await }.await {
                self.failure.set(cause);
                self.turns_left.set(0);
            }
            self.busy.set(false);
        });
    }

    async fn play_on(self) -> Outcome {
        loop {
            while let Some(step) = self.steps.get_untracked().first() {
                if untrack(|| self.voice.model()).is_none() {
                    focus(".line .composer textarea");
                    return Ok(());
                }
                let spoken = self.voice.speak(step.request.clone()).await;
                self.record(step, spoken.reply?, spoken.turn_id).await?;
            }
            self.turns_left.update(|left| *left = left.saturating_sub(1));
            if self.turns_left.get_untracked() > 0 {
                // Time to read, and to pause.
                time::sleep(600).await;
            }
            if self.turns_left.get_untracked() == 0 {
                return Ok(());
            }
            self.advance().await?;
        }
    }

    async fn advance(self) -> Outcome {
        let answer = match self.upcoming.get_untracked() {
            Some(answer) => answer,
            None => self.post(json!({}), String::new()).await?,
        };
        self.cue(answer);
        Ok(())
    }

    fn cue(self, answer: Arc<GroupAnswer>) {
        let id = chat::new_id();
        if answer.steps.iter().all(|step| step.kind == StepKind::Narrator) {
            self.turns_left.set(0);
        }
        if let Some(Blocked { reply, .. }) = &answer.effects.blocked {
            self.failure.set(trf!("A hook blocked this message. {reply}", "这条消息被钩子拦截了。{reply}"));
        }
        self.upcoming.set(None);
        self.steps.set(answer.steps.clone());
        self.shown_cue.set(id.clone());
        self.cues.update(|cues| cues.push(Cue { id, answer, turn_id: String::new() }));
    }

    /// Records the line of the first open step.
    async fn record(self, step: &Step, line: String, turn_id: String) -> Outcome {
        let cue = self.cues.with_untracked(|cues| cues.last().map(|cue| cue.id.clone()).unwrap_or_default());
        if step.kind == StepKind::Narrator {
            self.post(json!({ "message": line, "narrator": true }), cue).await?;
        } else {
            self.upcoming.set(Some(self.post(json!({ "message": line, "speaker_id": step.speaker_id }), cue).await?));
            self.cues.update(|cues| _ = cues.last_mut().map(|cue| cue.turn_id = turn_id));
        }
        self.steps.update(|steps| {
            steps.drain(..steps.len().min(1));
            steps.iter_mut().for_each(|later| overhear(later, &step.name, &line));
        });
        Ok(())
    }

    async fn post(self, mut body: Value, cue: String) -> Result<Arc<GroupAnswer>, String> {
        (body["user_id"], body["channel"], body["compare"]) = (chat::USER.into(), "web".into(), true.into());
        let posted = async {
            self.scene.flush().await?;
            api::post(&(untrack(|| self.scene.path()) + "/messages"), &body).await
        };
        let answer: GroupAnswer = api::read(&posted.await.map_err(|failure| failure.text())?);
        self.added.update(|added| added.extend(answer.line.clone().map(|line| (line, cue))));
        Ok(Arc::new(answer))
    }
}

/// A cue's steps are all written at once, so each must be told of the lines said since, ahead of its closing task.
fn overhear(step: &mut Step, name: &str, line: &str) {
    if let Some(Value::String(text)) = step.request.pointer_mut("/messages/1/content") {
        let task = text.rfind("\n\n").map_or(0, |at| at + 2);
        text.insert_str(task, &format!("{name}: {line}\n\n"));
    }
}

/// Runs a speaker's step as a turn with this reply. Answers the turn's id, and the reply as the hooks left it.
async fn typed_turn(step: &Step, reply: &str) -> Result<(String, String), Failure> {
    let start = api::post("/api/turns", &step.request["cuecard"]).await?;
    let turn_id = words(&start["turn_id"]);
    let reply = match start["effects"]["blocked"]["reply"].as_str() {
        Some(instead) => instead.into(),
        None => words(&api::post(&format!("/api/turns/{turn_id}/finish"), &json!({ "reply": reply })).await?["reply"]),
    };
    Ok((turn_id, reply))
}
