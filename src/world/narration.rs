//! When the narrator steps in.

use super::{Narration, PlotLevel, Scene, Trigger};
use crate::text::Folded;

#[rustfmt::skip]
const SCENE_WORDS: &[&str] = &[
    "换个地方", "換個地方", "离开", "離開", "到达", "到達", "来到", "來到", "我们走", "我們走", "咱们走", "咱們走",
    "抵达", "抵達", "let's go", "lets go", "let us go", "let's head", "let's move", "let's get out of here",
    "somewhere else", "head to", "head for", "heading to", "headed to", "set off", "set out for", "leave",
    "leaves the", "leaving", "we left", "they left", "left the room", "arrive", "arrives", "arrived", "arriving",
];

/// Longer expressions in which a scene word means something else.
#[rustfmt::skip]
const OTHER_SENSES: &[&str] = &[
    "到达人", "到達人", "距离开", "距離開", "脱离开", "脫離開", "分离开", "分離開", "原来到", "原來到", "从来到",
    "從來到", "本来到", "本來到", "未来到", "未來到", "后来到底", "後來到底", "来到底", "來到底", "我们走着瞧",
    "我們走著瞧", "我们走运", "我們走運", "我们走神", "我們走神", "leave me", "leave it", "leave him", "leave her",
    "leave them", "leave that", "leave a", "leave you", "leave us", "on leave", "sick leave", "let's go over",
    "let's go through", "let's move on", "head to toe", "leaving me", "leaving you",
];

const NEGATIONS: &[&str] = &["不", "别", "別", "没", "沒", "勿", "莫", "未", "甭", "无法", "無法"];
/// Words that hold a negation's character and negate nothing.
#[rustfmt::skip]
const NOT_NEGATIONS: &[&str] = &[
    "不如", "要不", "不得不", "不久", "不一会", "不一會", "不知不觉", "不知不覺", "不然", "不过", "不過", "不错",
    "不錯", "不早", "告别", "告別", "别人", "別人", "别的", "別的", "特别", "特別", "分别", "分別", "别墅", "別墅",
    "没想到", "沒想到", "好不容易",
];
const ENGLISH_NEGATIONS: &[&str] = &["not", "never", "no", "cannot", "dont", "cant", "wont", "without", "nobody"];

/// Characters that make 去 part of a word that is not "go to".
const NOT_GOING_BEFORE: &str = "过過失除死减減省免擦抹舍捨逝略褪下";
const NOT_GOING_AFTER: &str = "年世掉除死皮污火向留处處";

/// Whether the scene calls for narration, by the rules alone: a plot's turning point or ending, a change of scene, or
/// the interval. The cast plays no part.
pub fn should_narrate(scene: &Scene) -> Narration {
    let first = triggers(scene, &Folded::new(&scene.message)).first().copied();
    Narration { should_narrate: first.is_some(), trigger: first.map_or("", Trigger::key).into(), fallback: None }
}

/// The triggers that apply, the weightiest first.
pub(super) fn triggers(scene: &Scene, message: &Folded) -> Vec<Trigger> {
    let level = scene.active_plot_node.as_ref().map(|node| node.level);
    let all = [
        (Trigger::Ending, level == Some(PlotLevel::Ending)),
        (Trigger::TurningPoint, level == Some(PlotLevel::TurningPoint)),
        (Trigger::SceneChange, changes_scene(message)),
        (Trigger::Interval, scene.turn_count > 0 && scene.turn_count.is_multiple_of(scene.narrate_interval)),
    ];
    all.into_iter().filter(|(_, applies)| *applies).map(|(trigger, _)| trigger).collect()
}

fn changes_scene(text: &Folded) -> bool {
    let ascii = text.as_str().is_ascii();
    let word = |word: &&str| {
        text.find(word).any(|span| !negated(text.before(span.start)) && !other_sense(text, word, span.start))
    };
    SCENE_WORDS.iter().filter(|word| !ascii || word.is_ascii()).any(word)
        || text.find("去").any(|span| goes_somewhere(text, span))
}

/// The pattern 去…吧 within one clause.
fn goes_somewhere(text: &Folded, span: std::ops::Range<usize>) -> bool {
    let (before, after) = (text.before(span.start), text.after(span.end));
    let inside_word =
        before.ends_with(|c| NOT_GOING_BEFORE.contains(c)) || after.starts_with(|c| NOT_GOING_AFTER.contains(c));
    !inside_word && after.chars().take(24).take_while(|&c| in_clause(c)).any(|c| c == '吧') && !negated(before)
}

fn other_sense(text: &Folded, word: &str, start: usize) -> bool {
    OTHER_SENSES.iter().any(|sense| {
        sense.split_once(word).is_some_and(|(head, tail)| {
            let rest = text.after(start + word.len()).strip_prefix(tail);
            text.before(start).ends_with(head)
                && rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        })
    })
}

/// Whether the last few words of this clause negate what follows them.
fn negated(before: &str) -> bool {
    let clause = |length: usize| {
        let start = before.char_indices().rev().take(length).take_while(|&(_, c)| in_clause(c)).last();
        start.and_then(|(start, _)| before.get(start..)).unwrap_or_default()
    };
    let near = NOT_NEGATIONS.iter().fold(clause(6).to_owned(), |near, word| near.replace(word, ""));
    let suggestion = clause(40).contains("why don't") || clause(40).contains("why not");
    let english = |word: &str| word.ends_with("n't") || ENGLISH_NEGATIONS.contains(&word);
    NEGATIONS.iter().any(|word| near.contains(word))
        || (!suggestion && clause(40).split_whitespace().rev().take(4).any(english))
}

fn in_clause(c: char) -> bool {
    c.is_alphanumeric() || c == ' ' || c == '\''
}
