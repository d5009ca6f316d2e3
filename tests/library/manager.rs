//! Adding, running and storing hooks through `Manager`.

use crate::support::*;
use cuecard::model::{Gate, StatePatch, Status};
use cuecard::{Manager, make};

#[tokio::test]
async fn hooks_are_added_changed_and_removed() {
    let manager = Manager::new();
    let first = add(&manager, json!({"actions": [say("first")]}));
    add(&manager, json!({"id": "second", "actions": [say("second")]}));
    add(&manager, json!({"priority": "5", "actions": [say("early")]}));
    assert_eq!(manager.add_hook(hook(json!({"id": "second"}))).unwrap_err().problems[0].code, "id_taken");

    let (edited, _) = manager.update_hook(&first, json!({"id": "other", "actions": [say("edited")]})).unwrap();
    assert_eq!((&edited.id, edited.name.as_str(), edited.revision), (&first, "Test", 2));
    assert!(manager.update_hook(&first, json!({"scope": "galaxy"})).is_err());
    assert!(manager.update_hook("nothing", json!({})).is_err());
    assert_eq!(manager.hook(&first), Some(edited));
    assert_eq!(ping(&manager).await.effects.messages, ["early", "edited", "second"]);

    manager.update_hook(&first, json!({"enabled": false})).unwrap();
    assert_eq!([manager.remove_hook("second"), manager.remove_hook("second")], [true, false]);
    assert_eq!(ping(&manager).await.effects.messages, ["early"]);

    let stats = manager.stats();
    assert_eq!(
        [stats.total_hooks, stats.enabled_hooks, stats.total_executions, stats.turn_hooks_executed],
        [2, 1, 4, 1]
    );
    assert_eq!(manager.logs(Some("second"), 10).len(), 1);
    assert_eq!(manager.logs(None, 2).iter().map(|log| &log.display_message).collect::<Vec<_>>(), ["early", "second"]);
}

#[tokio::test]
async fn all_eight_actions_have_their_effect() {
    let manager = manager([json!({"actions": [
        {"type": "prompt_inject", "content": "late", "priority": 60},
        {"type": "prompt_inject", "content": "early", "priority": 10},
        {"type": "state_delta", "payload": {"mood": "开心", "energy": -500, "mood_intensity": 0.2}},
        warm(500),
        {"type": "memory_write", "content": "likes tea", "mem_type": "short"},
        {"type": "log", "message": "noted"},
        say("hello"),
        {"type": "workflow", "workflow": "Farewell"},
        {"type": "world_book_add", "book_id": "town", "content": "A tea house", "keywords": "茶，tea"},
    ]})]);
    manager.add_workflow(json!({"name": "Farewell", "steps": [say("bye")]})).unwrap();
    let answer = ping(&manager).await;
    let (log, state) = (&answer.logs[0], manager.state(&who()));
    assert_eq!((log.status, log.actions_executed, log.display_message.as_str()), (Status::Success, 9, "noted"));
    assert_eq!(answer.effects.prompt.iter().map(|part| &part.content).collect::<Vec<_>>(), ["early", "late"]);
    assert_eq!(answer.effects.messages, ["hello", "bye"]);
    assert_eq!((state.mood.as_str(), state.energy, state.mood_intensity, state.affection), ("开心", 0.0, 0.7, 100.0));
    assert_eq!(manager.memories(&who())[0].memory_type, "short");

    ping(&manager).await;
    let entries = manager.world_book("town").unwrap().entries;
    assert_eq!(entries.iter().map(|entry| &entry.keywords).collect::<Vec<_>>(), [&["茶", "tea"]]);
}

#[tokio::test]
async fn the_hooks_of_an_event_see_the_state_as_it_began_or_as_the_context_says() {
    let manager = manager([json!({"actions": [warm(10)]}), json!({"conditions": {"affection_gte": 60}})]);
    assert_eq!([ping(&manager).await.hooks_triggered, ping(&manager).await.hooks_triggered], [1, 2]);
    let answer = emit(&manager, json!({"context": {"affection": 0}})).await;
    assert_eq!((answer.hooks_triggered, answer.state.affection), (1, 80.0));
}

#[test]
fn mood_goes_with_the_conversation_and_affection_with_the_user() {
    let manager = Manager::new();
    let patch = make!(StatePatch { mood: Some("sad".into()), affection: Some(9.0), trust: Some(f64::NAN) });
    assert_eq!(manager.set_state(&who(), &patch).trust, 50.0);
    for (user, conversation, mood, affection) in [
        ("bo", "chat", "sad", 50.0),
        ("lin", "other", "calm", 9.0),
        ("chat", "", "calm", 50.0),
        ("", "lin", "calm", 50.0),
    ] {
        let mut who = who();
        (who.user_id, who.conversation_id) = (user.into(), conversation.into());
        let state = manager.state(&who);
        assert_eq!((state.mood.as_str(), state.affection), (mood, affection), "{who:?}");
    }
}

#[tokio::test]
async fn a_dry_run_explains_itself_and_changes_nothing() {
    let manager = manager([
        json!({"trigger_mode": "once_per_conversation", "actions": [warm(5)]}),
        json!({"enabled": false}),
        json!({"scope": "user", "user_id": "bo"}),
        json!({"conditions": {"trust_gte": 60}}),
        json!({"conditions": {"not": {"afection_lte": 1}}}),
    ]);
    let gates = || {
        let trace = manager.test(event(json!({}))).unwrap().trace.unwrap();
        trace.iter().map(|row| row.gate).collect::<Vec<_>>()
    };
    assert_eq!(gates(), [Gate::Fired, Gate::Disabled, Gate::Scope, Gate::Conditions, Gate::UnknownCondition]);
    let dry = manager.test(event(json!({}))).unwrap();
    let unmet = &dry.trace.as_ref().unwrap()[3].conditions[0];
    assert_eq!((&unmet.expected, &unmet.actual, unmet.passed), (&json!(60), &json!(50), false));
    assert_eq!((dry.state_before.unwrap().affection, dry.state.affection), (50.0, 55.0));
    assert_eq!((manager.logs(None, 1), manager.bus().history("*", 1)), (vec![], vec![]));

    assert_eq!(ping(&manager).await.state.affection, 55.0);
    assert_eq!(gates()[0], Gate::OncePerConversation);
}

#[tokio::test]
async fn marks_cooldowns_and_daily_limits_hold_for_their_own_key() {
    let events = [json!({}), json!({}), json!({"user_id": "bo"}), json!({"conversation_id": "other"})];
    for (fields, expected) in [
        (json!({"trigger_mode": "once_per_conversation"}), [1, 0, 0, 1]),
        (json!({"trigger_mode": "once_per_user"}), [1, 0, 1, 0]),
        (json!({"cooldown_s": 3600}), [1, 0, 1, 0]),
        (json!({"daily_limit": 2}), [1, 1, 1, 0]),
        (json!({"conditions": {"every_n_turns": 3}}), [0, 0, 1, 0]),
    ] {
        let manager = manager([fields.clone()]);
        for (event, runs) in events.iter().zip(expected) {
            assert_eq!(emit(&manager, event.clone()).await.hooks_triggered, runs, "{fields} on {event}");
        }
    }
}

#[tokio::test]
async fn a_session_injection_lasts_while_its_hook_is_enabled() {
    let manager = Manager::new();
    let id = add(&manager, json!({"actions": [{"type": "prompt_inject", "content": "Whisper.", "scope": "session"}]}));
    let parts =
        async |chat| emit(&manager, json!({"type": "later", "conversation_id": chat})).await.effects.prompt.len();
    ping(&manager).await;
    assert_eq!([parts("chat").await, parts("other").await], [1, 0]);
    manager.update_hook(&id, json!({"enabled": false})).unwrap();
    assert_eq!(parts("chat").await, 0);
}

#[tokio::test]
async fn a_snapshot_carries_everything_through_json() {
    let once = [warm(5), json!({"type": "memory_write", "content": "met"})];
    let old = manager([
        json!({"trigger_mode": "once_per_conversation", "actions": once}),
        json!({"actions": [{"type": "workflow", "workflow_id": "greet"}], "colour": "teal"}),
    ]);
    old.add_workflow(json!({"id": "greet", "steps": [say("again")]})).unwrap();
    ping(&old).await;

    let new = manager([json!({"actions": [say("replaced")]})]);
    new.restore(serde_json::from_str(&serde_json::to_string(&old.snapshot()).unwrap()).unwrap());
    assert_eq!((new.hooks(), new.memories(&who())), (old.hooks(), old.memories(&who())));
    let answer = ping(&new).await;
    assert_eq!((answer.state.affection, answer.effects.messages), (55.0, vec!["again".to_owned()]));
}

#[tokio::test]
async fn what_needs_the_job_queue_fails_and_says_so() {
    let manager = manager([json!({"actions": [{"type": "delay", "seconds": 1}, say("too soon")]})]);
    let answer = ping(&manager).await;
    assert_eq!((statuses(&answer), answer.effects.messages), (vec![Status::Failed], vec![]));
    assert!(answer.logs[0].error.contains("job queue"));
}

#[tokio::test]
async fn a_bad_event_or_zone_is_refused_with_its_place() {
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    for (fields, path) in [
        (json!({"type": " "}), "/type"),
        (json!({"user_id": "a\nb"}), "/user_id"),
        (json!({"payload": {"a": deep}}), "/payload"),
    ] {
        assert_eq!(Manager::new().emit(event(fields)).await.unwrap_err().problems[0].path, path);
    }
    assert!(Manager::new().set_timezone("Europe/Pariss").unwrap_err().error.contains("Europe/Paris\""));
}

#[tokio::test]
async fn once_a_turn_is_spent_by_a_run_that_worked_and_only_in_its_own_chat() {
    let manager = manager([json!({"trigger_mode": "once_per_turn", "actions": [say("{{ payload.n + 1 }}")]})]);
    for (user, n, expected) in [
        ("lin", json!(null), &[Status::Failed][..]),
        ("lin", json!(1), &[Status::Success]),
        ("lin", json!(1), &[]),
        ("bo", json!(1), &[Status::Success]),
    ] {
        let fields = json!({"turn_id": "1", "conversation_id": "", "user_id": user, "payload": {"n": n}});
        assert_eq!(statuses(&emit(&manager, fields).await), expected);
    }
}
