//! What any code can tell or ask the user. `ui` draws them.

use super::tab;
use futures::{StreamExt, channel::mpsc};
use leptos::prelude::*;
use std::sync::Arc;

/// How long a notice stays, in ticks of half a second.
const LIFE: u32 = 12;

type Press = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Default)]
pub struct Notice {
    pub id: u32,
    /// `good`, `bad`, `quiet`, `run` for a hook's run, or `more` for the count of runs not shown.
    pub tone: &'static str,
    pub title: String,
    pub text: String,
    pub detail: String,
    pub href: Option<String>,
    pub action: Option<(&'static str, Press)>,
    pub ticks_left: u32,
}

impl Notice {
    pub fn show(mut self) {
        self.ticks_left = if self.action.is_some() || self.tone == "bad" { 2 * LIFE } else { LIFE };
        self.id = (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
        tab().notices.update(|notices| {
            notices.retain(|old| old.tone == "run" || old.title != self.title);
            notices.push(self);
        });
    }
}

pub fn notify(text: impl Into<String>) {
    Notice { tone: "good", title: text.into(), ..Notice::default() }.show();
}

/// A notice with a button, such as Undo. It may be pressed after the page is left.
pub fn notify_with(text: impl Into<String>, label: &'static str, run: impl Fn() + Send + Sync + 'static) {
    Notice { tone: "good", title: text.into(), action: Some((label, Arc::new(run))), ..Notice::default() }.show();
}

#[derive(Clone)]
pub struct Question {
    pub title: String,
    pub text: String,
    pub action: String,
    pub answer: mpsc::UnboundedSender<bool>,
}

/// Asks before something that cannot be undone.
pub async fn confirm(title: &str, text: &str, action: &str) -> bool {
    let (answer, mut answers) = mpsc::unbounded();
    tab().question.set(Some(Question { title: title.into(), text: text.into(), action: action.into(), answer }));
    answers.next().await.unwrap_or(false)
}
