//! The parts of a hook that need the helper model or its answers: `judge`, `ask` and computed amounts.

use super::conditions::Outlook;
use super::custom::Call;
use super::firing::{Firing, Stop};
use super::template::{self, Quoting};
use super::{Record, Rule, Run, Write};
use crate::catalog::{MAX_DELAY_SECONDS, MAX_VARIABLE_STEP};
use crate::model::{Action, AnswerKind, Ask, Asked, Gate};
use crate::{lenient, text::clip};

impl Run<'_> {
    /// Asks the hook's judges one at a time, until its conditions are settled. Answers the gate that stops it, if any.
    pub(super) fn judge(&mut self, rule: &Rule, record: &mut Record) -> Result<Option<Gate>, Box<Call>> {
        loop {
            match rule.outlook(record) {
                Outlook::Settled(holds) => return Ok((!holds).then_some(Gate::Conditions)),
                Outlook::Asks(_) if !self.asks_model() => return Ok(Some(Gate::NotAsked)),
                Outlook::Asks(question) => {
                    let asked = self.ask(question, &AnswerKind::YesNo, record)?;
                    record.judged.push(Asked { question: question.into(), ..asked });
                }
            }
        }
    }

    /// Gives the answer, or else the default, a name for the rest of the run. With neither, the run ends here.
    pub(super) fn ask_action(&mut self, firing: &mut Firing, path: &str, ask: &Ask) -> Result<(), Stop> {
        let text = template::render(&ask.prompt, Quoting::None, &firing.names(&self.loaded.state, path))?;
        let asked = if self.asks_model() {
            self.ask(&text, &ask.answer, firing.record).map_err(Stop::Call)?
        } else {
            self.work.writes.push(Write::Unasked { question: text.clone() });
            make!(Asked { question: text, error: "a dry run asks no model without ask_model".into() })
        };
        let value = if asked.error.is_empty() { asked.value.clone() } else { ask.default.clone() };
        let cause = asked.error.clone();
        firing.asked.retain(|earlier| earlier.name != ask.name || earlier.question != asked.question);
        firing.asked.push(Asked { name: ask.name.clone(), value: value.clone(), ..asked });
        if value.is_null() {
            return Err(Stop::Failed(cause));
        }
        firing.values.insert(ask.name.clone(), value);
        Ok(())
    }

    /// The action with each of its formulas worked out.
    pub(super) fn compute(
        &self,
        firing: &Firing,
        path: &str,
        action: &Action,
        formulas: &[Option<String>],
    ) -> Result<Action, String> {
        let mut action = action.clone();
        let (amounts, range) = match &mut action {
            Action::Delta { deltas, .. } => (deltas.iter_mut().map(|(_, delta)| delta).collect(), f64::MIN..=f64::MAX),
            Action::VarAdd { delta, .. } => (vec![delta], -MAX_VARIABLE_STEP..=MAX_VARIABLE_STEP),
            Action::Delay { seconds } | Action::Mute { seconds, .. } => (vec![seconds], 0.0..=MAX_DELAY_SECONDS),
            _ => return Ok(action),
        };
        // The amounts roll other dice than the action's texts.
        let place = format!("{path} amount");
        let names = firing.names(&self.loaded.state, &place);
        for (amount, formula) in amounts.into_iter().zip(formulas) {
            let Some(formula) = formula else { continue };
            let text = template::render(formula, Quoting::None, &names)?;
            let not_a_number = || format!("the amount came out as \"{}\", which is no finite number", clip(&text, 60));
            *amount = lenient::number(&text.as_str().into()).ok_or_else(not_a_number)?;
            if !range.contains(amount) {
                return Err(format!(
                    "the amount {amount} is outside the limit of {} to {}",
                    range.start(),
                    range.end()
                ));
            }
        }
        Ok(action)
    }
}

#[cfg(test)]
mod tests;
