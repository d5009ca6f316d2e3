//! The action `if`.

use super::Run;
use super::firing::{Firing, StepError};
use crate::Message;
use crate::engine::Write;
use crate::engine::conditions::{Evaluation, Evaluator};
use crate::model::{ActionResult, AnswerKind, Asked, Branch};
use crate::template::parts_of_message;

impl Run<'_> {
    /// Whether the conditions of an `if` hold on the state as the run has left it. Returns `None` if a dry run reaches
    /// a `judge` that it may not ask.
    pub(super) fn choose(
        &mut self,
        firing: &mut Firing,
        path: &str,
        branch: &Branch,
    ) -> Result<Option<bool>, StepError> {
        // A retry stays in the branch of the first attempt, whose actions may have changed what the conditions test.
        if let Some(holds) = firing.branches.get(path) {
            return Ok(Some(*holds));
        }
        let (state, mut judged) = (self.state_for_conditions(), Vec::new());
        let holds = loop {
            let names = firing.names(&state, path);
            match Evaluator::in_run(firing.rule, &names, &judged).settle(&branch.conditions, false) {
                Evaluation::Settled(holds) => break holds,
                Evaluation::NeedsAnswer(question) if !self.asks_model() => {
                    self.work.writes.push(Write::Unasked { question: question.into() });
                    return Ok(None);
                }
                Evaluation::NeedsAnswer(question) => {
                    let asked = self.ask(question, &AnswerKind::YesNo, firing.record).map_err(StepError::Call)?;
                    firing.asked.push(asked.clone());
                    // A failed question fails the action. Taking it as "no" would run the `else` branch by mistake.
                    if !asked.error.is_empty() {
                        return Err(StepError::Failed(Message { en: asked.error, zh: asked.error_zh }));
                    }
                    judged.push(Asked { question: question.into(), ..asked });
                }
            }
        };
        let names = firing.names(&state, path);
        let conditions = Evaluator::in_run(firing.rule, &names, &judged).trace(&branch.conditions, false);
        firing.note(ActionResult {
            action: "if".into(),
            path: path.into(),
            value: holds.into(),
            conditions,
            ..ActionResult::default()
        });
        firing.branches.insert(path.into(), holds);
        if holds {
            firing.values.extend(parts_of_message(&branch.conditions, &firing.record.event.text("message")));
        }
        Ok(Some(holds))
    }
}
