//! Retention on a real store, with limits that lie in the future in place of time that has passed.

use super::{sweep, unnamed_secrets, unneeded};
use crate::editing::hooks;
use crate::testing::{TestService, read};
use crate::{Caller, events, transcripts, turns, webhooks};
use chrono::TimeDelta;
use cuecard::api::Page;
use cuecard::engine::clock;
use cuecard::model::Event;
use cuecard_store::tables::jobs::{self, Kind, NewJob, Status, Webhook};
use cuecard_store::tables::{retention, timelines};
use serde_json::{Value, json};

fn chat() -> Value {
    json!({"character_id": "mira", "user_id": "lin", "conversation_id": "porch", "message": "Hello"})
}

#[tokio::test]
async fn a_timeline_goes_with_its_events_and_the_transcript_by_its_own_limit() {
    let service = TestService::new().await;
    let id = service.turn(chat(), "Hi.").await.turn.id;
    let (now, later) = (clock::now(), clock::now() + TimeDelta::hours(1));
    let kept = async || {
        let lines = transcripts::read(&service, &Caller::admin(), &read(chat()), &Page::default()).await.unwrap().total;
        (service.store.read(timelines::get(&id)).await.unwrap().is_some(), lines)
    };
    sweep(&service, retention::old_history(now - TimeDelta::days(1), now)).await.unwrap();
    sweep(&service, retention::old_transcripts(now - TimeDelta::days(1))).await.unwrap();
    assert_eq!(kept().await, (true, 2));
    sweep(&service, retention::old_history(later, now)).await.unwrap();
    assert_eq!(kept().await, (false, 2));
    sweep(&service, retention::old_transcripts(later)).await.unwrap();
    assert_eq!(kept().await, (false, 0));
    assert!(turns::timeline(&service, &id).await.is_err());
    assert_eq!(transcripts::chats(&service, &Default::default()).await.unwrap().total, 0);
}

#[tokio::test]
async fn settled_jobs_are_counted_by_their_kind_and_pending_ones_not_at_all() {
    let service = TestService::new().await;
    let (now, event) = (clock::now(), &Event::default());
    let body = &Webhook { url: String::new(), secret: String::new(), body: String::new() };
    let settled = [(Kind::Webhook, Status::Done); 3].into_iter().chain([(Kind::Message, Status::Done); 9]);
    for (number, (kind, status)) in [(Kind::Webhook, Status::Pending)].into_iter().chain(settled).enumerate() {
        let id = &number.to_string();
        let job = NewJob { id, kind, hook_id: "", holder: "", target: "", event, due: now, body };
        service.write((job.queue(now), jobs::settle(kind, id, status, None, now))).await.unwrap();
    }
    sweep(&service, service.store.read(retention::surplus_jobs(2)).await.unwrap()).await.unwrap();
    let deliveries = webhooks::list(&service, &Page::default()).await.unwrap().deliveries;
    assert_eq!(deliveries.into_iter().map(|delivery| delivery.id).collect::<Vec<_>>(), ["3", "2", "0"]);
}

#[tokio::test]
async fn a_secret_is_needed_while_a_hook_a_waiting_webhook_or_a_deleted_hook_names_it() {
    let service = TestService::new().await;
    let signed = |secret: &str| json!([{"type": "webhook", "url": "http://receiver.test/", "secret": secret}]);
    let hook = service.hook(json!({"event": "ping", "actions": signed("never used")})).await;
    let replace =
        async |secret| hooks::update(&service, &hook.id, json!({"actions": signed(secret)}), &Default::default()).await;
    replace("queued").await.unwrap();
    events::post(&service, &Caller::admin(), read(json!({"type": "ping"})), None).await.unwrap();
    replace("the last").await.unwrap();
    let to_go = async || {
        let library = service.library();
        let references = unneeded(&service, unnamed_secrets(&library)).await.unwrap();
        references.iter().map(|reference| library.secrets.get(reference).unwrap().secret.clone()).collect::<Vec<_>>()
    };
    assert_eq!(to_go().await, ["never used"]);
    crate::trash::delete(&service, cuecard::api::ThingKind::Hook, &hook.id).await.unwrap();
    assert_eq!(to_go().await, ["never used"]);
}
