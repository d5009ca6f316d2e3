//! A connector's chats on a real store, with a platform that only takes notes. A hook blocks each turn with a fixed
//! reply, so no model is needed.

use super::inbox::Inbox;
use super::incoming::{Incoming, Piece, Update};
use super::lease::Lease;
use super::platform::{Disconnect, Platform, SendError};
use super::running::RunningConnector;
use super::status::Status;
use super::{answering, editing, sending};
use crate::testing::{TestService, read};
use crate::{Caller, Service, erasure, transcripts};
use cuecard::engine::clock;
use cuecard::model::Author;
use cuecard::{Problem, api::Page};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

const CHAT: &str = "telegram:7";

#[derive(Clone, Default)]
struct Notebook {
    sent: Arc<Mutex<Vec<String>>>,
    /// What comes of the next messages, in place of being sent.
    failures: Arc<Mutex<VecDeque<Option<SendError>>>>,
}

impl Platform for Notebook {
    fn channel(&self) -> &'static str {
        "notes"
    }

    fn length_limit(&self) -> usize {
        12
    }

    fn listen<'a>(&'a self, _: &'a Inbox) -> BoxFuture<'a, Disconnect> {
        std::future::pending().boxed()
    }

    fn send<'a>(&'a self, _: &'a str, text: &'a str, _: &'a str) -> BoxFuture<'a, Result<String, SendError>> {
        let failure = self.failures.lock().unwrap().pop_front().flatten();
        self.sent.lock().unwrap().extend(failure.is_none().then(|| text.into()));
        std::future::ready(failure.map_or(Ok("1".into()), Err)).boxed()
    }

    fn picture<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Option<String>> {
        std::future::ready(None).boxed()
    }
}

impl Notebook {
    fn run_on(&self, service: &Service) -> RunningConnector {
        RunningConnector::new(service, "tg", Box::new(self.clone()), Default::default())
    }

    fn sent(&self) -> Vec<String> {
        self.sent.lock().unwrap().clone()
    }
}

/// Each turn adds 1 to trust, and is answered in two parts. No worker runs, so nothing is ever dialled.
async fn with_connector() -> TestService {
    let service = TestService::new().await;
    let actions = json!([
        {"type": "relationship_delta", "field": "trust", "delta": 1},
        {"type": "block", "reply": "Not now. Try later."},
    ]);
    service.hook(json!({"event": "conversation.before_receive", "actions": actions})).await;
    let body = json!({
        "id": "tg", "kind": "telegram", "token": "1:a", "api_url": "http://127.0.0.1:1", "character_id": "mira",
        "allow": ["*"], "merge_ms": 0,
    });
    editing::create(&service, &body, &Default::default()).await.unwrap();
    service
}

fn message(id: u32, text: &str) -> Update {
    Update::Message(Box::new(Incoming {
        fingerprint: id.to_string(),
        conversation_id: CHAT.into(),
        user_id: CHAT.into(),
        sent_at: clock::now(),
        pieces: vec![Piece::Typed(text.into())],
        ..Incoming::default()
    }))
}

fn who() -> Value {
    json!({"character_id": "mira", "user_id": CHAT, "conversation_id": CHAT})
}

async fn drain(running: &RunningConnector) {
    answering::drain(running, CHAT).await.unwrap();
    sending::drain(running, CHAT).await.unwrap();
}

#[tokio::test]
async fn each_stage_can_be_taken_by_another_node_and_a_repeat_changes_nothing() {
    let (first, notebook) = (with_connector().await, Notebook::default());
    let second = first.second_node().await;
    notebook.run_on(&first).inbox.receive(&[message(1, "Hi"), message(1, "Hi")]).await;
    answering::drain(&notebook.run_on(&second), CHAT).await.unwrap();
    assert!(notebook.sent().is_empty());

    let running = notebook.run_on(&first);
    running.inbox.receive(&[message(1, "Hi")]).await;
    drain(&running).await;
    assert_eq!(notebook.sent(), ["Not now.", "Try later."]);
    assert_eq!(first.state(who()).await.trust, 51.0);
}

#[tokio::test]
async fn a_message_that_failed_halfway_is_sent_on_from_there() {
    let (service, notebook) = (with_connector().await, Notebook::default());
    let running = notebook.run_on(&service);
    notebook.failures.lock().unwrap().extend([None, Some(SendError::Refused(Problem::default()))]);
    running.inbox.receive(&[message(1, "Hi")]).await;
    drain(&running).await;

    let failed = crate::outgoing::list(&service, &Page::default()).await.unwrap().messages.remove(0);
    assert!(failed.has_failed);
    crate::outgoing::resend(&service, &failed.id).await.unwrap();
    drain(&running).await;
    assert_eq!(notebook.sent(), ["Not now.", "Try later."]);
}

#[tokio::test]
async fn a_part_that_timed_out_is_not_sent_again_and_the_owner_can_see_that() {
    let (service, notebook) = (with_connector().await, Notebook::default());
    let running = notebook.run_on(&service);
    notebook.failures.lock().unwrap().push_back(Some(SendError::TimedOut));
    running.inbox.receive(&[message(1, "Hi")]).await;
    drain(&running).await;
    let listed = crate::outgoing::list(&service, &Page::default()).await.unwrap().messages.remove(0);
    assert_eq!((notebook.sent(), listed.error.unwrap().code), (vec!["Try later.".to_owned()], "timed_out".into()));
}

#[tokio::test]
async fn an_erased_user_has_no_message_left_to_be_answered_or_sent() {
    let (service, notebook) = (with_connector().await, Notebook::default());
    let running = notebook.run_on(&service);
    running.inbox.receive(&[message(1, "Hi")]).await;
    answering::drain(&running, CHAT).await.unwrap();
    running.inbox.receive(&[message(2, "A secret")]).await;
    erasure::erase(&service, Author::of(CHAT, "")).await.unwrap();
    drain(&running).await;
    let transcript = transcripts::read(&service, &Caller::admin(), &read(who()), &Page::default()).await.unwrap();
    assert_eq!((notebook.sent().len(), transcript.total), (0, 0));
}

#[tokio::test]
async fn one_node_has_the_lease_until_it_gives_it_back_or_the_connector_goes() {
    let first = with_connector().await;
    let second = first.second_node().await;
    let lease = Lease::take(&first, "tg").await.unwrap().unwrap();
    assert!(Lease::take(&second, "tg").await.unwrap().is_none());
    lease.release().await;

    let lease = Lease::take(&second, "tg").await.unwrap().unwrap();
    editing::delete(&first, "tg").await.unwrap();
    lease.keep(&Status::default()).await;
}
