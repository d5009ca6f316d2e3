//! What happened in one turn: its checkpoints and the hooks that fired at each, the prompt, and the state.

use super::lore::lore_of;
use super::recalled::recalled;
use crate::{
    form::{alert, items, words},
    prelude::*,
    runs, usage,
};
use cuecard::{
    api::{PastEvent, Timeline, TurnStatus},
    catalog::{self, FIELDS, MOODS},
    model::{Change, ExecutionLog, Stat, Status},
};

/// Loads the timeline of the turn with this id, unless it is empty.
pub fn load_turn(id: Signal<String>) -> Load<Timeline> {
    load(move || id.with(|id| if id.is_empty() { String::new() } else { format!("/api/turns/{}", api::encode(id)) }))
}

pub fn timeline(turn: Load<Timeline>) -> AnyView {
    let part = RwSignal::new(String::new());
    let parts = [
        ("", tr("Checkpoints", "检查点")),
        ("prompt", tr("Prompt", "提示词")),
        ("memories", tr("Memories", "记忆")),
        ("state", tr("State", "状态")),
    ];
    let detail = move || match (turn.get(), part.get().as_str()) {
        (Some(turn), "" | "prompt" | "memories") if turn.events.is_empty() => {
            note("help", tr("The checkpoints and the prompt are no longer kept.", "检查点和提示词已经过了保留期限。"))
        }
        (Some(turn), "prompt") => prompt(&turn),
        (Some(turn), "memories") => recalled(&turn.memories),
        (Some(turn), "state") => state(&turn),
        (Some(turn), _) => checkpoints(&turn),
        (None, _) => ().into_any(),
    };
    view! {
        <div class="stack timeline">
            {turn.view(summary)}
            <Segmented label=tr("Part of the turn", "本轮的内容") value=part options=options(&parts) />
            {dynamic(detail)}
        </div>
    }
    .into_any()
}

fn summary(turn: &Timeline) -> AnyView {
    let status = match turn.status {
        TurnStatus::Open => badge("warn", tr("Waiting for the reply", "等待回复")),
        TurnStatus::Finished => badge("good", tr("Finished", "已完成")),
        TurnStatus::Expired => badge("bad", tr("Expired: nothing changed", "已过期，没有任何改动")),
        _ => badge("bad", tr("Failed: nothing changed", "失败，没有任何改动")),
    };
    let changes = turn.effects.changes.iter().filter(|_| turn.status == TurnStatus::Finished);
    view! {
        <div class="row">
            {status}
            {turn.regenerated.then(|| badge("", tr("Regenerated", "重新生成")))}
            {turn.taken_back.then(|| badge("warn", tr("Taken back", "已撤回")))}
            {changes.map(|change| badge("accent", movement(change))).collect_view()}
        </div>
        {alert(runs::cause(&turn.error, &turn.error_zh))}
        {note("help", turn.usage.as_ref().map(usage::sentence).unwrap_or_default())}
        {lore_of(turn)}
    }
    .into_any()
}

/// A change as text, such as "affection 50 → 55".
pub fn movement(change: &Change) -> String {
    if change.field == Change::MUTE {
        let until = crate::runs::value_text(&change.field, &change.new);
        return if change.new.is_null() {
            tr("no longer ignored", "恢复理睬").into()
        } else {
            trf!("ignored until {until}", "{until} 前不理用户")
        };
    }
    let shown = |value: &Value| match value {
        Value::Null => "–".into(),
        Value::String(mood) if change.field == "mood" => catalog::label(MOODS, mood, lang()).into(),
        Value::String(text) => cuecard::text::clip(text, 24),
        other => other.as_f64().map_or_else(|| other.to_string(), rounded),
    };
    let variable = change.field.strip_prefix("vars.").map(runs::variable_label);
    let field = variable.as_deref().unwrap_or(catalog::label(FIELDS, &change.field, lang()));
    let old = if change.old.is_null() { String::new() } else { shown(&change.old) + " " };
    format!("{field} {old}→ {}", shown(&change.new))
}

/// Rounds a value for display, since decay leaves long fractions.
pub fn rounded(value: f64) -> String {
    let steps = if value.abs() > 1.0 { 10.0 } else { 100.0 };
    number((value * steps).round() / steps)
}

/// A hook's run, which links to its trace.
pub fn hook_run(log: &ExecutionLog) -> AnyView {
    let (tone, detail) = match log.status {
        Status::Success => ("hook-run", log.display_message.clone()),
        _ => ("hook-run bad", runs::cause(&log.error, &log.error_zh)),
    };
    view! {
        <a class=tone href=runs::event_href(&log.event_id)>
            {icon(if log.status == Status::Success { icons::BOLT } else { icons::ALERT })}
            <div class="grow">{log.hook_name.clone()}{note("help", if detail == log.hook_name { "" } else { &detail })}</div>
        </a>
    }
    .into_any()
}

fn checkpoints(turn: &Timeline) -> AnyView {
    let fired = |past: &PastEvent| turn.logs.iter().any(|log| log.event_id == past.event.id);
    let checkpoint = |past: &PastEvent| {
        let (event, class) = (&past.event, if fired(past) { "fired" } else { "quiet" });
        let runs: Vec<AnyView> = turn.logs.iter().filter(|log| log.event_id == event.id).map(hook_run).collect();
        let label = catalog::event_info(&event.kind).map_or(event.kind.as_str(), |info| info.label.get(lang()));
        view! {
            <li class=class>
                <a class="sentence-case" title=event.kind.clone() href=runs::event_href(&event.id)>{label.to_owned()}</a>
                {runs}
            </li>
        }
    };
    // A long stretch in which nothing fired is folded, so that every hook is in view.
    let stretch = |events: &[PastEvent]| {
        let (n, rows) = (events.len(), events.iter().map(checkpoint).collect_view().into_any());
        if n < 3 {
            return rows;
        }
        view! {
            <li class="quiet">
                <details open=turn.logs.is_empty()>
                    <summary>{trf!("{n} checkpoints with no hook fired", "{n} 个没有钩子触发的检查点")}</summary>
                    <ol class="checkpoints">{rows}</ol>
                </details>
            </li>
        }
        .into_any()
    };
    let stretches = turn.events.chunk_by(|one, next| !fired(one) && !fired(next));
    view! { <ol class="checkpoints">{stretches.map(stretch).collect_view()}</ol> }.into_any()
}

/// The messages that the model was sent or, if the user typed the reply, the prompt that a bot would have got.
fn prompt(turn: &Timeline) -> AnyView {
    let part = |tone: &str, name: String, text: String| {
        view! { <div class="prompt-part">{badge(tone, name)}<pre>{text}</pre></div> }.into_any()
    };
    let message = |message: &Value| {
        let content = &message["content"];
        part("", words(&message["role"]), content.as_str().map_or_else(|| format!("{content:#}"), Into::into))
    };
    let injection = |added: &cuecard::model::Injection| match turn.logs.iter().find(|log| log.hook_id == added.hook_id)
    {
        Some(log) => part("accent", log.hook_name.clone(), added.content.clone()),
        None => part("", added.key.clone(), added.content.clone()),
    };
    let (about, parts): (_, Vec<AnyView>) = match &turn.sent {
        Some(sent) => {
            (tr("Exactly what the model was sent.", "发给模型的原文。"), items(sent).iter().map(message).collect())
        }
        None => (
            tr("The prompt that a bot would hand to its model.", "机器人会把这份提示词交给它的模型。"),
            turn.prompt.iter().map(injection).collect(),
        ),
    };
    (note("help", about), parts).into_any()
}

fn state(turn: &Timeline) -> AnyView {
    let (before, after) = (&turn.state_before, &turn.state_after);
    let row = |name: &str, old: String, new: String| {
        let class = if old == new { "same" } else { "moved" };
        view! { <tr class=class><th scope="row" class="sentence-case">{name.to_owned()}</th><td>{old}</td><td>{new}</td></tr> }
    };
    let (field, mood) =
        (|key| catalog::label(FIELDS, key, lang()), |mood| catalog::label(MOODS, mood, lang()).to_owned());
    let mut rows = vec![row(field("mood"), mood(&before.mood), mood(&after.mood))];
    rows.extend(
        Stat::ALL.iter().map(|&stat| row(field(stat.key()), rounded(before.get(stat)), rounded(after.get(stat)))),
    );
    let old = |name| before.vars.get(name).map_or_else(|| "–".into(), Value::to_string);
    rows.extend(after.vars.iter().map(|(name, new)| row(name, old(name), new.to_string())));
    view! {
        <table class="before-after">
            <thead><tr><td /><th scope="col">{tr("Before", "之前")}</th><th scope="col">{tr("After", "之后")}</th></tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}
