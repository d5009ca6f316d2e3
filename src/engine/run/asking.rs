//! Puts the questions of `judge` and `ask` to the helper model.

use super::Run;
use super::firing::{Firing, StepError};
use crate::Message;
use crate::api::ChatMessage;
use crate::engine::calls::Call;
use crate::engine::conditions::Evaluation;
use crate::engine::questions::{MAX_LINE, MAX_QUESTIONS, Question, over_the_limit, read_answer};
use crate::engine::{Rule, Write};
use crate::model::{AnswerKind, Ask, Asked, Gate};
use crate::record::Record;
use crate::template::{self, Quoting};
use crate::text::{clip, language_of};

/// How many characters of a question and of its answer the trace keeps.
const MAX_TRACED: usize = 500;

fn failed(asked: Asked, cause: Message) -> Asked {
    Asked { error: cause.en, error_zh: cause.zh, ..asked }
}

impl Run<'_> {
    /// Asks the hook's `judge` questions one at a time, until its conditions are settled. Returns the gate that stops
    /// the hook, if any.
    pub(super) fn judge(&mut self, rule: &Rule, record: &mut Record) -> Result<Option<Gate>, Box<Call>> {
        loop {
            match rule.settle(record) {
                Evaluation::Settled(holds) => return Ok((!holds).then_some(Gate::Conditions)),
                Evaluation::NeedsAnswer(_) if !self.asks_model() => return Ok(Some(Gate::NotAsked)),
                Evaluation::NeedsAnswer(question) => {
                    let asked = self.ask(question, &AnswerKind::YesNo, record)?;
                    record.judged.push(Asked { question: question.into(), ..asked });
                }
            }
        }
    }

    /// Runs an `ask`, and keeps the answer, or else the default, under the action's name. With neither, the hook's run
    /// ends here.
    pub(super) fn ask_action(&mut self, firing: &mut Firing, path: &str, ask: &Ask) -> Result<(), StepError> {
        let text = template::render(&ask.prompt, Quoting::None, &firing.names(&self.loaded.state, path))?;
        let asked = if self.asks_model() {
            self.ask(&text, &ask.answer, firing.record).map_err(StepError::Call)?
        } else {
            self.work.writes.push(Write::Unasked { question: text.clone() });
            failed(
                make!(Asked { question: text }),
                say!("a dry run asks no model without ask_model", "试运行不会询问模型"),
            )
        };
        let value = if asked.error.is_empty() { asked.value.clone() } else { ask.default.clone() };
        let cause = Message { en: asked.error.clone(), zh: asked.error_zh.clone() };
        firing.asked.retain(|earlier| earlier.name != ask.name || earlier.question != asked.question);
        firing.asked.push(Asked { name: ask.name.clone(), value: value.clone(), ..asked });
        if value.is_null() {
            return Err(StepError::Failed(cause));
        }
        firing.values.insert(ask.name.clone(), value);
        Ok(())
    }

    /// Whether questions go to the model. In a dry run they do only on request.
    pub(super) fn asks_model(&self) -> bool {
        !self.is_dry() || self.dry_run_asks
    }

    /// Reads the model's answer, if the host has already asked. Otherwise the run stops, so that the host can.
    pub(super) fn ask(&mut self, text: &str, kind: &AnswerKind, record: &Record) -> Result<Asked, Box<Call>> {
        let lang = self.setup.character.map_or_else(|| language_of(text), |character| character.lang(text));
        let question = Question::new(text, kind, &self.lines_to_show(record), lang);

        let mut asked = make!(Asked { question: clip(text, MAX_TRACED) });
        let counted = &mut self.work.budget.questions;
        if !counted.contains(&question.key) {
            if counted.len() >= MAX_QUESTIONS {
                return Ok(failed(asked, over_the_limit()));
            }
            counted.push(question.key.clone());
        }
        match self.setup.answers.to_question(&question.key) {
            None => return Err(Box::new(Call::Question(question))),
            Some(Err(cause)) => asked = failed(asked, cause),
            Some(Ok(answer)) => {
                asked.answer = clip(answer, MAX_TRACED);
                match read_answer(answer, text, kind) {
                    Some(value) => asked.value = value,
                    None => {
                        let cause = say!(
                            "the model's answer is not of the kind that was asked for",
                            "模型的回答不是所要求的类型"
                        );
                        asked = failed(asked, cause);
                    }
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

#[cfg(test)]
mod tests;
