use super::*;

fn streamed(choices: impl IntoIterator<Item = Value>) -> Result<Reply, ModelError> {
    let mut reply = Reply::default();
    for choice in choices {
        reply.add_chunk(&Completion::parse(json!({"choices": [choice]}).to_string().as_bytes())?)?;
    }
    Ok(reply)
}

/// Each fragment is an index, an id, a name and arguments. Returns the calls, as `name arguments`.
fn calls(fragments: &[(Option<i64>, &str, &str, &str)]) -> Vec<String> {
    let choices = fragments.iter().map(|(index, id, name, arguments)| {
        let call = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
        json!({"delta": {"tool_calls": [call]}})
    });
    streamed(choices).unwrap().calls.iter().map(|call| format!("{} {}", call.name, call.arguments)).collect()
}

#[test]
fn parallel_calls_are_told_apart_with_or_without_an_index() {
    for index in [None, Some(0)] {
        for (one, other) in [("a", "b"), ("", ""), ("0", "0")] {
            assert_eq!(calls(&[(index, one, "look", "{}"), (index, other, "erase", "{}")]), ["look {}", "erase {}"]);
            assert_eq!(
                calls(&[(index, one, "erase", "{}"), (index, other, "erase", "{ }")]),
                ["erase {}", "erase { }"]
            );
        }
        assert_eq!(calls(&[(index, "a", "look", ""), (index, "b", "erase", "")]), ["look ", "erase "]);
    }
}

#[test]
fn fragments_of_one_call_are_joined() {
    let (first, second) = (Some(0), Some(1));
    let interleaved =
        [(first, "a", "look", "{"), (second, "b", "erase", "["), (first, "", "", "}"), (second, "", "", "]")];
    assert_eq!(calls(&interleaved), ["look {}", "erase []"]);
    assert_eq!(calls(&[(None, "a", "look", r#"{"a":"#), (None, "a", "look", "{}}")]), [r#"look {"a":{}}"#]);
    assert_eq!(calls(&[(first, "a", "er", ""), (first, "", "ase", ""), (first, "", "", "{}")]), ["erase {}"]);
}

#[test]
fn only_a_reply_that_the_user_gets_counts() {
    let verdict = |delta: Value, ending: &str| {
        let reply = streamed([json!({"delta": delta}), json!({"finish_reason": ending})]);
        match reply.and_then(|reply| reply.check()) {
            Ok(()) => "counts",
            Err(ModelError::Unusable(_)) => "unusable",
            Err(_) => "error",
        }
    };
    for (delta, ending, expected) in [
        (json!({"content": "Well"}), "length", "counts"),
        (json!({"content": "Well"}), "eos", "counts"),
        (json!({"content": "Well", "refusal": null}), "", "counts"),
        (json!({"function_call": {"name": "look"}}), "function_call", "counts"),
        (json!({"images": [{"type": "image_url"}]}), "stop", "counts"),
        (json!({"content": " \n"}), "stop", "unusable"),
        (json!({"content": "<think>Hm.</think> <cue mood=\"calm\"/>"}), "stop", "unusable"),
        (json!({"reasoning_content": "Hm."}), "length", "unusable"),
        (json!({"refusal": "No."}), "stop", "unusable"),
        (json!({"content": "Well"}), "content_filter", "unusable"),
        (json!({"content": "Well"}), "network_error", "error"),
    ] {
        assert_eq!(verdict(delta.clone(), ending), expected, "{delta} {ending}");
    }
}
