//! Tells talking to someone from talking about them.

use super::names::Hit;
use crate::text::{Folded, spaced, unspaced};

/// Greetings, interjections and closing particles, which set off the name after them as a comma would.
#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "hey", "hi", "hello", "oh", "ok", "okay", "so", "well", "yes", "yeah", "no", "thanks", "thank you", "sorry",
    "please", "listen", "look", "come on", "morning", "night", "bye", "goodbye", "эй", "привет", "спасибо",
    "喂", "哎", "唉", "诶", "欸", "嘿", "我说", "请问", "你好", "您好", "谢谢", "早安", "晚安", "再见",
    "吧", "啊", "呀", "呢", "吗", "嘛", "啦",
];
/// What turns a name before it into a form of address, in scripts that set none off with a space.
const VOCATIVES: &[&str] = &["你", "您", "妳", "啊", "呀", "哪", "呐", "呢", "さん", "ちゃん", "くん"];
/// What may follow a name as part of it.
const HONORIFICS: &[&str] = &["姐姐", "哥哥", "姐", "哥", "酱", "桑", "老师", "同学"];
/// English words that make a form of address of the name before them, when that opens a sentence without a comma.
#[rustfmt::skip]
const APPEALS: &[&str] = &[
    "you", "please", "what", "where", "why", "how", "do you", "did you", "can you", "could you", "would you",
    "will you", "are you", "have you", "tell", "ask",
];
/// What stands between the names of a list, apart from commas and spaces.
const JOINERS: &[&str] = &["", "and", "or", "和", "跟", "还是", "或", "或者"];
const SENTENCE_ENDS: [char; 5] = ['.', '!', '?', '。', '…'];

/// Whom a text speaks to, of the names in `hits`. The last sentence that speaks to someone decides. In it, a name that
/// opens it goes first, and one that is only an item of a list last.
pub(super) fn addressee(text: &Folded, hits: &[&Hit]) -> Option<usize> {
    let between = |one: &Hit, next: &Hit| text.as_str().get(one.span.end..next.span.start).unwrap_or_default();
    let are_listed = |one: &Hit, next: &Hit| JOINERS.contains(&between(one, next).trim_matches([' ', ',', '、']));
    // Bare names after a question are its choices, as in "Bo, who was it? Ann? Cleo?"
    let is_choice = |one: &Hit, next: &Hit| {
        let is_asked = |text: &str| text.trim_end().ends_with('?');
        is_asked(between(one, next)) && text.after(next.span.end).starts_with('?') && has_asked_whom(text, next)
    };
    let sentences = hits.chunk_by(|one, next| !between(one, next).contains(SENTENCE_ENDS) || is_choice(one, next));
    sentences.rev().find_map(|sentence| {
        let lists = || sentence.chunk_by(|one, next| are_listed(one, next));
        let alone = || lists().filter_map(|list| if let [hit] = list { Some(*hit) } else { None });
        let is_spoken_to = |hit: &&Hit| is_address(text, hit);
        let opening = sentence.first().copied().filter(|hit| opens_sentence(text, hit)).filter(is_spoken_to);
        let opening_alone = opening.filter(|_| lists().next().is_some_and(|list| list.len() == 1));
        let addressed = opening_alone.or_else(|| alone().rfind(is_spoken_to)).or(opening);
        addressed.or_else(|| sentence.iter().copied().find(is_spoken_to)).map(|hit| hit.member)
    })
}

/// Whether a name is set off by punctuation or a greeting, or followed by "you" or a particle.
pub(super) fn is_address(text: &Folded, hit: &Hit) -> bool {
    let before = text.before(hit.span.start).trim_end_matches([' ', '@']);
    let rest = text.after(hit.span.end);
    let rest = HONORIFICS.iter().find_map(|word| rest.strip_prefix(word)).unwrap_or(rest);
    let after = rest.trim_start_matches(' ');
    // In a script without spaces, one after an opening name does the work of a comma.
    let pauses = before.is_empty()
        && rest.starts_with(' ')
        && text.before(hit.span.end).ends_with(unspaced)
        && after.starts_with(unspaced);
    let opens = without_greeting(before).is_some() || !before.ends_with(char::is_alphanumeric);
    let closes = !after.starts_with(|c: char| c.is_alphanumeric() || c == '\'');
    let you = ["你", "您", "妳"].iter().any(|word| after.starts_with(word));
    let appeals = APPEALS.iter().any(|words| after.strip_prefix(words).is_some_and(|rest| !rest.starts_with(spaced)));
    you || (opens && (closes || pauses || appeals || VOCATIVES.iter().any(|word| after.starts_with(word))))
}

fn has_asked_whom(text: &Folded, hit: &Hit) -> bool {
    let before = text.before(hit.span.start);
    let near = before.get(before.floor_char_boundary(before.len().saturating_sub(200))..).unwrap_or_default();
    near.contains(['谁', '哪']) || near.split(|c| !spaced(c)).any(|word| ["who", "whom", "which"].contains(&word))
}

fn opens_sentence(text: &Folded, hit: &Hit) -> bool {
    let before = text.before(hit.span.start).trim_end_matches([' ', '@', ',']);
    let before = without_greeting(before).unwrap_or(before).trim_end();
    before.is_empty() || before.ends_with(SENTENCE_ENDS)
}

fn without_greeting(text: &str) -> Option<&str> {
    OPENERS
        .iter()
        .find_map(|word| text.strip_suffix(word).filter(|rest| !(rest.ends_with(spaced) && word.starts_with(spaced))))
}
