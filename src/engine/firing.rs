//! One run of one hook: its actions in order, its workflows, its timeout and its retries.

use super::custom::{ActionCall, ActionContext, Call, Outcome};
use super::{Delayed, Link, MAX_CHAIN_DEPTH, Record, Rule, Run, Write, run, template};
use crate::model::{Action, Asked, ExecutionLog, Hook, Object, State, Status, Written};
use crate::{text::clip, validate};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// Workflows that call workflows multiply; this bounds them.
const MAX_STEPS: u32 = 1000;

pub(super) struct Firing<'a> {
    pub hook: &'a Hook,
    pub record: &'a Record,
    pub link: &'a Link,
    pub display_message: Option<String>,
    /// The answers of its `ask` actions, by name.
    pub values: Object,
    pub asked: Vec<Asked>,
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
    pub fn names(&self, state: &State) -> serde_json::Value {
        self.record.names_with(state, &self.values)
    }

    fn time_left(&self) -> Duration {
        Duration::from_millis(self.hook.timeout_ms.into()).saturating_sub(self.attempt.elapsed())
    }
}

/// How a list of actions fared.
#[derive(Default)]
struct Tally {
    worked: u32,
    failed: u32,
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
        self.fire(rule, &record, &delayed.link, Some(delayed))?;
        self.queue_changes(0, &record.event, &delayed.link);
        self.drain()
    }

    /// Runs the hook's actions, or its delayed ones, and logs the run. Says whether its claims are spent.
    pub(super) fn fire(
        &mut self,
        rule: &Rule,
        record: &Record,
        link: &Link,
        delayed: Option<&Delayed>,
    ) -> Result<bool, Box<Call>> {
        let hook = &rule.hook;
        let budget = &mut self.work.budget;
        budget.runs += 1;
        if !budget.hooks.contains(&hook.id) {
            budget.hooks.push(hook.id.clone());
        }
        let later = delayed.and_then(|delayed| {
            let workflow = serde_json::json!({"name": "delayed", "steps": delayed.steps});
            Some((validate::workflow(&workflow, &validate::Context::STORED).value?.steps, delayed))
        });
        let (actions, from, path) =
            later.as_ref().map_or((&hook.actions, 0, ""), |(steps, delayed)| (steps, delayed.from, &delayed.path));
        let mut firing = Firing {
            hook,
            record,
            link,
            display_message: None,
            values: delayed.map(|delayed| delayed.values.clone()).unwrap_or_default(),
            asked: Vec::new(),
            done: BTreeSet::new(),
            calls: BTreeMap::new(),
            workflows: delayed.map(|delayed| delayed.workflows.clone()).unwrap_or_default(),
            attempt: Attempt::new(),
        };
        let (mut tally, mut duration) = (Tally::default(), Duration::ZERO);
        for _ in 0..=hook.max_retries {
            firing.attempt = Attempt::new();
            tally = self.steps(&mut firing, actions, from, path)?;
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
            ..run::log(hook, record)
        };
        firing.display_message.into_iter().for_each(|message| log.display_message = message);
        self.work.logs.push(log);
        Ok(status == Status::Success || !firing.done.is_empty())
    }

    /// Runs the actions that have not yet worked, and goes on after a failure.
    fn steps(
        &mut self,
        firing: &mut Firing,
        actions: &Written<Vec<Action>>,
        from: usize,
        parent: &str,
    ) -> Result<Tally, Box<Call>> {
        let mut tally = Tally::default();
        for (index, action) in actions.iter().enumerate().skip(from) {
            let path = format!("{parent}{index}");
            firing.attempt.timed_out |= firing.attempt.steps > 0 && firing.time_left().is_zero();
            firing.attempt.steps += 1;
            let computed = match action {
                Action::Computed { action, formulas } => Some(self.compute(firing, action, formulas)),
                _ => self.custom_in_place_of(action, actions, index).map(Ok),
            };
            let (action, miscalculation) = match (&computed, action) {
                (Some(Ok(computed)), _) => (computed, None),
                (Some(Err(cause)), Action::Computed { action, .. }) => (&**action, Some(cause)),
                _ => (action, None),
            };
            let result = match action {
                _ if firing.done.contains(&path) => Ok(()),
                _ if firing.attempt.timed_out => Err(Stop::Incomplete),
                _ if firing.attempt.steps > MAX_STEPS => {
                    firing.attempt.errors.push(format!("the limit of {MAX_STEPS} steps a run was reached"));
                    tally.failed += 1;
                    break;
                }
                _ if miscalculation.is_some() => Err(Stop::Failed(miscalculation.cloned().unwrap_or_default())),
                Action::Ask(ask) => self.ask_action(firing, ask).inspect_err(|_| firing.attempt.abandoned = true),
                Action::Custom { name, .. } if self.is_dry() => {
                    self.work.writes.push(Write::LeftOut { name: name.clone() });
                    continue;
                }
                Action::Custom { name, params } => self.call(firing, &path, name, params),
                Action::Workflow { workflow } => self.workflow(firing, &path, workflow),
                &Action::Delay { seconds } => self.needs_jobs().map_err(Stop::from).map(|()| {
                    let rest = Box::new(Delayed {
                        hook_id: firing.hook.id.clone(),
                        event: firing.record.event.clone(),
                        link: firing.link.clone(),
                        steps: actions.to_json(),
                        from: index + 1,
                        path: parent.into(),
                        workflows: firing.workflows.clone(),
                        values: firing.values.clone(),
                    });
                    self.work.writes.push(Write::Delay { key: self.key(firing, &path), seconds, rest });
                }),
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
            if firing.attempt.abandoned || matches!(action, Action::Delay { .. }) {
                break;
            }
        }
        Ok(tally)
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
        let tally = self.steps(firing, &workflow.steps, 0, &format!("{path}.")).map_err(Stop::Call)?;
        firing.workflows.pop();
        if tally.failed == 0 { Ok(()) } else { Err(Stop::Incomplete) }
    }

    /// Takes a custom action's answer if the host has one, and otherwise stops the run to ask for it.
    fn call(&mut self, firing: &mut Firing, path: &str, name: &str, params: &Object) -> Result<(), Stop> {
        let key = self.key(firing, path);
        let made = firing.calls.get(path).copied().unwrap_or_default();
        let Some((outcome, took)) = self.setup.answers.get(&key, made) else {
            let state = self.loaded.state.clone();
            let rendered = template::render_json(&params.clone().into(), &|| firing.names(&state))?;
            let params = rendered.as_object().cloned().unwrap_or_default();
            let context = ActionContext { hook_id: firing.hook.id.clone(), event: firing.record.event.clone(), state };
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
        let (hook, event) = (&firing.hook.id, &firing.record.event.kind);
        let earlier = self.work.logs.iter().filter(|log| log.hook_id == *hook && log.event_type == *event).count();
        format!("{hook} {event} {earlier} {path}")
    }

    pub(super) fn needs_jobs(&self) -> Result<(), String> {
        if self.setup.host.has_jobs() { Ok(()) } else { Err("webhooks and delays need the server's job queue".into()) }
    }
}
