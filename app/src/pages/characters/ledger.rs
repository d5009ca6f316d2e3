//! The ledger: a chart of one value over time with the cause of each change, and a list of all changes.

use super::{lists::cursor_pager, owner::StateOwner, state::stat_label};
use crate::{chat::movement, prelude::*};
use cuecard::{
    api::Ledger,
    model::{Change, ChangeSource, Stat},
};

const PAGE: &str = "200";

pub fn card(owner: StateOwner) -> AnyView {
    let (cursor, chosen) = (RwSignal::new(String::new()), RwSignal::new(Stat::Affection.key().to_owned()));
    let ledger =
        load::<Ledger>(move || api::url(&owner.url("/api/ledger"), &[("limit", PAGE), ("cursor", &cursor.get())]))
            .live();
    // The chart has its own rows, since other values may fill the list's page.
    let stat = Memo::new(move |_| Stat::from_key(&chosen.get()).unwrap_or_default());
    let course =
        load::<Ledger>(move || api::url(&owner.url("/api/ledger"), &[("limit", PAGE), ("field", stat.get().key())]))
            .live();
    let has_rows = move || ledger.get().is_some_and(|ledger| ledger.total > 0);
    let choice = move || {
        let options: Vec<_> = Stat::ALL.iter().map(|&stat| (stat.key().into(), capital(stat_label(stat)))).collect();
        view! { <Select label=tr("Value to chart", "图表数值") value=chosen options bare=true /> }.into_any()
    };
    let drawn = move || course.get().filter(|_| has_rows()).map(|course| chart(&course, stat.get())).into_any();
    let list = move |ledger: &Ledger| {
        if ledger.changes.is_empty() {
            let text = tr(
                "Each change appears here, with the hook that made it.",
                "每次数值变化都会记在这里，并注明是哪个钩子。",
            );
            return view! { <Empty icon=icons::ACTIVITY title=tr("Nothing has changed yet", "还没有变化") text /> }
                .into_any();
        }
        view! {
            <ul class="ledger" tabindex="0" aria-label=tr("Changes", "变化")>{ledger.changes.iter().map(row).collect_view()}</ul>
            {cursor_pager(cursor, ledger.next_cursor)}
        }
        .into_any()
    };
    view! {
        <Card title=tr("Ledger", "变化记录") aside=when(has_rows, choice)>
            {dynamic(drawn)}
            {ledger.view(list)}
        </Card>
    }
    .into_any()
}

fn cause(change: &Change) -> &str {
    match change.source {
        ChangeSource::Model => tr("The model's own report", "模型自报"),
        ChangeSource::Admin => tr("Set by hand", "手动修改"),
        ChangeSource::Undo => tr("Taken back with its turn", "随那轮对话一起撤回"),
        ChangeSource::Revert => tr("Reverted", "已撤销钩子的影响"),
        _ if change.hook_name.is_empty() => &change.hook_id,
        _ => &change.hook_name,
    }
}

fn chart(ledger: &Ledger, stat: Stat) -> AnyView {
    let changes: Vec<&Change> = ledger.changes.iter().rev().filter(|change| change.field == stat.key()).collect();
    if changes.is_empty() {
        let name = stat_label(stat);
        return note("muted", trf!("No change of {name} yet.", "{name}还没有变化过。"));
    }
    let point = |change: &Change, value: &Value, label| Point {
        value: value.as_f64().unwrap_or_default(),
        tick: time::stamp(change.created_at),
        label,
        ..Point::default()
    };
    let start = changes.first().map(|first| point(first, &first.old, tr("Before these changes", "变化之前").into()));
    let steps =
        changes.iter().map(|change| point(change, &change.new, format!("{} · {}", cause(change), movement(change))));
    let (name, points) = (stat_label(stat), start.into_iter().chain(steps).collect());
    view! { <Chart label=trf!("The course of {name}", "{name}的变化") points max=stat.max() line=true /> }.into_any()
}

fn row(change: &Change) -> AnyView {
    let trace = (!change.event_id.is_empty()).then(|| api::url("/activity", &[("event", &change.event_id)]));
    let tone = match change.old.as_f64().zip(change.new.as_f64()) {
        Some((old, new)) if new > old => "good",
        Some(_) => "warn",
        None => "",
    };
    view! {
        <li>
            <a class="grow clip" href=trace>{cause(change).to_owned()}</a>
            {badge(tone, movement(change))}
            <span class="help">{time::ago(change.created_at)}</span>
        </li>
    }
    .into_any()
}
