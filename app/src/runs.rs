//! What hooks did and why: traces, effects and the rows of history.

use crate::{
    prelude::*,
    rule::{Names, sentence, text},
};
use cuecard::{
    api::{EventAnswer, Planned},
    catalog::{self, FIELDS, GROUP_KEYS, MOODS, Thing, ValueKind},
    lenient,
    model::{ActionResult, Asked, Change, ConditionTrace, Effects, ExecutionLog, Gate, Stat, Status, Trace},
    text::clip,
};
use std::collections::BTreeMap;

/// The name of a value of the state.
pub fn field_label(field: &str) -> String {
    if field == Change::MUTE {
        return tr("Ignored until", "不理用户，直到").into();
    }
    field.strip_prefix("vars.").map_or_else(|| capital(catalog::label(FIELDS, field, lang())), variable_label)
}

/// What the characters call a variable, or else its name.
pub fn variable_label(name: &str) -> String {
    let labels = tab().variable_label.get_value();
    labels.and_then(|labels| labels.try_run(name.into())).unwrap_or_else(|| name.into())
}

/// What one of Cuecard's events is called; any other is its name.
pub fn event_label(name: &str) -> String {
    catalog::event_info(name).map_or(name.into(), |event| capital(event.label.get(lang())))
}

/// Each status with its tone and its name.
pub fn statuses() -> [(Status, &'static str, &'static str); 6] {
    [
        (Status::Success, "good", tr("Success", "成功")),
        (Status::Partial, "warn", tr("Partly failed", "部分失败")),
        (Status::Failed, "bad", tr("Failed", "失败")),
        (Status::Timeout, "bad", tr("Timed out", "超时")),
        (Status::Denied, "warn", tr("Denied", "被拒绝")),
        (Status::Skipped, "warn", tr("Skipped", "已跳过")),
    ]
}

pub fn status(status: Status) -> AnyView {
    statuses().into_iter().find(|known| known.0 == status).map(|(_, tone, name)| badge(tone, name)).into_any()
}

/// A tick, a cross, or a dot while the outcome is not known.
pub fn mark(passed: Option<bool>) -> AnyView {
    let (class, symbol, name) = match passed {
        Some(true) => ("mark good", icons::CHECK, tr("Met", "满足")),
        Some(false) => ("mark bad", icons::CLOSE, tr("Not met", "不满足")),
        None => ("mark", "M12 12h.01", tr("Not tried", "未试运行")),
    };
    view! { <span class=class role="img" aria-label=name title=name>{icon(symbol)}</span> }.into_any()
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
            sentence::stress(&held.values().map(|value| clip(&shown("", value), 60)).collect::<Vec<_>>().join(", "))
        }
        (Some(ValueKind::Tags(_) | ValueKind::Regex), said) => sentence::quote(said),
        (Some(ValueKind::TimeRange), time) => sentence::stress(&text(time)),
        (Some(control), actual) => sentence::value(control, actual, names),
    }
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
            {mark(passed)}
            <span class="wanted">{sentence::show(wanted)}</span>
            {actual.map(|actual| view! { <span class="actual">{sentence::show(&actual)}</span> })}
        </li>
    }
    .into_any()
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
        return view! { <p class="change"><span>{result.name.clone()}</span><b class="clip">{shown("", &result.value)}</b></p> }.into_any();
    }
    let label = if result.value == true {
        tr("“If” held", "“如果”成立")
    } else {
        tr("“If” did not hold", "“如果”不成立")
    };
    view! { <div class="passage"><span class="label">{label}</span>{checks(&result.conditions, names)}</div> }
        .into_any()
}

/// Something that a dry run left undone.
pub fn planned(planned: &Planned) -> AnyView {
    let label = catalog::action_info(&planned.action).map_or(planned.action.as_str(), |info| info.label.get(lang()));
    let seconds = planned.text.parse().ok().filter(|_| planned.action == "delay");
    passage(label, &seconds.map(rounded_wait).map_or(planned.text.clone(), time::duration))
}

/// A wait up to a time of day is shown to the minute.
pub fn rounded_wait(seconds: f64) -> f64 {
    if seconds.fract() != 0.0 && seconds > 120.0 { (seconds / 60.0).round() * 60.0 } else { seconds }
}

/// What some runs added to each number, over all users.
pub fn totals(totals: &BTreeMap<String, f64>) -> AnyView {
    let row = |(field, total): (&String, &f64)| {
        let total = format!("{}{}", if *total > 0.0 { "+" } else { "" }, number(*total));
        view! { <p class="change"><span>{field_label(field)}</span><b>{trf!("{total} in all", "合计 {total}")}</b></p> }
    };
    totals.iter().map(row).collect_view().into_any()
}

/// What stopped a hook, unless its conditions say so themselves.
pub fn reason(trace: &Trace) -> AnyView {
    let told = trace.fired || (trace.gate == Gate::Conditions && !trace.conditions.is_empty());
    note("reason", if told { String::new() } else { capital(lang().pick(&trace.reason, &trace.reason_zh)) })
}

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

/// A value of the state, in the page's language.
pub fn shown(field: &str, value: &Value) -> String {
    match value {
        Value::Null => "–".into(),
        mute if field == Change::MUTE => time::stamp(api::read(&mute["until"])),
        Value::String(mood) if field == "mood" => catalog::label(MOODS, catalog::canonical_mood(mood), lang()).into(),
        _ => value.as_f64().map_or_else(|| text(value), number),
    }
}

/// "Energy 70 → 65", with a bar where the value has a range.
pub fn change(change: &Change) -> AnyView {
    let bar = Stat::from_key(&change.field).map(|stat| {
        let [old, new] =
            [&change.old, &change.new].map(|value| lenient::number(value).unwrap_or_default() / stat.max() * 100.0);
        let style = format!("--from:{}%;--to:{}%", number(old.min(new)), number(old.max(new)));
        view! { <i class=if new < old { "fell" } else { "rose" } style=style /> }
    });
    view! {
        <p class="change">
            <span>{field_label(&change.field)}</span>
            {bar}
            <span class="muted">{format!("{} → ", shown(&change.field, &change.old))}<b>{shown(&change.field, &change.new)}</b></span>
        </p>
    }
    .into_any()
}

/// Text that a run produced, under a line that says what it is.
pub fn passage(label: &str, text: &str) -> AnyView {
    view! { <div class="passage"><span class="label">{label.to_owned()}</span>{note("", text)}</div> }.into_any()
}

pub fn effects(effects: &Effects) -> AnyView {
    let prompt = effects.prompt.iter().map(|part| part.content.trim()).collect::<Vec<_>>().join("\n\n");
    let prompt = (!prompt.is_empty()).then(|| passage(tr("Added to the prompt", "添加的提示词"), &prompt));
    let messages = effects.messages.iter().map(|message| passage(tr("Message", "消息"), message));
    let said = effects.said.iter().map(|words| passage(tr("Said to the user", "对用户说"), words));
    let reply = effects.reply.as_ref().map(|reply| passage(tr("The reply becomes", "回复变为"), reply));
    let blocked = effects
        .blocked
        .as_ref()
        .map(|blocked| passage(tr("Blocked, with this reply", "已拦截，并回复"), &blocked.reply));
    effects
        .changes
        .iter()
        .map(change)
        .chain(prompt)
        .chain(messages)
        .chain(reply)
        .chain(blocked)
        .chain(said)
        .collect_view()
        .into_any()
}

/// A provider's own words, and errors that the first release stored, come in English only.
fn in_language<'a>(error: &'a str, error_zh: &'a str) -> &'a str {
    lang().pick(error, if error_zh.is_empty() { error } else { error_zh })
}

/// Why something failed, in the page's language.
pub fn cause(error: &str, error_zh: &str) -> String {
    capital(in_language(error, error_zh))
}

/// Why a run failed. Nothing if it did not.
pub fn failure(log: &ExecutionLog) -> AnyView {
    note("problem bad", cause(&log.error, &log.error_zh))
}

/// Where an event opens. Reactive.
pub fn event_href(id: &str) -> String {
    drawer_href(&[("event", id), ("turn", "")])
}

/// Where a turn opens. Reactive.
pub fn turn_href(id: &str) -> String {
    drawer_href(&[("turn", id), ("event", "")])
}

/// On the Activity page, the filters stay as they are.
fn drawer_href(query: &[(&str, &str)]) -> String {
    if router::path() == "/activity" { router::with_query(query) } else { api::url("/activity", query) }
}

/// What a row of history opens, by its id.
pub enum Opens {
    Event(String),
    Turn(String),
}

/// One row of history.
pub struct Line {
    pub opens: Opens,
    pub title: String,
    pub detail: String,
    pub character_id: String,
    /// Their name, or else their id.
    pub user: String,
    pub test: bool,
    pub time: cuecard::model::Time,
}

impl Line {
    pub fn view(self, outcome: AnyView, names: Names) -> AnyView {
        let Self { opens, character_id, user, .. } = self;
        let href = move || match &opens {
            Opens::Event(id) => event_href(id),
            Opens::Turn(id) => turn_href(id),
        };
        let who = move || {
            let ids = [names.of(Thing::Character, &character_id), user.clone()];
            ids.into_iter().filter(|id| !id.is_empty()).collect::<Vec<_>>().join(" · ")
        };
        view! {
            <a class="happening" href=href>
                <div class="grow"><p class="clip"><strong>{self.title}</strong></p>{note("help clip", self.detail)}</div>
                <span class="who clip">{who}</span>
                <span class="outcome">{self.test.then(|| badge("accent", tr("Test", "测试")))}{outcome}</span>
                {time::ago(self.time)}
            </a>
        }
        .into_any()
    }
}

pub fn log_rows(logs: &[ExecutionLog], names: Names) -> Vec<Row> {
    let row = |log: &ExecutionLog| {
        let log = log.clone();
        Row::new(format!("{} {}", log.id, log.taken_back), move || {
            let ExecutionLog { event_id, hook_name, display_message, character_id, user_id, test, .. } = log.clone();
            let error = cause(&log.error, &log.error_zh);
            let outcome =
                if log.taken_back { badge("warn", tr("Taken back", "已撤回")) } else { status(log.status) };
            let said = [error, display_message].into_iter().find(|text| !text.is_empty() && *text != hook_name);
            let detail = said.unwrap_or_else(|| event_label(&log.event_type));
            Line {
                opens: Opens::Event(event_id),
                title: hook_name,
                detail,
                character_id,
                user: user_id,
                test,
                time: log.created_at,
            }
            .view(outcome, names)
        })
    };
    logs.iter().map(row).collect()
}

/// Posts an event or a test. A run that works shows its own toast. Anything else gets a notice that leads to the reason.
pub async fn fire(path: &str, body: &Value) {
    let Some(answer) = report(api::post(path, body).await) else { return };
    refresh();
    let answer: EventAnswer = api::read(&answer);
    let href = |event_id: &str| Some(api::url("/activity", &[("event", event_id)]));
    for log in answer.logs.iter().filter(|log| log.status != Status::Success) {
        let (name, text) = (&log.hook_name, cause(&log.error, &log.error_zh));
        let title = trf!("“{name}” did not succeed", "“{name}”没有运行成功");
        Notice { tone: "bad", title, text, href: href(&log.event_id), ..Notice::default() }.show();
    }
    if answer.logs.is_empty() {
        let (title, text) =
            (tr("No hook fired", "没有钩子触发").into(), tr("See why in Activity", "到活动页查看原因").into());
        Notice { tone: "quiet", title, text, href: href(&answer.event.id), ..Notice::default() }.show();
    }
}
