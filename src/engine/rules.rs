//! The hook set, compiled and indexed.
//!
//! A hook is filed under its event pattern and under a hash of every attribute that it requires to be one exact value
//! (its scope's id, and top-level conditions on character, user, mood, channel and source). One that requires a
//! command is filed once for each, with the command's first word in the hash. An event looks up one list for each
//! combination of attributes in use, so its cost follows the hooks that could match it. The maps are persistent: a copy
//! is free, and an edit to it shares everything else with the set that readers still hold.

use super::rule::hash_command;
use super::{Host, Rule};
use crate::api::Who;
use crate::catalog;
use crate::model::{Attribute, Clause, Commands, Condition, Event, Logic, Scope};
use crate::record::Record;
use foldhash::fast::FixedState;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

type Map<K, V> = imbl::GenericHashMap<K, V, foldhash::fast::RandomState, imbl::shared_ptr::DefaultSharedPtr>;

type List = Arc<Vec<Arc<Rule>>>;

const ATTRIBUTES: [Attribute; 6] = [
    Attribute::Conversation,
    Attribute::User,
    Attribute::Character,
    Attribute::Mood,
    Attribute::Channel,
    Attribute::Source,
];

/// A mask has a bit for each attribute that a hook pins, that is, requires to be one exact value. This further bit says
/// that it pins a command.
const COMMAND: u8 = 1 << ATTRIBUTES.len();

/// Where a hook is filed.
impl Rule {
    /// The keys of the lists that it is filed in.
    fn index_keys(&self) -> impl Iterator<Item = (u8, u64)> {
        let (mask, key) = self.pinned();
        let by_command = self.commands.iter().map(move |command| (mask | COMMAND, key ^ command));
        by_command.chain(self.commands.is_empty().then_some((mask, key)))
    }

    /// The id that the hook's scope requires, if any.
    fn scope(&self) -> Option<(Attribute, &String)> {
        let hook = &self.hook;
        let scope = match hook.scope {
            Scope::Character => Some((Attribute::Character, &hook.character_id)),
            Scope::Conversation => Some((Attribute::Conversation, &hook.conversation_id)),
            Scope::User => Some((Attribute::User, &hook.user_id)),
            Scope::Global => None,
        };
        scope.filter(|(_, id)| !id.is_empty())
    }

    fn scope_hash(&self) -> Option<u64> {
        self.scope().map(|(attribute, id)| hash(attribute, id))
    }

    /// Which attributes the hook pins, as bits, and the hash of their values.
    fn pinned(&self) -> (u8, u64) {
        let hook = &self.hook;
        let required = hook.conditions.iter().filter_map(|clause| match &clause.condition {
            Condition::Is(attribute, value) if hook.condition_logic == Logic::And => Some((*attribute, value)),
            _ => None,
        });
        self.scope().into_iter().chain(required).fold((0, 0), |(mask, key), (attribute, value)| {
            let bit = 1 << attribute as u8;
            if mask & bit == 0 { (mask | bit, key ^ hash(attribute, value)) } else { (mask, key) }
        })
    }
}

fn hash(attribute: Attribute, value: &str) -> u64 {
    FixedState::with_seed(attribute as u64).hash_one(value)
}

/// The enabled hooks of one pattern.
#[derive(Clone, Default)]
struct Bucket {
    lists: Map<(u8, u64), List>,
    /// The same hooks, filed by their scope alone. This serves look-ups ahead of an event, whose mood is not known yet.
    by_scope: Map<Option<u64>, List>,
    /// Bit `m` is set once a hook has pinned the attributes of mask `m`.
    masks: u64,
    /// The same, for hooks that also pin a command.
    command_masks: u64,
    size: u64,
    /// The number of hooks that have an `every_n_turns`.
    counting: u64,
}

#[derive(Clone, Default)]
pub struct Rules {
    by_id: Map<String, Arc<Rule>>,
    /// The first map is keyed by event name, and the second by the prefix before the star of a wildcard.
    buckets: [Map<String, Bucket>; 2],
    /// The number of hooks that make claims.
    claiming: usize,
    /// The number of hooks that may ask the helper model.
    asking: usize,
    /// The number of hooks that check variables.
    checking: usize,
    /// The enabled hooks that answer a command in a turn, by the hash of its first word.
    commands: Map<u64, List>,
}

fn file<K: Clone + Eq + Hash>(lists: &mut Map<K, List>, key: K, rule: &Arc<Rule>) {
    Arc::make_mut(lists.entry(key).or_default()).push(rule.clone());
}

fn unfile<K: Clone + Eq + Hash>(lists: &mut Map<K, List>, key: K, rule: &Arc<Rule>) {
    let list = Arc::make_mut(lists.entry(key.clone()).or_default());
    list.retain(|other| !Arc::ptr_eq(other, rule));
    if list.is_empty() {
        lists.remove(&key);
    }
}

/// Which map of `Rules::buckets` holds a pattern (0 for a name, 1 for a wildcard), and its key there.
fn bucket_of(pattern: &str) -> (usize, &str) {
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

    /// Whether a host has to load what a user's open turns have spent.
    pub fn check_variables(&self) -> bool {
        self.checking > 0
    }

    /// Whether a hook takes this text, from this user on this channel, as a command.
    pub fn is_command(&self, host: &dyn Host, who: &Who, channel: &str, text: &str) -> bool {
        let Some(word) = (!self.commands.is_empty()).then(|| Commands::first_word(text)).flatten() else {
            return false;
        };
        let answers_it = |rule: &Arc<Rule>| {
            let mut commands = Clause::wanted(&rule.hook.conditions).into_iter().filter_map(Condition::commands);
            commands.any(|commands| commands.words_matched(&word, text).is_some())
        };
        let filed = self.commands.get(&hash_command(&word));
        filed.is_some_and(|rules| rules.iter().any(|rule| rule.could_hear(host, who, channel) && answers_it(rule)))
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
        self.checking += usize::from(rule.checks_variables());
        rule.turn_commands().into_iter().for_each(|command| file(&mut self.commands, command, &rule));
        if rule.hook.enabled {
            let (kind, name) = bucket_of(&rule.pattern);
            let bucket = self.buckets[kind].entry(name.into()).or_default();
            rule.index_keys().for_each(|key| file(&mut bucket.lists, key, &rule));
            file(&mut bucket.by_scope, rule.scope_hash(), &rule);
            let masks = if rule.commands.is_empty() { &mut bucket.masks } else { &mut bucket.command_masks };
            *masks |= 1 << rule.pinned().0;
            bucket.size += 1;
            bucket.counting += u64::from(rule.counts_turns);
        }
        self.by_id.insert(rule.hook.id.clone(), rule);
    }

    pub fn remove(&mut self, id: &str) -> Option<Arc<Rule>> {
        let rule = self.by_id.remove(id)?;
        self.claiming -= usize::from(rule.makes_claims());
        self.asking -= usize::from(rule.may_ask());
        self.checking -= usize::from(rule.checks_variables());
        rule.turn_commands().into_iter().for_each(|command| unfile(&mut self.commands, command, &rule));
        let (kind, name) = bucket_of(&rule.pattern);
        if let Some(bucket) = self.buckets[kind].get_mut(name).filter(|_| rule.hook.enabled) {
            rule.index_keys().for_each(|key| unfile(&mut bucket.lists, key, &rule));
            unfile(&mut bucket.by_scope, rule.scope_hash(), &rule);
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
            let mut look_up = |masks: u64, command_bit: u8, command: u64| {
                for mask in bits(masks) {
                    let key = bits(mask.into()).fold(command, |key, attribute| key ^ hashes[usize::from(attribute)]);
                    let mut add_list = |key| {
                        let list =
                            bucket.lists.get(&(mask | command_bit, key)).into_iter().flat_map(|list| list.iter());
                        found.extend(list.map(Arc::as_ref).filter(|rule| rule.matches(record)));
                    };
                    add_list(key);
                    if mask & (1 << Attribute::Character as u8) != 0
                        && let Some(name) = record.name_as_id()
                    {
                        add_list(key ^ hashes[Attribute::Character as usize] ^ hash(Attribute::Character, name));
                    }
                }
            };
            look_up(bucket.masks, 0, 0);
            if let Some(word) = (bucket.command_masks != 0).then(|| record.first_word()).flatten() {
                look_up(bucket.command_masks, COMMAND, hash_command(word));
            }
        }
        found.sort_unstable_by_key(|rule| rule.rank());
        found
    }

    /// The enabled hooks whose pattern matches, in no order.
    pub fn listening<'a>(&'a self, event: &'a str) -> impl Iterator<Item = &'a Rule> {
        let lists = self.buckets_for(event).flat_map(|bucket| &bucket.lists);
        lists.flat_map(|(key, list)| {
            // A hook with several commands is in several lists.
            list.iter()
                .map(Arc::as_ref)
                .filter(|rule| rule.commands.len() < 2 || rule.index_keys().next() == Some(*key))
        })
    }

    /// The enabled hooks whose pattern matches `kind` and whose scope takes in the chat of `event`, in no order.
    pub(crate) fn covering(&self, kind: &str, event: &Event, host: &dyn Host) -> Vec<&Rule> {
        let Event { character_id, user_id, conversation_id, .. } = event;
        let name = host.unique_name(character_id).filter(|name| name != character_id);
        let ids = [
            (Attribute::Character, character_id.as_str()),
            (Attribute::User, user_id),
            (Attribute::Conversation, conversation_id),
        ];
        let ids = ids.into_iter().chain(name.map(|name| (Attribute::Character, name)));
        let scopes: Vec<_> = ids.map(|(attribute, id)| Some(hash(attribute, id))).chain([None]).collect();
        let lists = self.buckets_for(kind).flat_map(|bucket| scopes.iter().filter_map(|it| bucket.by_scope.get(it)));
        let rules = lists.flat_map(|list| list.iter().map(Arc::as_ref));
        rules.filter(|rule| rule.covers(host, character_id, user_id, conversation_id)).collect()
    }

    /// Whether a hook that listens to this event asks for its turn count.
    pub(super) fn counts_turns(&self, event: &str) -> bool {
        self.buckets_for(event).any(|bucket| bucket.counting > 0)
    }

    /// The number of enabled hooks, by pattern.
    pub fn patterns(&self) -> std::collections::BTreeMap<String, u64> {
        let maps = self.buckets.iter().zip(["", "*"]);
        maps.flat_map(|(buckets, star)| {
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
