//! One run of one hook: its actions in order, its workflows, its timeout and its retries.

use super::custom::{ActionCall, ActionContext, Call, Outcome};
use super::names::Names;
use super::template::{self, Quoting};
use super::work::DelayedList;
use super::{Delayed, Link, MAX_CHAIN_DEPTH, Record, Rule, Run, Write, clock, run};
use crate::catalog::MAX_DELAY_SECONDS;
use crate::model::{Action, ActionResult, Asked, ExecutionLog, Object, State, Status, Written};
use crate::{lenient, text::clip};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// Workflows that call workflows multiply; this bounds them.
const MAX_STEPS: u32 = 1000;

/// How many `let`s and `if`s a run's log shows.
const MAX_RESULTS: usize = 50;
/// What the paths of the actions in `when_spent` start with.
pub(super) const SPENT_PATH: &str = "when_spent.";

/// What the paths of the actions on one side of an `if` start with.
pub(super) fn branch_path(path: &str, holds: bool) -> String {
    format!("{path}.{}.", if holds { "then" } else { "else" })
}

/// Which of a hook's actions a run starts with.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Actions,
    Spent { actions: &'a Written<Vec<Action>>, wait_s: Option<f64> },
    Delayed(&'a Delayed),
}

/// A list of actions from some index on. `parent` is what their paths start with.
#[derive(Clone, Copy)]
struct Steps<'a> {
    actions: &'a Written<Vec<Action>>,
    from: usize,
    parent: &'a str,
}

pub(super) struct Firing<'a> {
    pub rule: &'a Rule,
    pub record: &'a Record,
    pub link: &'a Link,
    /// How often the hook has already run for this kind of event, in this turn or chain.
    pub number: usize,
    pub display_message: Option<String>,
    /// What `ask`, `let` and the like have named.
    pub values: Object,
    pub asked: Vec<Asked>,
    /// Whether the conditions of each `if` held, by its path.
    pub branches: BTreeMap<String, bool>,
    results: Vec<ActionResult>,
    /// The paths, such as `2` and `2.0`, of the actions that have worked.
    done: BTreeSet<String>,
    /// How often each custom action has been called.
    calls: BTreeMap<String, usize>,
    workflows: Vec<String>,
    attempt: Attempt,
}

struct Attempt {
    began: Instant,
    /// The time that custom actions took, which passed outside the engine.
    outside: Duration,
    steps: u32,
    timed_out: bool,
    /// Set when an `ask` gave no value, which the later actions may depend on.
    abandoned: bool,
    errors: Vec<String>,
}

impl Attempt {
    fn new() -> Self {
        Self {
            began: Instant::now(),
            outside: Duration::ZERO,
            steps: 0,
            timed_out: false,
            abandoned: false,
            errors: Vec::new(),
        }
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed() + self.outside
    }
}

impl Firing<'_> {
    pub fn names<'b>(&'b self, state: &'b State, path: &'b str) -> Names<'b> {
        Names::new(self.record, state).in_hook(self.rule, path).in_run(self.number, &self.values)
    }

    pub fn note(&mut self, result: ActionResult) {
        self.results.extend((self.results.len() < MAX_RESULTS).then_some(result));
    }

    fn time_left(&self) -> Duration {
        Duration::from_millis(self.rule.hook.timeout_ms.into()).saturating_sub(self.attempt.elapsed())
    }
}

/// How a list of actions fared.
#[derive(Default)]
struct Tally {
    worked: u32,
    failed: u32,
    /// Whether it ended at a `delay`, which the actions after an `if` around it also wait for.
    has_met_delay: bool,
}

impl Tally {
    fn add(&mut self, more: Self) {
        *self = Self { worked: self.worked + more.worked, failed: self.failed + more.failed, ..more };
    }
}

pub(super) enum Stop {
    Failed(String),
    /// Some of a workflow's steps failed, and have said why.
    Incomplete,
    Call(Box<Call>),
}

impl From<String> for Stop {
    fn from(cause: String) -> Self {
        Self::Failed(cause)
    }
}

impl Run<'_> {
    /// Runs the steps that a `delay` put off, unless their hook has since been switched off or deleted.
    pub(super) fn resume_delayed(&mut self, delayed: &Delayed) -> Result<(), Box<Call>> {
        let Some(rule) = self.setup.rules.get(&delayed.hook_id).filter(|rule| rule.hook.enabled) else { return Ok(()) };
        let record = self.record(delayed.event.clone());
        self.fire(rule, &record, &delayed.link, Start::Delayed(delayed))?;
        self.queue_changes(0, &record.event, &delayed.link);
        self.drain()
    }

    /// Runs the hook's actions, its `when_spent` or its delayed steps, and logs the run. Says whether its claims are spent.
    pub(super) fn fire(&mut self, rule: &Rule, record: &Record, link: &Link, start: Start) -> Result<bool, Box<Call>> {
        let hook = &rule.hook;
        let budget = &mut self.work.budget;
        budget.runs += 1;
        if !budget.hooks.contains(&hook.id) {
            budget.hooks.push(hook.id.clone());
        }
        let is_earlier_run = |log: &&ExecutionLog| log.hook_id == hook.id && log.event_type == record.event.kind;
        let mut firing = Firing {
            rule,
            record,
            link,
            number: self.work.logs.iter().filter(is_earlier_run).count(),
            display_message: None,
            values: Object::new(),
            asked: Vec::new(),
            branches: BTreeMap::new(),
            results: Vec::new(),
            done: BTreeSet::new(),
            calls: BTreeMap::new(),
            workflows: Vec::new(),
            attempt: Attempt::new(),
        };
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
            firing.attempt.errors.push(format!("timed out after {} ms", hook.timeout_ms));
        }
        let mut log = ExecutionLog {
            status,
            actions_executed: tally.worked,
            error: clip(&firing.attempt.errors.join("; "), 1000),
            duration_ms: duration.as_millis() as u64,
            asked: firing.asked,
            results: firing.results,
            spent: matches!(start, Start::Spent { .. }),
            ..run::log(hook, record)
        };
        firing.display_message.into_iter().for_each(|message| log.display_message = message);
        self.work.logs.push(log);
        Ok(status == Status::Success || !firing.done.is_empty())
    }

    /// Runs the actions that have not yet worked, and goes on after a failure. In an `if`, `outer` is what follows it.
    fn steps(&mut self, firing: &mut Firing, list: Steps, outer: &[Steps]) -> Result<Tally, Box<Call>> {
        let mut tally = Tally::default();
        for (index, action) in list.actions.iter().enumerate().skip(list.from) {
            let path = format!("{}{index}", list.parent);
            let rest = || [&[Steps { from: index + 1, ..list }], outer].concat();
            firing.attempt.timed_out |= firing.attempt.steps > 0 && firing.time_left().is_zero();
            firing.attempt.steps += 1;
            let computed = self.custom_in_place_of(action, list.actions, index).map(Ok).or_else(|| match action {
                Action::Computed { action, formulas } => Some(self.compute(firing, &path, action, formulas)),
                _ => None,
            });
            let (action, miscalculation) = match (&computed, action) {
                (Some(Ok(computed)), _) => (computed, None),
                (Some(Err(cause)), Action::Computed { action, .. }) => (&**action, Some(cause)),
                _ => (action, None),
            };
            tally.has_met_delay = matches!(action, Action::Delay { .. } | Action::DelayUntil { .. });
            let result = match action {
                _ if firing.done.contains(&path) => Ok(()),
                _ if firing.attempt.timed_out => Err(Stop::Incomplete),
                _ if firing.attempt.steps > MAX_STEPS => {
                    firing.attempt.errors.push(format!("the limit of {MAX_STEPS} steps a run was reached"));
                    tally.failed += 1;
                    break;
                }
                _ if miscalculation.is_some() => Err(Stop::Failed(miscalculation.cloned().unwrap_or_default())),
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
                action => self.act(firing, &path, action).map_err(Stop::from),
            };
            match result {
                Ok(()) => {
                    tally.worked += 1;
                    firing.done.insert(path);
                }
                Err(Stop::Call(call)) => return Err(call),
                Err(Stop::Incomplete) => tally.failed += 1,
                Err(Stop::Failed(cause)) => {
                    tally.failed += 1;
                    firing.attempt.errors.push(format!("action {path}: {cause}"));
                }
            }
            if firing.attempt.abandoned || tally.has_met_delay {
                break;
            }
        }
        Ok(tally)
    }

    /// Leaves the rest of the lists, innermost first, to a job.
    fn put_off(&mut self, firing: &Firing, path: &str, seconds: f64, rest: &[Steps]) -> Result<(), Stop> {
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
        self.work.writes.push(Write::Delay { key: self.key(firing, path), seconds, rest });
        Ok(())
    }

    /// A moment that has passed needs no waiting.
    fn seconds_until(&self, firing: &Firing, path: &str, until: &str) -> Result<f64, Stop> {
        let names = firing.names(&self.loaded.state, path);
        let text = template::render(until, Quoting::None, &names)?;
        let unreadable = || format!("\"{}\" is no time such as 08:30 or date such as 2027-05-03", clip(&text, 60));
        let moment = clock::moment(&text, self.setup.now, names.zone()).ok_or_else(unreadable)?;
        let seconds = (moment - self.setup.now).as_seconds_f64().max(0.0);
        if seconds > MAX_DELAY_SECONDS {
            Err(format!("{text} is beyond the limit of a year").into())
        } else {
            Ok(seconds)
        }
    }

    /// The program's own action, if it has one under the name of this built-in one.
    fn custom_in_place_of(&self, action: &Action, list: &Written<Vec<Action>>, index: usize) -> Option<Action> {
        let name = action.newer_type().filter(|name| self.setup.custom_actions.has(name))?;
        Some(Action::Custom { name: name.into(), params: list.to_json().get(index)?.as_object()?.clone() })
    }

    fn workflow(&mut self, firing: &mut Firing, path: &str, key: &str) -> Result<(), Stop> {
        let workflow = self.setup.host.workflow(key).ok_or_else(|| format!("there is no workflow \"{key}\""))?;
        if firing.workflows.contains(&workflow.id) {
            return Err(format!("loop limit: the workflow \"{key}\" calls itself").into());
        } else if firing.workflows.len() >= MAX_CHAIN_DEPTH {
            return Err(format!("the depth limit of {MAX_CHAIN_DEPTH} levels of workflows was reached").into());
        }
        firing.workflows.push(workflow.id.clone());
        let tally = self
            .steps(firing, Steps { actions: &workflow.steps, from: 0, parent: &format!("{path}.") }, &[])
            .map_err(Stop::Call)?;
        firing.workflows.pop();
        if tally.failed == 0 { Ok(()) } else { Err(Stop::Incomplete) }
    }

    /// Takes a custom action's answer if the host has one, and otherwise stops the run to ask for it.
    fn call(&mut self, firing: &mut Firing, path: &str, name: &str, params: &Object) -> Result<(), Stop> {
        let key = self.key(firing, path);
        let made = firing.calls.get(path).copied().unwrap_or_default();
        let Some((outcome, took)) = self.setup.answers.get(&key, made) else {
            let state = self.loaded.state.clone();
            let rendered = template::render_json(&params.clone().into(), &firing.names(&state, path))?;
            let params = rendered.as_object().cloned().unwrap_or_default();
            let context =
                ActionContext { hook_id: firing.rule.hook.id.clone(), event: firing.record.event.clone(), state };
            let call = ActionCall { key, name: name.into(), params, context, time_left: firing.time_left() };
            return Err(Stop::Call(Box::new(Call::Action(call.into()))));
        };
        firing.calls.insert(path.into(), made + 1);
        firing.attempt.outside += *took;
        firing.attempt.timed_out |= *outcome == Outcome::TimedOut;
        match outcome {
            Outcome::Worked | Outcome::Answered(_) => Ok(()),
            Outcome::Failed(cause) => Err(format!("{name}: {cause}").into()),
            Outcome::TimedOut => Err(Stop::Incomplete),
        }
    }

    /// Names one action of one run in a way that comes out the same when the work is done again.
    pub(super) fn key(&self, firing: &Firing, path: &str) -> String {
        format!("{} {} {} {path}", firing.rule.hook.id, firing.record.event.kind, firing.number)
    }

    pub(super) fn needs_jobs(&self) -> Result<(), String> {
        if self.setup.host.has_jobs() { Ok(()) } else { Err("webhooks and delays need the server's job queue".into()) }
    }
}
