//! Picks the memories that bear on a message. `cuecard::prompt::recall` ranks them; this module brings it what it
//! needs.

use crate::error::Result;
use crate::memory_cache::{Entry, UserMemories};
use crate::models;
use crate::service::Service;
use chrono::TimeDelta;
use cuecard::api::{ChatMessage, Who};
use cuecard::engine::clock;
use cuecard::model::Memory;
use cuecard::prompt::recall::{self, Candidate, Query, Ranked, Vector};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// How long a turn waits for its message's embedding.
const EMBEDDING_DEADLINE: Duration = Duration::from_millis(1500);
/// How long turns go by words alone after one has waited in vain.
const EMBEDDING_PAUSE: TimeDelta = TimeDelta::seconds(5);

pub async fn remembered(service: &Service, who: &Who) -> Result<Arc<UserMemories>> {
    service.memories.get(&service.store, who, &models::vector_model(&service.library())).await
}

/// Returns the embedding of a message and the lines before it. It is `None` if the embedding model is slow or down, or
/// if no memory has a vector to compare with.
pub async fn query_vector(
    service: &Service,
    who: &Who,
    remembered: &UserMemories,
    message: &str,
    history: &[ChatMessage],
) -> Option<Vector> {
    let (texts, weights): (Vec<String>, Vec<f32>) = Query::texts_to_embed(message, history).into_iter().unzip();
    let is_paused = clock::now().timestamp() < service.embedding_resumes.load(Ordering::Relaxed);
    if is_paused || texts.is_empty() || !remembered.has_vectors() {
        return None;
    }
    let model = models::embedding_model(&service.library())?;
    let Ok(answer) = tokio::time::timeout(EMBEDDING_DEADLINE, models::vectors(service, &model, &texts, who)).await
    else {
        service.embedding_resumes.store((clock::now() + EMBEDDING_PAUSE).timestamp(), Ordering::Relaxed);
        tracing::warn!(id = model.id, "the embedding model is slow, so recall goes by words alone");
        return None;
    };
    let vectors = answer.inspect_err(|error| tracing::debug!("recall goes by words alone: {error}")).ok()?;
    let weighted = vectors.into_iter().zip(weights).filter_map(|(vector, weight)| Some((vector?, weight)));
    Vector::blend(&weighted.collect::<Vec<_>>())
}

/// Chooses the memories for a prompt, oldest first.
pub fn choose(query: &Query, standing: &[&Entry]) -> Vec<Memory> {
    scored(recall::choose(query, &candidates(standing), clock::now()), standing)
}

/// Returns the memories that match best, the best first.
pub fn rank(query: &Query, standing: &[&Entry], limit: usize) -> Vec<Memory> {
    scored(recall::rank(query, &candidates(standing), clock::now(), limit), standing)
}

fn candidates<'a>(standing: &[&'a Entry]) -> Vec<&'a Candidate> {
    standing.iter().map(|entry| entry.candidate.as_ref()).collect()
}

fn scored(ranked: Vec<Ranked>, standing: &[&Entry]) -> Vec<Memory> {
    let memory = |Ranked { place, score }| {
        let mut memory = standing[place].version.memory.clone();
        memory.score = Some((score * 1e4).round() / 1e4);
        memory
    };
    ranked.into_iter().map(memory).collect()
}
