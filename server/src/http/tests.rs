//! Custom actions through the routes and the store. The stock binary has none, so the black-box suites cannot try them.

use axum::{Router, body::Body, http::Request};
use cuecard::{Registry, api::Settings};
use cuecard_service::{Options, Service};
use cuecard_store::{Location, Store};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{sync::Arc, time::Duration};
use tower::ServiceExt;

struct Host {
    router: Router,
    rings: Arc<AtomicU32>,
    _folder: tempfile::TempDir,
}

impl Host {
    /// A server with this hook, and with the actions `ring`, `fail` and `hang`.
    async fn with(mut hook: Value) -> Self {
        let (folder, rings, mut registry) =
            (tempfile::tempdir().unwrap(), Arc::new(AtomicU32::new(0)), Registry::new());
        let bell = rings.clone();
        let ring = move |_, _| {
            bell.fetch_add(1, SeqCst);
            async {
                tokio::time::sleep(Duration::from_millis(5)).await;
                Ok(())
            }
        };
        registry.register("ring", ring).unwrap();
        registry.register("fail", |_, _| async { Err("no bell".into()) }).unwrap();
        registry.register("hang", |_, _| std::future::pending()).unwrap();
        let store = Store::open(Location::File(folder.path().join("db"))).await.unwrap();
        let (defaults, admin_token) = (Settings::default(), "token".into());
        let options = Options { defaults, registry, admin_token, webhook_guard: Default::default(), queue: 64 };
        let router = super::router(&Service::start(store, options).await.unwrap());
        let host = Self { router, rings, _folder: folder };
        hook["name"] = "A hook".into();
        host.post("/api/hooks", hook).await;
        host
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        let request = Request::post(path).header("x-auth-token", "token").body(Body::from(body.to_string())).unwrap();
        let (head, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        assert!(head.status.is_success(), "{path}: {body:?}");
        serde_json::from_slice(&body).unwrap()
    }

    async fn ping(&self, path: &str) -> Value {
        self.post(path, json!({"type": "ping", "user_id": "lin"})).await
    }
}

fn add_trust() -> Value {
    json!({"type": "relationship_delta", "field": "trust", "delta": 1})
}

#[tokio::test]
async fn racing_events_call_an_action_only_as_often_as_its_hook_may_fire() {
    let host = Host::with(json!({"event": "ping", "daily_limit": 3, "actions": [{"type": "ring"}, add_trust()]})).await;
    host.ping("/api/hooks/test").await;
    futures::future::join_all((0..10).map(|_| host.ping("/api/events"))).await;
    assert_eq!((host.rings.load(SeqCst), &host.ping("/api/events").await["state"]["trust"]), (3, &json!(53.0)));
}

#[tokio::test]
async fn a_retry_repeats_no_action_that_worked() {
    let actions = json!([{"type": "ring"}, add_trust(), {"type": "fail"}]);
    let host = Host::with(json!({"event": "ping", "max_retries": 2, "actions": actions})).await;
    let answer = host.ping("/api/events").await;
    assert_eq!((host.rings.load(SeqCst), &answer["state"]["trust"]), (1, &json!(51.0)));
    assert_eq!(answer["logs"][0]["status"], "partial");
    assert!(answer["logs"][0]["error"].as_str().unwrap().contains("no bell"));
}

#[tokio::test]
async fn an_action_that_hangs_times_out_and_frees_the_state() {
    let host =
        Host::with(json!({"event": "ping", "timeout_ms": 200, "actions": [add_trust(), {"type": "hang"}]})).await;
    for trust in [51.0, 52.0] {
        let answer = host.ping("/api/events").await;
        assert_eq!((&answer["logs"][0]["status"], &answer["state"]["trust"]), (&json!("timeout"), &json!(trust)));
    }
}

#[tokio::test]
async fn a_regenerate_calls_no_action_again() {
    let host = Host::with(json!({"event": "model.*", "actions": [{"type": "ring"}, add_trust()]})).await;
    for _ in 0..2 {
        let turn = host.post("/api/turns", json!({"user_id": "lin", "message_id": 1})).await;
        let path = format!("/api/turns/{}/finish", turn["turn_id"].as_str().unwrap());
        let end = host.post(&path, json!({"reply": "Hi."})).await;
        assert_eq!((host.rings.load(SeqCst), &end["state"]["trust"]), (2, &json!(52.0)));
    }
}
