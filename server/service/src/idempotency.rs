//! A request that is repeated with the same `Idempotency-Key` gets its first answer, and changes nothing again.

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::json;
use crate::service::Service;
use chrono::TimeDelta;
use cuecard::engine::clock;
use cuecard::model::{Author, Time};
use cuecard_store::tables::idempotency_keys::{self, Answered};
use cuecard_store::{Query, Statement, digest};
use serde::{Serialize, de::DeserializeOwned};

/// How long a repeat gets the first answer.
const LIFE: TimeDelta = TimeDelta::days(1);

#[derive(Clone)]
pub struct Idempotency {
    key: String,
    request: String,
    /// The transcript whose lines the answer may quote.
    conversation_key: String,
}

impl Idempotency {
    /// An `Idempotency-Key` counts only among the requests of one access key.
    pub fn new(caller: &Caller, key: &str, request: &impl Serialize) -> Self {
        let mut body = serde_json::to_value(request).unwrap_or_default();
        body.sort_all_objects();
        let owner = caller.key.as_ref().map_or("", |key| &key.id);
        Self { key: digest(&[owner, key]), request: digest(&[&body.to_string()]), conversation_key: String::new() }
    }

    /// Derives the key for one of the several commits that a request makes.
    pub fn step(&self, name: &str) -> Self {
        Self { key: digest(&[&self.key, name]), ..self.clone() }
    }

    /// The same for every repeat of the request, and for no other.
    pub(crate) fn fingerprint(&self) -> String {
        digest(&[&self.key, &self.request])
    }

    pub(crate) fn quoting(self, conversation_key: &str) -> Self {
        Self { conversation_key: conversation_key.into(), ..self }
    }

    pub(crate) fn load(&self, now: Time) -> impl Query<Output = Option<Answered>> + use<> {
        idempotency_keys::get(&self.key, now)
    }

    pub(crate) fn replay<T: DeserializeOwned>(&self, first: &Answered) -> Result<T> {
        let answer = (first.request == self.request).then(|| serde_json::from_str(&first.answer).ok());
        answer.flatten().ok_or(Error::IdempotencyConflict)
    }

    /// Stores the answer. The statement conflicts if the key has been answered since it was loaded.
    pub(crate) fn save(&self, answer: &impl Serialize, quoted: &[Author], now: Time) -> Statement {
        let answered = Answered { request: self.request.clone(), answer: json::text(answer) };
        idempotency_keys::add(&self.key, answered, quoted, &self.conversation_key, now, now + LIFE)
    }
}

pub async fn stored<T: DeserializeOwned>(service: &Service, once: &Idempotency) -> Result<Option<T>> {
    let first = service.store.load(once.load(clock::now())).await?;
    first.map(|first| once.replay(&first)).transpose()
}

/// Stores the answer, unless another node has stored one in the meantime.
pub async fn store(service: &Service, once: &Idempotency, author: &Author, answer: &impl Serialize) -> Result<()> {
    match service.store.write(once.save(answer, std::slice::from_ref(author), clock::now())).await {
        Ok(_) | Err(cuecard_store::Error::Conflict) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Runs `work`, unless this key has a stored answer. It is for work of several commits, each of which should have its
/// own [`Idempotency::step`].
pub async fn answer_once<T: Serialize + DeserializeOwned>(
    service: &Service,
    once: Option<&Idempotency>,
    author: &Author,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let Some(once) = once else { return work.await };
    let _alone = service.locks.lock(vec![format!("once/{}", once.key)]).await;
    if let Some(first) = stored(service, once).await? {
        return Ok(first);
    }
    let answer = work.await?;
    store(service, once, author, &answer).await?;
    Ok(answer)
}
