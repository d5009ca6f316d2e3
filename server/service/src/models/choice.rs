//! Which model answers a call, and which stand behind it.

use crate::error::Result;
use crate::library::Library;
use crate::model_error::ModelError;
use cuecard::api::Model;
use std::time::Duration;

/// The id of the model that the `llm_*` settings describe.
pub const DEFAULT: &str = "default";

/// What has a say in the choice.
#[derive(Clone, Copy, Default)]
pub struct Wish<'a> {
    /// The owner's choice, such as a character's `model_id`. It wins.
    pub model_id: &'a str,
    /// What a client sent as `model`: a stored model's id, or the provider's name for one.
    pub name: &'a str,
}

/// The model `default`. Its fallback, prices and limit are on the shelf, and the rest is in the settings.
pub fn default_model(library: &Library) -> Model {
    let mut model = library.models.get(DEFAULT).map(|stored| Model::clone(stored)).unwrap_or_default();
    let settings = &library.settings;
    model.id = DEFAULT.into();
    model.url.clone_from(&settings.llm_url);
    model.key.clone_from(&settings.llm_key);
    model.model.clone_from(&settings.llm_model);
    model.timeout_s = settings.llm_timeout_s;
    model
}

/// The model with its key. An empty id stands for `default`.
pub fn find(library: &Library, id: &str) -> Result<Model, ModelError> {
    if id.is_empty() || id == DEFAULT {
        return Some(default_model(library)).filter(|model| !model.url.is_empty()).ok_or(ModelError::NotConfigured);
    }
    library.models.get(id).map(|stored| Model::clone(stored)).ok_or_else(|| ModelError::Unknown(id.into()))
}

/// The model that is asked first, with the name to ask it by.
pub fn first_choice(library: &Library, wish: Wish) -> Result<Model, ModelError> {
    let names_a_model = wish.name != DEFAULT && library.models.get(wish.name).is_some();
    let id = if wish.model_id.is_empty() && names_a_model { wish.name } else { wish.model_id };
    let mut model = find(library, id)?;
    if !wish.name.is_empty() && (id.is_empty() || model.model.is_empty()) {
        model.model = wish.name.into();
    }
    Ok(model)
}

/// The models to try, in order. The list ends at a fallback that is missing or is already in it.
pub fn route(library: &Library, wish: Wish) -> Result<Vec<Model>, ModelError> {
    let mut route = vec![first_choice(library, wish)?];
    while let Some(last) = route.last().filter(|last| !last.fallback_id.is_empty()) {
        let Ok(mut next) = find(library, &last.fallback_id) else { break };
        if route.iter().any(|earlier| earlier.id == next.id) {
            break;
        }
        if next.model.is_empty() {
            next.model.clone_from(&last.model);
        }
        route.push(next);
    }
    Ok(route)
}

/// The model for Cuecard's own questions.
pub fn helper_id(library: &Library) -> &str {
    Some(library.settings.helper_model_id.as_str()).filter(|id| !id.is_empty()).unwrap_or(DEFAULT)
}

/// How long a model may stay silent.
pub fn timeout(library: &Library, model_id: &str) -> Result<Duration> {
    Ok(patience(&find(library, model_id)?))
}

pub fn patience(model: &Model) -> Duration {
    Duration::try_from_secs_f64(model.timeout_s).unwrap_or_default()
}
