//! A service on a database of its own, for tests.

pub mod generators;

use crate::editing::{self, Stored};
use crate::turns::{self, Closing, NewTurn, Progress};
use crate::{Caller, Location, Options, Service, Store, characters};
use cuecard::api::{Settings, Who};
use cuecard::model::{Hook, State};
use cuecard::{Registry, lenient};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Arc;

/// It derefs to its service. No worker runs.
pub struct TestService {
    service: Service,
    pub folder: Arc<tempfile::TempDir>,
}

impl std::ops::Deref for TestService {
    type Target = Service;

    fn deref(&self) -> &Service {
        &self.service
    }
}

pub fn read<T: DeserializeOwned>(json: Value) -> T {
    lenient::read(json).unwrap()
}

impl TestService {
    pub async fn new() -> Self {
        Self::with_actions(Registry::new()).await
    }

    pub async fn with_actions(registry: Registry) -> Self {
        Self::open(Arc::new(tempfile::tempdir().unwrap()), registry).await
    }

    /// Another node on the same database, which shares no lock or library with this one.
    pub async fn second_node(&self) -> Self {
        Self::open(self.folder.clone(), self.registry.clone()).await
    }

    async fn open(folder: Arc<tempfile::TempDir>, registry: Registry) -> Self {
        let store = Store::open(Location::File(folder.path().join("cuecard.db"))).await.unwrap();
        let (defaults, admin_token) = (Settings::default(), "token".into());
        let options = Options { defaults, registry, admin_token, webhook_guard: Default::default(), queue: 1024 };
        Self { service: Service::start(store, options).await.unwrap(), folder }
    }

    pub async fn create<T: Stored>(&self, json: Value) -> T {
        editing::create(self, &json, false).await.unwrap().thing
    }

    /// A hook needs no name here.
    pub async fn hook(&self, mut json: Value) -> Hook {
        json["name"] = "A hook".into();
        self.create(json).await
    }

    pub async fn begin(&self, request: Value) -> Progress {
        turns::begin(self, &Caller::admin(), NewTurn::from_bot(read(request), None)).await.unwrap()
    }

    pub async fn finish(&self, begun: &Progress, reply: &str) -> Progress {
        turns::finish(self, &begun.turn, reply.into(), Closing::default()).await.unwrap()
    }

    /// A whole turn.
    pub async fn turn(&self, request: Value, reply: &str) -> Progress {
        self.finish(&self.begin(request).await, reply).await
    }

    pub async fn state(&self, who: Value) -> State {
        characters::state(self, &Caller::admin(), &read::<Who>(who)).await.unwrap().state
    }
}
