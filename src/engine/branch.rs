//! The action `if`.

use super::conditions::{Evaluator, Outlook};
use super::firing::{Firing, Stop};
use super::names::parts_of_message;
use super::{Run, Write};
use crate::model::{ActionResult, AnswerKind, Asked, Branch};

impl Run<'_> {
    /// Whether the branch's conditions hold on the state as the run has left it. Nothing if a dry run came to a `judge`.
    pub(super) fn choose(&mut self, firing: &mut Firing, path: &str, branch: &Branch) -> Result<Option<bool>, Stop> {
        // A retry goes on in the branch that it took, although that may have changed what the conditions look at.
        if let Some(holds) = firing.branches.get(path) {
            return Ok(Some(*holds));
        }
        let (state, mut judged) = (self.state_for_conditions(), Vec::new());
        let holds = loop {
            let names = firing.names(&state, path);
            match Evaluator::in_run(firing.rule, &names, &judged).outlook(&branch.conditions, false) {
                Outlook::Settled(holds) => break holds,
                Outlook::Asks(question) if !self.asks_model() => {
                    self.work.writes.push(Write::Unasked { question: question.into() });
                    return Ok(None);
                }
                Outlook::Asks(question) => {
                    let asked = self.ask(question, &AnswerKind::YesNo, firing.record).map_err(Stop::Call)?;
                    firing.asked.push(asked.clone());
                    // A failure must not be what runs `else`.
                    if !asked.error.is_empty() {
                        return Err(Stop::Failed(asked.error));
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
