//! Actions that the host program registers.

use crate::support::*;
use cuecard::{Manager, model::Status};
use std::sync::{Arc, Mutex};
use tokio::sync::{Notify, mpsc};

type Calls = Arc<Mutex<Vec<String>>>;

/// A manager with the action `act`, which notes its `name` and then follows its `script`, one word a call.
fn scripted() -> (Manager, Calls) {
    let (mut manager, calls) = (Manager::new(), Calls::default());
    let noted = calls.clone();
    let action = move |params: cuecard::model::Object, _| {
        let (name, mut noted) = (params["name"].as_str().unwrap(), noted.lock().unwrap());
        let step = params["script"][noted.iter().filter(|earlier| *earlier == name).count()].clone();
        noted.push(name.into());
        async move {
            match step.as_str() {
                Some("fail") => Err("no luck".into()),
                Some("hang") => std::future::pending().await,
                Some("panic") => panic!("on purpose"),
                _ => Ok(()),
            }
        }
    };
    manager.register("act", action).unwrap();
    (manager, calls)
}

fn act(name: &str, script: &[&str]) -> Value {
    json!({"type": "act", "name": name, "script": script})
}

#[tokio::test]
async fn an_action_is_given_its_rendered_parameters_the_event_and_the_state_so_far() {
    let (mut manager, (sender, mut seen)) = (Manager::new(), mpsc::unbounded_channel());
    let action = move |params, context| std::future::ready(sender.send((params, context)).map_err(Into::into));
    manager.register("ring", action).unwrap();
    let ring = json!({"type": "ring", "for": "dear {{ user_id }}", "times": "{{ state.affection }}"});
    let id = add(&manager, json!({"actions": [warm(5), ring, warm(5)]}));

    assert_eq!(manager.test(event(json!({}))).unwrap().planned[0].action, "ring");
    assert!(seen.is_empty());

    let answer = ping(&manager).await;
    let (params, context) = seen.try_recv().unwrap();
    assert_eq!(Value::from(params), json!({"type": "ring", "for": "dear lin", "times": 55}));
    assert_eq!((context.hook_id, context.event, context.state.affection), (id, answer.event, 55.0));
    assert_eq!((answer.state.affection, seen.len()), (60.0, 0));
}

#[test]
fn a_built_in_action_cannot_be_replaced_nor_an_unregistered_one_used() {
    let mut manager = Manager::new();
    assert!(manager.register("log", |_, _| async { Ok(()) }).is_err());
    let refusal = manager.add_hook(hook(json!({"actions": [act("a", &[])]}))).unwrap_err();
    assert_eq!(refusal.problems[0].path, "/actions/0/type");
}

#[tokio::test(start_paused = true)]
async fn each_status_has_its_cause() {
    for (fields, status, worked, affection, error) in [
        (json!({"actions": [act("a", &[]), warm(1)]}), Status::Success, 2, 51.0, ""),
        (json!({"actions": [act("a", &["fail"]), warm(1)]}), Status::Partial, 1, 51.0, "action 0: act: no luck"),
        (json!({"actions": [act("a", &["panic"])]}), Status::Failed, 0, 50.0, "action 0: act: the action panicked"),
        (
            json!({"actions": [warm(1), act("a", &["hang"]), warm(1)]}),
            Status::Timeout,
            1,
            51.0,
            "timed out after 3000 ms",
        ),
        (
            json!({"actions": [warm(1)], "permissions": {"channels": ["qq"], "deny_channels": ["qq"]}}),
            Status::Denied,
            0,
            50.0,
            "the hook may not run on the channel \"qq\"",
        ),
    ] {
        let (manager, _) = scripted();
        add(&manager, fields);
        add(&manager, json!({}));
        let answer = emit(&manager, json!({"metadata": {"channel": "qq"}})).await;
        let log = &answer.logs[0];
        assert_eq!(statuses(&answer), [status, Status::Success]);
        assert_eq!((log.actions_executed, answer.state.affection, log.error.as_str()), (worked, affection, error));
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_runs_only_what_has_not_worked() {
    let (manager, calls) = scripted();
    manager.add_workflow(json!({"id": "inner", "steps": [warm(1), act("flaky", &["fail", "hang"])]})).unwrap();
    let actions = [act("steady", &[]), warm(10), json!({"type": "workflow", "workflow_id": "inner"}), say("once")];
    add(&manager, json!({"max_retries": 10, "actions": actions}));
    let answer = ping(&manager).await;
    assert_eq!((statuses(&answer), answer.logs[0].actions_executed), (vec![Status::Success], 4));
    assert_eq!((answer.state.affection, answer.effects.messages.len()), (61.0, 1));
    assert_eq!(*calls.lock().unwrap(), ["steady", "flaky", "flaky", "flaky"]);
}

#[tokio::test]
async fn retries_end_and_a_mark_is_kept_until_something_works() {
    let (manager, calls) = scripted();
    add(&manager, json!({"max_retries": 1, "trigger_mode": "once_per_user", "actions": [act("a", &["fail"; 3])]}));
    for (expected, made) in [(vec![Status::Failed], 2), (vec![Status::Success], 4), (vec![], 4)] {
        assert_eq!((statuses(&ping(&manager).await), calls.lock().unwrap().len()), (expected, made));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn concurrent_events_lose_no_delta_and_spend_a_mark_once() {
    let (manager, calls) = scripted();
    add(&manager, json!({"trigger_mode": "once_per_conversation", "actions": [act("once", &[])]}));
    add(&manager, json!({"actions": [warm(1), act("always", &[])]}));
    let manager = Arc::new(manager);
    let events = std::iter::repeat_n(manager.clone(), 40).map(|manager| async move { ping(&manager).await });
    events.collect::<tokio::task::JoinSet<_>>().join_all().await;
    assert_eq!((manager.state(&who()).affection, calls.lock().unwrap().len()), (90.0, 41));
}

#[tokio::test(start_paused = true)]
async fn an_event_that_is_dropped_changes_nothing_and_frees_its_state() {
    let (manager, _) = scripted();
    add(&manager, json!({"actions": [warm(1), act("a", &["hang"])]}));
    assert!(tokio::time::timeout(std::time::Duration::from_secs(1), ping(&manager)).await.is_err());
    assert_eq!(ping(&manager).await.state.affection, 51.0);
}

#[tokio::test]
async fn a_slow_action_holds_up_neither_other_users_nor_edits() {
    let (mut manager, gate) = (Manager::new(), Arc::new(Notify::new()));
    let opened = gate.clone();
    let wait = move |_, _| {
        let opened = opened.clone();
        async move {
            opened.notified().await;
            Ok(())
        }
    };
    manager.register("wait", wait).unwrap();
    let id = add(&manager, json!({"scope": "user", "user_id": "lin", "actions": [{"type": "wait"}, say("as it was")]}));
    let meanwhile = async {
        tokio::task::yield_now().await;
        emit(&manager, json!({"user_id": "bo", "conversation_id": "other"})).await;
        manager.update_hook(&id, json!({"actions": [say("edited")]})).unwrap();
        gate.notify_one();
    };
    let (slow, ()) = tokio::join!(biased; ping(&manager), meanwhile);
    assert_eq!((statuses(&slow), slow.effects.messages), (vec![Status::Success], vec!["as it was".to_owned()]));
}

#[tokio::test]
async fn a_programs_own_action_wins_over_a_newer_built_in_one_also_in_a_stored_hook() {
    let stored = manager([json!({"actions": [{"type": "say", "content": "hi"}]})]);
    assert_eq!(ping(&stored).await.effects.said, ["hi"]);

    let (mut manager, (sender, mut seen)) = (stored, mpsc::unbounded_channel());
    manager.register("say", move |params, _| std::future::ready(sender.send(params).map_err(Into::into))).unwrap();
    add(&manager, json!({"actions": [{"type": "say", "voice": "alto"}]}));
    assert!(ping(&manager).await.effects.said.is_empty());
    assert_eq!(
        (&seen.try_recv().unwrap()["content"], &seen.try_recv().unwrap()["voice"]),
        (&json!("hi"), &json!("alto"))
    );
}
