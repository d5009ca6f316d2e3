//! The lore entries that a message matched: what triggered each, and why some were left out.

use crate::prelude::*;
use cuecard::api::{LeftOut, LoreCause, LoreMatch, Timeline};

/// A folded list of the turn's lore matches, or nothing if it had none.
pub fn lore_of(turn: &Timeline) -> AnyView {
    let search = turn.events.iter().find(|past| past.event.kind == "character.after_world_book_match");
    let matches: Vec<LoreMatch> =
        search.and_then(|past| past.event.payload.get("matches")).map(api::read).unwrap_or_default();
    let (all, used) = (matches.len(), matches.iter().filter(|found| found.left_out.is_none()).count());
    let label = trf!("Lore: {used} of {all} used", "世界书：命中 {all} 条，用了 {used} 条");
    (all > 0).then(|| fold(label, RwSignal::new(false), move || lore_matches(&matches))).into_any()
}

pub fn lore_matches(matches: &[LoreMatch]) -> AnyView {
    let row = |found: &LoreMatch| {
        let verdict = match found.left_out {
            None => badge("good", tr("Used", "已加入")),
            Some(_) => badge("warn", tr("Left out", "未加入")),
        };
        let why = found.left_out.map(|why| format!(" · {}", reason(why))).unwrap_or_default();
        view! {
            <li>
                <div class="grow"><strong>{found.name.clone()}</strong>{note("help", cause(found) + &why)}</div>
                {verdict}
            </li>
        }
    };
    let (used, left_out): (Vec<_>, Vec<_>) = matches.iter().partition(|found| found.left_out.is_none());
    view! { <ul class="lore-matches">{used.into_iter().chain(left_out).map(row).collect_view()}</ul> }.into_any()
}

fn cause(found: &LoreMatch) -> String {
    let keyword = &found.keyword;
    match found.cause {
        LoreCause::AlwaysOn => tr("Always on", "常驻").into(),
        LoreCause::Sticky => tr("Stays from an earlier turn", "之前触发，仍在保持").into(),
        LoreCause::Recursion => trf!("“{keyword}” in another entry", "其他条目提到“{keyword}”"),
        _ => trf!("“{keyword}” in the chat", "对话提到“{keyword}”"),
    }
}

fn reason(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Chance => tr("its chance did not come up", "没有抽中概率"),
        LeftOut::Group => tr("another entry of its group won", "同组的另一个条目胜出"),
        LeftOut::Cooldown => tr("it is resting", "正在冷却"),
        LeftOut::Delay => tr("the chat is too short yet", "对话还不够长"),
        LeftOut::Conditions => tr("its conditions do not hold", "条件不满足"),
        LeftOut::SecondaryKeywords => tr("its secondary keywords do not agree", "次要关键词不符合"),
        LeftOut::ExcludedKeyword => tr("a word keeps it out", "出现了排除它的词"),
        LeftOut::Greeting => tr("it belongs to another greeting", "它属于另一个开场白"),
        LeftOut::AwaitsRecursion => tr("it waits for other entries", "在等其他条目先触发"),
        LeftOut::Duplicate => tr("another entry says the same", "另一个条目的内容相同"),
        LeftOut::Client => tr("the client sends it itself", "由客户端自己发送"),
        LeftOut::Empty => tr("nothing is left without its template code", "去掉模板代码后没有内容"),
        _ => tr("the book's budget is spent", "超出了世界书的字数上限"),
    }
}
