//! Turns on a real store, as a client that sends its own history takes them.

use super::{Closing, NewTurn, Progress};
use crate::idempotency::Idempotency;
use crate::testing::{TestService, read};
use crate::{Caller, Error, characters, transcripts, turns};
use cuecard::api::Page;
use cuecard::say;
use serde_json::{Value, json};

const OVER: &str = "character.after_turn.finished";

/// A user's line and the reply to it.
type Exchange = (String, String);

fn who() -> Value {
    json!({"character_id": "mira", "user_id": "lin", "conversation_id": "porch"})
}

fn request(seen: &[Exchange], message: &str) -> Value {
    let lines = |(asked, reply): &Exchange| {
        [json!({"role": "user", "content": asked}), json!({"role": "assistant", "content": reply})]
    };
    let mut request = who();
    request["history"] = seen.iter().flat_map(lines).collect();
    request["message"] = message.into();
    request
}

async fn send(service: &TestService, seen: &mut Vec<Exchange>, message: &str, reply: &str) -> Progress {
    let ended = service.turn(request(seen, message), reply).await;
    seen.push((message.into(), reply.into()));
    ended
}

/// Each turn gives one point of trust, and leaves its reply as a memory.
async fn tracing_service() -> TestService {
    let service = TestService::new().await;
    let trust = json!({"type": "relationship_delta", "field": "trust", "delta": 1});
    service.hook(json!({"event": OVER, "actions": [trust, {"type": "memory_write", "content": "{{ reply }}"}]})).await;
    service
}

async fn transcript(service: &TestService) -> Vec<String> {
    let transcript = transcripts::read(service, &Caller::admin(), &read(who()), &Page::default()).await.unwrap();
    transcript.messages.into_iter().map(|message| message.content).collect()
}

/// State, memories and the transcript are those of exactly these turns.
async fn assert_follows(service: &TestService, seen: &[Exchange]) {
    assert_eq!(service.state(who()).await.trust, 50.0 + seen.len() as f64, "{seen:?}");
    let memories = crate::memory::by_hand::list(service, &read(who()), &Default::default(), &Page::default())
        .await
        .unwrap()
        .memories;
    let mut remembered: Vec<_> = memories.into_iter().map(|memory| memory.content).collect();
    let mut replies: Vec<_> = seen.iter().map(|(_, reply)| reply.clone()).collect();
    remembered.sort();
    replies.sort();
    assert_eq!(remembered, replies);
    let lines: Vec<_> = seen.iter().flat_map(|(asked, reply)| [asked.clone(), reply.clone()]).collect();
    assert_eq!(transcript(service).await, lines);
}

#[tokio::test]
async fn any_walk_through_a_chat_leaves_its_visible_turns_on_either_node() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let first = tracing_service().await;
        let nodes = [first.second_node().await, first];
        let mut seen = Vec::new();
        send(&nodes[0], &mut seen, "Hello", "Welcome").await;
        let mut visited = vec![seen.clone()];
        for step in 0..25 {
            let mut message = format!("Line {step}");
            match random.u8(..5) {
                // A swipe.
                0 if seen.len() > 1 => (message, _) = seen.pop().unwrap(),
                // An edit, or deleted turns.
                1 => seen.truncate(random.usize(1..=seen.len())),
                // A return to an earlier fork.
                2 => seen = random.choice(&visited).unwrap().clone(),
                _ => {}
            }
            let node = &nodes[random.usize(..2)];
            send(node, &mut seen, &message, &format!("Reply {step}")).await;
            assert_follows(node, &seen).await;
            visited.push(seen.clone());
        }
    }
}

#[tokio::test]
async fn a_regenerate_applies_its_net_change() {
    let service = TestService::new().await;
    service
        .hook(json!({"event": OVER, "actions": [{"type": "relationship_delta", "field": "trust", "delta": 5}]}))
        .await;
    service.turn(request(&[], "Hello"), "One").await;
    characters::set_state(&service, read(who()), read(json!({"trust": 2}))).await.unwrap();
    service.turn(request(&[], "Hello"), "Two").await;
    assert_eq!(service.state(who()).await.trust, 2.0);
}

#[tokio::test]
async fn a_mark_and_lore_go_with_their_turn_and_come_back_with_it() {
    let service = TestService::new().await;
    let actions =
        json!([{"type": "var_add", "name": "lamps", "delta": 1}, {"type": "world_book_add", "content": "It is lit."}]);
    let conditions = json!({"message_contains": "match"});
    service
        .hook(json!({"event": OVER, "conditions": conditions, "trigger_mode": "once_per_user", "actions": actions}))
        .await;
    let lamps_and_lore = async || {
        let entries: usize = service.library().books.all().iter().map(|book| book.entries.len()).sum();
        (service.state(who()).await.vars.get("lamps").and_then(Value::as_f64), entries)
    };

    let mut lit = Vec::new();
    send(&service, &mut lit, "Evening", "Evening to you").await;
    let mut dark = lit.clone();
    send(&service, &mut lit, "Strike a match", "There").await;
    send(&service, &mut dark, "Leave it", "As you like").await;
    assert_eq!(lamps_and_lore().await, (None, 0));
    send(&service, &mut lit, "Another match", "No need").await;
    assert_eq!(lamps_and_lore().await, (Some(1.0), 1));
}

#[tokio::test]
async fn a_failed_turn_takes_nothing_back_and_keeps_its_cause() {
    let (service, mut seen) = (tracing_service().await, Vec::new());
    send(&service, &mut seen, "One", "First").await;
    send(&service, &mut seen, "Two", "Second").await;
    let edit = service.begin(request(&seen[..1], "Too")).await;
    turns::abandon(&service, &edit.turn, say!("no answer", "没有回答"), Closing::default()).await.unwrap();

    assert_follows(&service, &seen).await;
    assert_eq!(turns::timeline(&service, &edit.turn.id).await.unwrap().error, "no answer");
    let late = turns::finish(&service, &edit.turn, "Late".into(), Closing::default()).await;
    assert!(matches!(late, Err(Error::TurnFailed)));
}

#[tokio::test]
async fn of_two_open_attempts_at_one_turn_only_the_later_stands() {
    let (service, mut seen) = (tracing_service().await, Vec::new());
    send(&service, &mut seen, "One", "First").await;
    let attempts = [service.begin(request(&seen, "Two")).await, service.begin(request(&seen, "Two")).await];
    service.finish(&attempts[1], "Quick").await;
    service.finish(&attempts[0], "Slow").await;
    seen.push(("Two".into(), "Slow".into()));
    assert_follows(&service, &seen).await;
}

#[tokio::test]
async fn turns_that_overlap_both_count() {
    let (service, mut seen) = (tracing_service().await, Vec::new());
    send(&service, &mut seen, "One", "First").await;
    let slow = service.begin(request(&seen, "Slow")).await;
    service.turn(request(&seen, "Quick"), "Second").await;
    service.finish(&slow, "Third").await;
    assert_eq!(service.state(who()).await.trust, 53.0);
}

#[tokio::test]
async fn a_continued_reply_grows_and_runs_no_hook_again() {
    let (service, mut seen) = (tracing_service().await, Vec::new());
    send(&service, &mut seen, "A story", "Once upon").await;
    let mut more = request(&seen, "");
    more["generation_type"] = "continue".into();
    assert!(service.turn(more, " a time").await.is_continuation);
    assert_eq!(transcript(&service).await, ["A story", "Once upon a time"]);

    seen[0].1.push_str(" a time");
    send(&service, &mut seen.clone(), "And then?", "The end").await;
    send(&service, &mut seen, "Who?", "A king").await;
    assert_eq!(service.state(who()).await.trust, 52.0);
}

#[tokio::test]
async fn kept_history_leaves_out_the_turn_that_is_regenerated() {
    let service = TestService::new().await;
    let kept = |message: &str| {
        let mut request = who();
        (request["keep_history"], request["message"], request["message_id"]) =
            (true.into(), message.into(), message.into());
        request
    };
    service.turn(kept("One"), "First").await;
    service.turn(kept("Two"), "Second").await;
    let again = service.begin(kept("Two")).await;
    let history: Vec<_> = again.history.iter().flatten().map(|line| line.content.as_str()).collect();
    assert_eq!(history, ["One", "First"]);
    service.finish(&again, "Other").await;
    assert_eq!(transcript(&service).await, ["One", "First", "Two", "Other"]);
}

#[tokio::test]
async fn an_idempotency_key_answers_with_the_first_turn_and_only_to_the_same_request() {
    let (service, caller) = (TestService::new().await, Caller::admin());
    let begin = async |message: &str| {
        let request = request(&[], message);
        let once = Idempotency::new(&caller, "a-key", &request);
        turns::begin(&service, &caller, NewTurn::from_bot(read(request), Some(once))).await
    };
    assert_eq!(begin("Hello").await.unwrap().turn.id, begin("Hello").await.unwrap().turn.id);
    assert!(matches!(begin("Goodbye").await, Err(Error::IdempotencyConflict)));
}

#[tokio::test]
async fn each_empty_send_adds_a_line_to_the_same_turn() {
    let (service, mut seen) = (tracing_service().await, Vec::new());
    send(&service, &mut seen, "Hello", "First").await;
    let mut trailing = vec!["First".to_owned()];
    for line in ["Second", "Third"] {
        let mut request = request(&[], "Hello");
        request["generation_type"] = "normal".into();
        let turn = NewTurn { request: read(request), trailing: trailing.clone(), ..NewTurn::default() };
        service.finish(&turns::begin(&service, &Caller::admin(), turn).await.unwrap(), line).await;
        trailing.push(line.into());
    }
    assert_eq!(service.state(who()).await.trust, 51.0);
    assert_eq!(transcript(&service).await, ["Hello", "First\n\nSecond\n\nThird"]);
}
