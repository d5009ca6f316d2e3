//! Whether a message moves the scene, in Chinese and in English.

use crate::text::Folded;
use std::ops::Range;

#[rustfmt::skip]
const SCENE_WORDS: &[&str] = &[
    "换个地方", "換個地方", "离开", "離開", "到达", "到達", "来到", "來到", "我们走", "我們走", "咱们走", "咱們走",
    "抵达", "抵達", "let's go", "lets go", "let us go", "let's go over to", "let's go over there", "let's head",
    "let's move", "let's get out of here", "somewhere else", "head to", "head for", "heading to", "headed to",
    "set off", "set out for", "leave", "leaves the", "leaving", "we left", "they left", "left the", "arrive", "arrives",
    "arrived", "arriving",
];

/// Longer expressions in which a scene word means something else.
#[rustfmt::skip]
const OTHER_SENSES: &[&str] = &[
    "来到底", "來到底", "来到处", "來到處", "我们走着瞧", "我們走著瞧", "我们走运", "我們走運", "我们走神", "我們走神",
    "leave me", "leave it", "leave him", "leave her", "leave them", "leave that", "leave a", "leave you", "leave us",
    "on leave", "sick leave", "let's go over", "let's go through", "let's move on", "head to toe", "leaving me",
    "leaving you", "set off the", "set off a", "set off an",
];

/// A scene word's first character, and those with which it makes another word, as in 距离, 找到 and 过去.
const FIRST_OF_A_PAIR: [(&str, &str); 4] = [
    ("离離", "距脱脫分远遠隔偏"),
    ("到", "找收遇碰看见見听聽想提得感做说說谈談买買"),
    ("来來", "原从從本未起"),
    ("去", "过過失除死减減省免擦抹舍捨逝略褪下"),
];
/// What follows 去 in words that are not "go to", and the places that begin the same way.
const NOT_GOING: &str = "年世掉除死皮污火向留处處过過";
const PLACES: &[&str] = &["世纪", "世紀", "世界", "火车", "火車", "火锅", "火鍋", "火山", "火星"];

const NEGATIONS: &[&str] = &["不", "别", "別", "没", "沒", "勿", "莫要", "未", "甭", "无法", "無法"];
/// Negations that apply from further back in the clause than the others do.
const FIRM_NEGATIONS: &[&str] = &["不会", "不會", "不想", "不愿", "不願", "绝不", "絕不"];
const LATE_NEGATIONS: &[&str] = &["不了", "不成", "不得", "不掉", "不开", "不開", "不动", "不動"];
/// Words that hold a negation's character and negate nothing.
#[rustfmt::skip]
const NOT_NEGATIONS: &[&str] = &[
    "不如", "要不", "不得不", "不久", "不一会", "不一會", "不知不觉", "不知不覺", "不然", "不过", "不過", "不错",
    "不錯", "不早", "告别", "告別", "别人", "別人", "别的", "別的", "特别", "特別", "分别", "分別", "别墅", "別墅",
    "没想到", "沒想到", "好不容易", "没事", "沒事", "没关系", "沒關係", "没问题", "沒問題",
];
const ENGLISH_NEGATIONS: &[&str] = &["not", "never", "no", "cannot", "dont", "cant", "wont", "without", "nobody"];

pub(super) fn changes_scene(text: &Folded) -> bool {
    let ascii = text.as_str().is_ascii();
    let counts = |word: &str, span: Range<usize>| {
        let (before, after) = (text.before(span.start), text.after(span.end));
        let is_paired = |(first, others): &(&str, &str)| {
            word.starts_with(|c| first.contains(c)) && before.ends_with(|c| others.contains(c))
        };
        (word != "去" || goes_somewhere(before, after))
            && !FIRST_OF_A_PAIR.iter().any(is_paired)
            && !other_sense(word, before, after)
            && (word.starts_with("let") || !negated(before, after))
    };
    let words = SCENE_WORDS.iter().chain(&["去"]);
    words.filter(|word| !ascii || word.is_ascii()).any(|word| text.find(word).any(|span| counts(word, span)))
}

/// The pattern 去…吧 within one clause.
fn goes_somewhere(before: &str, after: &str) -> bool {
    let is_other_word = after.starts_with(|c| NOT_GOING.contains(c))
        && !PLACES.iter().any(|place| after.starts_with(place))
        || ["看上", "听上", "聽上"].iter().any(|word| before.ends_with(word));
    // Inside a clause, the 吧 of 酒吧 is a bar.
    let clause = clause_start(after);
    let suggests = |(at, _): (usize, &str)| {
        let (head, tail) = clause.split_at(at);
        tail == "吧" || !head.ends_with(['酒', '网', '網', '贴', '貼'])
    };
    !is_other_word && clause.match_indices('吧').any(suggests)
}

fn other_sense(word: &str, before: &str, after: &str) -> bool {
    let is_idiom = |sense: &&str| {
        sense.split_once(word).is_some_and(|(head, tail)| {
            let rest = after.strip_prefix(tail);
            before.ends_with(head) && rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        })
    };
    let rest = clause_start(after);
    // 离开学还有三天, and "leave the door open".
    let is_distance =
        word.starts_with(['离', '離']) && ["还有", "還有", "还早", "還早", "只剩"].iter().any(|it| rest.contains(it));
    let leaves_a_thing = (word.starts_with("lea") || word.starts_with("left"))
        && (word.ends_with(" the") || [" the ", " my ", " your "].iter().any(|it| rest.starts_with(it)))
        && rest.split(' ').any(|it| ["open", "on", "off", "alone", "unlocked", "running", "to"].contains(&it));
    is_distance || leaves_a_thing || OTHER_SENSES.iter().any(is_idiom)
}

fn negated(before: &str, after: &str) -> bool {
    let chinese = |length: usize, words: &[&str]| {
        let since_last_verb = clause_end(before, length).rsplit('了').next().unwrap_or_default();
        let near = NOT_NEGATIONS.iter().fold(since_last_verb.to_owned(), |near, word| near.replace(word, ""));
        words.iter().any(|word| near.contains(word))
    };
    let clause = clause_end(before, 60);
    let is_suggestion = clause.contains("why don't") || clause.contains("why not");
    let mut english =
        clause.split_whitespace().rev().take(8).take_while(|word| !["so", "but", "and", "then"].contains(word));
    LATE_NEGATIONS.iter().any(|word| after.starts_with(word))
        || chinese(6, NEGATIONS)
        || chinese(16, FIRM_NEGATIONS)
        || !is_suggestion && english.any(|word| word.ends_with("n't") || ENGLISH_NEGATIONS.contains(&word))
}

/// The text's last few characters, as far back as they are one clause.
fn clause_end(text: &str, length: usize) -> &str {
    let start = text.char_indices().rev().take(length).take_while(|&(_, c)| in_clause(c)).last();
    start.and_then(|(start, _)| text.get(start..)).unwrap_or_default()
}

fn clause_start(text: &str) -> &str {
    let last = text.char_indices().take(32).take_while(|&(_, c)| in_clause(c)).last();
    last.and_then(|(at, c)| text.get(..at + c.len_utf8())).unwrap_or_default()
}

fn in_clause(c: char) -> bool {
    c.is_alphanumeric() || " '\"“”「」『』《》·".contains(c)
}
