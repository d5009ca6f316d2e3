//! What the helper model is asked in order to keep memories true and to sum up old lines, and how its answers are read.

use super::helper::{self, HelperPrompt};
use super::{facts, history};
use crate::Lang;
use crate::api::ChatMessage;
use crate::model::Memory;
use crate::text::clip;
use chrono::NaiveDate;
use serde_json::{Value, json};

/// How many characters of a line the model is shown.
pub const MAX_LINE: usize = 2000;
/// The most turns that one upkeep reads, and so the most that `auto_memory_turns` can be.
pub const MOST_TURNS: u32 = 100;
const MAX_FACT: usize = 500;
/// The most additions, and the most updates and removals, that one answer can make.
const MAX_CHANGES: usize = 20;
const MAX_SUMMARY: usize = 3000;
/// How many opening braces are tried as the start of an answer's object.
const MAX_STARTS: usize = 20;

/// How many of the first lines, given by their lengths, fit in so many characters as the model is shown them.
pub fn fitting(lengths: impl Iterator<Item = usize>, room: usize) -> usize {
    history::fitting(lengths.map(|length| length.min(MAX_LINE)), room)
}

pub fn memory_prompt(
    lines: &[ChatMessage],
    related: &[Memory],
    user_name: &str,
    today: NaiveDate,
    lang: Lang,
) -> HelperPrompt {
    let task = lang.pick(
        "You keep a character's notes about a user true. Read the new chat lines and the notes. Add lasting facts that the \
         user revealed, one short sentence each, with dates written out. Update a note that the lines change, and remove one \
         that they show to be false. Leave all else alone, and repeat nothing from \"notes\" or \"fixed_notes\". Answer with \
         JSON only, and with empty lists if nothing changes: {\"add\": [\"...\"], \"update\": [{\"id\": \"...\", \
         \"content\": \"...\"}], \"remove\": [\"...\"]}, where \"remove\" lists ids.",
        "你负责维护角色对一位用户的记录。请阅读新的聊天内容和已有记录：把用户透露的、值得长期记住的事实加进来，每条一句话，\
         日期写具体；内容有变的记录要更新，已不成立的要删除；其余不要动，也不要重复 notes 或 fixed_notes 里已有的内容。\
         只回答 JSON，没有改动就留空列表：{\"add\": [\"...\"], \"update\": [{\"id\": \"...\", \"content\": \"...\"}], \
         \"remove\": [\"...\"]}，其中 remove 填 id。",
    );
    let (fixed, open): (Vec<&Memory>, Vec<&Memory>) = related.iter().partition(|memory| memory.pinned);
    let note = |memory: &&Memory| json!({"id": memory.id, "content": clip(&memory.content, MAX_FACT)});
    let data = json!({
        "today": today,
        "user_name": clip(user_name, 100),
        "fixed_notes": fixed.iter().map(|memory| clip(&memory.content, MAX_FACT)).collect::<Vec<_>>(),
        "notes": open.iter().map(note).collect::<Vec<_>>(),
        "chat": helper::quoted(lines, MAX_LINE),
    });
    HelperPrompt::new(task, &data, lang)
}

#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    pub add: Vec<String>,
    pub update: Vec<Update>,
    pub remove: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Update {
    pub id: String,
    pub content: String,
}

/// Reads the answer to [`memory_prompt`]. Returns `None` if it holds no object of the shape asked for. Items of the
/// wrong kind are passed over.
pub fn read_changes(raw: &str) -> Option<Changes> {
    let answer = helper::answer(raw);
    let object_at = |(start, _): (usize, &str)| {
        serde_json::Deserializer::from_str(answer.get(start..)?).into_iter::<Value>().next()?.ok()
    };
    let has_shape = |object: &Value| ["add", "update", "remove"].iter().any(|key| object[*key].is_array());
    let object = answer.match_indices('{').take(MAX_STARTS).filter_map(object_at).find(has_shape)?;

    let items = |key: &str| object[key].as_array().into_iter().flatten().take(MAX_CHANGES);
    let fact = |item: &Value| {
        let text = item.as_str().or(item["content"].as_str())?.replace(char::is_control, " ");
        (!facts::is_nothing(&text)).then(|| clip(text.trim(), MAX_FACT))
    };
    let id = |item: &Value| crate::lenient::text(item.get("id").unwrap_or(item));
    let update = |item: &Value| Some(Update { id: id(item.get("id")?)?, content: fact(item)? });
    Some(Changes {
        add: items("add").filter_map(fact).collect(),
        update: items("update").filter_map(update).collect(),
        remove: items("remove").filter_map(id).collect(),
    })
}

pub fn summary_prompt(so_far: &str, lines: &[ChatMessage], lang: Lang) -> HelperPrompt {
    let task = lang.pick(
        "You keep the running summary of a long chat between a user and a character. Fold the chat lines into the summary \
         so far. Keep names, events, promises and open questions, and drop small talk. Use at most 300 words. Answer with \
         JSON only: {\"summary\": \"...\"}",
        "你负责维护用户与角色之间一段长对话的摘要。请把聊天内容并入已有的摘要：保留人名、事件、约定和未了的话题，省去寒暄，\
         不超过 500 字。只回答 JSON：{\"summary\": \"...\"}",
    );
    HelperPrompt::new(task, &json!({"summary_so_far": so_far, "chat": helper::quoted(lines, MAX_LINE)}), lang)
}

/// The summary, whether it came as JSON or as plain text. `None` if the answer is empty, or is JSON of another kind.
pub fn read_summary(raw: &str) -> Option<String> {
    let answer = helper::answer(raw);
    let answer = answer.trim_start_matches("```json").trim_matches('`').trim();
    let summary = match answer.starts_with(['{', '[']) {
        true => serde_json::from_str::<Value>(answer).ok()?["summary"].as_str()?.to_owned(),
        false => answer.to_owned(),
    };
    (!facts::is_nothing(&summary)).then(|| clip(summary.trim(), MAX_SUMMARY))
}

#[cfg(test)]
mod tests {
    use super::{Changes, MAX_FACT, MAX_SUMMARY, Update, read_changes, read_summary};
    use crate::testing::{seeded, text_of};
    use proptest::prelude::*;

    #[test]
    fn changes_are_found_in_prose_and_after_reasoning() {
        let raw = r#"<think>{"add": ["a guess"]}</think>Here {you} are: ```json
            {"add": ["Ada rows.", "none", 7, {"content": "Ada sings."}], "remove": ["a", {"id": "b"}, null],
             "update": [{"id": "c", "content": "Ada moved."}, {"id": "d", "content": ""}, "e"]}``` Anything else?"#;
        let expected = Changes {
            add: vec!["Ada rows.".into(), "Ada sings.".into()],
            update: vec![Update { id: "c".into(), content: "Ada moved.".into() }],
            remove: vec!["a".into(), "b".into()],
        };
        assert_eq!(read_changes(raw), Some(expected));
    }

    #[test]
    fn nonsense_and_a_copy_of_the_example_change_nothing() {
        for raw in ["I like tea.", r#"{"add": ["cut o"#, r#"{"chat": []}"#, r#"{"add": "all"}"#, &"{".repeat(100_000)] {
            assert_eq!(read_changes(raw), None);
        }
        let example = r#"{"add": ["..."], "update": [{"id": "...", "content": "..."}]}"#;
        assert_eq!(read_changes(example), Some(Changes::default()));
    }

    #[test]
    fn a_summary_is_json_or_plain_text() {
        for raw in ["```json\n{\"summary\": \"They met.\"}\n```", "<think>Hm.</think> They met."] {
            assert_eq!(read_summary(raw).as_deref(), Some("They met."));
        }
        assert_eq!(
            ["", r#"{"summary": "..."}"#, r#"{"add": []}"#, r#"{"summary": "cut"#].map(read_summary),
            [None, None, None, None]
        );
    }

    #[rustfmt::skip]
    const ANSWER_SYNTAX: &[&str] = &[
        r#"{"add": ["#, r#"{"update": [{"id": "#, r#"{"remove": ["#, r#"{"summary": "#, r#", "content": "#, r#""Ada rows.""#,
        r#""none""#, r#""\ud83d""#, "null", "\"", ",", "{", "}", "[", "]", "]}", "}]}", "```json\n", "```", "</think>",
    ];

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn any_answer_gives_short_facts_or_none(noise in text_of(ANSWER_SYNTAX, 8), text in text_of(ANSWER_SYNTAX, 4)) {
            let item = serde_json::json!({"id": text, "content": text.repeat(50)});
            let sound = serde_json::json!({"add": [text, item], "update": [item], "remove": [item], "summary": text});
            for raw in [sound.to_string(), format!("{noise}{sound}"), noise] {
                let Changes { add, update, .. } = read_changes(&raw).unwrap_or_default();
                for fact in add.into_iter().chain(update.into_iter().map(|update| update.content)) {
                    prop_assert!((1..=MAX_FACT + 1).contains(&fact.chars().count()) && !fact.contains(char::is_control));
                }
                prop_assert!(read_summary(&raw).is_none_or(|text| (1..=MAX_SUMMARY + 1).contains(&text.chars().count())));
            }
        }
    }
}
