//! Runs the draft as a dry run, and shows the result.

use crate::{prelude::*, rule::Names, runs};
use cuecard::{
    api::{AfterWait, EventAnswer},
    model::{ConditionTrace, ExecutionLog, Gate, Trace},
};

#[derive(Clone, PartialEq)]
pub struct Outcome {
    trace: Trace,
    /// What the hook does or, if it would not fire, what it would have done.
    run: EventAnswer,
}

impl Outcome {
    /// Whether time alone can change the verdict.
    pub fn is_waiting(&self) -> bool {
        matches!(self.trace.gate, Gate::Cooldown | Gate::DailyLimit | Gate::Muted)
    }

    /// The result of each condition of the hook and of each `if` that the run reached, with pointers into the hook.
    pub fn verdicts(&self) -> Vec<ConditionTrace> {
        let mut all = self.trace.conditions.clone();
        for result in self.run.logs.iter().flat_map(|log| &log.results) {
            let list = if result.path.starts_with("when_spent") { "" } else { "/actions" };
            for mut row in result.conditions.iter().cloned() {
                row.path = format!("{list}/{}{}", result.path.replace('.', "/"), row.path);
                all.push(row);
            }
        }
        all
    }
}

pub async fn dry_run(mut request: Value) -> Result<Outcome, Failure> {
    let mut run: EventAnswer = api::read(&api::post("/api/hooks/test", &request).await?);
    let trace = run.trace.take().into_iter().flatten().next().unwrap_or_default();
    if !trace.fired && !run.logs.iter().any(|log| log.spent) {
        request["force"] = true.into();
        run = api::read(&api::post("/api/hooks/test", &request).await?);
    }
    Ok(Outcome { trace, run })
}

/// The dry run ignores `enabled`, so that a hook can be tried while it is off. `is_on` only changes the wording.
pub fn view(Outcome { trace, run }: &Outcome, is_on: bool, names: Names) -> AnyView {
    let (class, verdict, heading) = match trace.fired {
        _ if !is_on => (
            "ruling bad",
            tr("Switched off, so it does not fire", "已关闭，不会触发"),
            tr("What it would do if it fired", "如果触发，它会这样做"),
        ),
        true => ("ruling good", tr("Would fire", "会触发"), tr("What it does", "它会这样做")),
        false if trace.gate == Gate::NotAsked => (
            "ruling",
            tr("Up to the model", "取决于模型的回答"),
            tr("What it would do if it fired", "如果触发，它会这样做"),
        ),
        false if run.logs.iter().any(|log| log.spent) => {
            ("ruling", tr("Used up", "次数已用完"), tr("What it does instead", "它会改为这样做"))
        }
        false => {
            ("ruling bad", tr("Would not fire", "不会触发"), tr("What it would do if it fired", "如果触发，它会这样做"))
        }
    };
    let symbol = match trace.gate {
        _ if !is_on => icons::CLOSE,
        Gate::Fired => icons::BOLT,
        Gate::NotAsked => icons::SPARK,
        _ => icons::CLOSE,
    };
    let log = run.logs.first().cloned().unwrap_or_default();
    // When the model was not called, an `ask` is listed as planned, and its missing answer is not an error.
    let is_unasked = run.planned.iter().any(|planned| planned.action == "ask");
    let asked = log.asked.iter().filter(|_| !is_unasked).map(runs::asked).collect_view();
    let shows_error = (log.actions_executed > 0 || trace.fired || log.spent) && !is_unasked;
    view! {
        <p class=class role="status">{icon(symbol)}{verdict}</p>
        {runs::reason(trace)}
        {runs::checks(&trace.conditions, names)}
        <div class="effects" data-heading=heading>
            {asked}
            {log.results.iter().map(|result| runs::action_result(result, names)).collect_view()}
            {runs::effects(&run.effects)}
            {run.planned.iter().map(runs::planned).collect_view()}
            {shows_error.then(|| runs::failure(&log))}
            {run.after_waits.iter().map(|later| after_wait(later, names)).collect_view()}
        </div>
    }
    .into_any()
}

fn after_wait(later: &AfterWait, names: Names) -> AnyView {
    let wait = time::duration(runs::rounded_wait(later.seconds));
    let results = later.logs.iter().flat_map(|log: &ExecutionLog| &log.results);
    view! {
        <div class="effects" data-heading=trf!("After {wait}", "{wait}后")>
            {results.map(|result| runs::action_result(result, names)).collect_view()}
            {runs::effects(&later.effects)}
            {later.planned.iter().map(runs::planned).collect_view()}
            {later.logs.iter().map(runs::failure).collect_view()}
        </div>
    }
    .into_any()
}
