//! Memories on a real store, as turns and other nodes change them.

use super::by_hand;
use crate::testing::{TestService, read};
use crate::{erasure, recall};
use cuecard::api::Who;
use cuecard::engine::clock;
use cuecard::model::{Author, Memory};
use cuecard_store::tables::{memories::Rewind, retention};
use serde_json::{Value, json};

fn lin() -> Who {
    read(json!({"character_id": "mira", "user_id": "lin"}))
}

async fn add(service: &TestService, content: &str) -> Memory {
    by_hand::add(service, lin(), read(json!({"content": content}))).await.unwrap()
}

/// What recall would choose from, which must be what the list shows.
async fn standing(service: &TestService) -> Vec<String> {
    let page = read(json!({"limit": 1000}));
    let listed = by_hand::list(service, &lin(), &Default::default(), &page).await.unwrap().memories;
    let remembered = recall::remembered(service, &lin()).await.unwrap();
    let cached = remembered.standing(&Rewind::default(), false, clock::now());
    assert_eq!(cached.iter().map(|entry| entry.version.memory.clone()).collect::<Vec<_>>(), listed);
    listed.into_iter().map(|memory| memory.content).collect()
}

/// Each turn leaves its reply as a memory, and a conversation's second turn regenerates its first.
async fn remembering() -> TestService {
    let service = TestService::new().await;
    let actions = [json!({"type": "memory_write", "content": "{{ reply }}"})];
    service.hook(json!({"event": "character.after_turn.finished", "actions": actions})).await;
    service
}

fn turn_in(conversation: &str) -> Value {
    json!({"character_id": "mira", "user_id": "lin", "conversation_id": conversation, "message": "Hi", "message_id": "m"})
}

#[tokio::test]
async fn a_fact_stays_for_as_long_as_any_turn_that_told_it_stands() {
    let service = remembering().await;
    service.turn(turn_in("a"), "Lin rows.").await;
    service.turn(turn_in("b"), "lin rows").await;
    assert_eq!(standing(&service).await, ["Lin rows."]);
    service.turn(turn_in("a"), "none").await;
    assert_eq!(standing(&service).await, ["Lin rows."]);
    service.turn(turn_in("b"), "none").await;
    assert_eq!(standing(&service).await, [""; 0]);
}

#[tokio::test]
async fn what_the_owner_has_edited_outlives_its_turn() {
    let service = remembering().await;
    service.turn(turn_in("a"), "Lin rows.").await;
    let id = add(&service, "Lin rows!").await.id;
    by_hand::edit(&service, &id, json!({"content": "Lin sails."})).await.unwrap();
    service.turn(turn_in("a"), "none").await;
    assert_eq!(standing(&service).await, ["Lin sails."]);
}

#[tokio::test]
async fn old_versions_go_with_their_turns() {
    let service = remembering().await;
    for (conversation, reply) in [("a", "Lin rows."), ("b", "Lin rows."), ("c", "Lin sings."), ("c", "none")] {
        service.turn(turn_in(conversation), reply).await;
    }
    for (limit, versions) in [(clock::now() - chrono::TimeDelta::days(1), 3), (clock::now(), 1)] {
        for sweep in retention::old_transcripts(limit) {
            let found = service.store.read(sweep.find()).await.unwrap();
            service.store.write(sweep.remove(&found)).await.unwrap();
        }
        assert_eq!(recall::remembered(&service, &lin()).await.unwrap().versions(), versions);
        assert_eq!(standing(&service).await, ["Lin rows."]);
    }
}

#[tokio::test]
async fn a_node_notices_every_kind_of_change_that_another_makes() {
    let here = TestService::new().await;
    let there = here.second_node().await;
    let first = add(&there, "One").await;
    assert_eq!(standing(&here).await, ["One"]);
    by_hand::forget(&there, &first.id).await.unwrap();
    let second = add(&there, "Two").await;
    assert_eq!(standing(&here).await, ["Two"]);
    by_hand::edit(&there, &second.id, json!({"content": "Three"})).await.unwrap();
    assert_eq!(standing(&here).await, ["Three"]);
    for number in 0..100 {
        add(&there, &format!("Fact {number}")).await;
    }
    assert_eq!(standing(&here).await.len(), 101);
    erasure::erase(&there, Author::of("lin", "")).await.unwrap();
    assert_eq!(standing(&here).await, [""; 0]);
}
