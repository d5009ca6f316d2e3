//! The safety limits of a turn and of a chain of events.

use crate::support::*;
use cuecard::Manager;
use cuecard::model::Status::{Failed, Partial, Skipped, Success};

fn raise(event: &str) -> Value {
    json!({"type": "emit_event", "event": event})
}

fn run(workflow: impl ToString) -> Value {
    json!({"type": "workflow", "workflow_id": workflow.to_string()})
}

#[tokio::test]
async fn a_turn_triggers_twenty_hooks() {
    let manager = manager(vec![json!({}); 20]);
    add(&manager, json!({"event": "pong"}));
    assert_eq!(statuses(&emit(&manager, json!({"turn_id": "1"})).await), [Success; 20]);
    for (turn, conversation, status) in
        [("1", "chat", Skipped), ("2", "chat", Success), ("1", "other", Success), ("", "chat", Success)]
    {
        let answer = emit(&manager, json!({"type": "pong", "turn_id": turn, "conversation_id": conversation})).await;
        assert_eq!((statuses(&answer), answer.logs[0].error.contains("20 hooks")), (vec![status], status == Skipped));
    }
}

#[tokio::test]
async fn a_turn_makes_two_hundred_runs() {
    let manager = manager(vec![json!({}); 20]);
    for _ in 0..10 {
        assert_eq!(statuses(&emit(&manager, json!({"turn_id": "1"})).await), [Success; 20]);
    }
    let answer = emit(&manager, json!({"turn_id": "1"})).await;
    assert_eq!(statuses(&answer), [Skipped; 20]);
    assert!(answer.logs[0].error.contains("200 runs"));
}

#[tokio::test]
async fn a_chain_ends_five_levels_below_its_first_event() {
    let link = |level: u32| json!({"event": format!("e{level}"), "actions": [raise(&format!("e{}", level + 1))]});
    let answer = emit(&manager((0..9).map(link)), json!({"type": "e0"})).await;
    assert_eq!(statuses(&answer), [Success, Success, Success, Success, Success, Success, Skipped]);
    assert!(answer.logs[6].error.contains("5 levels"));
}

#[tokio::test]
async fn a_hook_is_not_triggered_by_its_own_chain() {
    let echo = manager([json!({"actions": [raise("pong")]}), json!({"event": "pong", "actions": [raise("ping")]})]);
    assert_eq!(statuses(&ping(&echo).await), [Success, Success, Skipped]);

    let glow =
        manager([json!({"actions": [warm(1)]}), json!({"event": "relationship.changed", "actions": [warm(10)]})]);
    let answer = ping(&glow).await;
    assert_eq!((statuses(&answer), answer.state.affection), (vec![Success; 2], 61.0));
}

#[tokio::test]
async fn only_a_real_change_raises_an_event() {
    let milestone = json!({"event": "relationship.changed", "conditions": {"crosses_above": {"affection": 100}}});
    let manager = manager([json!({"actions": [warm(25)]}), milestone]);
    for runs in [1, 2, 1] {
        assert_eq!(ping(&manager).await.hooks_triggered, runs);
    }
    assert_eq!(manager.bus().history("relationship.*", 9).len(), 2);
}

#[tokio::test]
async fn workflows_neither_loop_nor_multiply_without_end() {
    for (levels, calls, last, cause) in
        [(1, 1, run(0), "calls itself"), (6, 1, say("deep"), "depth limit"), (4, 60, say("wide"), "1000 steps")]
    {
        let manager = Manager::new();
        for level in 0..levels {
            let step = if level + 1 == levels { last.clone() } else { run(level + 1) };
            manager.add_workflow(json!({"id": level, "steps": vec![step; calls]})).unwrap();
        }
        add(&manager, json!({"actions": [run(0)]}));
        let log = ping(&manager).await.logs.remove(0);
        assert!(log.status == Failed && log.error.contains(cause), "{log:?}");
    }
}

#[tokio::test]
async fn a_variable_cannot_outgrow_the_store() {
    for (value, cause) in [("{{ vars.x }}{{ vars.x }}.", "16384 bytes"), ("{{ [[vars.x]] }}", "64 levels")] {
        let manager = manager([json!({"actions": vec![json!({"type": "var_set", "name": "x", "value": value}); 40]})]);
        let log = ping(&manager).await.logs.remove(0);
        assert!(log.status == Partial && log.error.contains(cause), "{log:?}");
    }
}
