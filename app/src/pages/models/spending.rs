//! Tokens and cost: as a chart by day, and as a table by day, character, user or model.

use crate::{
    i18n::{count, thousands},
    prelude::*,
    rule::Names,
    usage::{self, marked, money, tokens},
};
use chrono::{DateTime, Datelike, NaiveDate, TimeDelta};
use cuecard::{
    api::{Usage, UsageList},
    catalog::Thing,
};

/// A server may have thousands of users. The table shows those who used the most.
const MOST_ROWS: usize = 100;

/// One value of the query, which must be one of the options. The first stands in for any other.
fn choice(key: &'static str, known: &'static [&'static str]) -> Bind<String> {
    let value = router::query(key);
    let get =
        move || known.iter().find(|known| **known == *value.read()).or(known.first()).map(|known| (*known).into());
    Bind::new(move || get().unwrap_or_default(), move |value: String| router::set_query(&[(key, &value)]))
}

pub fn view(settings: Load<Value>) -> AnyView {
    let days = choice("days", &["30", "7", "90"]);
    let measure = choice("chart", &["tokens", "cost"]);
    let by = choice("by", &["character", "user", "model", "day"]);
    let path = move |by: &str| api::url("/api/usage", &[("by", by), ("days", &days.get())]);
    let (daily, names) = (load::<UsageList>(move || path("day")).live(), Names::load());
    // The days are the server's, whose time zone may not be the browser's.
    let today = Memo::new(move |_| {
        let offset = settings.get().and_then(|answer| answer["utc_offset_minutes"].as_i64()).unwrap_or_default();
        DateTime::from_timestamp_millis(tab().now.get() + offset * 60_000).unwrap_or_default().date_naive()
    });
    let chart = move || {
        let draw = |list: std::sync::Arc<UsageList>| {
            chart(&list.rows, today.get(), days.get().parse().unwrap_or_default(), measure.get() == "cost")
        };
        daily.get().map(draw).into_any()
    };
    let grouping = Memo::new(move |_| by.get());
    let breakdown = move || {
        let by = grouping.get();
        let path_by = by.clone();
        let rows = untrack(|| load::<UsageList>(move || path(&path_by)).live());
        dynamic(move || rows.get().map_or_else(|| rows.placeholder(), |list| table(&list.rows, &by, names)))
    };
    let periods = [("7", tr("7 days", "7 天")), ("30", tr("30 days", "30 天")), ("90", tr("90 days", "90 天"))];
    let measures = [("tokens", tr("Tokens", "Token")), ("cost", tr("Cost", "费用"))];
    let groupings = ["character", "user", "model", "day"].map(|by| (by, grouping_label(by)));
    let groupings = view! { <Segmented label=tr("Group by", "分组方式") value=by options=options(&groupings) /> };
    view! {
        <div class="row">
            <Segmented label=tr("Period", "时间范围") value=days options=options(&periods) />
            <span class="grow" />
            <Segmented label=tr("Value to chart", "图表数值") value=measure options=options(&measures) />
        </div>
        <section class="card figures">{daily.view(|list| figures(&usage::total(&list.rows)))}{dynamic(chart)}</section>
        <Card title=tr("Where it went", "用在了哪里") class="flush" aside=groupings.into_any()>{dynamic(breakdown)}</Card>
    }
    .into_any()
}

fn grouping_label(by: &str) -> &'static str {
    match by {
        "character" => tr("Character", "角色"),
        "user" => tr("User", "用户"),
        "model" => tr("Model", "模型"),
        _ => tr("Day", "日期"),
    }
}

fn figures(total: &Usage) -> AnyView {
    let figure = |label: &'static str, value: String| view! { <div><dt>{label}</dt><dd>{value}</dd></div> };
    let estimated = (total.estimated_calls > 0).then(|| {
        let calls = count(total.estimated_calls, "call", "calls", "次调用");
        note(
            "help",
            trf!(
                "≈ marks an estimate: the provider reported no tokens for {calls}.",
                "≈ 表示估算：有 {calls}服务商没有报告 token 数。"
            ),
        )
    });
    view! {
        <dl>
            {figure(tr("Calls", "调用"), thousands(total.calls))}
            {figure(tr("Tokens", "Token"), marked(total, thousands(tokens(total))))}
            {figure(tr("Cached tokens", "缓存命中"), thousands(total.cached_tokens))}
            {figure(tr("Cost", "费用"), marked(total, money(total.cost)))}
        </dl>
        {estimated}
    }
    .into_any()
}

/// One bar for each of the last days, since the server lists only those with a call.
fn chart(rows: &[Usage], today: NaiveDate, days: i64, of_cost: bool) -> AnyView {
    let point = |date: NaiveDate| {
        let key = format!("{}-{:02}-{:02}", date.year(), date.month(), date.day());
        let spent = rows.iter().find(|row| row.key == key).cloned().unwrap_or_default();
        let value = if of_cost { spent.cost } else { tokens(&spent) as f64 };
        Point { value, tick: time::date(date), label: usage::sentence(&spent), ..Point::default() }
    };
    let points: Vec<Point> =
        (0..days).rev().filter_map(|ago| today.checked_sub_signed(TimeDelta::days(ago))).map(point).collect();
    let least = if of_cost { 0.01 } else { 100.0 };
    let max = round_up(points.iter().map(|point| point.value).fold(least, f64::max));
    let label = if of_cost { tr("Cost by day", "每日费用") } else { tr("Tokens by day", "每日 token 数") };
    view! { <Chart label points max /> }.into_any()
}

/// Rounds up to the top of a chart's scale, such that its midpoint is a round number too.
fn round_up(value: f64) -> f64 {
    let mut step = 0.002;
    while step * 10.0 <= value {
        step *= 10.0;
    }
    (value / step).ceil() * step
}

fn table(rows: &[Usage], by: &str, names: Names) -> AnyView {
    if rows.is_empty() {
        return note("muted none", tr("No model was called in this period.", "这段时间没有调用模型。"));
    }
    let most = rows.iter().map(tokens).max().unwrap_or_default().max(1);
    let row = |spent: &Usage| {
        let name = match (by, spent.key.as_str()) {
            (_, "") => tr("None in particular", "未指明").into(),
            ("character", id) => names.of(Thing::Character, id),
            (_, key) => key.into(),
        };
        let figures = [
            thousands(spent.calls),
            marked(spent, thousands(spent.prompt_tokens)),
            marked(spent, thousands(spent.completion_tokens)),
            marked(spent, money(spent.cost)),
        ];
        let style = format!("--share:{}%", number(tokens(spent) as f64 / most as f64 * 100.0));
        view! {
            <tr>
                <th scope="row"><div class="tally" style=style>{note("clip grow", name)}<i /></div></th>
                {figures.map(|figure| view! { <td>{figure}</td> })}
            </tr>
        }
    };
    let shown: Vec<&Usage> =
        if by == "day" { rows.iter().rev().collect() } else { rows.iter().take(MOST_ROWS).collect() };
    let more = (rows.len() > shown.len()).then(|| {
        let more = thousands((rows.len() - shown.len()) as u64);
        note("help none", trf!("and {more} more, who each used less", "还有 {more} 个，用量都更少"))
    });
    let columns = [
        grouping_label(by),
        tr("Calls", "调用"),
        tr("Tokens in", "输入 token"),
        tr("Tokens out", "输出 token"),
        tr("Cost", "费用"),
    ];
    view! {
        <table class="spending">
            <thead><tr>{columns.map(|column| view! { <th scope="col">{column}</th> })}</tr></thead>
            <tbody>{shown.into_iter().map(row).collect_view()}</tbody>
        </table>
        {more}
    }
    .into_any()
}

#[test]
fn a_scale_ends_at_a_round_number() {
    for (value, top) in [(0.013, "0.014"), (100.0, "100"), (1204.0, "1400"), (87_654.0, "100000")] {
        assert_eq!(number(round_up(value)), top);
    }
}
