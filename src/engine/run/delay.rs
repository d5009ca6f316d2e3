//! The action `delay`, and the run of the steps that it put off.

use super::Run;
use super::firing::{Firing, Start, StepError, Steps};
use crate::catalog::MAX_DELAY_SECONDS;
use crate::clock;
use crate::engine::calls::Call;
use crate::engine::delayed::DelayedList;
use crate::engine::{Delayed, Write};
use crate::template::{self, Quoting};
use crate::text::clip;

impl Run<'_> {
    /// Queues a job that runs `rest` after the delay. `rest` is what remains of each enclosing list, innermost first.
    pub(super) fn put_off(
        &mut self,
        firing: &Firing,
        path: &str,
        seconds: f64,
        rest: &[Steps],
    ) -> Result<(), StepError> {
        self.needs_jobs()?;
        let mut lists = rest.iter().map(|list| DelayedList {
            steps: list.actions.to_json(),
            from: list.from,
            path: list.parent.into(),
        });
        let Some(innermost) = lists.next() else { return Ok(()) };
        let rest = Box::new(Delayed {
            hook_id: firing.rule.hook.id.clone(),
            event: firing.record.event.clone(),
            link: firing.link.clone(),
            steps: innermost.steps,
            from: innermost.from,
            path: innermost.path,
            workflows: firing.workflows.clone(),
            values: firing.values.clone(),
            outer: lists.collect(),
        });
        self.work.writes.push(Write::Delay { key: self.action_key(firing, path), seconds, rest });
        Ok(())
    }

    /// The seconds until the moment that `until` names, or 0 if it has passed.
    pub(super) fn seconds_until(&self, firing: &Firing, path: &str, until: &str) -> Result<f64, StepError> {
        let names = firing.names(&self.loaded.state, path);
        let text = template::render(until, Quoting::None, &names)?;
        let shown = clip(&text, 60);
        let unreadable = || {
            say!(
                "\"{shown}\" is no time such as 08:30 or date such as 2027-05-03",
                "“{shown}”既不是时间（如 08:30），也不是日期（如 2027-05-03）"
            )
        };
        let moment = clock::moment(&text, self.setup.now, names.zone()).ok_or_else(unreadable)?;
        let seconds = (moment - self.setup.now).as_seconds_f64().max(0.0);
        if seconds > MAX_DELAY_SECONDS {
            Err(say!("{text} is beyond the limit of a year", "{text} 超过了一年的上限").into())
        } else {
            Ok(seconds)
        }
    }

    /// Runs the steps that a `delay` put off, unless their hook has since been switched off or deleted.
    pub(crate) fn resume_delayed(&mut self, delayed: &Delayed) -> Result<(), Box<Call>> {
        let Some(rule) = self.setup.rules.get(&delayed.hook_id).filter(|rule| rule.hook.enabled) else { return Ok(()) };
        let record = self.record(delayed.event.clone());
        self.fire(rule, &record, &delayed.link, Start::Delayed(delayed))?;
        self.queue_changes(0, &record.event, &delayed.link);
        self.drain()
    }
}
