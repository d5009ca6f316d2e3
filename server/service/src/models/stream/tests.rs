use super::*;
use crate::testing::generators::{seeded, spliced};
use proptest::prelude::*;
use serde_json::{Value, json};

/// The chunks as they would be passed on, and how the stream ended, when it comes `size` bytes at a time.
fn read_all(text: &str, size: usize) -> (Vec<Value>, Option<Result<(), String>>) {
    let (mut reader, mut reply, mut chunks) = (StreamReader::new(), Reply::default(), Vec::new());
    for piece in text.as_bytes().chunks(size).map(Some).chain([None]) {
        let read = match piece {
            Some(piece) => reader.read(Bytes::copy_from_slice(piece), &mut reply),
            None => reader.flush(&mut reply),
        };
        chunks.extend(read.chunks.iter().map(|chunk| json!(chunk)));
        if let Some(end) = read.end {
            return (chunks, Some(end.map_err(|error| error.to_string())));
        }
    }
    (chunks, None)
}

#[test]
fn a_chunk_goes_out_as_it_came_in() {
    let delta = json!({"content": null, "tool_calls": null, "reasoning_content": "嗯"});
    let chunk = json!({"id": "x", "choices": [{"delta": delta, "finish_reason": null, "logprobs": [1.5]}], "odd": {}});
    assert_eq!(read_all(&format!("data: {chunk}\r\n\r\ndata: [DONE]"), 1), (vec![chunk], Some(Ok(()))));
}

#[test]
fn an_error_keeps_its_message_in_any_shape() {
    for event in [
        r#"data: {"error": {"message": "no credit"}}"#,
        r#"data: {"error": "no credit"}"#,
        r#"data: {"object": "error", "message": "no credit"}"#,
        r#"data: {"choices": null, "base_resp": {"status_code": 1008, "status_msg": "no credit"}}"#,
        r#"data: {"choices": [{"finish_reason": "error", "error": {"message": "no credit"}}]}"#,
        r#"data: {"choices": [{"error": {"message": "no credit"}}]}"#,
        r#"data: [{"error": {"message": "no credit"}}]"#,
        r#"data: {"code": 20015, "msg": "no credit"}"#,
        r#"data: {"type": "error", "message": "no credit"}"#,
        r#"data: {"detail": "no credit"}"#,
        "event: error\ndata: no credit",
    ] {
        assert_eq!(read_all(event, 9).1, Some(Err("the model failed: it reported an error: no credit".into())));
    }
    assert_eq!(read_all(r#"data: {"error": null, "code": 0, "base_resp": {"status_code": 0}}"#, 9).1, None);
}

#[test]
fn a_comment_is_a_keep_alive_and_a_colon_in_a_chunk_is_not() {
    let (mut reader, mut reply) = (StreamReader::new(), Reply::default());
    let pieces = [": busy\n\n", "data", ": {\"id\"", ": 1}\n\n", ":\n\n"];
    assert_eq!(pieces.map(|it| reader.read(it.into(), &mut reply).has_keep_alive), [true, false, false, false, true]);
}

const FRAGMENTS: &[&str] = &[
    "data: ",
    "\n",
    "\n\n",
    "\r\n",
    ":",
    "[DONE]",
    "event: error",
    "retry: soon",
    "{",
    "7",
    "你",
    "\0",
    "data: {}\n\n",
    r#"data: {"choices": 7}"#,
    r#"data: {"choices": [{"delta": {"content": "\ud83d"}, "finish_reason": "stop"}]}"#,
    r#"data: {"choices": [{"delta": {"content": [7], "tool_calls": [{}, {"function": {"arguments": 7}}]}}]}"#,
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn how_any_stream_is_split_makes_no_difference(
        text in spliced(FRAGMENTS, 24),
        size in 1..40usize,
    ) {
        prop_assert_eq!(read_all(&text, size), read_all(&text, usize::MAX));
    }
}
