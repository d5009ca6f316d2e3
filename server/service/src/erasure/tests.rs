//! Erasure, through whole turns on a real store.

use super::erase;
use crate::editing::kept_prompts;
use crate::testing::TestService;
use crate::turns::{self, Closing, Progress};
use cuecard::model::{Author, Character, WorldBook};
use cuecard::prompt::render;
use serde_json::{Value, json};

const SECRET: &str = "the key is under the flowerpot";

/// The bytes of every row, as text.
async fn everything_stored(service: &TestService) -> String {
    let copy = tempfile::NamedTempFile::new().unwrap();
    service.store.back_up(copy.path()).await.unwrap();
    String::from_utf8_lossy(&std::fs::read(copy.path()).unwrap()).into()
}

/// A service whose hook spreads every message that names a key, and counts everybody's turns.
async fn gossiping() -> TestService {
    let service = TestService::new().await;
    let actions = json!([
        {"type": "memory_write", "content": "{{ message }}"},
        {"type": "world_book_add", "name": "{{ message }}", "content": "Overheard: {{ message }}", "always_on": true},
        {"type": "prompt_inject", "scope": "global", "key": "rumour", "content": "Rumour: {{ message }}"},
    ]);
    let event = "character.after_turn.finished";
    service.hook(json!({"event": event, "conditions": {"message_contains": "key"}, "actions": actions})).await;
    service.hook(json!({"event": event, "actions": [{"type": "var_add", "name": "turns"}]})).await;
    service
}

fn says(user_id: &str, message: &str) -> Value {
    json!({"character_id": "mira", "user_id": user_id, "conversation_id": format!("with-{user_id}"), "message": message})
}

async fn finish_keeping_what_was_sent(service: &TestService, begun: &Progress) {
    let sent = json!([{"role": "system", "content": render(&begun.prompt)}]).to_string();
    turns::finish(service, &begun.turn, "Hm.".into(), Closing { sent: Some(sent), ..Closing::default() })
        .await
        .unwrap();
}

#[tokio::test]
async fn nothing_of_a_user_remains_and_those_who_heard_it_keep_their_turns() {
    let service = gossiping().await;
    service.turn(says("leaving-user", SECRET), "Noted.").await;
    let ended = service.begin(says("bo", "Any news?")).await;
    finish_keeping_what_was_sent(&service, &ended).await;
    let open = service.begin(says("bo", "Tell me more.")).await;
    assert_eq!(render(&open.prompt).matches(SECRET).count(), 2);

    assert!(erase(&service, Author::of("leaving-user", "")).await.unwrap() > 0);
    assert!(!everything_stored(&service).await.contains(SECRET));
    finish_keeping_what_was_sent(&service, &open).await;
    let stored = everything_stored(&service).await;
    assert_eq!([SECRET, "leaving-user", "Any news?"].map(|text| stored.contains(text)), [false, false, true]);
    assert_eq!(service.state(says("bo", "")).await.vars["turns"], 2);
    assert_eq!(turns::timeline(&service, &ended.turn.id).await.unwrap().reply, "Hm.");
}

#[tokio::test]
async fn taking_back_anothers_turn_does_not_restore_the_injection_that_it_replaced() {
    let service = gossiping().await;
    service.turn(says("lin", SECRET), "Noted.").await;
    let mut replacing = says("bo", "I have lost my key.");
    replacing["message_id"] = 1.into();
    service.turn(replacing.clone(), "Oh.").await;
    erase(&service, Author::of("lin", "")).await.unwrap();
    assert!(!render(&service.begin(replacing).await.prompt).contains(SECRET));
    assert!(!everything_stored(&service).await.contains(SECRET));
}

#[tokio::test]
async fn someone_without_a_user_id_is_erased_by_their_conversation_and_no_other_is() {
    let service = gossiping().await;
    let unnamed = |conversation_id, message| json!({"character_id": "mira", "conversation_id": conversation_id, "message": message});
    service.turn(unnamed("leaving-chat", SECRET), "Noted.").await;
    service.turn(unnamed("staying", "What a key!"), "Quite.").await;
    assert!(erase(&service, Author::default()).await.is_err());
    erase(&service, Author::of("", "leaving-chat")).await.unwrap();
    let stored = everything_stored(&service).await;
    assert_eq!(
        [SECRET, "leaving-chat", "Overheard: What a key!"].map(|text| stored.contains(text)),
        [false, false, true]
    );
}

#[tokio::test]
async fn what_names_no_author_goes_if_a_hook_could_have_written_it_and_it_quotes_them() {
    let service = TestService::new().await;
    let entries =
        json!([{"content": format!("Overheard: {SECRET}"), "always_on": true}, {"content": "ok, the bay is cold"}]);
    service.create::<WorldBook>(json!({"id": "lore_mira", "name": "Lore", "entries": entries})).await;
    service.create::<WorldBook>(json!({"id": "own", "name": "The owner's", "entries": entries})).await;
    service.create::<Character>(json!({"id": "mira", "name": "Mira", "world_book_ids": ["lore_mira"]})).await;
    let inject = json!({"type": "prompt_inject", "scope": "global", "content": "Rumour: {{ message }}"});
    service
        .hook(json!({"event": "reply.after_send", "conditions": {"message_contains": "key"}, "actions": [inject]}))
        .await;
    for message in [SECRET, "ok"] {
        service.turn(says("lin", message), "Noted.").await;
    }
    kept_prompts::rewrite(&service, |slot| slot.prompts.iter_mut().for_each(|kept| kept.author = None)).await.unwrap();
    let heard = service.turn(says("bo", "Any news?"), "Hm.").await;

    erase(&service, Author::of("lin", "")).await.unwrap();
    let sizes: Vec<usize> = service.library().books.all().iter().map(|book| book.entries.len()).collect();
    assert_eq!(sizes, [1, 2]);
    assert!(!render(&turns::timeline(&service, &heard.turn.id).await.unwrap().prompt).contains(SECRET));
    assert!(!render(&service.begin(says("bo", "And now?")).await.prompt).contains(SECRET));
}
