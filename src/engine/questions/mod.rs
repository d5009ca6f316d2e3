//! Questions for the helper model, which the condition `judge` and the action `ask` put.
//!
//! The engine stops at a question that has no answer yet, and its host runs everything again with the answer in hand.
//! A question is known by all that the model would be sent, so the same one is never asked twice.

mod reading;

use crate::api::ChatMessage;
use crate::llm::helper::{self, HelperPrompt};
use crate::model::AnswerKind;
use crate::text::{clip, stable_hash};
use crate::{Lang, Message};
use serde_json::{Value, json};

/// The most calls for one turn, event or timer.
pub const MAX_QUESTIONS: usize = 8;
/// How many characters the model is shown of a line, and of a question.
pub(super) const MAX_LINE: usize = 4000;

/// What the helper model must be asked before the engine can go on.
#[derive(Debug)]
pub struct Question {
    pub(super) key: String,
    pub prompt: HelperPrompt,
}

impl Question {
    /// A question about these lines of a chat.
    pub(super) fn new(text: &str, kind: &AnswerKind, lines: &[ChatMessage], lang: Lang) -> Self {
        // The question is sent as data too, since its template may quote the user.
        let data = json!({"chat": helper::quoted(lines, MAX_LINE), "question": clip(text, MAX_LINE)});
        let prompt = HelperPrompt::new(&task(kind, lang), &data, lang);
        Self { key: format!("?{:016x}", stable_hash(&[&prompt.task, &prompt.data])), prompt }
    }
}

/// The value in the model's answer to this question, if it is of the kind that was asked for.
pub(super) fn read_answer(answer: &str, question: &str, kind: &AnswerKind) -> Option<Value> {
    reading::read(&reading::without_echo(answer, question)?, kind)
}

pub fn over_the_limit() -> Message {
    say!("the limit of {MAX_QUESTIONS} questions a turn was reached", "每轮最多询问模型 {MAX_QUESTIONS} 次，已达上限")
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
