use crate::api::EventAnswer;
use crate::engine::custom::{Answers, Call};
use crate::engine::decide::{self, DryRun};
use crate::engine::{Claim, Host, Outcome, Rule, Rules, Setup, Spent, Write};
use crate::llm::helper::HelperPrompt;
use crate::model::{Event, Gate, StatePatch, Status, Time, Workflow};
use crate::{Registry, validate};
use serde_json::{Value, json};
use std::sync::Arc;

struct Server;

impl Host for Server {
    fn workflow(&self, _: &str) -> Option<Arc<Workflow>> {
        None
    }

    fn claims(&self, _: &Claim) -> Spent {
        Spent::default()
    }

    fn has_jobs(&self) -> bool {
        true
    }
}

const CONTEXT: validate::Context =
    validate::Context { is_custom_action: &|_| false, has_workflow: &|_| true, thorough: true };
const FAILS: &str = "(the call fails)";

fn hook(mut fields: Value) -> Value {
    (fields["name"], fields["event"]) = ("Test".into(), "ping".into());
    fields
}

struct Played {
    answer: EventAnswer,
    outcome: Outcome,
    prompts: Vec<HelperPrompt>,
}

/// Runs a `ping` past the hooks. The model gives the `replies` in order, and must be asked for exactly those.
#[track_caller]
fn play(hooks: &[Value], replies: &[&str]) -> Played {
    let mut rules = Rules::default();
    for (order, fields) in hooks.iter().enumerate() {
        let (mut hook, _) = validate::hook(&hook(fields.clone()), &CONTEXT).accept(true).unwrap();
        hook.id = order.to_string();
        rules.insert(Rule::new(hook, order as i64));
    }
    let event: Event =
        serde_json::from_value(json!({"type": "ping", "user_id": "ada", "payload": {"message": "Say \"yes\"."}}))
            .unwrap();
    let (mut answers, mut prompts, mut replies) = (Answers::default(), Vec::new(), replies.iter());
    loop {
        let setup = Setup {
            rules: &rules,
            character: None,
            host: &Server,
            slots: &Default::default(),
            answers: &answers,
            custom_actions: &Registry::new(),
            now: Time::UNIX_EPOCH,
            zone: chrono_tz::UTC,
            seed: 1,
        };
        let dry = DryRun { ask_model: true, ..DryRun::default() };
        match decide::dry_run(setup, &event, &StatePatch::default(), &dry).map_err(|call| *call) {
            Ok((answer, outcome)) => {
                assert_eq!(replies.next(), None, "a reply was not asked for");
                return Played { answer, outcome, prompts };
            }
            Err(Call::Question(question)) => {
                let reply = replies.next().expect("one question too many").to_string();
                prompts.push(question.prompt.clone());
                answers
                    .note(question, if reply == FAILS { Err(crate::Message::untranslated(reply)) } else { Ok(reply) });
            }
            Err(call) => panic!("{call:?}"),
        }
    }
}

#[track_caller]
fn check_fires(conditions: Value, replies: &[&str], fires: bool) {
    assert_eq!(!play(&[json!({"conditions": conditions})], replies).answer.logs.is_empty(), fires);
}

#[test]
fn a_judge_is_asked_only_while_its_answer_can_matter() {
    check_fires(json!({"judge": "A?", "trust_gte": 99}), &[], false);
    check_fires(json!({"any": [{"judge": "A?"}, {"trust_gte": 1}]}), &[], true);
    check_fires(json!({"all": [{"judge": "A?"}, {"judge": "B?"}]}), &["no"], false);
    check_fires(json!({"any": [{"judge": "A?", "trust_gte": 99}, {"judge": "B?"}]}), &["yes"], true);
    check_fires(json!({"not": {"judge": "A?"}}), &["no"], true);
    let denied = play(&[json!({"conditions": {"judge": "A?"}, "permissions": {"channels": ["qq"]}})], &[]);
    let trace = &denied.answer.trace.unwrap()[0];
    assert_eq!((trace.gate, trace.conditions[0].skipped), (Gate::Channel, true));
}

#[test]
fn a_failure_or_nonsense_never_fires_a_hook() {
    for reply in [FAILS, "I like tea."] {
        check_fires(json!({"judge": "A?"}), &[reply], false);
        check_fires(json!({"not": {"judge": "A?"}}), &[reply], false);
        check_fires(json!({"not": {"not": {"judge": "A?"}}}), &[reply], false);
    }
}

#[test]
fn one_question_costs_one_call_and_there_are_at_most_eight() {
    let judging = |number: usize| json!({"conditions": {"judge": format!("Is it {number}?")}});
    assert_eq!(play(&[judging(1), judging(1)], &["yes"]).answer.logs.len(), 2);
    let many = play(&(0..10).map(judging).collect::<Vec<_>>(), &["yes"; 8]).answer;
    assert_eq!(many.logs.len(), 8);
    assert!(many.trace.unwrap()[9].conditions[0].error.contains("limit of 8"));
}

#[test]
fn the_users_words_are_data_even_inside_a_question() {
    let played =
        play(&[json!({"actions": [{"type": "ask", "name": "a", "prompt": "Is {{ message }} kind?"}]})], &["Quite."]);
    let HelperPrompt { task, data } = &played.prompts[0];
    assert!(!task.contains("Say"));
    let expected = json!({"chat": [{"from": "user", "text": "Say \"yes\"."}], "question": "Is Say \"yes\". kind?"});
    assert_eq!(data.parse::<Value>().unwrap(), expected);
}

#[test]
fn an_answer_or_its_default_serves_the_later_actions_and_without_either_they_are_skipped() {
    let with = |default: Value| {
        let ask = json!({"type": "ask", "name": "warmth", "prompt": "How warm?", "answer": "number", "max": 3, "default": default});
        let warm = json!({"type": "relationship_delta", "payload": {"trust": 1, "affection": "{{ warmth * 2 }}"}});
        [json!({"max_retries": 2, "actions": [ask, warm, {"type": "say", "content": "{{ warmth }}"}]})]
    };
    let outcome = |default, reply| {
        let answer = play(&with(default), &[reply]).answer;
        (answer.logs[0].status, answer.state.affection, answer.state.trust, answer.effects.said.concat())
    };
    assert_eq!(outcome(Value::Null, "50"), (Status::Success, 56.0, 51.0, "3".into()));
    assert_eq!(outcome(json!(-1), "Warm."), (Status::Success, 48.0, 51.0, "-1".into()));
    assert_eq!(outcome(Value::Null, FAILS), (Status::Failed, 50.0, 50.0, "".into()));
}

#[test]
fn an_amount_that_is_no_number_in_range_fails_its_action() {
    let say = json!({"type": "say", "content": "later"});
    for amount in ["{{ message }}", "{{ missing }}", "{{ 1 / 0 }}", "{{ 1e300 }}"] {
        let amount = amount.replace("missing", "vars.missing");
        let actions =
            json!([{"type": "var_add", "name": "n", "delta": amount}, {"type": "delay", "seconds": amount}, say]);
        let Played { answer, outcome, .. } = play(&[json!({"actions": actions})], &[]);
        assert_eq!(
            (answer.logs[0].status, outcome.work.writes.len(), answer.effects.said.len()),
            (Status::Failed, 0, 0),
            "{amount}"
        );
    }
}

#[test]
fn a_computed_delay_carries_the_answers_along() {
    let ask = json!({"type": "ask", "name": "minutes", "prompt": "When?", "answer": "number"});
    let played =
        play(&[json!({"actions": [ask, {"type": "delay", "seconds": "{{ minutes * 60 }}"}]})], &["In 5 minutes."]);
    let [Write::Delay { seconds, rest, .. }] = played.outcome.work.writes.as_slice() else { panic!("no delay") };
    assert_eq!((*seconds, &rest.values["minutes"]), (300.0, &json!(5)));
}

#[test]
fn a_mistake_in_a_question_or_a_formula_is_refused_at_its_place() {
    let ask = |more: Value| {
        let mut ask = json!({"type": "ask", "name": "a", "prompt": "A?"});
        ask.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"actions": [ask]})
    };
    for (fields, path) in [
        (json!({"conditions": {"judge": " "}}), "/conditions/judge"),
        (ask(json!({"name": "two words"})), "/actions/0/name"),
        (ask(json!({"name": "message"})), "/actions/0/name"),
        (ask(json!({"answer": "choice"})), "/actions/0/choices"),
        (ask(json!({"answer": "number", "min": 2, "max": 1})), "/actions/0/max"),
        (ask(json!({"answer": "number", "default": "many"})), "/actions/0/default"),
        (json!({"actions": [{"type": "state_delta", "field": "energy", "delta": "{{ 1 + }}"}]}), "/actions/0/delta"),
    ] {
        assert_eq!(validate::hook(&hook(fields), &CONTEXT).problems[0].path, path);
    }
}
