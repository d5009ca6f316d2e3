//! The rows of Activity: one for a whole turn, and one for an event with the chain that it caused.

use crate::{
    i18n::count,
    prelude::*,
    rule::Names,
    runs::{self, HistoryRow, Opens},
};
use cuecard::{
    api::{Activity, PastEvent, TurnStatus, TurnSummary},
    catalog::MODEL_FAILED,
};

pub fn row(activity: &Activity, names: Names) -> Option<Row> {
    let Activity { events, turn, .. } = activity.clone();
    let first = events.first()?.clone();
    let progress = turn.as_ref().map(|turn| format!("{} {}", turn.status as u8, turn.taken_back)).unwrap_or_default();
    let key = format!("{} {} {progress}", first.event.id, events.len());
    Some(Row::new(key, move || match (&turn, events.get(1..).unwrap_or_default()) {
        (Some(turn), _) => turn_row(turn, &first, &events, names),
        (None, []) => event_row(&first, names),
        (None, chained) => chain(&first, chained.to_vec(), names),
    }))
}

/// The event's message in quotes, if it has one.
fn quoted(past: &PastEvent) -> Option<String> {
    let said = cuecard::text::clip(&past.event.text("message"), 200);
    (!said.is_empty()).then(|| format!("“{said}”"))
}

fn hooks_badge(hooks_triggered: u64) -> AnyView {
    match (hooks_triggered, count(hooks_triggered, "hook", "hooks", "个钩子")) {
        (0, _) => badge("", tr("None ran", "未触发")),
        (_, hooks) => badge("good", trf!("{hooks} ran", "触发 {hooks}")),
    }
}

fn history_row(past: &PastEvent, opens: Opens, title: String, detail: String) -> HistoryRow {
    let (character_id, name) = (past.event.character_id.clone(), past.event.text("user_name"));
    let user = if name.is_empty() { past.event.user_id.clone() } else { name.into() };
    HistoryRow { opens, title, detail, character_id, user, test: past.test, time: past.event.created_at }
}

fn turn_row(turn: &TurnSummary, first: &PastEvent, events: &[PastEvent], names: Names) -> AnyView {
    let outcome = match turn.status {
        TurnStatus::Open => badge("warn", tr("Waiting for the reply", "等待回复")),
        TurnStatus::Finished if turn.taken_back => badge("warn", tr("Taken back", "已撤回")),
        TurnStatus::Finished => hooks_badge(turn.hooks_triggered),
        TurnStatus::Expired => badge("bad", tr("Expired", "已过期")),
        _ => badge("bad", tr("Failed", "失败")),
    };
    let title = if turn.regenerated {
        tr("A regenerated turn", "重新生成的一轮对话")
    } else {
        tr("A turn", "一轮对话")
    };
    let mut details =
        vec![events.iter().find_map(quoted).unwrap_or_default(), runs::cause(&turn.error, &turn.error_zh)];
    details.retain(|detail| !detail.is_empty());
    // The cause of a failure matters more than the message, which may be long.
    details.reverse();
    history_row(first, Opens::Turn(turn.turn_id.clone()), title.into(), details.join(" · ")).view(outcome, names)
}

fn event_row(past: &PastEvent, names: Names) -> AnyView {
    let (event, title) = (&past.event, runs::event_label(&past.event.kind));
    let outage = (event.kind == MODEL_FAILED).then(|| runs::cause(&event.text("error"), &event.text("error_zh")));
    let detail = outage
        .or_else(|| quoted(past))
        .unwrap_or_else(|| if title == event.kind { &event.source } else { &event.kind }.clone());
    history_row(past, Opens::Event(event.id.clone()), title, detail).view(hooks_badge(past.hooks_triggered), names)
}

fn chain(first: &PastEvent, chained: Vec<PastEvent>, names: Names) -> AnyView {
    let events = count(chained.len() as u64, "more event", "more events", "个事件");
    let rows = move || {
        view! { <div class="list">{chained.iter().map(|past| event_row(past, names)).collect_view()}</div> }.into_any()
    };
    view! {
        <div class="list chain">
            {event_row(first, names)}
            {fold(trf!("Led to {events}", "随后引发 {events}"), RwSignal::new(false), rows)}
        </div>
    }
    .into_any()
}
