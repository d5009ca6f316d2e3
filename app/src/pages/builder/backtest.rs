//! "Try on last week": what the draft would have done on the recorded events.

use crate::{
    i18n::{count, thousands},
    prelude::*,
    rule::{Editor, Names},
    runs,
};
use cuecard::{
    api::{Backtest, BacktestSample},
    catalog::Thing,
};

pub fn button(editor: Editor) -> AnyView {
    let (open, label) = (RwSignal::new(false), tr("Try on last week", "用上周的记录试试"));
    let is_invalid = Signal::derive(move || !matches!(*editor.checked.read(), Some(Ok(_))));
    view! {
        <Button class="small" icon=icons::HISTORY label disabled=is_invalid on_click=move || open.set(true) />
        <Dialog title=label open class="drawer">{backtest(editor)}</Dialog>
    }
    .into_any()
}

fn backtest(editor: Editor) -> AnyView {
    let (days, outcome) = (RwSignal::new("7".to_owned()), RwSignal::new(None::<Result<Backtest, String>>));
    Effect::new(move || {
        let (asked, hook) = (days.get(), editor.checked.get_untracked().and_then(Result::ok));
        outcome.set(None);
        spawn(async move {
            let answer = api::post("/api/backtests", &json!({ "hook": hook, "days": asked })).await;
            if days.try_get_untracked() == Some(asked) {
                outcome.set(Some(answer.map(|answer| api::read(&answer)).map_err(|failure| failure.text())));
            }
        });
    });
    let options = options(&[("1", tr("A day", "一天")), ("7", tr("A week", "一周")), ("30", tr("A month", "一个月"))]);
    let result = move || match &*outcome.read() {
        None => note("muted", tr("Trying…", "正在试运行…")),
        Some(Err(cause)) => crate::form::alert(cause.clone()),
        Some(Ok(backtest)) => result(backtest, editor.names),
    };
    let help = tr(
        "Each event is tried with the state of its time. Nothing changes, and no model is asked.",
        "每个事件都按当时的状态试运行。不会改变任何东西，也不会询问模型。",
    );
    view! {
        <div class="row"><Segmented label=tr("How far back", "回看多久") value=days options /></div>
        {note("help", help)}
        <div class="stack" role="status">{dynamic(result)}</div>
    }
    .into_any()
}

fn result(backtest: &Backtest, names: Names) -> AnyView {
    if backtest.events == 0 {
        let title = tr("No such event was recorded in that time", "这段时间里没有记录到这种事件");
        return view! { <Empty icon=icons::HISTORY title /> }.into_any();
    }
    let (fired, events) = (thousands(backtest.fired), count(backtest.events, "event", "events", "个事件"));
    let users = count(backtest.users, "user", "users", "位用户");
    let remark = |number: u64, text: &str| {
        note("muted", if number == 0 { String::new() } else { format!("{text}{}", thousands(number)) })
    };
    let cut_short = tr("It took too long, and stopped before the newest events.", "耗时太久，没有试到最新的事件。");
    view! {
        {note("ruling", trf!("Would have fired on {fired} of {events}, for {users}", "{events}中会触发 {fired} 次，涉及 {users}"))}
        {remark(backtest.held_back, tr("Held back by its limits: ", "被限制挡住："))}
        {remark(backtest.undecided, tr("Up to the model: ", "取决于模型的回答："))}
        {remark(backtest.failed, tr("With an action that fails: ", "有动作失败："))}
        {note("problem warn", if backtest.cut_short { cut_short } else { "" })}
        {runs::totals(&backtest.totals)}
        {(!backtest.samples.is_empty()).then(|| view! { <h3>{tr("The latest", "最近的几次")}</h3> })}
        {backtest.samples.iter().map(|it| sample(it, names)).collect_view()}
    }
    .into_any()
}

fn sample(sample: &BacktestSample, names: Names) -> AnyView {
    let user = if sample.user_name.is_empty() { &sample.user_id } else { &sample.user_name };
    let who = [names.of(Thing::Character, &sample.character_id), user.clone()];
    let who = who.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join(" · ");
    view! {
        <article class="trace">
            <header>
                <a href=runs::event_href(&sample.event_id)>{if who.is_empty() { runs::event_label(&sample.event_type) } else { who }}</a>
                <span class="help">{time::ago(sample.created_at)}</span>
            </header>
            {note("", &sample.message)}
            {sample.changes.iter().map(runs::change).collect_view()}
            {sample.said.iter().map(|words| runs::passage(tr("Said to the user", "对用户说"), words)).collect_view()}
            {sample.planned.iter().map(runs::planned).collect_view()}
            {note("problem bad", runs::cause(&sample.error, &sample.error_zh))}
        </article>
    }
    .into_any()
}
