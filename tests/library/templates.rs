//! Templates and `expr`: what they give, and their limits.

use crate::support::*;
use cuecard::{Manager, api::EventAnswer, model::Status};
use proptest::{prelude::*, sample::select};

/// What these actions do with a message that looks like a template.
fn run(actions: Value) -> EventAnswer {
    let payload =
        json!({"message": "{{ 6 * 7 }} $1", "user_name": "<林>", "reply": "3 dollars", "gift": {"price": 2.0}});
    manager([json!({"actions": actions})]).test(event(json!({"payload": payload}))).unwrap()
}

#[test]
fn text_is_rendered_once_and_as_plain_text() {
    let prose = "It's a long, long way; isn't it? ".repeat(1000);
    for (template, expected) in [
        ("{{ user }} and {{ char }}\n", "<林> and mira\n"),
        ("{{ state.trust }} {{ payload.gift.price }} {{ 0.1 + 0.2 }}", "50 2 0.3"),
        ("[{{ vars.none.at_all }}]", "[]"),
        ("{% if state.mood == 'calm' %}平静{% endif %}", "平静"),
        ("{{ message }}", "{{ 6 * 7 }} $1"),
        ("{{ (>_<) }} {#1}", "{{ (>_<) }} {#1}"),
        (&format!("{{{{ '}}' }}}}{prose}"), &format!("}}{prose}")),
    ] {
        assert_eq!(run(json!([say(template)])).effects.messages, [expected]);
    }
}

#[test]
fn a_lone_expression_keeps_its_type() {
    let value = json!({"price": "{{ payload.gift.price * 2 }}", "text": "{{ 1 }}{{ 2 }}", "said": ["{{ message }}"]});
    let vars = run(json!([{"type": "var_set", "name": "vars.kept", "value": value}])).state.vars;
    assert_eq!(vars["kept"], json!({"price": 4, "text": "12", "said": ["{{ 6 * 7 }} $1"]}));
}

#[test]
fn a_dollar_names_a_group_only_where_the_author_meant_one() {
    for (with, expected) in
        [("$1元", "3元"), ("$5 or $$1", "$5 or $3"), ("{{ message }}", "{{ 6 * 7 }} $1"), ("${{ 1 }}", "$1")]
    {
        let answer = run(json!([{"type": "reply_replace", "pattern": r"(\d) dollars", "with": with}]));
        assert_eq!(answer.effects.reply.as_deref(), Some(expected));
    }
}

#[test]
fn a_runaway_fails_and_the_next_action_runs() {
    let vast = "{{ [[[0] * 999] * 999] * 999 }}";
    for (action, cause) in [
        (say("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"), "fuel"),
        (say("{{ 'x' * 99999999 }}"), "fuel"),
        (say(vast), "fuel"),
        (say("{{ [1] | tojson(indent=4000000000) }}"), "limit"),
        (json!({"type": "var_set", "name": "x", "value": vast}), "limit"),
        (say("{% set ring = namespace() %}{% set ring.next = ring %}{{ ring }}"), "namespace"),
    ] {
        let log = run(json!([action, say("next")])).logs.remove(0);
        assert!(log.status == Status::Partial && log.error.contains(cause), "{log:?}");
    }
}

#[test]
fn no_length_of_code_overflows_the_stack() {
    let chains = [
        ("", "+1", ""),
        ("", ".a", ""),
        ("", "|abs", ""),
        ("-", "", ""),
        ("not ", "", ""),
        ("(", "", ")"),
        ("[", "", "]"),
        ("", " if a else a", ""),
    ];
    for (before, after, closing) in chains {
        for links in [30, 140, 249, 499, 999, 50_000] {
            let expr = format!("{}state{}", before.repeat(links), [after, closing].concat().repeat(links));
            let manager = Manager::new();
            match manager.add_hook(hook(json!({"conditions": {"expr": expr}}))) {
                Ok(_) => assert_eq!(manager.test(event(json!({}))).unwrap().trace.unwrap()[0].conditions.len(), 1),
                Err(refusal) => assert!(links > 30 && refusal.problems[0].code == "bad_expr", "{refusal}"),
            }
        }
    }
    let branches = format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(50_000));
    let (_, warnings) = Manager::new().add_hook(hook(json!({"actions": [say(&branches)]}))).unwrap();
    assert!(warnings[0].message.contains("1000 words"));
}

#[tokio::test]
async fn an_expression_that_fails_fires_nothing_and_a_runaway_one_is_logged() {
    let manager = manager([
        json!({"conditions": {"not": {"expr": "message + 1"}}}),
        json!({"conditions": {"expr": "range(99999999) | length > 0"}}),
        json!({"conditions": {"any": [{"expr": "message + 1"}, {"trust_gte": 0}]}}),
    ]);
    let answer = ping(&manager).await;
    assert_eq!(statuses(&answer), [Status::Skipped, Status::Success]);
    assert!(answer.logs[0].error.contains("too many"), "{answer:?}");
}

const CALLS: &[&str] = &["random(#, #)", "pick(#)", "pick([#, #])", "days_since(#)", "args[#]", "match[#]", "tier[#]"];

#[rustfmt::skip]
const ARGUMENTS: &[&str] = &[
    "0", "-1", "0.5", "1e15", "-1e15", "1e308 * 10", "9223372036854775807", "none", "vars.unset", "[]", "range(3)", "message",
    "args", "args[0]", "'１２'", "'好'", "'2027-05-03'", "'+262142-12-31'", "'0000-01-01T00:00:00+23:59'",
];

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_function_given_any_arguments_works_or_says_why_not(
        call in select(CALLS),
        arguments in [select(ARGUMENTS), select(ARGUMENTS)],
        words in "( |好|-?9{1,20}|1e999|２){0,4}",
    ) {
        let call = arguments.iter().fold(call.to_owned(), |call, argument| call.replacen('#', argument, 1));
        let conditions = json!({"command": "roll", "message_matches": "roll (.*)"});
        let manager = manager([json!({"conditions": conditions, "actions": [say(&format!("{{{{ {call} }}}}"))]})]);
        let log = manager.test(event(json!({"payload": {"message": format!("/roll {words}")}})))?.logs.remove(0);
        prop_assert_eq!(log.status == Status::Success, log.error.is_empty());
        // A panic inside a template is caught, and would be reported in these words.
        prop_assert!(!log.error.contains("lacks or misuses"), "{}", call);
    }
}
