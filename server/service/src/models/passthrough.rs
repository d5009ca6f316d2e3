//! The calls that the gateway passes to a provider with no turn around them: embeddings, and the list of models.

use super::answer::{Completion, no_reply};
use super::choice::{self, DEFAULT, Preference};
use super::provider;
use super::usage::{self, Tokens, estimate_tokens};
use crate::caller::Caller;
use crate::error::Result;
use crate::model_error::ModelError;
use crate::raw_json::{self, Fields};
use crate::{json, service::Service};
use bytes::Bytes;
use cuecard::{api::Who, make};
use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::Duration;
use tracing::Instrument;

/// Clients list the models to check their connection, so a slow provider must not make that fail.
const LISTING_DEADLINE: Duration = Duration::from_secs(3);

/// The provider's answer, as it came.
pub struct Embeddings {
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Asks the embedding model or, if none is set, the one that the client names. No fallback is tried, since another
/// model's vectors do not compare with this one's.
pub async fn embed(service: &Service, caller: &Caller, body: &[u8]) -> Result<Embeddings> {
    let text = json::readable(body)?;
    let mut fields = Fields::of_body(&text)?;
    let name = fields.get("model").and_then(raw_json::text).unwrap_or_default();
    let library = service.library();
    let preference = Preference { model_id: &library.settings.embedding_model_id, name: &name };
    let model = choice::first_choice(&library, preference)?;
    fields.remove("cuecard");
    fields.set("model", &model.model);
    usage::check_limit(service, &model).await?;

    let asking = async {
        let body = json::text(&fields).into_bytes();
        let mut answer = provider::send(&service.clients, &model, "embeddings", Some(body)).await?;
        let embeddings = Embeddings { headers: answer.headers(), body: answer.bytes().await? };
        Ok::<_, ModelError>((reported_tokens(&embeddings.body)?, embeddings))
    };
    let span = tracing::info_span!("model_call", id = model.id, model = model.model);
    let (reported, embeddings) = asking.instrument(span).await?;

    let estimated = Tokens::estimated(fields.get("input").map_or(0, |input| estimate_tokens(input.get())), 0);
    let about = caller
        .key
        .as_ref()
        .map(|key| make!(Who { character_id: key.character_id.clone(), user_id: key.user_id.clone() }));
    let record = usage::record(&model, reported.unwrap_or(estimated), &about.unwrap_or_default(), "");
    usage::save(service, vec![record]).await;
    Ok(embeddings)
}

/// Reads the usage without parsing the vectors. An answer that has no vectors is read for its error.
fn reported_tokens(body: &[u8]) -> Result<Option<Tokens>, ModelError> {
    let fields = serde_json::from_slice::<Fields>(body).ok().filter(|fields| fields.get("data").is_some());
    let fields = fields.ok_or_else(|| Completion::parse(body).err().unwrap_or_else(|| no_reply(body)))?;
    Ok(fields.get("usage").and_then(raw_json::read).as_ref().and_then(Tokens::reported))
}

/// The models that the provider of `default` lists, or none if it does not answer.
pub async fn listed_by_provider(service: &Service) -> Vec<Value> {
    let listing = async {
        let model = choice::find(&service.library(), DEFAULT).ok()?;
        let mut answer = provider::send(&service.clients, &model, "models", None).await.ok()?;
        let mut list = json::parse(&answer.bytes().await.ok()?).ok()?;
        list.get_mut("data")?.as_array_mut().map(std::mem::take)
    };
    let mut models = tokio::time::timeout(LISTING_DEADLINE, listing).await.ok().flatten().unwrap_or_default();
    models.retain(|model| model["id"].is_string());
    models
}
