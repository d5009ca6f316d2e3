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

/// Stands for the embedding model in the memories that it has been asked about. Empty if there is none.
pub fn vector_model(library: &Library) -> String {
    let name = |model: Model| digest(&[&model.url, &model.model]).chars().take(12).collect();
    embedding_model(library).map(name).unwrap_or_default()
}

/// One for each text, in their order. Nothing where the model's numbers point nowhere.
pub async fn vectors(service: &Service, model: &Model, texts: &[String], about: &Who) -> Result<Vec<Option<Vector>>> {
    usage::check_limit(service, model).await?;
    let body = json!({"model": model.model, "input": texts}).to_string().into_bytes();
    let asking = async { provider::send(&service.clients, model, "embeddings", Some(body)).await?.bytes().await };
    let body = asking.instrument(tracing::info_span!("model_call", id = model.id, model = model.model)).await?;
    let answer = serde_json::from_slice::<Answer>(&body).ok().filter(|answer| answer.data.len() == texts.len());
    let garbled =
        || ModelError::Garbled(say!("it did not answer one embedding for each text", "它没有为每段文字返回一个向量"));
    let Answer { mut data, usage: reported } = answer.ok_or_else(garbled)?;

    let estimated = Tokens::estimated(texts.iter().map(|text| estimate_tokens(text)).sum(), 0);
    usage::save(service, vec![usage::record(model, Tokens::reported(&reported).unwrap_or(estimated), about, "")]).await;
    data.sort_by_key(|item| item.index);
    Ok(data.iter().map(|item| Vector::new(&item.embedding)).collect())
}
