//! Takes an [`Operation`] through the database: one read, the decision, and one guarded write.

use super::{Changes, Context, Needs, Stored};
use crate::error::{Error, Result};
use crate::idempotency::Idempotency;
use crate::library::Library;
use crate::service::{Place, Service};
use crate::{leaderboard, models};
use cuecard::api::{LeaderboardQuery, LeaderboardRow, Who};
use cuecard::engine::custom::Answers;
use cuecard::engine::{Owners, clock};
use cuecard::model::Time;
use cuecard::prompt::helper::HelperPrompt;
use cuecard::transaction::{self, Halt, KeyGuard, Transaction};
use cuecard_store::tables::idempotency_keys::Answered;
use cuecard_store::tables::versions::Version;
use cuecard_store::tables::{documents, versions};
use cuecard_store::{Commit, Query};
use serde::{Serialize, de::DeserializeOwned};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tracing::Instrument;

/// How long work keeps trying while other nodes change or hold its state.
const PATIENCE: Duration = Duration::from_secs(90);
const HELD_PAUSE: Duration = Duration::from_millis(15);

pub(crate) type Decision<T> = Result<(T, Changes), Halt<Error>>;

pub(crate) trait Operation: Send + Sync + 'static {
    /// What it needs besides the state.
    type Loaded: Send + Sync;
    type Answer: Serialize + DeserializeOwned + Send + 'static;

    fn who(&self) -> &Who;

    /// The name of other state that it reads and changes, such as a group's transcript.
    fn other_key(&self) -> Option<String> {
        None
    }

    /// The turn with which its questions to the helper model are counted.
    fn turn_id(&self) -> &str {
        ""
    }

    /// Reads `common` together with its own needs, so that both share a round trip.
    fn load<Q: Query>(
        &self,
        service: &Service,
        common: Q,
    ) -> impl Future<Output = Result<(Q::Output, Self::Loaded)>> + Send;

    fn decide(&self, context: Context, loaded: &Self::Loaded) -> Decision<Self::Answer>;
}

impl From<Error> for Halt<Error> {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub(crate) async fn run<O: Operation>(service: &Service, operation: O, once: Option<Idempotency>) -> Result<O::Answer> {
    if service.registry.names().next().is_none() {
        return run_here(service, operation, once).await;
    }
    // On a task of its own, so that a client that hangs up leaves no custom action half accounted for.
    let shared = service.clone();
    let task = async move { run_here(&shared, operation, once).await };
    service.tasks.spawn(task.in_current_span()).await.map_err(Error::internal)?
}

async fn run_here<O: Operation>(service: &Service, operation: O, once: Option<Idempotency>) -> Result<O::Answer> {
    let place = service.admit()?;
    let Who { character_id, user_id, conversation_id, .. } = operation.who();
    let keys = Owners::contended(character_id, user_id, conversation_id).into_iter().chain(operation.other_key());
    let mut held = service.locks.lock(keys.collect()).await;
    let runner = Runner {
        service,
        keys: held.keys().iter().cloned().chain([Owners::key(character_id, Owners::GLOBAL)]).collect(),
        place: Some(place),
        global_lock: None,
        once,
        seed: fastrand::u64(..),
        began: Instant::now(),
        conflicts: 0,
        is_holding: false,
        operation,
    };
    transaction::run(runner, &service.registry, &mut held).await
}

struct Runner<'a, O> {
    service: &'a Service,
    operation: O,
    once: Option<Idempotency>,
    /// The last is that of the character's global slot. Few decisions change it, so only those wait for it.
    keys: Vec<String>,
    global_lock: Option<KeyGuard<'a>>,
    /// Its place in the queue, which it gives up while it waits for a model.
    place: Option<Place<'a>>,
    /// It also names this work as the holder of its state.
    seed: u64,
    began: Instant,
    conflicts: u64,
    /// Whether other nodes are being kept off the state, for a custom action.
    is_holding: bool,
}

struct Loaded<T> {
    library: Arc<Library>,
    /// Those of the locked keys.
    versions: Vec<Version>,
    global_version: Option<Version>,
    stored: Stored,
    first_answer: Option<Answered>,
    own: T,
    now: Time,
}

impl<O: Operation> Runner<'_, O> {
    async fn pause(&self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        if self.began.elapsed() < PATIENCE { Ok(()) } else { Err(Error::Overloaded) }
    }

    /// Answers false after a conflict, and a pause that lets the other side finish.
    async fn write(&mut self, commit: Commit) -> Result<bool> {
        match self.service.store.write(commit).await {
            Err(cuecard_store::Error::Conflict) => {
                self.conflicts += 1;
                self.pause(Duration::from_micros(fastrand::u64(..self.conflicts.min(20) * 1000))).await.map(|()| false)
            }
            outcome => Ok(outcome.map(|_| true)?),
        }
    }
}

impl<O: Operation> Transaction for Runner<'_, O> {
    type Loaded = Loaded<O::Loaded>;
    /// A replayed answer has no changes.
    type Decided = (O::Answer, Option<Changes>);
    type Answer = O::Answer;
    type Error = Error;

    async fn load(&mut self) -> Result<Self::Loaded> {
        loop {
            let (needs, now) = (Needs::of(&self.service.library(), self.operation.who()), clock::now());
            // Versions are read first, so that whatever is changed during the read shows as a conflict.
            let common = (
                versions::of(&self.keys),
                documents::latest_version(),
                Stored::load(self.operation.who(), needs, now),
                self.once.as_ref().map(|once| once.load(now)),
            );
            let ((mut versions, library_version, stored, first_answer), own) =
                self.operation.load(self.service, common).await?;
            let library = self.service.library_at(library_version).await?;
            let (global_version, now) = (versions.pop(), clock::now());
            if versions.iter().any(|version| version.is_held_by_another(self.seed as i64, now)) {
                self.pause(HELD_PAUSE).await?;
            } else if needs == Needs::of(&library, self.operation.who()) {
                return Ok(Loaded {
                    library,
                    versions,
                    global_version,
                    stored,
                    first_answer: first_answer.flatten(),
                    own,
                    now,
                });
            }
        }
    }

    fn decide(&self, loaded: &Self::Loaded, answers: &Answers) -> Result<Self::Decided, Halt<Error>> {
        if let Some((once, first)) = self.once.as_ref().zip(loaded.first_answer.as_ref()) {
            return Ok((once.replay(first)?, None));
        }
        let Loaded { library, stored, own, now, .. } = loaded;
        let context = Context {
            who: self.operation.who(),
            library,
            stored,
            answers,
            custom_actions: &self.service.registry,
            now: *now,
            seed: self.seed,
        };
        self.operation.decide(context, own).map(|(answer, changes)| (answer, Some(changes)))
    }

    async fn reserve(&mut self, loaded: &mut Self::Loaded, time: Duration) -> Result<bool> {
        let until = clock::now() + clock::seconds(time.as_secs_f64() + 5.0);
        let holds = loaded.versions.iter_mut().map(|version| version.hold(self.seed as i64, until)).collect();
        self.is_holding = true;
        self.write(holds).await
    }

    async fn ask(&mut self, prompt: &HelperPrompt) -> Result<String, cuecard::Message> {
        (self.place, self.global_lock) = (None, None);
        if std::mem::take(&mut self.is_holding) {
            // A hold that cannot be ended now runs out by itself.
            _ = self.service.store.write(versions::release(&self.keys, self.seed as i64)).await;
        }
        let answer = models::ask_helper(self.service, prompt, self.operation.who(), self.operation.turn_id()).await;
        // Work that has paid for an answer goes on, even if the queue has filled meanwhile.
        (self.place, self.began) = (self.service.admit().ok(), Instant::now());
        answer.map_err(|error| error.message())
    }

    async fn rank(&mut self, query: &LeaderboardQuery) -> Result<Vec<LeaderboardRow>> {
        leaderboard::rank(self.service, query).await
    }

    async fn commit(&mut self, loaded: Self::Loaded, (answer, changes): Self::Decided) -> Result<Option<O::Answer>> {
        let Some(mut changes) = changes else { return Ok(Some(answer)) };
        if !changes.told.memories.is_empty() {
            let who = self.operation.who();
            let known = self.service.store.load(changes.told.known(who)).await?;
            let (statements, _) = changes.told.store(who, &known, loaded.now);
            changes.guarded(statements);
        }
        let has_documents = !changes.draft.is_empty();
        let mut commit = Commit::new();
        if changes.is_guarded || has_documents || self.is_holding {
            commit.extend(loaded.versions.iter().map(Version::guard));
        }
        if changes.changes_global_slot {
            // Kept through a conflict, so that the second try cannot lose to another task of this process.
            if self.global_lock.is_none() {
                self.global_lock = Some(self.service.locks.lock(self.keys.last().into_iter().cloned().collect()).await);
            }
            commit.extend(loaded.global_version.map(|version| version.guard()));
        }
        if let Some(once) = &self.once {
            changes.quoted.push(changes.author());
            commit.push(once.save(&answer, &changes.quoted, loaded.now));
        }
        let Changes { statements, draft, news, .. } = changes;
        commit.extend(statements.into_iter().chain(draft.into_commit()));
        if !commit.is_empty() && !self.write(commit).await? {
            return Ok(None);
        }
        news.publish(self.service);
        if has_documents {
            // The work is committed whatever happens here, and the library catches up by itself soon.
            _ = self.service.refresh().await;
        }
        Ok(Some(answer))
    }
}
