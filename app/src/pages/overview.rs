//! The Overview page: what ran and what failed or, before there is any hook, how to begin.

use super::first_steps;
use crate::{
    content,
    i18n::{count, thousands},
    import,
    prelude::*,
    rule::{Names, text},
    runs,
};
use cuecard::api::{HookTally, LogList, Overview};

pub fn page() -> AnyView {
    let hours = router::query("hours");
    let hours = Bind::new(
        move || Some(hours.get()).filter(|hours| !hours.is_empty()).unwrap_or("24".into()),
        |hours: String| {
            router::set_query(&[("hours", &hours)]);
        },
    );
    let overview = load::<Overview>(move || {
        api::url("/api/overview", &[("hours", &hours.get()), ("utc_offset_minutes", &time::utc_offset().to_string())])
    })
    .live();
    let fresh = move || overview.get().is_some_and(|overview| overview.total_hooks == 0 && overview.runs == 0);
    [when(fresh, welcome), when(move || !fresh(), move || dashboard(overview, hours))].into_any()
}

fn welcome() -> AnyView {
    set_title(tr("Welcome", "欢迎"));
    let way = |href: &'static str, symbol: icons::Icon, title: &'static str, text: &'static str| {
        view! { <a class="card way" href=href><span class="symbol">{icon(symbol)}</span><strong>{title}</strong>{note("muted", text)}</a> }
    };
    let example = [
        ("when", tr("When", "当"), tr("the character is about to reply", "角色即将回复")),
        ("if", tr("If", "如果"), tr("she is sad, and trust is at least 40", "她很伤心，且信任度不低于 40")),
        ("then", tr("Then", "就"), tr("speak softly and lose 5 energy", "轻声说话，并减少 5 点精力")),
    ];
    let step = |(class, word, text): (&'static str, &'static str, &'static str)| {
        view! { <li class=class><span class="keyword">{word}</span>{text}</li> }
    };
    view! {
        <section class="card welcome">
            <div class="stack">
                <h1>{tr("Give your characters a life between the lines", "让角色在对话之外也有生活")}</h1>
                {note("muted", tr(
                    "A hook watches for a moment and acts on it: it adds to the prompt, moves mood and affection, or writes a memory. The demo has three characters and a few hooks to try.",
                    "钩子会等待某个时刻并做出反应：添加提示词、改变心情和好感度，或写下记忆。演示里有三个角色和几个钩子，可以直接试。",
                ))}
                <div class="row">
                    <Button class="primary" icon=icons::SPARK label=tr("Load the demo", "载入演示") on_click=|| spawn(content::load_demo()) />
                    {import::button(tr("Import a file", "导入文件"))}
                </div>
            </div>
            <ol class="example">{example.map(step)}</ol>
        </section>
        {first_steps::view()}
        <div class="ways">
            {way("/hooks/new", icons::BOLT, tr("Make a hook", "新建钩子"),
                tr("Pick a moment, conditions and actions, and try it as you go.", "选好时机、条件和动作，边做边试。"))}
            {way("/hooks?view=recipes", icons::BOOK, tr("Start from a recipe", "从模板开始"),
                tr("Keywords, milestones, good mornings and more, ready to adjust.", "关键词、里程碑、早安问候等，改一改就能用。"))}
            {way("/connections?tab=keys", icons::KEY, tr("Connect a bot", "接入机器人"),
                tr("Make a key, then point your bot's OpenAI URL at Cuecard.", "创建密钥，再把机器人的 OpenAI 地址指向 Cuecard。"))}
        </div>
    }
    .into_any()
}

fn dashboard(overview: Load<Overview>, hours: Bind<String>) -> AnyView {
    let names = Names::load();
    let logs = load::<LogList>(|| "/api/hooks/logs?limit=8".into()).polled();
    // Failed runs send no notification, so the figures reload whenever the polled list of runs changes.
    Effect::watch(move || logs.get().is_some(), move |_, _, _| overview.reload(), false);
    let demo = load::<Value>(|| "/api/hooks?q=demo-comfort&limit=1".into());
    let has_demo = move || demo.get().map(|demo| demo["total"] != 0);
    let ranges = options(&[
        ("1", tr("Hour", "1 小时")),
        ("24", tr("Day", "1 天")),
        ("168", tr("Week", "7 天")),
        ("720", tr("Month", "30 天")),
    ]);
    let quiet = || {
        let text = tr("Runs appear here the moment they happen.", "钩子一运行就会出现在这里。");
        view! { <Empty icon=icons::ACTIVITY title=tr("No runs yet", "还没有运行记录") text /> }.into_any()
    };
    let all = view! { <a class="onward" href="/activity?view=runs">{tr("All activity", "全部活动")}</a> }.into_any();
    view! {
        <Header title=tr("Overview", "总览")>
            {when(move || has_demo() == Some(false), demo_button)}
            <Segmented label=tr("Period", "时间范围") value=hours options=ranges />
        </Header>
        {first_steps::view()}
        {overview.view(figures)}
        <div class="split">
            <div class="stack">
                {when(move || has_demo() == Some(true), samples)}
                <Card title=tr("Latest runs", "最近运行") class="flush feed" aside=all>
                    {logs.list(move |list| runs::log_rows(&list.logs, names), quiet)}
                </Card>
            </div>
            <div class="stack">{ranking(overview, false)}{ranking(overview, true)}</div>
        </div>
    }
    .into_any()
}

/// Loads the demo after asking, since on a server in use its hooks also act on real chats.
fn demo_button() -> AnyView {
    let label = tr("Load the demo", "载入演示");
    let text = tr(
        "It adds three characters and some hooks. The hooks also act on your own chats, until you switch them off or delete them.",
        "会添加三个角色和几个钩子。在你关闭或删除之前，这些钩子也会作用于你自己的聊天。",
    );
    let ask = move || {
        spawn(async move {
            if confirm(tr("Load the demo?", "载入演示？"), text, label).await {
                content::load_demo().await;
            }
        });
    };
    view! { <Button class="ghost" icon=icons::SPARK label on_click=ask /> }.into_any()
}

fn figures(overview: &Overview) -> AnyView {
    let figure = |class: &'static str, label: &'static str, value: String| view! { <div class=class><dt>{label}</dt><dd>{value}</dd></div> };
    let point = |bucket: &cuecard::api::Bucket| {
        let (runs, failures) = (count(bucket.runs, "run", "runs", "次运行"), thousands(bucket.failures));
        Point {
            value: bucket.runs as f64,
            bad: bucket.failures as f64,
            tick: if overview.bucket_seconds >= 86_400 { time::day(bucket.start) } else { time::stamp(bucket.start) },
            label: trf!("{runs}, {failures} failed", "{runs}，{failures} 次失败"),
        }
    };
    // The top of the scale is even, so that its midpoint is a whole number.
    let most = overview.buckets.iter().map(|bucket| bucket.runs).max().unwrap_or_default().max(4);
    let max = most.next_multiple_of(2 * 10_u64.pow(most.ilog10().saturating_sub(1))) as f64;
    let points: Vec<Point> = overview.buckets.iter().map(point).collect();
    view! {
        <section class="card figures">
            <dl>
                {figure("runs", tr("Runs", "运行"), thousands(overview.runs))}
                {figure("failures", tr("Failures", "失败"), thousands(overview.failures))}
                {figure("", tr("Events", "事件"), thousands(overview.events))}
                {figure("", tr("Hooks on", "已启用钩子"), format!("{} / {}", thousands(overview.enabled_hooks), thousands(overview.total_hooks)))}
            </dl>
            <Chart label=tr("Runs and failures over time", "运行与失败次数随时间的变化") points max />
        </section>
    }
    .into_any()
}

fn ranking(overview: Load<Overview>, failing: bool) -> AnyView {
    let amount = move |tally: &HookTally| if failing { tally.failures } else { tally.runs };
    let rows = move |overview: &Overview| {
        let tallies = if failing { &overview.failing } else { &overview.busiest };
        let most = tallies.iter().map(amount).max().unwrap_or_default().max(1);
        let row = |tally: &HookTally| {
            let (href, amount) = (api::url("/activity?view=runs", &[("hook_id", &tally.hook_id)]), amount(tally));
            let name = if tally.hook_name.is_empty() {
                tr("A deleted hook", "已删除的钩子").into()
            } else {
                tally.hook_name.clone()
            };
            Row::new(format!("{href} {name} {amount} {most}"), move || {
                view! {
                    <a class=if failing { "tally bad" } else { "tally" } href=href.clone() style=format!("--share:{}%", amount * 100 / most)>
                        <span class="grow clip">{name.clone()}</span>
                        <i />
                        <span>{thousands(amount)}</span>
                    </a>
                }
                .into_any()
            })
        };
        tallies.iter().map(row).collect()
    };
    let (title, none) = match failing {
        true => (tr("Failing hooks", "出错的钩子"), tr("Nothing failed in this period.", "这段时间没有出错。")),
        false => (tr("Busiest hooks", "最忙的钩子"), tr("Nothing ran in this period.", "这段时间没有运行。")),
    };
    view! { <Card title class="flush">{overview.list(rows, move || note("muted none", none))}</Card> }.into_any()
}

fn samples() -> AnyView {
    let sample = |sample: Value| {
        let (label, said) = (text(&sample["label"]), format!("“{}”", text(&sample["event"]["payload"]["message"])));
        let fire = move |click| {
            let event = sample["event"].clone();
            if !is_second_click(&click) {
                spawn(async move { runs::fire("/api/events", &event).await });
            }
        };
        view! { <button type="button" class="sample" on:click=fire>{icon(icons::PLAY)}<span>{label}<span class="help">{said}</span></span></button> }
    };
    let hint = note("help", tr("Each sends a real event.", "点击即发送一个真实事件。"));
    view! {
        <Card title=tr("Try the demo", "试试演示") aside=hint>
            <div class="samples">{content::samples().into_iter().map(sample).collect_view()}</div>
        </Card>
    }
    .into_any()
}
