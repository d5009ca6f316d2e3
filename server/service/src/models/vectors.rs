//! The embeddings that Cuecard itself asks for. No fallback is tried, since another model's vectors do not compare.

use super::usage::{self, Tokens, estimate_tokens};
use super::{choice, provider};
use crate::error::Result;
use crate::library::Library;
use crate::model_error::ModelError;
use crate::service::Service;
use cuecard::api::{Model, Who};
use cuecard::{prompt::recall::Vector, say};
use cuecard_store::digest;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::Instrument;

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<f32>,
}

pub fn embedding_model(library: &Library) -> Option<Model> {
    let id = Some(&library.settings.embedding_model_id).filter(|id| !id.is_empty())?;
    choice::find(library, id).ok()
}

/// Returns a short digest of the embedding model, which is stored with each memory's vector. Empty if no such model is
/// set.
pub fn vector_model(library: &Library) -> String {
    let name = |model: Model| digest(&[&model.url, &model.model]).chars().take(12).collect();
    embedding_model(library).map(name).unwrap_or_default()
}

/// Returns a vector for each text, in their order. It is `None` where the model's numbers have no direction, as when
/// all are zero.
pub async fn vectors(service: &Service, model: &Model, texts: &[String], about: &Who) -> Result<Vec<Option<Vector>>> {
    usage::check_limit(service, model).await?;
    let body = json!({"model": model.model, "input": texts}).to_string().into_bytes();
    let asking = async { provider::send(&service.clients, model, "embeddings", Some(body)).await?.bytes().await };
    let body = asking.instrument(tracing::info_span!("model_call", id = model.id, model = model.model)).await?;
    let answer = Answer::read(&body, texts.len())?;

    let estimated = Tokens::estimated(texts.iter().map(|text| estimate_tokens(text)).sum(), 0);
    let tokens = Tokens::reported(&answer.usage).unwrap_or(estimated);
    usage::save(service, vec![usage::record(model, tokens, about, "")]).await;
    Ok(answer.into_vectors())
}

impl Answer {
    fn read(body: &[u8], expected_count: usize) -> Result<Self, ModelError> {
        let answer = serde_json::from_slice::<Self>(body).ok().filter(|answer| answer.data.len() == expected_count);
        answer.ok_or_else(|| {
            ModelError::Garbled(say!("it did not answer one embedding for each text", "它没有为每段文字返回一个向量"))
        })
    }

    fn into_vectors(mut self) -> Vec<Option<Vector>> {
        self.data.sort_by_key(|item| item.index);
        self.data.iter().map(|item| Vector::new(&item.embedding)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged};

    #[test]
    fn a_damaged_answer_is_an_error_or_has_a_place_for_each_text() {
        let answer = json!({"data": [{"index": 1, "embedding": [0.5, -1, 2]}, {"index": 0, "embedding": [0, 0, 3]}],
            "model": "small", "usage": {"prompt_tokens": 9}});
        check_parser(500, damaged(answer), |answer| {
            let Ok(answer) = Answer::read(answer.to_string().as_bytes(), 2) else { return false };
            assert_eq!(answer.into_vectors().len(), 2);
            true
        });
    }
}
