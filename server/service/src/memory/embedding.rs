//! Gives every memory a vector from the embedding model, old ones too, and again when that model is changed.

use crate::error::{Error, Result};
use crate::model_error::ModelError;
use crate::models;
use crate::service::Service;
use cuecard::api::{Model, Who};
use cuecard::prompt::recall::{Vector, searched_text};
use cuecard::text::clip;
use cuecard_store::Commit;
use cuecard_store::tables::memories::{self, Embedding};
use std::time::Duration;

const AT_ONCE: u32 = 32;
/// Many models take no more than 512 tokens.
const MAX_TEXT: usize = 500;
/// How long a model that has failed is left alone.
const PAUSE: Duration = Duration::from_secs(3);

/// Embeds one batch of memories, and returns whether there may be more. Without an embedding model it reads nothing.
pub async fn catch_up(service: &Service) -> Result<bool> {
    let library = service.library();
    let Some(model) = models::embedding_model(&library) else { return Ok(false) };
    let vector_model = models::vector_model(&library);
    let found = service.store.read(memories::without_embedding(&vector_model, AT_ONCE)).await?;
    if found.is_empty() {
        return Ok(false);
    }
    let texts: Vec<String> = found.iter().map(|found| clip(&searched_text(&found.memory), MAX_TEXT)).collect();
    let Some(answer) = service.stopping.run_until_cancelled(embed(service, &model, &texts)).await else {
        return Ok(false);
    };
    if answer.is_err() {
        service.stopping.run_until_cancelled(tokio::time::sleep(PAUSE)).await;
    }
    let embeddings = answer?.into_iter().map(|vector| Embedding { model: vector_model.clone(), vector });
    let writes = found.iter().zip(embeddings).map(|(found, embedding)| memories::set_embedding(found, &embedding));
    let changed = service.write(writes.collect::<Commit>()).await?;
    Ok(changed.contains(&1))
}

/// A batch that the model refuses is sent text by text, so that one bad text costs no other its vector.
async fn embed(service: &Service, model: &Model, texts: &[String]) -> Result<Vec<Option<Vector>>> {
    let nobody = &Who::default();
    match models::vectors(service, model, texts, nobody).await {
        Err(error) if refuses_input(&error) => {}
        answer => return answer,
    }
    // If the model refuses even this word, the fault is not in the texts, and they are all tried again later.
    let probe = ["hello".into()];
    models::vectors(service, model, &probe, nobody).await?;
    let mut vectors = Vec::new();
    for text in texts {
        match models::vectors(service, model, std::slice::from_ref(text), nobody).await {
            Err(error) if refuses_input(&error) => {
                models::vectors(service, model, &probe, nobody).await?;
                vectors.push(None);
            }
            answer => vectors.extend(answer?),
        }
    }
    Ok(vectors)
}

/// Some local servers answer 500 to a text that is too long.
fn refuses_input(error: &Error) -> bool {
    matches!(error, Error::Model(ModelError::Rejected(rejection)) if matches!(rejection.status.as_u16(), 400 | 413 | 422 | 500))
}
