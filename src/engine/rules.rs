//! The hook set, compiled and indexed.
//!
//! A hook is filed under its event pattern and under a hash of every attribute that it requires to be one exact value
//! (its scope's id, and top-level conditions on character, user, mood, channel and source). An event looks up one list
//! for each combination of attributes in use, so its cost follows the hooks that could match it. The maps are
//! persistent: a copy is free, and an edit to it shares everything else with the set that readers still hold.

use super::{Host, Record, clock};
use crate::catalog;
use crate::model::{Action, Attribute, Clause, Condition, Hook, Logic, Scope, TriggerMode};
use chrono_tz::Tz;
use foldhash::fast::FixedState;
use std::{hash::BuildHasher, sync::Arc};

type Map<K, V> = imbl::GenericHashMap<K, V, foldhash::fast::RandomState, imbl::shared_ptr::DefaultSharedPtr>;

const ATTRIBUTES: [Attribute; 6] = [
    Attribute::Conversation,
    Attribute::User,
    Attribute::Character,
    Attribute::Mood,
    Attribute::Channel,
    Attribute::Source,
];

/// A hook and what is worked out once about it.
#[derive(Debug)]
pub struct Rule {
    pub hook: Hook,
    /// Breaks ties between hooks that were created at the same moment.
    pub order: i64,
    pub zone: Option<Tz>,
    /// The hook's event with an alias resolved.
    pub pattern: String,
    pub(super) unknown_condition: Option<Box<str>>,
    pub(super) has_judge: bool,
    counts_turns: bool,
}

impl Rule {
    pub fn new(hook: Hook, order: i64) -> Self {
        Self {
            zone: hook.timezone.as_deref().and_then(|name| clock::zone(name).ok()),
            pattern: catalog::canonical_event(&hook.event).into(),
            unknown_condition: find(&hook.conditions, &|c| matches!(c, Condition::Unknown))
                .map(|clause| clause.path.clone()),
            has_judge: find(&hook.conditions, &|c| matches!(c, Condition::Judge(_))).is_some(),
            counts_turns: find(&hook.conditions, &|c| matches!(c, Condition::EveryNTurns(_))).is_some(),
            hook,
            order,
        }
    }

    pub fn listens_to(&self, event: &str) -> bool {
        self.pattern == event || (self.pattern.ends_with('*') && catalog::pattern_matches(&self.pattern, event))
    }

    pub(crate) fn has_unknown_condition(&self) -> bool {
        self.unknown_condition.is_some()
    }

    /// Whether the hook's scope takes in this chat, by the character's id or by its name.
    pub fn covers(&self, host: &dyn Host, character_id: &str, user_id: &str, conversation_id: &str) -> bool {
        let covers = |character| self.hook.covers(character, user_id, conversation_id);
        covers(character_id) || host.unique_name(character_id).is_some_and(covers)
    }

    /// Whether it has a once-mark, a cooldown or a daily limit.
    pub(super) fn makes_claims(&self) -> bool {
        matches!(self.hook.trigger_mode, TriggerMode::OncePerConversation | TriggerMode::OncePerUser)
            || self.hook.cooldown_s.is_some()
            || self.hook.daily_limit.is_some()
    }

    /// Whether it could put a question to the helper model, itself or through a workflow.
    pub fn may_ask(&self) -> bool {
        self.has_judge
            || self.hook.actions.iter().any(|action| matches!(action, Action::Ask(_) | Action::Workflow { .. }))
    }

    fn rank(&self) -> impl Ord + use<> {
        (self.hook.priority, self.hook.created_at, self.order)
    }

    /// Which attributes the hook pins, as bits, and the hash of their values.
    fn anchor(&self) -> (u8, u64) {
        let hook = &self.hook;
        let scope = match hook.scope {
            Scope::Character => Some((Attribute::Character, &hook.character_id)),
            Scope::Conversation => Some((Attribute::Conversation, &hook.conversation_id)),
            Scope::User => Some((Attribute::User, &hook.user_id)),
            Scope::Global => None,
        };
        let required = hook.conditions.iter().filter_map(|clause| match &clause.condition {
            Condition::Is(attribute, value) if hook.condition_logic == Logic::And => Some((*attribute, value)),
            _ => None,
        });
        scope.into_iter().filter(|(_, id)| !id.is_empty()).chain(required).fold(
            (0, 0),
            |(mask, key), (attribute, value)| {
                let bit = 1 << attribute as u8;
                if mask & bit == 0 { (mask | bit, key ^ hash(attribute, value)) } else { (mask, key) }
            },
        )
    }
}

fn find<'a>(clauses: &'a [Clause], wanted: &dyn Fn(&Condition) -> bool) -> Option<&'a Clause> {
    clauses.iter().find_map(|clause| match &clause.condition {
        Condition::All(members) | Condition::Any(members) | Condition::Not(members) => find(members, wanted),
        condition => wanted(condition).then_some(clause),
    })
}

fn hash(attribute: Attribute, value: &str) -> u64 {
    FixedState::with_seed(attribute as u64).hash_one(value)
}

/// The enabled hooks of one pattern.
#[derive(Clone, Default)]
struct Bucket {
    lists: Map<(u8, u64), Arc<Vec<Arc<Rule>>>>,
    /// Bit `m` is set once a hook has pinned the attributes of mask `m`.
    masks: u64,
    size: u64,
    counting: u64,
}

#[derive(Clone, Default)]
pub struct Rules {
    by_id: Map<String, Arc<Rule>>,
    /// By name, or by the prefix before the star of a wildcard.
    buckets: [Map<String, Bucket>; 2],
    /// The number of hooks that make claims.
    claiming: usize,
    /// The number of hooks that may ask the helper model.
    asking: usize,
}

fn shelf(pattern: &str) -> (usize, &str) {
    pattern
        .strip_suffix('*')
        .filter(|prefix| prefix.is_empty() || prefix.ends_with('.'))
        .map_or((0, pattern), |prefix| (1, prefix))
}

impl Rules {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Whether a host has to load claims at all.
    pub fn make_claims(&self) -> bool {
        self.claiming > 0
    }

    /// Whether a turn has to keep its latest lines for the helper model.
    pub fn may_ask(&self) -> bool {
        self.asking > 0
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Rule>> {
        self.by_id.get(id)
    }

    /// Adds a hook, in place of any with its id.
    pub fn insert(&mut self, rule: Rule) {
        self.remove(&rule.hook.id);
        let rule = Arc::new(rule);
        self.claiming += usize::from(rule.makes_claims());
        self.asking += usize::from(rule.may_ask());
        if rule.hook.enabled {
            let ((kind, name), anchor) = (shelf(&rule.pattern), rule.anchor());
            let bucket = self.buckets[kind].entry(name.into()).or_default();
            Arc::make_mut(bucket.lists.entry(anchor).or_default()).push(rule.clone());
            bucket.masks |= 1 << anchor.0;
            bucket.size += 1;
            bucket.counting += u64::from(rule.counts_turns);
        }
        self.by_id.insert(rule.hook.id.clone(), rule);
    }

    pub fn remove(&mut self, id: &str) -> Option<Arc<Rule>> {
        let rule = self.by_id.remove(id)?;
        self.claiming -= usize::from(rule.makes_claims());
        self.asking -= usize::from(rule.may_ask());
        let ((kind, name), anchor) = (shelf(&rule.pattern), rule.anchor());
        if let Some(bucket) = self.buckets[kind].get_mut(name).filter(|_| rule.hook.enabled) {
            let list = Arc::make_mut(bucket.lists.entry(anchor).or_default());
            list.retain(|other| !Arc::ptr_eq(other, &rule));
            if list.is_empty() {
                bucket.lists.remove(&anchor);
            }
            bucket.size -= 1;
            bucket.counting -= u64::from(rule.counts_turns);
            if bucket.size == 0 {
                self.buckets[kind].remove(name);
            }
        }
        Some(rule)
    }

    /// The hooks that pass a test, in the order in which they run. This scans them all.
    pub fn select(&self, wanted: impl Fn(&Rule) -> bool) -> Vec<&Rule> {
        let mut rules: Vec<&Rule> = self.by_id.values().map(Arc::as_ref).filter(|rule| wanted(rule)).collect();
        rules.sort_unstable_by_key(|rule| rule.rank());
        rules
    }

    /// The enabled hooks whose pattern, scope and conditions match, in the order in which they run.
    pub fn matching(&self, record: &Record) -> Vec<&Rule> {
        let mut found = Vec::new();
        let mut hashes = None;
        for bucket in self.buckets_for(&record.event.kind) {
            let hashes: &[u64; 6] = hashes.get_or_insert_with(|| ATTRIBUTES.map(|of| hash(of, &record.attribute(of))));
            for mask in bits(bucket.masks) {
                let key = bits(mask.into()).fold(0, |key, attribute| key ^ hashes[usize::from(attribute)]);
                let mut look_up = |key| {
                    let list = bucket.lists.get(&(mask, key)).into_iter().flat_map(|list| list.iter());
                    found.extend(list.map(Arc::as_ref).filter(|rule| rule.matches(record)));
                };
                look_up(key);
                if mask & (1 << Attribute::Character as u8) != 0
                    && let Some(name) = record.name_as_id()
                {
                    look_up(key ^ hashes[Attribute::Character as usize] ^ hash(Attribute::Character, name));
                }
            }
        }
        found.sort_unstable_by_key(|rule| rule.rank());
        found
    }

    /// The enabled hooks whose pattern matches, in no order.
    pub fn listening<'a>(&'a self, event: &'a str) -> impl Iterator<Item = &'a Rule> {
        self.buckets_for(event).flat_map(|bucket| bucket.lists.values()).flat_map(|list| list.iter()).map(Arc::as_ref)
    }

    /// Whether a hook that listens to this event asks for its turn count.
    pub(super) fn counts_turns(&self, event: &str) -> bool {
        self.buckets_for(event).any(|bucket| bucket.counting > 0)
    }

    /// The number of enabled hooks, by pattern.
    pub fn patterns(&self) -> std::collections::BTreeMap<String, u64> {
        let shelves = self.buckets.iter().zip(["", "*"]);
        shelves
            .flat_map(|(buckets, star)| {
                buckets.iter().map(move |(name, bucket)| (format!("{name}{star}"), bucket.size))
            })
            .collect()
    }

    fn buckets_for<'a>(&'a self, event: &str) -> impl Iterator<Item = &'a Bucket> {
        let [exact, wildcards] = &self.buckets;
        let ends = [0].into_iter().chain(memchr::memchr_iter(b'.', event.as_bytes()).map(|dot| dot + 1));
        let has_wildcards = !wildcards.is_empty() && event != catalog::MODEL_FAILED;
        let prefixes = ends.take_while(move |_| has_wildcards).filter_map(|end| wildcards.get(event.get(..end)?));
        exact.get(event).into_iter().chain(prefixes)
    }
}

/// The positions of the bits that are set.
fn bits(mut set: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}
