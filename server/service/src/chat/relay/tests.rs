use super::*;
use serde_json::{Value, json};

fn chunk(delta: Value, ending: Option<&str>) -> Completion {
    serde_json::from_value(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})).unwrap()
}

fn text(content: &str) -> Completion {
    chunk(json!({"role": "assistant", "content": content}), None)
}

/// What a client makes of these chunks, by joining each field: the role, the text, the tools' names and the ending.
fn joined(chunks: &[Completion]) -> String {
    let places = ["/delta/role", "/delta/content", "/delta/tool_calls/0/function/name", "/finish_reason"];
    let choices: Vec<Value> = chunks.iter().flat_map(Completion::choices).map(|choice| json!(choice)).collect();
    places
        .map(|place| choices.iter().filter_map(|choice| choice.pointer(place)?.as_str()).collect::<String>())
        .join("|")
}

/// What goes out before the turn ends, and what goes out in all.
fn relayed(holds_reply: bool, chunks: Vec<Completion>, verdict: Verdict) -> [String; 2] {
    let mut relay = Relay::new(holds_reply);
    let mut sent = relay.pass(chunks);
    let live = joined(&sent);
    sent.extend(relay.end(&Completion::default(), &verdict));
    [live, joined(&sent)]
}

#[test]
fn text_goes_out_at_once_and_the_ending_waits() {
    let chunks = vec![text("Hi<cue/> <c"), chunk(json!({}), Some("length"))];
    assert_eq!(relayed(false, chunks, Verdict::Unchanged), ["assistant|Hi ||", "assistant|Hi <c||length"]);
}

#[test]
fn a_rewritten_stream_names_its_role_once() {
    for opening in [vec![], vec![text("")]] {
        let chunks = [opening, vec![text("Darn"), text(" it."), chunk(json!({}), Some("stop"))]].concat();
        let [live, all] = relayed(true, chunks, Verdict::Rewritten("Bless it.".into()));
        assert_eq!((live.contains("Darn"), all.as_str()), (false, "assistant|Bless it.||stop"));
    }
}

#[test]
fn a_block_or_a_failure_lets_nothing_held_through() {
    let call = chunk(json!({"tool_calls": [{"function": {"name": "erase"}}]}), None);
    let chunks = |ending| vec![text("Fine."), call.clone(), chunk(json!({}), ending)];
    for ending in [Some("tool_calls"), None] {
        assert_eq!(relayed(true, chunks(ending), Verdict::Blocked("No.".into())), ["|||", "assistant|No.||stop"]);
    }
    assert_eq!(relayed(true, chunks(Some("content_filter")), Verdict::Withheld)[1], "assistant|||content_filter");
}

#[test]
fn a_bare_role_does_not_rule_out_the_fallback() {
    let mut relay = Relay { holds_blanks: true, ..Relay::default() };
    assert!(relay.pass(vec![text("")]).is_empty() && !relay.has_passed_any);
    assert_eq!(relay.pass(vec![chunk(json!({"reasoning_content": "Hm."}), None)]).len(), 2);
}
