//! Reads a model's answer as the kind of value that was asked for. What is unclear is no answer, never a guess.

use crate::lenient::json_number;
use crate::model::AnswerKind;
use crate::text::{Folded, clip, regex};
use regex::{Match, Regex};
use serde_json::Value;
use std::sync::LazyLock;

const MAX_TEXT: usize = 2000;
const MAX_NUMBERS: usize = 50;

/// Phrases that contain a word for yes or no, but mean that the model does not know.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "yes ?(or|and|/) ?no|true ?(or|/) ?false|no (idea|way|clue|information|context|answer|doubt|one can|one knows)|not (sure|certain)|\
         是否[一-龥&&[^定]]|是不是|是或否|是/否|不确定|不知道|不清楚|无法(判断|确定|回答)|没有足够|是个好问题",
    )
});
/// A verdict that opens the answer.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\W*(?:(?<yes>(?:yes|true)\b|是|对的|对\b)|(?<no>(?:no|false)\b|否|不是|不对|不\b|[没沒]有))")
});
/// A verdict that is called the answer.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?:answer|verdict)(?: is|\W?:)|(?:答案|结论)[是为:]";
    regex(&format!(r"(?:{label})[^\w,.。]*(?:(?<no>(?:no|false|不)\b|否|不是|不对|没有)|(?<yes>(?:yes|true|是的?)\b))"))
});
/// A verdict within a sentence. There "no" and "是" are everyday words, so they count only at the end of a clause.
static WITHIN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)(?:(?<no>(?-u:\b)(?:no|false|not true)|否|否定的|不是的?)|(?<yes>(?-u:\b)(?:yes|true)|是的?|肯定的))\s*(?:[^\w\s'-]|'\W|'$|-\s|$)",
    )
});
/// Matches 是 at the end of a clause where it does not mean yes, as in 答案是： ("the answer is:") and 但是 ("but").
static NOT_A_YES: LazyLock<Regex> = LazyLock::new(|| regex("是:|[但可于]是"));
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:[-−–负]|minus |negative )?(?:[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?|\.[0-9]+)"));
/// What stands right before a number that is called the answer.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:score|rating|answer|评分|答案)(?: is| of|是|为)?[\s:*+"]*$"#));
/// What stands right after a number that counts something.
static COUNTED: LazyLock<Regex> = LazyLock::new(|| regex("^ ?(times|次)"));
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| regex("can't|cannot|unable|无法"));
/// The scale that an answer repeats, as in "from -3 to 3" or "out of 10".
static SCALE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:between [-−+]?[0-9.]+ and|[-−+]?[0-9.]+ ?(?:to|到|至|~|\.\.)|(?:scale of|\() ?[0-9.]+ ?[-–]|out of|/|满分) ?[-−+]?[0-9]+(?:\.[0-9]+)?",
    )
});

/// The answer without a copy of the question in front. `None` if it copies the chat, as weak models do, since a "yes"
/// or a number in there is the user's.
pub fn without_echo(answer: &str, question: &str) -> Option<String> {
    let copies_the_chat = answer.contains(r#""chat":"#);
    (!copies_the_chat).then(|| answer.strip_prefix(question.trim()).unwrap_or(answer).trim().into())
}

/// The value that the answer gives, if it is clear. Any reasoning must have been removed from `answer`.
pub fn read(answer: &str, kind: &AnswerKind) -> Option<Value> {
    let folded = Folded::new(answer);
    match kind {
        AnswerKind::Text => (!answer.is_empty()).then(|| clip(answer, MAX_TEXT).into()),
        AnswerKind::YesNo => verdict(folded.as_str()).map(Value::from),
        AnswerKind::Number { min, max } => {
            let number = number(folded.as_str())?;
            Some(json_number(number.min(max.unwrap_or(f64::MAX)).max(min.unwrap_or(f64::MIN))))
        }
        AnswerKind::Choice(choices) => choice(&folded, choices).map(Value::from),
    }
}

fn verdict(answer: &str) -> Option<bool> {
    // A hedge is replaced and not removed, so that a "yes" after it does not end up at the start of the answer.
    let answer = HEDGE.replace_all(answer, "hedge");
    if let Some(clear) = OPENING.captures(&answer).or_else(|| LABELLED.captures(&answer)) {
        return Some(clear.name("yes").is_some());
    }
    let answer = NOT_A_YES.replace_all(&answer, ", ");
    let mut verdicts = WITHIN.captures_iter(&answer).map(|found| found.name("yes").is_some());
    let first = verdicts.next()?;
    verdicts.all(|other| other == first).then_some(first)
}

/// The number that is called the answer, or else the first, unless that numbers a list or is part of a refusal.
fn number(answer: &str) -> Option<f64> {
    let answer = SCALE.replace_all(answer, " ");
    let before = |found: &Match| answer.get(..found.start()).unwrap_or_default();
    let counts_something = |found: &Match| COUNTED.is_match(answer.get(found.end()..).unwrap_or_default());
    let all: Vec<Match> = NUMBER.find_iter(&answer).take(MAX_NUMBERS).collect();
    let is_list = answer.starts_with("1. ") && answer.contains("2. ");
    let first = all.iter().find(|found| !counts_something(found)).or(all.first());
    let first = first.filter(|first| !is_list && !REFUSAL.is_match(before(first)));
    let found = all.iter().find(|found| LABEL.is_match(before(found))).or(first)?.as_str();
    let digits = found.trim_start_matches(|c: char| !c.is_ascii_digit() && c != '.');
    let size: f64 = digits.replace(',', "").parse().ok().filter(|size: &f64| size.is_finite())?;
    Some(if digits.len() < found.len() { -size } else { size })
}

/// The one choice that the answer names. A choice inside a longer one, as 开心 is in 不开心, is not named by it.
fn choice<'a>(answer: &Folded, choices: &'a [String]) -> Option<&'a str> {
    let mut mentions = Vec::new();
    for choice in choices {
        mentions.extend(answer.find(Folded::new(choice).as_str()).map(|range| (range, choice.as_str())));
    }
    mentions.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    let (mut named, mut covered_to) = (None, 0);
    for (range, choice) in mentions {
        let is_inside_another = range.end <= covered_to;
        covered_to = covered_to.max(range.end);
        let is_denied =
            ["not ", "n't ", "不", "不是", "不太"].iter().any(|no| answer.before(range.start).ends_with(no));
        if !is_inside_another && !is_denied && named.replace(choice).is_some_and(|other| other != choice) {
            return None;
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::{read, without_echo};
    use crate::model::AnswerKind;
    use crate::testing::{seeded, text_of};
    use proptest::prelude::*;
    use serde_json::{Value, json};

    #[track_caller]
    fn check(kind: &AnswerKind, expected: Value, answers: &[&str]) {
        for answer in answers {
            assert_eq!(read(answer, kind).unwrap_or_default(), expected, "{answer}");
        }
    }

    #[test]
    fn a_verdict_is_read_alone_or_in_a_sentence() {
        let yes = [
            "Yes.",
            "**YES**",
            "true",
            "是",
            "是的，他在道歉。",
            "The answer is yes.",
            "答案：是",
            "Yes, there is no doubt.",
            r#"{"answer": true}"#,
            "There is no doubt: yes",
            "No doubt about it: yes.",
            "The answer is yes because they regret it.",
            "Answer: Yes\nReason: they say no, sorry.",
        ];
        check(&AnswerKind::YesNo, json!(true), &yes);
        let no = [
            "No, they are not.",
            "ＮＯ",
            "False",
            "否",
            "不是。",
            "I would say no.",
            "答案是否定的。",
            "答案是：否",
            "That is not true.",
            "用户是否在道歉？否。",
            "我认为不是",
            "是个好问题，但答案是否。",
            "答案是没有。",
            "答案是：不对。",
            "I would answer yes if they were sorry, but no.",
            "The answer is no because they boast.",
        ];
        check(&AnswerKind::YesNo, json!(false), &no);
        let unclear = [
            "",
            "Yesterday I noticed.",
            "Yes or no?",
            "No idea.",
            "No answer can be given.",
            "答案是：无法判断",
            "没有足够的信息判断。",
            "I have no opinion on that.",
            "我是一个语言模型。",
            "是否道歉无法判断",
            "Maybe yes, maybe no.",
            "但是，很难说",
        ];
        check(&AnswerKind::YesNo, Value::Null, &unclear);
    }

    #[test]
    fn a_number_is_held_to_its_range_and_not_taken_from_the_scale() {
        let kind = AnswerKind::Number { min: Some(-3.0), max: Some(3.0) };
        check(
            &kind,
            json!(2),
            &["2", "+2.", "２分", "On a scale from -3 to 3, I give 2.", "2/3", "在-3到3之间，我给2"],
        );
        let among_others =
            ["On a -3..3 scale: 2", "2, for 5 thanks", "They thank 5 times, so 2.", "1. Kind.\n2. Warm. Score: +2"];
        check(&kind, json!(2), &among_others);
        check(
            &kind,
            json!(2),
            &[r#"{"sure": 0.9, "score": 2}"#, "评分：2。不能给3分。", "I rate it 2. I can't give 3."],
        );
        check(&kind, Value::Null, &["I can't rate that as of 2023.", "1. Kind.\n2. Warm."]);
        check(&kind, json!(-1.5), &["-1.5", "−1.5", "负1.5", "minus 1.5"]);
        check(&kind, json!(3), &["I would say 50.", "1,000"]);
        check(&kind, Value::Null, &["NaN", "very kind", "From -3 to 3", &"9".repeat(400)]);
    }

    #[test]
    fn a_copy_of_what_was_sent_is_no_answer() {
        let question = "How kind? -2 is cruel.";
        assert_eq!(without_echo(r#"{"chat":[{"from":"user","text":"Yes, I am 25."}]}"#, question), None);
        assert_eq!(without_echo("How kind? -2 is cruel. 1", question).as_deref(), Some("1"));
    }

    #[test]
    fn a_choice_must_be_the_only_one_named() {
        let kind = AnswerKind::Choice(["Happy", "sad", "开心", "不开心"].map(String::from).into());
        check(&kind, json!("Happy"), &["happy.", "They seem HAPPY, not sad"]);
        check(&kind, json!("不开心"), &["有点不开心"]);
        check(&kind, Value::Null, &["unhappy", "happy or sad", "not happy"]);
    }

    #[rustfmt::skip]
    const ANSWER_SYNTAX: &[&str] = &[
        "Yes", "no", "not ", "true", " or ", "是", "否", "不", "但是", "：", "。", "**", "'", "-", "−", "负", "minus ", ".", ",000",
        "3", " to ", "到", " out of ", "/", "(", "happy", "开心", "\"chat\":",
    ];

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn any_answer_is_read_as_the_kind_asked_for_or_not_at_all(
            answer in text_of(ANSWER_SYNTAX, 10),
            question in text_of(ANSWER_SYNTAX, 2),
            choices in prop::collection::vec(text_of(ANSWER_SYNTAX, 2), 1..4),
        ) {
            let answer = without_echo(&answer, &question).unwrap_or_default();
            let number = read(&answer, &AnswerKind::Number { min: Some(-3.0), max: None });
            prop_assert!(number.is_none_or(|number| number.as_f64().is_some_and(|number| number >= -3.0)));
            prop_assert!(read(&answer, &AnswerKind::YesNo).is_none_or(|verdict| verdict.is_boolean()));
            prop_assert_eq!(read(&answer, &AnswerKind::Text).is_none(), answer.is_empty());
            let choice = read(&answer, &AnswerKind::Choice(choices.clone()));
            prop_assert!(choice.is_none_or(|choice| choices.iter().any(|given| choice == *given)));
        }
    }
}
