//! Runs one hook's actions in order, with its workflows, its timeout and its retries.

use super::firing::{Attempt, Firing, Start, StepError, Steps};
use super::{Run, blank_log};
use crate::Message;
use crate::engine::calls::{ActionCall, ActionContext, Call, CallOutcome};
use crate::engine::paths::{SPENT_PATH, branch_path, in_chinese};
use crate::engine::{Link, MAX_CHAIN_DEPTH, Rule, Write};
use crate::model::{Action, ExecutionLog, Object, Status, Written};
use crate::record::Record;
use crate::text::clip;
use crate::validate::missing_workflow;
use crate::{lenient, template};
use std::time::Duration;

/// The most actions in one attempt. Workflows that call workflows could otherwise multiply without end.
const MAX_STEPS: u32 = 1000;

/// How a list of actions fared.
#[derive(Default)]
struct Tally {
    worked: u32,
    failed: u32,
    /// Whether the list ended at a `delay`. If the list is a branch of an `if`, the actions after that `if` are put off
    /// too.
    has_met_delay: bool,
}

impl Tally {
    fn add(&mut self, more: Self) {
        *self = Self { worked: self.worked + more.worked, failed: self.failed + more.failed, ..more };
    }
}

impl Run<'_> {
    /// Runs the hook's actions, its `when_spent` or its delayed steps, and logs the run. Returns whether the run counts
    /// against the hook's allowances, which one in which no action worked does not.
    pub(super) fn fire(&mut self, rule: &Rule, record: &Record, link: &Link, start: Start) -> Result<bool, Box<Call>> {
        let hook = &rule.hook;
        let budget = &mut self.work.budget;
        budget.runs += 1;
        if !budget.hooks.contains(&hook.id) {
            budget.hooks.push(hook.id.clone());
        }
        let is_earlier_run = |log: &&ExecutionLog| log.hook_id == hook.id && log.event_type == record.event.kind;
        let mut firing = Firing::new(rule, record, link, self.work.logs.iter().filter(is_earlier_run).count());
        let (stored, stored_lists);
        let lists: &[Steps] = match start {
            Start::Actions => &[Steps { actions: &hook.actions, from: 0, parent: "" }],
            Start::Spent { actions, wait_s } => {
                firing.values.insert("wait_s".into(), wait_s.map(lenient::json_number).unwrap_or_default());
                &[Steps { actions, from: 0, parent: SPENT_PATH }]
            }
            Start::Delayed(delayed) => {
                (firing.values, firing.workflows) = (delayed.values.clone(), delayed.workflows.clone());
                stored = delayed.lists();
                stored_lists = stored
                    .iter()
                    .map(|(actions, from, parent)| Steps { actions, from: *from, parent })
                    .collect::<Vec<_>>();
                &stored_lists
            }
        };
        let (mut tally, mut duration) = (Tally::default(), Duration::ZERO);
        for _ in 0..=hook.max_retries {
            (firing.attempt, tally) = (Attempt::new(), Tally::default());
            let mut waiting = lists;
            while let [list, outer @ ..] = waiting
                && !(tally.has_met_delay || firing.attempt.abandoned)
            {
                tally.add(self.steps(&mut firing, *list, outer)?);
                waiting = outer;
            }
            duration += firing.attempt.elapsed();
            if tally.failed == 0 {
                break;
            }
        }
        let status = match tally {
            Tally { failed: 0, .. } => Status::Success,
            _ if firing.attempt.timed_out => Status::Timeout,
            Tally { worked: 0, .. } => Status::Failed,
            _ => Status::Partial,
        };
        if status == Status::Timeout {
            let limit = hook.timeout_ms;
            firing.attempt.errors.push(say!("timed out after {limit} ms", "运行超过 {limit} 毫秒，已超时"));
        }
        let (errors, errors_zh): (Vec<_>, Vec<_>) =
            firing.attempt.errors.into_iter().map(|error| (error.en, error.zh)).unzip();
        let mut log = ExecutionLog {
            status,
            actions_executed: tally.worked,
            error: clip(&errors.join("; "), 1000),
            error_zh: clip(&errors_zh.join("；"), 1000),
            duration_ms: duration.as_millis() as u64,
            asked: firing.asked,
            results: firing.results,
            spent: matches!(start, Start::Spent { .. }),
            ..blank_log(hook, record)
        };
        firing.display_message.into_iter().for_each(|message| log.display_message = message);
        self.work.logs.push(log);
        Ok(status == Status::Success || !firing.done.is_empty())
    }

    /// Runs the actions of `list` that have not worked in an earlier attempt. One that fails does not stop the next.
    /// Inside an `if`, `outer` holds the rest of each enclosing list, which a `delay` must put off too.
    fn steps(&mut self, firing: &mut Firing, list: Steps, outer: &[Steps]) -> Result<Tally, Box<Call>> {
        let mut tally = Tally::default();
        for (index, action) in list.actions.iter().enumerate().skip(list.from) {
            let path = format!("{}{index}", list.parent);
            let rest = || [&[Steps { from: index + 1, ..list }], outer].concat();
            firing.attempt.timed_out |= firing.attempt.steps > 0 && firing.time_left().is_zero();
            firing.attempt.steps += 1;
            // Two kinds of action are replaced before they run: one whose name the program has registered, and one
            // with formulas. If a formula fails, the action is still needed to tell whether it was a `delay`.
            let replaced = self.custom_in_place_of(action, list.actions, index).map(Ok).or_else(|| match action {
                Action::Computed { action, formulas } => Some(self.compute(firing, &path, action, formulas)),
                _ => None,
            });
            let (action, formula) = match (&replaced, action) {
                (Some(Ok(replacement)), _) => (replacement, Ok(())),
                (Some(Err(cause)), Action::Computed { action, .. }) => (&**action, Err(cause.clone())),
                _ => (action, Ok(())),
            };
            tally.has_met_delay = matches!(action, Action::Delay { .. } | Action::DelayUntil { .. });
            let result = match action {
                _ if firing.done.contains(&path) => Ok(()),
                _ if firing.attempt.timed_out => Err(StepError::Incomplete),
                _ if firing.attempt.steps > MAX_STEPS => {
                    firing.attempt.errors.push(say!(
                        "the limit of {MAX_STEPS} steps a run was reached",
                        "每次运行最多 {MAX_STEPS} 步，已达上限"
                    ));
                    tally.failed += 1;
                    break;
                }
                _ if formula.is_err() => formula.map_err(StepError::Failed),
                Action::Ask(ask) => {
                    self.ask_action(firing, &path, ask).inspect_err(|_| firing.attempt.abandoned = true)
                }
                Action::Custom { name, .. } if self.is_dry() => {
                    self.work.writes.push(Write::LeftOut { name: name.clone() });
                    continue;
                }
                Action::Custom { name, params } => self.call(firing, &path, name, params),
                Action::Workflow { workflow } => self.workflow(firing, &path, workflow),
                Action::If(branch) => match self.choose(firing, &path, branch) {
                    // The actions of a branch count as the hook's own.
                    Ok(chosen) => {
                        if let Some(holds) = chosen {
                            let (actions, parent) = (branch.side(holds), &branch_path(&path, holds));
                            tally.add(self.steps(firing, Steps { actions, from: 0, parent }, &rest())?);
                        }
                        if firing.attempt.abandoned || tally.has_met_delay {
                            break;
                        }
                        continue;
                    }
                    Err(stop) => Err(stop),
                },
                Action::Leaderboard { name, field, limit } => self.leaderboard(firing, name, field, *limit),
                Action::Delay { seconds } => self.put_off(firing, &path, *seconds, &rest()),
                Action::DelayUntil { until } => self
                    .seconds_until(firing, &path, until)
                    .and_then(|seconds| self.put_off(firing, &path, seconds, &rest())),
                action => self.act(firing, &path, action).map_err(StepError::from),
            };
            match result {
                Ok(()) => {
                    tally.worked += 1;
                    firing.done.insert(path);
                }
                Err(StepError::Call(call)) => return Err(call),
                Err(StepError::Incomplete) => tally.failed += 1,
                Err(StepError::Failed(Message { en, zh })) => {
                    tally.failed += 1;
                    let place = in_chinese(&path);
                    firing.attempt.errors.push(say!("action {path}: {en}", "{place}：{zh}"));
                }
            }
            if firing.attempt.abandoned || tally.has_met_delay {
                break;
            }
        }
        Ok(tally)
    }

    /// A program may have registered an action under a name that has since become built in, such as `say`. Returns that
    /// custom action, which takes the place of the built-in one.
    fn custom_in_place_of(&self, action: &Action, list: &Written<Vec<Action>>, index: usize) -> Option<Action> {
        let name = action.newer_type().filter(|name| self.setup.custom_actions.has(name))?;
        Some(Action::Custom { name: name.into(), params: list.to_json().get(index)?.as_object()?.clone() })
    }

    fn workflow(&mut self, firing: &mut Firing, path: &str, key: &str) -> Result<(), StepError> {
        let workflow = self.setup.host.workflow(key).ok_or_else(|| missing_workflow(key))?;
        if firing.workflows.contains(&workflow.id) {
            let name = &workflow.name;
            return Err(
                say!("loop limit: the workflow \"{name}\" calls itself", "工作流“{name}”调用了自己，已停止").into()
            );
        } else if firing.workflows.len() >= MAX_CHAIN_DEPTH {
            return Err(say!(
                "the depth limit of {MAX_CHAIN_DEPTH} levels of workflows was reached",
                "工作流最多嵌套 {MAX_CHAIN_DEPTH} 层，已达上限"
            )
            .into());
        }
        firing.workflows.push(workflow.id.clone());
        let tally = self
            .steps(firing, Steps { actions: &workflow.steps, from: 0, parent: &format!("{path}.") }, &[])
            .map_err(StepError::Call)?;
        firing.workflows.pop();
        if tally.failed == 0 { Ok(()) } else { Err(StepError::Incomplete) }
    }

    /// Uses the result of a custom action if the host has already run it. Otherwise the run stops, so that the host
    /// can.
    fn call(&mut self, firing: &mut Firing, path: &str, name: &str, params: &Object) -> Result<(), StepError> {
        let key = self.action_key(firing, path);
        let made = firing.calls.get(path).copied().unwrap_or_default();
        let Some((outcome, took)) = self.setup.answers.get(&key, made) else {
            let state = self.loaded.state.clone();
            let rendered = template::render_json(&params.clone().into(), &firing.names(&state, path))?;
            let params = rendered.as_object().cloned().unwrap_or_default();
            let context =
                ActionContext { hook_id: firing.rule.hook.id.clone(), event: firing.record.event.clone(), state };
            let call = ActionCall { key, name: name.into(), params, context, time_left: firing.time_left() };
            return Err(StepError::Call(Box::new(Call::Action(call.into()))));
        };
        firing.calls.insert(path.into(), made + 1);
        firing.attempt.outside += *took;
        firing.attempt.timed_out |= *outcome == CallOutcome::TimedOut;
        match outcome {
            CallOutcome::Worked | CallOutcome::Answered(_) => Ok(()),
            CallOutcome::Failed(cause) | CallOutcome::Unanswered { en: cause, .. } => {
                Err(say!("{name}: {cause}", "{name}：{cause}").into())
            }
            CallOutcome::TimedOut => Err(StepError::Incomplete),
        }
    }

    /// A key for one action of one run. It is the same when the work is decided again, so that nothing is called or
    /// sent twice.
    pub(super) fn action_key(&self, firing: &Firing, path: &str) -> String {
        format!("{} {} {} {path}", firing.rule.hook.id, firing.record.event.kind, firing.number)
    }

    pub(super) fn needs_jobs(&self) -> Result<(), Message> {
        if self.setup.host.has_jobs() {
            Ok(())
        } else {
            Err(say!("webhooks and delays need the server's job queue", "Webhook 和等待需要服务器的任务队列"))
        }
    }
}
