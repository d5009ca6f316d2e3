//! Tells when two memories are the same fact, and when a model's report holds none.

use crate::model::{Memory, Visibility};
use crate::text::{Folded, regex, spaced, stable_hash};
use regex::Regex;
use std::sync::LazyLock;

/// Marks that shape a sentence and say nothing. Others, such as those of `C++` or an emoji, are part of the fact.
const PUNCTUATION: &str = ".,;:!?'\"()[]*~—–。、“”「」『』《》【】";

/// What models write where they have nothing to report, as [`plain`] leaves it.
static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    let words = "[-/]*|n[/ ]?a|no|nil|null|empty|false|unknown|not applicable|空|否|未知|不适用|なし|無し";
    let english = "(none|nothing|no( new| notable)? (memory|memories|facts?|information|updates?))( yet| new| notable)?\
                   ( to (remember|report|note|add)| worth (remembering|noting))?";
    let chinese = "[暂暫]?[时時]?(无|無|没有|沒有)((需要?|值得)记[住忆录]的?)?(新[的增]?)?(记忆|内容|信息)?";
    regex(&format!("^({words}|{english}|{chinese})$"))
});

/// The text without case, width or punctuation, and with a space only where two words would otherwise run together.
fn plain(text: &str) -> String {
    let characters: Vec<char> = Folded::new(text).as_str().chars().collect();
    let (mut plain, mut has_gap) = (String::new(), false);
    for (place, &c) in characters.iter().enumerate() {
        let is_digit =
            |place: Option<usize>| place.and_then(|place| characters.get(place)).is_some_and(char::is_ascii_digit);
        let is_in_number = !c.is_whitespace() && is_digit(place.checked_sub(1)) && is_digit(Some(place + 1));
        if (c.is_whitespace() || PUNCTUATION.contains(c)) && !is_in_number {
            has_gap = true;
            continue;
        }
        if std::mem::take(&mut has_gap) && spaced(c) && plain.ends_with(spaced) {
            plain.push(' ');
        }
        plain.push(c);
    }
    plain
}

/// A hash of a fact that ignores case, width and punctuation. It is stored, so it must stay the same in every release.
pub fn key(content: &str) -> i64 {
    stable_hash(&[&plain(content)]) as i64
}

/// Whether a model's report only says that there is nothing to report.
pub fn is_nothing(report: &str) -> bool {
    NOTHING.is_match(&plain(report))
}

/// Merges a memory with a repeat of its fact. The result keeps the old id and wording, and takes the new date and
/// conversation. For pinning, importance, expiry and visibility, the stronger of the two wins.
pub fn retold(known: &Memory, again: &Memory) -> Memory {
    let lasting = if known.expires_at().is_some() { again } else { known };
    Memory {
        pinned: known.pinned || again.pinned,
        importance: known.importance.max(again.importance),
        memory_type: lasting.memory_type.clone(),
        visibility: if again.visibility == Visibility::Shared { Visibility::Shared } else { known.visibility },
        created_at: again.created_at,
        conversation_id: again.conversation_id.clone(),
        ..known.clone()
    }
}

/// Whether a title or a summary says nothing that the memory's content does not.
pub fn is_excerpt(heading: &str, memory: &Memory) -> bool {
    memory.content.to_lowercase().contains(&heading.trim_end_matches('…').to_lowercase())
}

/// The memory with new content. A title or summary that only repeated the old content is dropped.
pub fn reworded(memory: &Memory, content: &str) -> Memory {
    let own = |heading: &String| {
        if is_excerpt(heading, memory) && content != memory.content { String::new() } else { heading.clone() }
    };
    Memory { content: content.into(), title: own(&memory.title), summary: own(&memory.summary), ..memory.clone() }
}

#[cfg(test)]
mod tests {
    use super::{is_nothing, key, retold};
    use crate::model::{Memory, Visibility};

    #[test]
    fn a_fact_is_the_same_whatever_its_case_width_and_punctuation() {
        for (one, other) in [
            ("Ada likes cats.", " ＡＤＡ likes  cats!"),
            ("小林喜欢 Rust。", "小林喜欢rust"),
            ("Ada’s ill", "ada's ill…"),
        ] {
            assert_eq!(key(one), key(other), "{one}");
        }
        let different = [
            ("owes 3.5", "owes 35"),
            ("at -5", "at 5"),
            ("knows C++", "knows C#"),
            ("is now here", "is nowhere"),
            ("爱🐱", "爱🐶"),
        ];
        for (one, other) in different {
            assert_ne!(key(one), key(other), "{one}");
        }
    }

    #[test]
    fn only_a_whole_report_of_nothing_is_dropped() {
        assert!(["None.", "(none)", "N/A", "（无）", "暂无。", " ", "..."].into_iter().all(is_nothing));
        let sentences =
            ["Nothing to report", "No new information to remember.", "无需记忆", "暂时没有", "没有需要记住的内容"];
        assert!(sentences.into_iter().all(is_nothing));
        assert!(
            !["None of them swim.", "无辣不欢", "No pets", "没有猫", "Nothing scares her"].into_iter().any(is_nothing)
        );
    }

    #[test]
    fn telling_a_fact_again_never_weakens_it() {
        let strong = make!(Memory { id: "a".into(), pinned: true, importance: 0.9 });
        let weak = make!(Memory { id: "b".into(), memory_type: "short".into(), visibility: Visibility::Private });
        assert_eq!(retold(&strong, &weak), strong);
        assert_eq!(retold(&weak, &strong), Memory { id: "b".into(), ..strong });
    }
}
