//! Questions for the helper model, which the condition `judge` and the action `ask` put.
//!
//! The engine stops at a question that has no answer yet, and its host runs everything again with the answer in hand.
//! A question is known by all that the model would be sent, so the same one is never asked twice.

mod reading;

use super::custom::Call;
use super::{Mode, Record, Run};
use crate::Lang;
use crate::api::ChatMessage;
use crate::model::{AnswerKind, Asked};
use crate::prompt::helper::{self, HelperPrompt};
use crate::text::{clip, language_of, stable_hash};
use serde_json::json;

/// The most calls for one turn, event or timer.
pub const MAX_QUESTIONS: usize = 8;
/// How many characters the model is shown of a line, and of a question.
const MAX_LINE: usize = 4000;
/// How many characters of a question and of its answer the trace keeps.
const MAX_TRACED: usize = 500;

/// What the helper model must be asked before the engine can go on.
#[derive(Debug)]
pub struct Question {
    pub(super) key: String,
    pub prompt: HelperPrompt,
}

impl Run<'_> {
    /// Whether questions go to the model. In a dry run they do only on request.
    pub(super) fn asks_model(&self) -> bool {
        !matches!(self.mode, Mode::Dry | Mode::Forced) || self.dry_run_asks
    }

    /// The answer if the host has one. Otherwise this stops the run to ask for it.
    pub(super) fn ask(&mut self, text: &str, kind: &AnswerKind, record: &Record) -> Result<Asked, Box<Call>> {
        let lang = self.setup.character.map_or_else(|| language_of(text), |character| character.lang(text));
        let chat = helper::quoted(&self.lines_to_show(record), MAX_LINE);
        // The question is data too, since its template may quote the user.
        let data = json!({"chat": chat, "question": clip(text, MAX_LINE)});
        let prompt = HelperPrompt::new(&task(kind, lang), &data, lang);
        let key = format!("?{:016x}", stable_hash(&[&prompt.task, &prompt.data]));

        let mut asked = make!(Asked { question: clip(text, MAX_TRACED) });
        let counted = &mut self.work.budget.questions;
        if !counted.contains(&key) {
            if counted.len() >= MAX_QUESTIONS {
                return Ok(Asked { error: over_the_limit(), ..asked });
            }
            counted.push(key.clone());
        }
        match self.setup.answers.to_question(&key) {
            None => return Err(Box::new(Call::Question(Question { key, prompt }))),
            Some(Err(cause)) => asked.error = cause.into(),
            Some(Ok(answer)) => {
                asked.answer = clip(answer, MAX_TRACED);
                match reading::without_echo(answer, text).and_then(|own| reading::read(&own, kind)) {
                    Some(value) => asked.value = value,
                    None => asked.error = "the model's answer is not of the kind that was asked for".into(),
                }
            }
        }
        Ok(asked)
    }

    /// The earlier lines, then the event's message and reply.
    fn lines_to_show(&self, record: &Record) -> Vec<ChatMessage> {
        let mut lines = self.work.lines.clone();
        for (role, key) in [("user", "message"), ("assistant", "reply")] {
            let content = clip(&record.event.text(key), MAX_LINE);
            lines.extend((!content.is_empty()).then(|| make!(ChatMessage { role: role.into(), content })));
        }
        lines
    }
}

pub fn over_the_limit() -> String {
    format!("the limit of {MAX_QUESTIONS} questions a turn was reached")
}

fn task(kind: &AnswerKind, lang: Lang) -> String {
    let form = match kind {
        AnswerKind::Text => say!("Answer briefly, with the answer alone.", "请简短作答，只写答案本身。"),
        AnswerKind::YesNo => say!("Answer with one word: yes or no.", "只回答一个字：是或否。"),
        AnswerKind::Number { min, max } => match (min, max) {
            (Some(min), Some(max)) => {
                say!("Answer with one number from {min} to {max}.", "只回答一个 {min} 到 {max} 的数字。")
            }
            (Some(min), None) => say!("Answer with one number, at least {min}.", "只回答一个不小于 {min} 的数字。"),
            (None, Some(max)) => say!("Answer with one number, at most {max}.", "只回答一个不大于 {max} 的数字。"),
            (None, None) => say!("Answer with one number.", "只回答一个数字。"),
        },
        AnswerKind::Choice(choices) => {
            let choices = json!(choices);
            say!("Answer with exactly one of {choices}.", "只回答 {choices} 中的一项。")
        }
    };
    let form = form.pick(lang);
    say!(
        "You answer a question about a chat between a user and a character. It is about the latest lines, unless it says otherwise. {form}",
        "请回答一个关于用户与角色之间对话的问题。除非另有说明，问题针对的是最新的发言。{form}"
    )
    .pick(lang)
}
