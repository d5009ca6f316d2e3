//! The right column: why this speaker, who else might have spoken, and which hooks fired.

use super::{direction::strategies, player::Player};
use crate::{
    chat::{self, avatar, hook_run, hue, part},
    prelude::*,
};
use cuecard::{
    model::Why,
    world::{Candidate, Cause, Decision, Strategy},
};

const TIERS: [Cause; 5] = [Cause::Mention, Cause::Plot, Cause::Relation, Cause::Keyword, Cause::Rotation];

pub fn pane(player: Player) -> AnyView {
    let pick = Memo::new(move |_| player.pick());
    let answer = Memo::new(move |_| pick.get().map(|pick| pick.why));
    let turn = chat::load_turn(Signal::derive(move || pick.get().map(|pick| pick.turn_id).unwrap_or_default()));
    let (inspecting, strategy) = (RwSignal::new(false), player.scene.form.text("/config/speaker_strategy"));
    let strategy = Memo::new(move |_| strategy.get());
    let decided = move || match answer.get() {
        Some(answer) => decision(player, &answer.decision),
        None => {
            let about =
                strategies().into_iter().find(|(_, item)| item.value == strategy.get()).map(|(_, item)| item.help);
            let waiting =
                tr("Once someone is picked to speak, the reason shows here.", "选出发言者之后，原因会显示在这里。");
            let rule = if strategy.get() == "world_engine" {
                tier_list(&Decision::default())
            } else {
                note("", about.unwrap_or_default())
            };
            (note("muted", waiting), rule).into_any()
        }
    };
    let hooks = move || {
        let blocking = player.blocking.get();
        let is_blocked = !blocking.is_empty() && player.shown_line.with(String::is_empty);
        let (logs, turn) = if is_blocked { (blocking, None) } else { (answer.get()?.logs, turn.get()) };
        let runs: Vec<AnyView> = logs.iter().chain(turn.iter().flat_map(|turn| &turn.logs)).map(hook_run).collect();
        let none = runs.is_empty().then(|| note("help", tr("No hook fired.", "没有钩子触发。")));
        let changes = turn.as_ref().map(|turn| chat::consequences(&turn.effects.changes, &[]));
        let inspect = turn.map(|_| view! { <Button class="small" label=tr("See the whole turn", "查看本轮详情") on_click=move || inspecting.set(true) /> });
        Some(part(tr("Hooks that fired", "触发的钩子"), (runs, none, changes, inspect).into_any()))
    };
    let body = view! {
        <div class="stack why">
            {dynamic(decided)}
            {dynamic(move || hooks().into_any())}
            {dynamic(move || shares(player))}
            {dynamic(move || answer.get().map(|answer| alternatives(player, &answer)).into_any())}
            <Dialog title=tr("This turn", "本轮") class="drawer" open=inspecting>{chat::timeline(turn)}</Dialog>
        </div>
    };
    chat::side_pane(tr("Why", "为什么"), body.into_any())
}

fn cause_label(cause: Cause) -> &'static str {
    match cause {
        Cause::Mention => tr("Mention", "@提及"),
        Cause::Plot => tr("Plot", "剧情"),
        Cause::Relation => tr("Relations", "关系"),
        Cause::Keyword => tr("Keyword", "关键词"),
        Cause::Addressed => tr("Addressed", "被搭话"),
        Cause::Exchange => tr("In the exchange", "对话当中"),
        Cause::Waiting => tr("Waiting", "等待中"),
        Cause::Overdue => tr("Waited too long", "等得太久"),
        Cause::JustSpoke => tr("Just spoke", "刚说过话"),
        Cause::Muted => tr("Muted", "已静音"),
        Cause::MentionOnly => tr("Only when named", "仅点名"),
        _ => tr("Rotation", "轮换"),
    }
}

fn decision(player: Player, decision: &Decision) -> AnyView {
    let id = &decision.speaker_id;
    let name = if id.is_empty() { tr("Nobody", "没有人").into() } else { player.scene.name(id) };
    let percent = (decision.confidence * 100.0).round();
    let trigger = match decision.narrate_trigger.as_str() {
        "ending" => tr("the plot is ending", "剧情到了结局"),
        "turning_point" => tr("the plot turns", "剧情出现转折"),
        "scene_change" => tr("the scene changes", "场景切换"),
        "model" => tr("the model asked for it", "模型认为需要"),
        _ => tr("the interval is up", "到了旁白间隔"),
    };
    let narration = match (decision.should_narrate_before, decision.should_narrate_after) {
        (true, true) => trf!("Narration before and after: {trigger}.", "发言前后都有旁白：{trigger}。"),
        (true, false) => trf!("Narration first: {trigger}.", "先有旁白：{trigger}。"),
        (false, true) => trf!("Narration afterwards: {trigger}.", "之后有旁白：{trigger}。"),
        (false, false) => String::new(),
    };
    let fallback = (decision.fallback.as_ref()).map(|cause| {
        trf!("The model did not decide, so the five tiers did ({cause}).", "模型没能判定，改用五级判定（{cause}）。")
    });
    let reason = || note("sentence-case", lang().pick(&decision.reason, &decision.reason_zh));
    let grounds = match decision.strategy {
        _ if !decision.tiers.is_empty() => tier_list(decision),
        Strategy::Natural => (reason(), scores(&decision.candidates)).into_any(),
        _ => reason(),
    };
    view! {
        <div class="verdict">
            {(!id.is_empty()).then(|| avatar(id, &name))}
            <strong class="grow">{name}</strong>
            {(!id.is_empty()).then(|| badge("accent", trf!("{percent}% sure", "置信度 {percent}%")))}
        </div>
        {note("callout warn", fallback.unwrap_or_default())}
        {grounds}
        {note("callout", narration)}
    }
    .into_any()
}

/// The five tiers, with the winner lit and the reason why each before it passed.
fn tier_list(decision: &Decision) -> AnyView {
    let rules = [
        tr("someone is called with @", "消息 @ 了某位角色"),
        tr("someone is part of the plot", "有角色参与当前剧情"),
        tr("someone has the strongest relation", "有角色的关系权重最高"),
        tr("the message names someone", "消息里提到了某位角色"),
        tr("else, the next in turn", "否则按顺序轮到下一位"),
    ];
    let tier_row = |(cause, rule): (Cause, &str)| {
        let tier = decision.tiers.iter().find(|tier| tier.cause == cause);
        let (class, text) = match tier {
            Some(tier) => {
                (if tier.matched { "won" } else { "passed" }, lang().pick(&tier.reason, &tier.reason_zh).as_str())
            }
            None if decision.tiers.is_empty() => ("idle", rule),
            None => ("idle", ""),
        };
        view! { <li class=class aria-current=(class == "won").then_some("step")><strong>{cause_label(cause)}</strong>{note("help sentence-case", text)}</li> }
    };
    view! { <ol class="ladder" aria-label=tr("The five tiers", "五级判定")>{TIERS.into_iter().zip(rules).map(tier_row).collect_view()}</ol> }.into_any()
}

/// A member's name and figure over a bar that is filled to `share`.
fn bar(id: &str, name: &str, figure: String, share: f64, detail: String) -> AnyView {
    let style = format!("{};--fill:{}%", hue(id), number(share.clamp(0.0, 1.0) * 100.0));
    view! { <div class="meter" style=style>{note("clip", name)}{note("figure", figure)}<i />{note("help", detail)}</div> }.into_any()
}

fn scores(candidates: &[Candidate]) -> AnyView {
    let top = candidates.iter().map(|candidate| candidate.score).fold(1.0, f64::max);
    let row = |candidate: &Candidate| {
        let reasons = candidate.reasons.iter().map(|reason| match (cause_label(reason.cause), reason.weight) {
            (label, 0.0) => label.into(),
            (label, weight) => format!("{label} {}{}", if weight > 0.0 { "+" } else { "−" }, number(weight.abs())),
        });
        let detail = reasons.collect::<Vec<String>>().join(" · ");
        bar(&candidate.character_id, &candidate.name, number(candidate.score), candidate.score / top, detail)
    };
    part(tr("Scores", "得分"), candidates.iter().map(row).collect_view().into_any())
}

fn shares(player: Player) -> AnyView {
    let (lines, cast) = (player.lines.read(), player.scene.cast.get());
    let turns = |id: &str| lines.iter().filter(|line| !line.narrator && line.speaker_id == id).count();
    let total: usize = cast.iter().map(|(id, _)| turns(id)).sum();
    let row = |(id, name): &(String, String)| {
        let share = turns(id) as f64 / total as f64;
        bar(id, name, format!("{} · {}%", turns(id), (share * 100.0).round()), share, String::new())
    };
    (total > 0)
        .then(|| part(tr("Share of the turns", "发言占比"), cast.iter().map(row).collect_view().into_any()))
        .into_any()
}

fn alternatives(player: Player, answer: &Why) -> AnyView {
    let row = |(strategy, item): (Strategy, Item)| {
        let other = answer
            .alternatives
            .iter()
            .find(|other| other.strategy == strategy && strategy != answer.decision.strategy)?;
        let name = if other.speaker_id.is_empty() { "–".into() } else { player.scene.name(&other.speaker_id) };
        let tone = if other.speaker_id == answer.decision.speaker_id { "" } else { "accent" };
        Some(view! { <div class="row">{note("grow muted", item.label)}{badge(tone, name)}</div> })
    };
    part(
        tr("Other strategies would pick", "其他策略会选"),
        strategies().into_iter().filter_map(row).collect_view().into_any(),
    )
}
