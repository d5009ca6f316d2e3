//! Works out the amounts that are written as templates.

use super::Run;
use super::firing::Firing;
use crate::Message;
use crate::catalog::{MAX_DELAY_SECONDS, MAX_VARIABLE_STEP};
use crate::lenient;
use crate::model::Action;
use crate::template::{self, Quoting};
use crate::text::clip;

impl Run<'_> {
    /// The action with each of its formulas worked out.
    pub(super) fn compute(
        &self,
        firing: &Firing,
        path: &str,
        action: &Action,
        formulas: &[Option<String>],
    ) -> Result<Action, Message> {
        let mut action = action.clone();
        let (amounts, range) = match &mut action {
            Action::Delta { deltas, .. } => (deltas.iter_mut().map(|(_, delta)| delta).collect(), f64::MIN..=f64::MAX),
            Action::VarAdd { delta, .. } => (vec![delta], -MAX_VARIABLE_STEP..=MAX_VARIABLE_STEP),
            Action::Delay { seconds } | Action::Mute { seconds, .. } => (vec![seconds], 0.0..=MAX_DELAY_SECONDS),
            _ => return Ok(action),
        };
        // The amounts get a place of their own, so that `random` gives them other numbers than the action's texts.
        let place = format!("{path} amount");
        let names = firing.names(&self.loaded.state, &place);
        for (amount, formula) in amounts.into_iter().zip(formulas) {
            let Some(formula) = formula else { continue };
            let text = template::render(formula, Quoting::None, &names)?;
            let shown = clip(&text, 60);
            let not_a_number = || {
                say!(
                    "the amount came out as \"{shown}\", which is no finite number",
                    "数量算出来是“{shown}”，不是有效的数字"
                )
            };
            *amount = lenient::number(&text.as_str().into()).ok_or_else(not_a_number)?;
            if !range.contains(amount) {
                let (least, most) = (range.start(), range.end());
                return Err(say!(
                    "the amount {amount} is outside the limit of {least} to {most}",
                    "数量 {amount} 超出了 {least} 到 {most} 的范围"
                ));
            }
        }
        Ok(action)
    }
}
