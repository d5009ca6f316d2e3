//! The engine for a program that embeds it: hooks, state and logs in memory, with storage left to the host.

mod data;
mod emit;
mod snapshot;

pub use snapshot::Snapshot;

use crate::api::{Stats, Who};
use crate::engine::{Budget, Owners, Rule, Rules, clock};
use crate::model::{Character, ExecutionLog, Hook, Memory, State, StatePatch, Workflow, WorldBook};
use crate::transaction::KeyLocks;
use crate::{ActionContext, Error, EventBus, Problem, Registry, lenient, validate};
use arc_swap::ArcSwap;
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Holds hooks and runs them. Share it between tasks with an `Arc`; it needs a Tokio runtime.
///
/// Timers, `delay` and `webhook` need the server's job queue: here the two actions fail, and say so.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), cuecard::Error> {
/// use cuecard::{Manager, api::EventRequest, make};
/// use serde_json::json;
///
/// let manager = Manager::new();
/// manager.add_hook(json!({
///     "name": "Gifts please her",
///     "event": "shop.gift",
///     "actions": [{"type": "relationship_delta", "field": "affection", "delta": 5}],
/// }))?;
/// let answer = manager.emit(make!(EventRequest { kind: "shop.gift".into(), user_id: "lin".into() })).await?;
/// assert_eq!(answer.state.affection, 55.0);
/// # Ok(()) }
/// ```
pub struct Manager {
    rules: ArcSwap<Rules>,
    registry: Registry,
    zone: chrono_tz::Tz,
    bus: EventBus,
    inner: Mutex<Inner>,
    locks: KeyLocks,
}

#[derive(Default)]
struct Inner {
    data: data::Data,
    /// Oldest first.
    logs: VecDeque<ExecutionLog>,
    /// The safety limits that the latest turns have used, by scene and turn id.
    budgets: VecDeque<((String, String), Budget)>,
    hooks_added: i64,
    executions: u64,
    latest_runs: u64,
}

impl Default for Manager {
    fn default() -> Self {
        let (rules, registry, bus, inner, locks) = Default::default();
        Self { rules, registry, zone: clock::machine_zone(), bus, inner, locks }
    }
}

impl Manager {
    /// A manager with no hooks, in the machine's time zone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes an IANA name such as `Asia/Shanghai`.
    pub fn set_timezone(&mut self, name: &str) -> Result<(), Error> {
        self.zone = clock::zone(name)?;
        Ok(())
    }

    /// Adds a custom action; see [`Registry`]. Do so before adding the hooks that use it.
    pub fn register<F, Fut>(&mut self, name: &str, action: F) -> Result<(), Error>
    where
        F: Fn(crate::model::Object, ActionContext) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<(), Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
    {
        self.registry.register(name, action)
    }

    /// Every event that the manager handles goes out on this bus, chained ones included.
    pub fn bus(&self) -> &EventBus {
        &self.bus
    }

    /// Adds a hook written as for the REST API, and gives it back with its warnings.
    pub fn add_hook(&self, json: Value) -> Result<(Hook, Vec<Problem>), Error> {
        let mut inner = self.lock();
        let (mut hook, warnings) = self.check(&inner, &json, validate::hook)?;
        if hook.id.is_empty() {
            hook.id = clock::new_id("hk");
        } else if self.hook(&hook.id).is_some() {
            return Err(Problem::new("/id", "id_taken", say!("that id is taken", "这个 ID 已被占用")).into());
        }
        (hook.created_at, hook.updated_at, hook.revision) = (clock::now(), clock::now(), 1);
        inner.hooks_added += 1;
        self.edit_rules(&inner, |rules| rules.insert(Rule::new(hook.clone(), inner.hooks_added)));
        Ok((hook, warnings))
    }

    /// Changes the fields given, each as a whole. `{"enabled": false}` switches a hook off.
    pub fn update_hook(&self, id: &str, fields: Value) -> Result<(Hook, Vec<Problem>), Error> {
        let mut inner = self.lock();
        let missing = || Problem::new("", "not_found", say!("Hook not found", "找不到这个钩子"));
        let old = self.rules.load().get(id).cloned().ok_or_else(missing)?;
        let (hook, warnings) = self.check(&inner, &validate::merged(&old.hook, fields)?, validate::hook)?;
        let hook = hook.succeeding(&old.hook, clock::now());
        self.edit_rules(&inner, |rules| rules.insert(Rule::new(hook.clone(), old.order)));
        inner.data.revise_injections(&old.hook, Some(&hook));
        Ok((hook, warnings))
    }

    /// Removes a hook and its marks, and says whether there was one.
    pub fn remove_hook(&self, id: &str) -> bool {
        let mut inner = self.lock();
        if let Some(old) = self.hook(id) {
            inner.data.revise_injections(&old, None);
        }
        inner.data.claims.remove(id);
        self.edit_rules(&inner, |rules| rules.remove(id).is_some())
    }

    pub fn hook(&self, id: &str) -> Option<Hook> {
        self.rules.load().get(id).map(|rule| rule.hook.clone())
    }

    /// All hooks, in the order in which they run.
    pub fn hooks(&self) -> Vec<Hook> {
        self.rules.load().select(|_| true).into_iter().map(|rule| rule.hook.clone()).collect()
    }

    /// Adds a workflow, in place of any with its id.
    pub fn add_workflow(&self, json: Value) -> Result<(Workflow, Vec<Problem>), Error> {
        let mut inner = self.lock();
        let (mut workflow, warnings) = self.check(&inner, &json, validate::workflow)?;
        if workflow.id.is_empty() {
            workflow.id = clock::new_id("wf");
        }
        inner.data.workflows.insert(workflow.id.clone(), Arc::new(workflow.clone()));
        Ok((workflow, warnings))
    }

    /// Adds a character, in place of any with its id. Its name, first values, decay, caps, variables and tiers count.
    pub fn set_character(&self, json: Value) -> Result<Character, Error> {
        let mut character: Character = lenient::read(json.clone())?;
        validate::id("/id", &character.id)?;
        validate::numbers(&mut character, &json)?;
        self.lock().data.characters.insert(character.id.clone(), character.clone());
        Ok(character)
    }

    pub fn state(&self, who: &Who) -> State {
        self.lock().data.load(&who.character_id, &Owners::of(&who.user_id, &who.conversation_id)).state
    }

    /// Sets the values given, and runs no hook.
    pub fn set_state(&self, who: &Who, patch: &StatePatch) -> State {
        let (data, owners) = (&mut self.lock().data, Owners::of(&who.user_id, &who.conversation_id));
        let mut loaded = data.load(&who.character_id, &owners);
        loaded.state.patch(patch);
        data.save(&who.character_id, &owners, loaded.slots().map(Some));
        data.load(&who.character_id, &owners).state
    }

    /// What `memory_write` has written and has not expired, oldest first.
    pub fn memories(&self, who: &Who) -> Vec<Memory> {
        let key = data::key(&who.character_id, &Owners::of(&who.user_id, &who.conversation_id).bond);
        let live = |memory: &&Memory| memory.expires_at().is_none_or(|end| end > clock::now());
        self.lock().data.memories.get(&key).into_iter().flatten().filter(live).cloned().collect()
    }

    /// A book that `world_book_add` has written to.
    pub fn world_book(&self, id: &str) -> Option<WorldBook> {
        self.lock().data.world_books.get(id).cloned()
    }

    /// The latest logs, of one hook or of all, newest first. The manager keeps 10,000.
    pub fn logs(&self, hook_id: Option<&str>, limit: usize) -> Vec<ExecutionLog> {
        self.lock()
            .logs
            .iter()
            .rev()
            .filter(|log| hook_id.is_none_or(|id| log.hook_id == id))
            .take(limit)
            .cloned()
            .collect()
    }

    pub fn stats(&self) -> Stats {
        let (rules, inner) = (self.rules.load(), self.lock());
        Stats {
            total_hooks: rules.len() as u64,
            enabled_hooks: rules.patterns().values().sum(),
            total_executions: inner.executions,
            turn_hooks_executed: inner.latest_runs,
            event_bus: self.bus.stats(),
        }
    }

    fn check<T>(&self, inner: &Inner, json: &Value, read: validate::Reader<T>) -> Result<(T, Vec<Problem>), Error> {
        let context = validate::Context {
            is_custom_action: &|name| self.registry.names().any(|known| known == name),
            has_workflow: &|key| inner.data.workflow(key).is_some(),
            thorough: true,
        };
        read(json, &context).accept(false)
    }

    /// Writers hold the lock and publish by swapping a pointer, so readers of the hook set never wait.
    fn edit_rules<T>(&self, _held: &Inner, edit: impl FnOnce(&mut Rules) -> T) -> T {
        let mut rules = Rules::clone(&self.rules.load());
        let result = edit(&mut rules);
        self.rules.store(rules.into());
        result
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
