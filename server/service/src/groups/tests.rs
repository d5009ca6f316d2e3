//! A cast on a real store. Its parts are written by hand, so no model is needed.

use super::{history, play, post};
use crate::idempotency::Idempotency;
use crate::testing::{TestService, read};
use crate::{Caller, editing};
use cuecard::api::{Page, PlayAnswer};
use cuecard::model::{Character, Group};
use serde_json::{Value, json};

async fn with_cast() -> TestService {
    let service = TestService::new().await;
    let config = json!({"speaker_strategy": "round_robin", "auto_narrate": false});
    let cast = json!({"id": "crew", "name": "Crew", "character_ids": ["wren", "otto", "iris"], "config": config});
    service.create::<Group>(cast).await;
    service
}

async fn by_hand(service: &TestService, mut request: Value) -> PlayAnswer {
    (request["by_hand"], request["user_id"]) = (true.into(), "lin".into());
    let playing = play(service, &Caller::admin(), "crew", read(request), None).await.unwrap();
    playing.answer().await.unwrap()
}

fn waiting(answer: &PlayAnswer) -> Vec<&str> {
    answer.waiting.iter().map(|part| part.speaker_id.as_str()).collect()
}

async fn lines(service: &TestService, conversation_id: &str) -> Vec<String> {
    let history = history(service, "crew", conversation_id, &Page::default()).await.unwrap();
    history.messages.into_iter().map(|line| format!("{}: {}", line.speaker_id, line.content)).collect()
}

#[tokio::test]
async fn everyone_who_is_mentioned_has_a_part_which_any_node_can_play() {
    let service = with_cast().await;
    assert_eq!(waiting(&by_hand(&service, json!({"message": "@iris and @otto, tea?"})).await), ["iris", "otto"]);
    assert_eq!(waiting(&by_hand(&service.second_node().await, json!({"line": "Please."})).await), ["otto"]);
    assert!(by_hand(&service, json!({"line": "No."})).await.waiting.is_empty());
    assert_eq!(lines(&service, "").await, [": @iris and @otto, tea?", "iris: Please.", "otto: No."]);
}

#[tokio::test]
async fn hooks_hear_only_of_the_picks_that_are_played() {
    let service = with_cast().await;
    let count = json!({"type": "var_add", "name": "picks", "delta": 1});
    service.hook(json!({"event": "group.speaker.selected", "actions": [count]})).await;
    by_hand(&service, json!({"message": "@iris @otto"})).await;
    by_hand(&service, json!({"skip": true})).await;
    by_hand(&service, json!({"line": "Aye."})).await;

    let picks = async |member: &str| {
        let state = service.state(json!({"character_id": member, "user_id": "lin", "conversation_id": "crew"})).await;
        state.vars.get("picks").and_then(Value::as_f64)
    };
    assert_eq!([picks("iris").await, picks("otto").await], [None, Some(1.0)]);
}

#[tokio::test]
async fn a_new_line_drops_the_parts_that_were_open() {
    let service = with_cast().await;
    by_hand(&service, json!({"message": "@iris @otto"})).await;
    assert_eq!(waiting(&by_hand(&service, json!({"message": "@wren then"})).await), ["wren"]);
}

#[tokio::test]
async fn each_conversation_of_a_cast_has_its_own_lines_and_order() {
    let service = with_cast().await;
    by_hand(&service, json!({"message": "Morning", "conversation_id": "deck", "line": "Ahoy."})).await;
    assert_eq!(waiting(&by_hand(&service, json!({"message": "Next", "conversation_id": "deck"})).await), ["otto"]);
    assert_eq!(waiting(&by_hand(&service, json!({"message": "Hello", "conversation_id": "galley"})).await), ["wren"]);
    assert_eq!(lines(&service, "galley").await, [": Hello"]);
}

#[tokio::test]
async fn a_retried_post_is_recorded_once() {
    let (service, caller) = (with_cast().await, Caller::admin());
    let message = json!({"message": "Hello", "user_id": "lin"});
    let send =
        || post(&service, &caller, "crew", read(message.clone()), Some(Idempotency::new(&caller, "k", &message)));
    let (first, second) = tokio::join!(send(), send());
    assert_eq!(first.unwrap().line, second.unwrap().line);
    assert_eq!(lines(&service, "").await, [": Hello"]);
}

#[tokio::test]
async fn an_open_part_is_dropped_when_its_member_is_muted_or_deleted() {
    let service = with_cast().await;
    service.create::<Character>(json!({"id": "otto", "name": "Otto"})).await;
    by_hand(&service, json!({"message": "@iris @otto @wren"})).await;
    let mute =
        |group: &Group| editing::edited(group, json!({"members": {"iris": {"muted": true}}}), &Default::default());
    editing::update(&service, "crew", false, mute).await.unwrap();
    crate::trash::delete(&service, cuecard::api::ThingKind::Character, "otto").await.unwrap();
    by_hand(&service, json!({"line": "Just me."})).await;
    assert_eq!(lines(&service, "").await[1..], ["wren: Just me."]);
}

#[tokio::test]
async fn a_users_longer_name_calls_no_member_and_reaches_each_prompt() {
    let (service, caller) = (with_cast().await, Caller::admin());
    let send = async |message: Value| post(&service, &caller, "crew", read(message), None).await.unwrap();
    service.create::<Character>(json!({"id": "otto", "name": "Otto", "description": "He serves {{user}}."})).await;
    send(json!({"message": "Hello", "user_id": "10001", "user_name": "Iris West"})).await;
    assert!(
        send(json!({"message": "Hm.", "speaker_id": "wren"})).await.steps[0].prompt.contains("He serves Iris West.")
    );
    assert_eq!(waiting(&by_hand(&service, json!({"message": "@Iris West, @Otto"})).await), ["otto"]);
}
