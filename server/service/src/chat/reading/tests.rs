use super::*;
use crate::chat::lines;
use crate::raw_json::raw;
use crate::testing::generators::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

/// `U hi` stands for a user's message, and `A`, `S` and `T` for the other roles. JSON stands for itself.
fn messages(script: &[&str]) -> Value {
    let message = |line: &&str| match line.split_at(2) {
        ("U ", text) => json!({"role": "user", "content": text}),
        ("A ", text) => json!({"role": "assistant", "content": text}),
        ("S ", text) => json!({"role": "system", "content": text}),
        ("T ", text) => json!({"role": "tool", "tool_call_id": "1", "content": text}),
        _ => serde_json::from_str(line).unwrap(),
    };
    script.iter().map(message).collect()
}

fn reading(script: &[&str], generation_type: &str) -> Result<Reading, Problem> {
    read(lines::read(Some(&raw(&messages(script))))?, generation_type)
}

/// Compares with the history, the message and the trailing lines, as `one,two|three|four`.
#[track_caller]
fn check(script: &[&str], generation_type: &str, expected: &str) {
    let Reading { history, message, trailing, .. } = reading(script, generation_type).unwrap();
    let history: Vec<_> = history.into_iter().map(|line| line.content).collect();
    assert_eq!(format!("{}|{message}|{}", history.join(","), trailing.join(",")), expected);
}

const CALL: &str =
    r#"{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "camera", "arguments": "{\"a\":1}"}}]}"#;
const PICTURE: &str = r#"{"role": "user", "content": [{"type": "text", "text": "see"}, {"type": "image_url", "image_url": {"url": "x"}}]}"#;

#[test]
fn the_message_is_the_last_that_the_user_wrote() {
    check(&["S card", "A hello", "U one", "A two", "U three", "S note"], "", "hello,one,two|three|");
    check(&["U one", "U [waves]"], "", "one|[waves]|");
    check(&["U unanswered", "U again"], "normal", "unanswered|again|");
    check(&["S card", "A hello"], "normal", "||hello");
}

#[test]
fn a_presets_instruction_does_not_hide_the_message() {
    check(&["A hi", "U a gift", "S note", "U [Stay in character.]"], "normal", "hi|a gift|");
    check(&["A hi", "U [waves]", "U <rules>Be brief.</rules>", "A *She"], "swipe", "hi|[waves]|*She");
    check(&["A hi", "U a gift\n\n[Write two paragraphs.]"], "normal", "hi|a gift|");
    check(&["A hi", "U a gift\n\n[Stay in character.\n\nNo lists.]\n\n【保持简短】"], "normal", "hi|a gift|");
    check(&["A hi", "U Look.\n\n[waves]\n\nReply! [smiles]"], "normal", "hi|Look.\n\n[waves]\n\nReply! [smiles]|");
    check(&["A hi", "U a gift\n\n[hands it over]"], "normal", "hi|a gift\n\n[hands it over]|");
    check(&["A hi", "U a gift", "U Stay in character."], "normal", "hi|a gift\n\nStay in character.|");
}

#[test]
fn a_request_to_go_on_is_not_the_message() {
    check(&["U one", "A two", "S [Go on.]"], "continue", "|one|two");
    check(&["U one", "A two", "U Go on."], "continue", "|one|two");
    check(&["A hi", "U one", "A two"], "continue", "hi|one|two");
    check(&["U all", "A Bo: hi", "U [Write the next reply only as Mochi.]"], "normal", "|all|Bo: hi");
}

#[test]
fn hooks_do_not_hear_quotes_or_knowledge() {
    let parts = ["what?", "<Quoted Message>\nhate\n</Quoted Message>", "[Related Knowledge Base Results]:\nrain"];
    let astrbot = json!({"role": "user", "content": parts.map(|text| json!({"type": "text", "text": text}))});
    check(&[&astrbot.to_string()], "", "|what?|");
    check(&["U what?<system_reminder>noon</system_reminder>"], "", "|what?|");
    check(&["U ### Task:\nAnswer.\n<context>rain</context>\n\nwhat?"], "", "|what?|");
    check(
        &["U <Quoted Message>typed</Quoted Message> </context> too"],
        "",
        "|<Quoted Message>typed</Quoted Message> </context> too|",
    );
}

#[test]
fn a_task_is_one_unstreamed_message_that_quotes_the_chat() {
    let task = |script: &[&str], streams| is_task(&lines::read(Some(&raw(&messages(script)))).unwrap(), streams);
    let title = "U ### Task:\nName it.\n<chat_history>USER: <context></context></chat_history>";
    assert!(task(&["S card", title], false));
    assert!(!task(&[title], true) && !task(&["A hi", title], false));
    assert!(!task(&["U ### Task:\n<context><chat_history></context>\nwhat?"], false));
}

#[test]
fn a_tools_picture_belongs_to_the_turn_that_called_the_tool() {
    let Reading { message, tools, results, attachments, .. } =
        reading(&["U look", CALL, "T taken", PICTURE], "").unwrap();
    assert_eq!((message.as_str(), tools.len(), attachments.len()), ("look", 2, 0));
    assert_eq!(json!(results), json!([{"tool_name": "camera", "tool_args": {"a": 1}, "tool_result": "taken"}]));
    check(&["U look", CALL, "T taken", PICTURE, "A rain", PICTURE], "", "look,,rain|see|");
    check(&["U look", CALL, "T taken", "U never mind"], "", "look,|never mind|");
}

const ODD_LINES: &[&str] = &[
    "U hi",
    "U [Continue your last message]",
    "U ### Task:</context>",
    "U \n\n[reply]",
    "A ",
    "A 你",
    "S note",
    "T 7",
    CALL,
    PICTURE,
    r#"{"role": 7}"#,
    r#"["user", "hi"]"#,
    r#"{"role": "user", "content": [7, null, {"type": 7}, {"text": {}}, {"type": "file", "file": {"url": 7}}]}"#,
    r#"{"role": "assistant", "content": {}, "tool_calls": [7, {"function": []}], "function_call": 7}"#,
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_messages_are_read_or_refused_by_their_place(
        script in prop::collection::vec(prop::sample::select(ODD_LINES), 0..8),
        generation_type in prop::sample::select(vec!["", "normal", "continue"]),
    ) {
        match reading(&script, generation_type) {
            Ok(Reading { asked, .. }) if asked.is_empty() => prop_assert_eq!(asked.end, script.len()),
            Ok(Reading { asked, .. }) => prop_assert_eq!(&messages(&script)[asked.end - 1]["role"], "user"),
            Err(problem) => prop_assert!(problem.path.starts_with("/messages")),
        }
    }
}
