//! The ledger: one value's course as a chart whose points name their cause, and the changes as a list.

use super::{cursor_pager, person::Pair, state::stat_label};
use crate::{chat::movement, prelude::*};
use cuecard::{
    api::Ledger,
    model::{Change, ChangeSource, Stat},
};

const PAGE: &str = "200";

pub fn card(pair: Pair) -> AnyView {
    let (cursor, chosen) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let ledger =
        load::<Ledger>(move || api::url(&pair.url("/api/ledger"), &[("limit", PAGE), ("cursor", &cursor.get())]))
            .live();
    let moved = Memo::new(move |_| {
        let ledger = ledger.get().unwrap_or_default();
        let moved = |stat: &Stat| ledger.changes.iter().any(|change| change.field == stat.key());
        Stat::ALL.iter().copied().filter(moved).collect::<Vec<_>>()
    });
    let shown = Memo::new(move |_| {
        let moved = moved.get();
        let wanted = Stat::from_key(&chosen.get()).unwrap_or_default();
        if moved.contains(&wanted) { Some(wanted) } else { moved.first().copied() }
    });
    let choice = move || {
        let value = Bind::new(move || shown.get().unwrap_or_default().key().to_owned(), move |key| chosen.set(key));
        let options: Vec<_> =
            moved.get().into_iter().map(|stat| (stat.key().into(), stat_label(stat).into())).collect();
        (!options.is_empty())
            .then(|| view! { <Segmented label=tr("Value to chart", "图表数值") value options /> })
            .into_any()
    };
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
        <Card title=tr("Ledger", "变化记录") aside=dynamic(choice)>
            {dynamic(move || ledger.get().zip(shown.get()).map(|(ledger, stat)| chart(&ledger, stat)).into_any())}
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
