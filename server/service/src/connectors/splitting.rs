//! Cuts a reply into the messages that a platform takes. Only white space is lost at a cut.

use std::ops::Range;

/// A reply that is sent as bubbles is cut into about `BUBBLES` of them, each of at least `SHORTEST_BUBBLE` bytes.
const BUBBLES: usize = 4;
const SHORTEST_BUBBLE: usize = 12;
/// What may follow the mark that ends a sentence, and still belongs to it.
const CLOSERS: &str = "\"'”’」』)）*_~～";

/// The parts as ranges of bytes, each of at most `limit` UTF-16 units. None is blank.
pub fn parts(text: &str, limit: usize, as_bubbles: bool) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let ends = if as_bubbles { bubble_ends(text) } else { Vec::new() };
    let mut start = 0;
    for end in ends.into_iter().chain([text.len()]) {
        while start < end {
            let rest = text.get(start..end).unwrap_or_default();
            let words = rest.trim_start();
            start += rest.len() - words.len();
            let part = words.get(..first_cut(words, limit)).unwrap_or(words);
            parts.extend((!part.is_empty()).then(|| start..start + part.trim_end().len()));
            start += part.len();
        }
    }
    parts
}

/// Where the first part of a text ends: after a paragraph, a line, a sentence or a word, whichever comes first in
/// that order and leaves the part a fair length.
fn first_cut(text: &str, limit: usize) -> usize {
    let mut units = 0;
    let overflow = text.char_indices().find(|(at, c)| {
        units += c.len_utf16();
        units > limit && *at > 0
    });
    let Some((most, _)) = overflow else { return text.len() };
    let window = text.get(..most).unwrap_or_default();
    let cuts = [
        window.rfind("\n\n"),
        window.rfind('\n'),
        sentence_ends(window).last(),
        window.rfind(char::is_whitespace),
        (0..=most).rfind(|at| is_between_symbols(text, *at)),
    ];
    cuts.into_iter().flatten().find(|cut| *cut > most / 3).unwrap_or(most)
}

/// Whether a cut here leaves whole an emoji that is made of several characters, and a letter with its accents.
fn is_between_symbols(text: &str, at: usize) -> bool {
    const JOINER: char = '\u{200D}';
    let attaches =
        |c| matches!(c, JOINER | '\u{300}'..='\u{36F}' | '\u{FE00}'..='\u{FE0F}' | '\u{1F3FB}'..='\u{1F3FF}');
    text.split_at_checked(at).is_some_and(|(before, after)| !before.ends_with(JOINER) && !after.starts_with(attaches))
}

/// The places after each line, and after each sentence with the quotes that close it.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    // A Latin mark ends a sentence only before white space, as `3.14` shows.
    let (mut follows_mark, mut needs_space) = (false, false);
    text.char_indices().filter_map(move |(at, c)| {
        if matches!(c, '.' | '!' | '?' | '…' | '。' | '！' | '？') {
            (follows_mark, needs_space) = (true, c.is_ascii() || c == '…');
            return None;
        } else if follows_mark && CLOSERS.contains(c) {
            return None;
        }
        let ends_sentence = std::mem::take(&mut follows_mark) && (c.is_whitespace() || !needs_space);
        (ends_sentence || c == '\n').then_some(at)
    })
}

/// Returns where each bubble ends: after a sentence, but never within quotes, brackets or an `*action*`.
fn bubble_ends(text: &str) -> Vec<usize> {
    let length = (text.len() / BUBBLES).max(SHORTEST_BUBBLE);
    let (mut ends, mut read, mut depth, mut toggles) = (Vec::<usize>::new(), 0, 0_usize, 0_usize);
    for end in sentence_ends(text) {
        for c in text.get(read..end).unwrap_or_default().chars() {
            match c {
                '(' | '（' | '“' | '「' | '『' => depth += 1,
                ')' | '）' | '”' | '」' | '』' => depth = depth.saturating_sub(1),
                '*' | '"' | '`' => toggles += 1,
                _ => {}
            }
        }
        read = end;
        if depth == 0 && toggles.is_multiple_of(2) && end - ends.last().unwrap_or(&0) >= length {
            ends.push(end);
        }
    }
    ends
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::seeded;
    use proptest::prelude::*;

    fn split(text: &str, limit: usize, as_bubbles: bool) -> Vec<&str> {
        parts(text, limit, as_bubbles).into_iter().map(|part| text.get(part).unwrap()).collect()
    }

    #[test]
    fn a_cut_prefers_a_paragraph_then_a_sentence_then_a_word() {
        assert_eq!(split("One two three.\n\nFour. Five six", 24, false), ["One two three.", "Four. Five six"]);
        assert_eq!(split("She said \"no.\" Pi is 3.14 or so", 27, false), ["She said \"no.\"", "Pi is 3.14 or so"]);
        assert_eq!(split("你好呀！今天天气很好", 8, false), ["你好呀！", "今天天气很好"]);
        assert_eq!(split("alpha beta gamma", 12, false), ["alpha beta", "gamma"]);
        assert_eq!(split(" \n ", 12, false), [""; 0]);
    }

    #[test]
    fn the_limit_counts_utf16_units_and_an_emoji_stays_whole() {
        assert_eq!(split("🙂🙂🙂", 4, false), ["🙂🙂", "🙂"]);
        assert_eq!(split("abcd👩‍🚀", 7, false), ["abcd", "👩‍🚀"]);
    }

    #[test]
    fn bubbles_end_at_sentences_and_not_within_an_action() {
        let reply = "Oh, you came back! *She jumps up. The cup falls.* I missed you. Tea?";
        assert_eq!(
            split(reply, 4096, true),
            ["Oh, you came back!", "*She jumps up. The cup falls.*", "I missed you. Tea?"]
        );
        assert_eq!(split("你回来啦！我好想你。喝茶吗？", 4096, true), ["你回来啦！", "我好想你。", "喝茶吗？"]);
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn the_parts_fit_and_add_up_to_the_text(text in "[a-c .!。*\n好🙂\u{200D}\u{3000}]{0,120}", limit in 2..40_usize, as_bubbles: bool) {
            let parts = split(&text, limit, as_bubbles);
            prop_assert!(parts.iter().all(|part| !part.trim().is_empty() && part.encode_utf16().count() <= limit));
            let squeezed = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(squeezed(&parts.concat()), squeezed(&text));
        }
    }
}
