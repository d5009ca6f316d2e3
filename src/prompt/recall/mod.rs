//! Ranks memories by how much they bear on a message: by their words (BM25) and, where there are embeddings, by their
//! meaning. Importance and age decide between those that bear on it about equally.

mod terms;
mod vector;

pub use vector::Vector;

use crate::api::ChatMessage;
use crate::model::{Memory, Time};
use crate::text::clip;
use foldhash::HashMap;
use terms::Term;

/// How many memories a prompt holds.
pub const PLACES: usize = 8;
/// However many memories are pinned, this many others are recalled beside them.
const UNPINNED_PLACES: usize = 4;
/// How many of the lines before a message join the query.
pub const EARLIER_LINES: usize = 6;
const EARLIER_WEIGHT: f64 = 0.5;
const COMMON_WEIGHT: f64 = 0.3;
/// How many characters are read of a message or a memory, and of an earlier line.
const MAX_TEXT: usize = 2000;
const MAX_EARLIER_TEXT: usize = 500;

/// BM25's usual constants: how soon repeats of a term stop counting, and how much a long text is held back.
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// About what one rare word scores. A best match that is weaker than this does not count as a full one.
const CLEAR_MATCH: f64 = 2.0;
const MEANING_SHARE: f64 = 0.6;
const IMPORTANCE_SHARE: f64 = 0.05;
const FRESHNESS_SHARE: f64 = 0.01;
const HALF_FRESH_DAYS: f64 = 30.0;

/// A memory as recall sees it.
#[derive(Debug)]
pub struct Candidate {
    terms: Box<[Term]>,
    vector: Option<Vector>,
    importance: f64,
    learned_at: Time,
    pinned: bool,
}

impl Candidate {
    pub fn new(memory: &Memory, vector: Option<Vector>) -> Self {
        Self {
            terms: terms::of(&searched_text(memory), MAX_TEXT).into(),
            vector,
            importance: memory.importance.clamp(0.0, 1.0),
            learned_at: memory.created_at,
            pinned: memory.pinned,
        }
    }

    pub fn has_vector(&self) -> bool {
        self.vector.is_some()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.terms) + self.vector.as_ref().map_or(0, Vector::dimensions)
    }
}

/// The text that recall searches: the content, and the title and summary where they add something.
pub fn searched_text(memory: &Memory) -> String {
    let is_news = |text: &&String| !memory.content.contains(text.trim_end_matches('…'));
    let headings = [&memory.title, &memory.summary].into_iter().filter(is_news).map(|text| clip(text, 200));
    headings.chain([clip(&memory.content, MAX_TEXT)]).collect::<Vec<_>>().join("\n")
}

/// What recall looks for: weighted terms and, if there is one, an embedding.
#[derive(Default)]
pub struct Query {
    weights: HashMap<Term, f64>,
    /// The blend of the embeddings of [`Self::texts_to_embed`].
    pub vector: Option<Vector>,
}

impl Query {
    /// `history` is oldest first.
    pub fn new(message: &str, history: &[ChatMessage]) -> Self {
        let mut query = Self::default();
        for line in history.iter().rev().take(EARLIER_LINES) {
            query.add(&line.content, MAX_EARLIER_TEXT, EARLIER_WEIGHT);
        }
        query.add(message, MAX_TEXT, 1.0);
        query
    }

    /// Makes the terms of a text's first `limit` characters count this much, whatever they counted before.
    pub fn add(&mut self, text: &str, limit: usize, weight: f64) {
        let weighed = |term: Term| (term, if term.is_common() { weight * COMMON_WEIGHT } else { weight });
        self.weights.extend(terms::of(text, limit).into_iter().map(weighed));
    }

    /// Adds a line from before the message. A term that is already in the query keeps its weight.
    pub fn add_earlier(&mut self, line: &str) {
        let counted = std::mem::take(&mut self.weights);
        self.add(line, MAX_EARLIER_TEXT, EARLIER_WEIGHT);
        self.weights.extend(counted);
    }

    /// The message and the user's latest lines, each with its weight. The character's lines add nothing but cost.
    pub fn texts_to_embed(message: &str, history: &[ChatMessage]) -> Vec<(String, f32)> {
        let earlier = history.iter().rev().take(EARLIER_LINES).filter(|line| line.role == "user");
        let earlier = earlier.map(|line| (line.content.as_str(), EARLIER_WEIGHT as f32));
        let texts = [(message, 1.0)].into_iter().chain(earlier).filter(|(text, _)| !text.trim().is_empty());
        texts.map(|(text, weight)| (clip(text, MAX_EARLIER_TEXT), weight)).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranked {
    /// The memory's position among the candidates.
    pub place: usize,
    /// From 0 to 1.
    pub score: f64,
}

/// The best `limit` of the candidates, best first. They are given newest first, and the newer wins a tie.
pub fn rank(query: &Query, candidates: &[&Candidate], now: Time, limit: usize) -> Vec<Ranked> {
    best(scores(query, candidates, now), limit)
}

/// What goes into a prompt: every pinned memory, and the best of the rest. Oldest first, as a story is told.
pub fn choose(query: &Query, candidates: &[&Candidate], now: Time) -> Vec<Ranked> {
    let (mut chosen, others): (Vec<_>, Vec<_>) =
        scores(query, candidates, now).into_iter().partition(|ranked| candidates[ranked.place].pinned);
    let room = PLACES.saturating_sub(chosen.len()).max(UNPINNED_PLACES);
    chosen.extend(best(others, room));
    chosen.sort_unstable_by_key(|ranked| std::cmp::Reverse(ranked.place));
    chosen
}

fn best(mut all: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let order = |one: &Ranked, other: &Ranked| other.score.total_cmp(&one.score).then(one.place.cmp(&other.place));
    if all.len() > limit {
        all.select_nth_unstable_by(limit, order);
        all.truncate(limit);
    }
    all.sort_unstable_by(order);
    all
}

fn scores(query: &Query, candidates: &[&Candidate], now: Time) -> Vec<Ranked> {
    let mut relevance = by_words(query, candidates);
    if let Some(meaning) = query.vector.as_ref().and_then(|vector| by_meaning(vector, candidates)) {
        for (words, meaning) in relevance.iter_mut().zip(meaning) {
            // A memory that has no vector yet is judged by its words alone.
            *words += MEANING_SHARE * (meaning.unwrap_or(*words) - *words);
        }
    }
    let ranked = |(place, (candidate, relevance)): (usize, (&&Candidate, f64))| {
        let days = (now.timestamp() - candidate.learned_at.timestamp()).max(0) as f64 / 86_400.0;
        let freshness = HALF_FRESH_DAYS / (HALF_FRESH_DAYS + days);
        let score = (1.0 - IMPORTANCE_SHARE - FRESHNESS_SHARE) * relevance
            + IMPORTANCE_SHARE * candidate.importance
            + FRESHNESS_SHARE * freshness;
        Ranked { place, score }
    };
    candidates.iter().zip(relevance).enumerate().map(ranked).collect()
}

/// Each candidate's BM25 score, as a share of the best.
fn by_words(query: &Query, candidates: &[&Candidate]) -> Vec<f64> {
    /// One of the query's terms, found in a candidate.
    struct Hit {
        place: usize,
        slot: usize,
        frequency: f64,
    }
    let slots: HashMap<Term, usize> = query.weights.keys().copied().zip(0..).collect();
    let count = candidates.len() as f64;
    let mean_length = candidates.iter().map(|candidate| candidate.terms.len()).sum::<usize>() as f64 / count;

    let (mut hits, mut holders) = (Vec::new(), vec![0.0; slots.len()]);
    for (place, candidate) in candidates.iter().enumerate() {
        let damping = K1 * (1.0 - B + B * candidate.terms.len() as f64 / mean_length);
        for repeats in candidate.terms.chunk_by(Term::eq) {
            if let Some(&slot) = slots.get(&repeats[0]) {
                let times = repeats.len() as f64;
                hits.push(Hit { place, slot, frequency: times * (K1 + 1.0) / (times + damping) });
                holders[slot] += 1.0;
            }
        }
    }

    let rarity = |holders: f64| ((count - holders + 0.5) / (holders + 0.5)).ln_1p();
    let worth: Vec<f64> = query.weights.values().zip(holders).map(|(weight, held)| weight * rarity(held)).collect();
    let mut scores = vec![0.0; candidates.len()];
    for hit in hits {
        scores[hit.place] += worth[hit.slot] * hit.frequency;
    }
    let top = scores.iter().copied().fold(CLEAR_MATCH, f64::max);
    scores.into_iter().map(|score| score / top).collect()
}

/// Each candidate's similarity, from 0 for the least alike to 1 for the most. `None` if all are equally alike.
fn by_meaning(query: &Vector, candidates: &[&Candidate]) -> Option<Vec<Option<f64>>> {
    let all: Vec<Option<f64>> = candidates.iter().map(|one| one.vector.as_ref()?.similarity(query)).collect();
    let known = || all.iter().flatten().copied();
    let (lowest, highest) = (known().reduce(f64::min)?, known().reduce(f64::max)?);
    let spread = |similarity: f64| (similarity - lowest) / (highest - lowest);
    (highest > lowest).then(|| all.iter().map(|similarity| similarity.map(spread)).collect())
}

#[cfg(test)]
mod tests;
