//! Property tests that no request of a client, and no answer of a model, makes the gateway's code panic.

use super::incoming::Chat;
use super::prompt;
use super::relay::{self, Relay};
use super::verdict::{Verdict, add_said};
use crate::caller::Caller;
use crate::library::Library;
use crate::models::{Completion, Reply};
use crate::testing::generators::{check_parser, damaged, damaged_bytes, unless_refused};
use crate::testing::read;
use crate::turns::Progress;
use cuecard::api::Settings;
use proptest::prelude::*;
use serde_json::{Value, json};

fn request() -> Value {
    let call = json!({"id": "1", "type": "function", "function": {"name": "camera", "arguments": "{\"zoom\": 2}"}});
    json!({
        "model": "米拉", "stream": true, "user": "lin",
        "cuecard": {"character_id": "mira", "conversation_id": "c", "generation_type": "normal", "message_id": 7},
        "messages": [
            {"role": "system", "content": "你是米拉。"},
            {"role": "assistant", "content": "早。"},
            {"role": "user", "content": "### Task:\n<context>潮汐</context>\n几点涨潮？"},
            {"role": "assistant", "content": "中午。"},
            {"role": "user", "name": "lin", "content": [
                {"type": "text", "text": "看<system_reminder>noon</system_reminder>\n\n[Write one reply.]"},
                {"type": "image_url", "image_url": {"url": "https://x.test/a.png"}},
                {"type": "file", "file": {"filename": "地图.pdf"}},
            ]},
            {"role": "user", "content": "[Continue your last message]"},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "拍好了"},
        ],
    })
}

/// A turn that adds to a request in every way that one can.
fn progress() -> Progress {
    let prompt = json!([
        {"key": "profile", "content": "A pilot.", "stable": true},
        {"key": "mood", "content": "Be brief."},
        {"key": "lore", "content": "Fog.", "depth": 3},
    ]);
    Progress {
        prompt: read(prompt),
        history: Some(read(json!([{"role": "user", "content": "Hi"}]))),
        speaker_name: Some("林".into()),
        ..Progress::default()
    }
}

/// Returns whether the request was accepted, and then checks that the model would be sent JSON.
fn forwards(body: &[u8]) -> bool {
    let library = Library::new(Settings::default());
    let chat = Chat::read(&library, &Caller::admin(), &|_| None, Some("key"), body);
    let Some(Chat { mut request, asked, .. }) = unless_refused(chat) else { return false };
    assert!(asked.end <= request.messages.len());
    prompt::amend(&mut request.messages, asked, &progress());
    prompt::add_pictures(&mut request.messages, &["https://x.test/b.png".into()]);
    for json in [prompt::as_sent(&request.messages).into_bytes(), request.body("big", false)] {
        serde_json::from_slice::<serde::de::IgnoredAny>(&json).unwrap();
    }
    true
}

#[test]
fn a_damaged_request_is_refused_with_a_cause_or_forwarded() {
    let as_bytes = |json: Value| json.to_string().into_bytes();
    let bodies = prop_oneof![3 => damaged(request()).prop_map(as_bytes), 1 => damaged_bytes(as_bytes(request()))];
    check_parser(500, bodies, |body| forwards(&body));
}

fn verdict(number: u8) -> Verdict {
    match number % 4 {
        0 => Verdict::Unchanged,
        1 => Verdict::Rewritten("改写".into()),
        2 => Verdict::Blocked("不行".into()),
        _ => Verdict::Withheld,
    }
}

fn whole_answer() -> Value {
    let call = json!({"id": "a", "function": {"name": "camera", "arguments": {"zoom": 2}}});
    let content = json!([{"type": "text", "text": "<think>嗯</think>好的。"}, {"text": "<cue mood=\"calm\"/>"}]);
    json!({
        "id": "x", "created": 1, "model": "big", "usage": {"prompt_tokens": 9}, "base_resp": {"status_code": 0},
        "choices": [
            {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "content": content,
                "reasoning_content": "想", "refusal": null, "tool_calls": [call]}},
            {"index": 1, "finish_reason": "stop", "message": {"content": "另一个"}},
        ],
    })
}

fn chunks() -> Value {
    let chunk = |delta: Value| json!({"id": "x", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]});
    let call = |name, arguments| json!([{"index": 0, "id": "a", "function": {"name": name, "arguments": arguments}}]);
    json!([
        chunk(json!({"role": "assistant", "reasoning": "想"})),
        chunk(json!({"content": "好的。<c"})),
        chunk(json!({"content": "ue mood=\"开心\""})),
        chunk(json!({"content": "/> <", "tool_calls": call("camera", "{\"zoom\"")})),
        chunk(json!({"tool_calls": call("", ": 2}")})),
        {"choices": [{"delta": {"function_call": {"name": "old"}}, "finish_reason": "stop"}], "usage": {}},
    ])
}

/// Checks that a client could read what it is sent.
fn assert_readable(sent: &[Completion]) {
    for completion in sent {
        serde_json::from_value::<Completion>(json!(completion)).unwrap();
    }
}

#[test]
fn a_damaged_answer_is_an_error_or_can_be_judged_and_sent() {
    check_parser(500, (damaged(whole_answer()), any::<u8>()), |(answer, number)| {
        let Ok(whole) = Completion::parse(answer.to_string().as_bytes()) else { return false };
        let mut reply = Reply::default();
        let is_usable = reply.add_whole(&whole).and_then(|()| reply.check()).is_ok();
        assert_eq!(reply.tool_steps().len(), reply.calls.len());
        let mut whole = verdict(number).apply(whole);
        add_said(&mut whole, &["还有".into()]);
        assert_readable(&relay::as_chunks(&whole));
        is_usable
    });
}

#[test]
fn a_stream_of_damaged_chunks_is_an_error_or_can_be_relayed_to_its_end() {
    check_parser(500, (damaged(chunks()), any::<bool>(), any::<u8>()), |(chunks, holds_reply, number)| {
        let (mut reply, mut relay, mut sent) = (Reply::default(), Relay::new(holds_reply), Vec::new());
        for chunk in chunks.as_array().into_iter().flatten() {
            let Ok(chunk) = Completion::parse(chunk.to_string().as_bytes()) else { return false };
            if reply.add_chunk(&chunk).is_err() {
                return false;
            }
            sent.extend(relay.pass(vec![chunk]));
        }
        assert_eq!(reply.tool_steps().len(), reply.calls.len());
        let verdict = verdict(number);
        let mut whole = verdict.apply(reply.to_whole());
        let mut rest = relay.end(&whole, &verdict);
        let added = add_said(&mut whole, &["还有".into()]);
        relay::add_text(&mut rest, &whole, &added);
        assert_readable(&[sent, rest].concat());
        reply.check().is_ok()
    });
}
