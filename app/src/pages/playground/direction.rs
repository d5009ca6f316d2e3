//! What steers a scene: the strategy, the plot node, the relations and the narrator.

use super::{cast::details_row, scene::Scene};
use crate::{
    form::{items, words},
    prelude::*,
    things,
};
use cuecard::{
    api::ThingKind,
    catalog::{self, FIELDS},
    world::Strategy,
};

const PLOT: &str = "/active_plot_node";
const PLOT_SET_ASIDE: &str = "/inactive_plot_node";

pub fn strategies() -> [(Strategy, Item); 8] {
    let item = |value, label, help: &str| Item { help: help.into(), ..Item::new(value, label) };
    [
        (
            Strategy::Natural,
            item(
                "natural",
                tr("Natural", "自然对话"),
                tr(
                    "Whoever is addressed answers, an exchange goes on, and nobody waits long.",
                    "被搭话的人回答，正在进行的对话会延续，谁都不会被冷落太久。",
                ),
            ),
        ),
        (
            Strategy::WorldEngine,
            item(
                "world_engine",
                tr("Five tiers", "五级判定"),
                tr(
                    "Mention, plot, relations, keyword, rotation: the first that applies.",
                    "@提及、剧情、关系、关键词、轮换，取第一个符合的。",
                ),
            ),
        ),
        (
            Strategy::Mention,
            item(
                "mention",
                tr("Mention", "点名"),
                tr("Whoever is named, else the first of the cast.", "被点名的人发言，否则是第一位成员。"),
            ),
        ),
        (Strategy::RoundRobin, item("round_robin", tr("Round robin", "轮流"), tr("Each in turn.", "按顺序一人一句。"))),
        (
            Strategy::Random,
            item("random", tr("Random", "随机"), tr("Anyone but the last speaker.", "除了上一位，随机选人。")),
        ),
        (
            Strategy::Relevance,
            item(
                "relevance",
                tr("Relevance", "相关度"),
                tr("Whoever is named, else the strongest relation.", "被点名的人发言，否则是关系最强的人。"),
            ),
        ),
        (
            Strategy::NarratorDriven,
            item(
                "narrator_driven",
                tr("Narrator-driven", "旁白主导"),
                tr("The narrator, else the first of the cast.", "由旁白角色发言，没有则是第一位成员。"),
            ),
        ),
        (
            Strategy::Llm,
            item(
                "llm",
                tr("Ask the model", "交给模型"),
                tr("The model picks. If it cannot, the five tiers do.", "由模型来选，失败时回退到五级判定。"),
            ),
        ),
    ]
}

pub fn cards(scene: Scene) -> AnyView {
    let form = scene.form;
    let strategies = strategies().map(|(_, item)| item).to_vec();
    let heading = |title: &'static str, state: Box<dyn Fn() -> String + Send + Sync>| {
        view! { <strong>{title}</strong>{dynamic(move || view! { <span class="grow clip help">{state()}</span> }.into_any())} }.into_any()
    };
    let off = || tr("Off", "关").to_owned();
    let plot_state = move || if form.get(PLOT).is_null() { off() } else { words(&form.get(PLOT)["title"]) };
    let narration_state = move || match form.get("/config/narrate_interval").as_u64().unwrap_or_default() {
        _ if form.get("/config/auto_narrate") != true => off(),
        0 => String::new(),
        1 => tr("Every turn", "每轮").into(),
        n => trf!("Every {n} turns", "每 {n} 轮"),
    };
    view! {
        <Card title=tr("Direction", "导演")>
            <Picker label=tr("Who speaks next", "发言策略") items=strategies value=form.text("/config/speaker_strategy") />
            <div class="folds">
                {details_row(heading(tr("Plot", "剧情"), Box::new(plot_state)), plot(scene))}
                {details_row(heading(tr("Relations", "关系"), Box::new(move || items(&form.get("/relations")).len().to_string())), relations(scene))}
                {details_row(heading(tr("Narration", "旁白"), Box::new(narration_state)), narration(scene))}
                {details_row(heading(tr("Scene", "场景"), Box::new(move || words(&form.get("/name")))), about(scene))}
            </div>
        </Card>
    }
    .into_any()
}

fn plot(scene: Scene) -> AnyView {
    let form = scene.form;
    let switch = move |on: bool| {
        let (from, to) = if on { (PLOT_SET_ASIDE, PLOT) } else { (PLOT, PLOT_SET_ASIDE) };
        let written = Some(form.get(from)).filter(|plot| !plot.is_null());
        form.set(to, written.unwrap_or(json!({ "level": "normal", "participants": [] })));
        form.set(from, Value::Null);
    };
    let active = Bind::new(move || !form.get(PLOT).is_null(), switch);
    let participants = form.list("/active_plot_node/participants");
    let participant = move |(id, name): (String, String)| {
        let member = id.clone();
        let set = move |takes_part: bool| {
            let others = participants.get().into_iter().filter(|other| *other != id);
            participants.set(others.chain(takes_part.then(|| id.clone())).collect());
        };
        untrack(|| view! { <Toggle label=name value=Bind::new(move || participants.get().contains(&member), set) /> })
    };
    let fields = move || {
        let levels = [
            ("normal", tr("Normal", "普通")),
            ("important", tr("Important", "重要")),
            ("turning_point", tr("Turning point (narrated)", "转折点（触发旁白）")),
            ("ending", tr("Ending (narrated)", "结局（触发旁白）")),
        ];
        view! {
            {form.line("/active_plot_node/title", tr("Title", "标题"), "")}
            {form.area("/active_plot_node/summary", tr("Summary", "摘要"), "")}
            <Select label=tr("Weight", "级别") value=form.text("/active_plot_node/level") options=options(&levels) />
            <div class="field" role="group" aria-label=tr("Participants", "参与者")>
                {note("label", tr("Participants", "参与者"))}
                {dynamic(move || scene.cast.get().into_iter().map(participant).collect_view().into_any())}
            </div>
        }
        .into_any()
    };
    view! { <Toggle label=tr("A plot node is active", "有进行中的剧情节点") value=active />{when(move || active.get(), fields)} }.into_any()
}

fn relations(scene: Scene) -> AnyView {
    let form = scene.form;
    let all = move || items(&form.get("/relations")).to_vec();
    let pairs = Memo::new(move |_| {
        all().iter().map(|pair| (words(&pair["char_a"]), words(&pair["char_b"]))).collect::<Vec<_>>()
    });
    let title = move |a: &str, b: &str| {
        let (a, b) = (scene.name(a), scene.name(b));
        trf!("{a} and {b}", "{a}与{b}")
    };
    let unrelated = Memo::new(move |_| {
        let (cast, pairs) = (scene.cast.get(), pairs.get());
        let every = cast.iter().enumerate().flat_map(|(at, (a, _))| cast[at + 1..].iter().map(move |(b, _)| (a, b)));
        let unrelated = every.filter(|&(a, b)| pairs.iter().all(|(x, y)| (x, y) != (a, b) && (y, x) != (a, b)));
        unrelated.map(|(a, b)| Item::new(&json!([a, b]).to_string(), &title(a, b))).collect::<Vec<_>>()
    });
    let add = move |pair: String| {
        let pair: Value = pair.parse().unwrap_or_default();
        let relation = json!({ "char_a": pair[0], "char_b": pair[1], "affection": 50, "trust": 50, "familiarity": 30 });
        form.set("/relations", all().into_iter().chain([relation]).collect());
    };
    let row = move |(at, (a, b)): (usize, (String, String))| {
        let (title, slider) = (title(&a, &b), |key| {
            form.slider(&format!("/relations/{at}/{key}"), catalog::label(FIELDS, key, lang()), 100.0, 0.0)
        });
        let remove = move || {
            form.set("/relations", all().into_iter().enumerate().filter(|row| row.0 != at).map(|row| row.1).collect())
        };
        view! {
            <div class="gauges" role="group" aria-label=title.clone()>
                <div class="row">
                    {note("grow clip", &title)}
                    <Button class="ghost square small" icon=icons::CLOSE label=trf!("Remove the relation of {title}", "移除{title}的关系") on_click=remove />
                </div>
                {["affection", "trust", "familiarity"].into_iter().map(slider).collect_view()}
            </div>
        }
    };
    let picker = move || {
        view! { <Picker label=tr("Add a relation", "添加关系") adds=true items=unrelated value=Bind::new(String::new, add) /> }.into_any()
    };
    let rows = dynamic(move || pairs.get().into_iter().enumerate().map(row).collect_view().into_any());
    (rows, when(move || unrelated.with(|pairs| !pairs.is_empty()), picker)).into_any()
}

fn narration(scene: Scene) -> AnyView {
    let form = scene.form;
    let voices = Memo::new(move |_| {
        let members = scene.cast.get().into_iter().map(|(id, name)| Item::new(&id, &name));
        [Item::new("", tr("A nameless voice", "无名的画外音"))].into_iter().chain(members).collect::<Vec<_>>()
    });
    let help = tr(
        "At a change of scene, a turning point or an ending, and at the interval.",
        "在场景切换、转折点、结局和固定间隔时登场。",
    );
    view! {
        {form.switch("/config/auto_narrate", tr("The narrator steps in", "启用旁白"), help)}
        {form.amount("/config/narrate_interval", tr("Turns between narrations", "每隔几轮一次旁白"), tr("0 turns the interval off.", "填 0 则不按间隔触发。"))}
        <Picker label=tr("Narrator", "旁白由谁担任") items=voices value=form.text("/narrator_id") />
    }
    .into_any()
}

fn about(scene: Scene) -> AnyView {
    let delete = move || {
        spawn(async move {
            let text = tr("Its chat goes with it. The characters stay.", "聊天记录会一起删除，角色保留。");
            let (id, name) = untrack(|| (scene.id.get(), words(&scene.form.get("/name"))));
            if things::delete(ThingKind::Group, &id, &name, text).await {
                scene.form.discard();
                // The first scene is at this same address, so the page must be drawn anew.
                router::go("/playground");
                tab().opened.notify();
            }
        });
    };
    let id = scene.id.get_untracked();
    view! {
        {scene.form.line("/name", tr("Name of the scene", "场景名称"), &trf!("Bots know it as the group {id}.", "对机器人来说，它是群聊 {id}。"))}
        <div class="row">
            <Button class="small danger" label=tr("Delete the scene", "删除场景") disabled=Signal::derive(move || !scene.is_stored()) on_click=delete />
        </div>
    }
    .into_any()
}
