//! Stores memories so that each fact is there once.

use cuecard::api::Who;
use cuecard::model::{Memory, Time};
use cuecard::prompt::{facts, recall::searched_text};
use cuecard_store::tables::memories::{self, NewVersion, Rewind, Version};
use cuecard_store::{Commit, Query};

/// The memories that a piece of work writes. Only work that has some reads which of their facts are known.
#[derive(Default)]
pub(crate) struct Told {
    /// The turn or the upkeep with which they are taken back, if any.
    pub source: String,
    pub memories: Vec<Memory>,
    /// What the same commit takes back and puts back.
    pub rewind: Rewind,
}

impl Told {
    pub fn known(&self, who: &Who) -> impl Query<Output = Vec<Version>> + use<> {
        let facts: Vec<i64> = self.memories.iter().map(|memory| facts::key(&memory.content)).collect();
        memories::named(who, &[], &facts)
    }

    /// Answers the statements, and each different memory as it is then stored.
    pub fn store(&self, who: &Who, known: &[Version], now: Time) -> (Commit, Vec<Memory>) {
        let standing = self.rewind.standing(known, now);
        let (mut commit, mut stored) = (Commit::new(), Vec::new());
        for (fact, told) in self.by_fact() {
            match standing.iter().find(|version| version.fact == fact) {
                Some(known) => {
                    let memory = facts::retold(&known.memory, &told);
                    commit.extend(revise(who, known, &memory, &self.source));
                    stored.push(memory);
                }
                None => {
                    commit.push(NewVersion::of(&told, &self.source).add(who));
                    stored.push(told);
                }
            }
        }
        (commit, stored)
    }

    fn by_fact(&self) -> Vec<(i64, Memory)> {
        let mut different: Vec<(i64, Memory)> = Vec::new();
        for memory in &self.memories {
            let fact = facts::key(&memory.content);
            match different.iter_mut().find(|(earlier, _)| *earlier == fact) {
                Some((_, earlier)) => *earlier = facts::retold(earlier, memory),
                None => different.push((fact, memory.clone())),
            }
        }
        different
    }
}

/// Puts `memory` in the place of a stored one. With a source that is a new version, which can be taken back.
pub(crate) fn revise(who: &Who, old: &Version, memory: &Memory, source: &str) -> Commit {
    let mut new = NewVersion::of(memory, source);
    if searched_text(memory) == searched_text(&old.memory) {
        new.embedding = old.embedding.clone();
    }
    if source.is_empty() { new.settle(who, old.seq) } else { vec![new.add(who)] }
}
