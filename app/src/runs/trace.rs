//! Why a hook did or did not fire: each condition with what it found, and how the run went.

use super::labels::{cause, in_language, status, value_text};
use crate::{
    prelude::*,
    rule::{Names, sentence, text},
};
use cuecard::{
    catalog::{self, GROUP_KEYS, ValueKind},
    model::{ActionResult, Asked, ConditionTrace, ExecutionLog, Gate, Status, Trace},
    text::clip,
};

/// Why one hook did or did not fire, and how its run among `logs` went.
pub fn trace(trace: &Trace, logs: &[ExecutionLog], names: Names) -> AnyView {
    let log = logs.iter().find(|log| log.hook_id == trace.hook_id && log.event_id == trace.event_id);
    let outcome = match log {
        Some(log) if log.status != Status::Success => status(log.status),
        _ if trace.fired => badge("good", tr("Fired", "已触发")),
        Some(log) if log.spent => badge("", tr("Used up", "次数已用完")),
        _ => badge("", tr("Did not fire", "未触发")),
    };
    let run = log.filter(|log| trace.fired || log.spent).map(|log| {
        let (actions, ms) =
            (crate::i18n::count(log.actions_executed.into(), "action", "actions", "个动作"), log.duration_ms);
        let said = if log.display_message == log.hook_name { "" } else { &log.display_message };
        [
            log.asked.iter().map(asked).collect_view().into_any(),
            log.results.iter().map(|it| action_result(it, names)).collect_view().into_any(),
            note("", said),
            failure(log),
            note("help", trf!("{actions} done in {ms} ms", "完成 {actions}，用时 {ms} 毫秒")),
        ]
    });
    let href = api::url(&format!("/hooks/{}", api::encode(&trace.hook_id)), &[("event", &trace.event_id)]);
    view! {
        <article class="trace" aria-label=trace.hook_name.clone()>
            <header>
                <a class="grow" href=href title=tr("Open the hook with this event", "带着这个事件打开钩子")>{trace.hook_name.clone()}</a>
                {outcome}
            </header>
            {reason(trace)}
            {checks(&trace.conditions, names)}
            {run}
        </article>
    }
    .into_any()
}

/// Why a hook did not fire. Nothing if it fired, or if the list of its conditions already shows why.
pub fn reason(trace: &Trace) -> AnyView {
    let told = trace.fired || (trace.gate == Gate::Conditions && !trace.conditions.is_empty());
    note("reason", if told { String::new() } else { capital(lang().pick(&trace.reason, &trace.reason_zh)) })
}

/// Why a run failed. Nothing if it did not.
pub fn failure(log: &ExecutionLog) -> AnyView {
    note("problem bad", cause(&log.error, &log.error_zh))
}

/// Each condition with what it wanted and what it found.
pub fn checks(rows: &[ConditionTrace], names: Names) -> AnyView {
    let parent = |row: &ConditionTrace| row.path.rsplit_once('/').map_or(String::new(), |(parent, _)| parent.into());
    let mut groups: Vec<String> = Vec::new();
    let mut lines = Vec::new();
    for row in rows {
        groups.retain(|group| row.path.starts_with(&format!("{group}/")));
        let siblings: Vec<_> = rows.iter().filter(|other| parent(other) == parent(row)).collect();
        // Conditions that share an item of a list must all hold, and the engine gives that item no row.
        if siblings.len() > 1
            && parent(row).ends_with(|c: char| c.is_ascii_digit())
            && groups.last() != Some(&parent(row))
        {
            lines.push(check(
                groups.len(),
                Some(siblings.iter().all(|row| row.passed)),
                tr("All of:", "全部满足："),
                "",
            ));
            groups.push(parent(row));
        }
        let wanted = match row.key.as_str() {
            "all" => tr("All of:", "全部满足：").into(),
            "any" => tr("Any of:", "任一满足：").into(),
            "not" => tr("Not:", "不满足：").into(),
            key => capital(&sentence::condition(key, &row.expected, names)),
        };
        lines.push(check(groups.len(), (!row.skipped).then_some(row.passed), &wanted, &actual(row, names)));
        lines.extend(
            (!row.error.is_empty()).then(|| view! { <li>{no_answer(&row.error, &row.error_zh)}</li> }.into_any()),
        );
        groups.extend(GROUP_KEYS.contains(&row.key.as_str()).then(|| row.path.clone()));
    }
    view! { <ul class="checks">{lines}</ul> }.into_any()
}

fn check(depth: usize, passed: Option<bool>, wanted: &str, actual: &str) -> AnyView {
    let actual = (!actual.is_empty()).then(|| trf!("was {actual}", "实际为{actual}"));
    view! {
        <li style=format!("--depth:{depth}")>
            {outcome_mark(passed)}
            <span class="wanted">{sentence::show(wanted)}</span>
            {actual.map(|actual| view! { <span class="actual">{sentence::show(&actual)}</span> })}
        </li>
    }
    .into_any()
}

/// What a condition was compared with.
fn actual(row: &ConditionTrace, names: Names) -> String {
    let moved = |by: &Value| {
        if by.is_null() { tr("no change", "没有变化").into() } else { format!("{} → {}", by["old"], by["new"]) }
    };
    match (catalog::condition_info(&row.key).map(|info| info.kind), &row.actual) {
        (None, _) => String::new(),
        _ if row.skipped || !row.error.is_empty() && row.actual == "" => String::new(),
        (_, actual) if actual.is_null() || actual == "" => sentence::stress(tr("empty", "空")),
        (_, roll) if row.key == "chance" => {
            sentence::stress(&format!("{}%", number(roll.as_f64().unwrap_or_default() * 100.0)))
        }
        (Some(ValueKind::Levels), Value::Object(fields)) => {
            sentence::stress(&fields.values().map(moved).collect::<Vec<_>>().join(", "))
        }
        (Some(ValueKind::VariableLevels | ValueKind::VariableValues | ValueKind::TierNames), Value::Object(held)) => {
            sentence::stress(
                &held.values().map(|value| clip(&value_text("", value), 60)).collect::<Vec<_>>().join(", "),
            )
        }
        (Some(ValueKind::Tags(_) | ValueKind::Regex), said) => sentence::quote(said),
        (Some(ValueKind::TimeRange), time) => sentence::stress(&text(time)),
        (Some(control), actual) => sentence::value(control, actual, names),
    }
}

fn no_answer(cause: &str, cause_zh: &str) -> AnyView {
    let cause = in_language(cause, cause_zh);
    note("problem warn", trf!("No usable answer: {cause}", "没有得到可用的答案：{cause}"))
}

/// A question that an `ask` put to the model, and what came of it.
pub fn asked(asked: &Asked) -> AnyView {
    let Asked { name, question, answer, .. } = asked;
    let value =
        if asked.value.is_null() { String::new() } else { format!("{name} = {}", clip(&text(&asked.value), 200)) };
    let answer =
        if answer.is_empty() { String::new() } else { trf!("The model said: {answer}", "模型回答：{answer}") };
    view! {
        <div class="passage">
            <span class="label">{tr("Asked the model", "询问了模型")}</span>
            {[note("", question), note("muted", answer), note("mono", value)]}
            {(!asked.error.is_empty()).then(|| no_answer(&asked.error, &asked.error_zh))}
        </div>
    }
    .into_any()
}

/// The value that a `let` named, or the way that an `if` went and why.
pub fn action_result(result: &ActionResult, names: Names) -> AnyView {
    if result.action == "let" {
        return view! { <p class="change"><span>{result.name.clone()}</span><b class="clip">{value_text("", &result.value)}</b></p> }.into_any();
    }
    let label = if result.value == true {
        tr("“If” held", "“如果”成立")
    } else {
        tr("“If” did not hold", "“如果”不成立")
    };
    view! { <div class="passage"><span class="label">{label}</span>{checks(&result.conditions, names)}</div> }
        .into_any()
}
