//! Which model answers a call, and which are its fallbacks.

use crate::error::Result;
use crate::library::Library;
use crate::model_error::ModelError;
use cuecard::api::Model;
use std::time::Duration;

/// The id of the model that the `llm_*` settings describe.
pub const DEFAULT: &str = "default";

/// What the owner and the client have asked for.
#[derive(Clone, Copy, Default)]
pub struct Preference<'a> {
    /// The owner's choice, such as a character's `model_id`. It wins.
    pub model_id: &'a str,
    /// What a client sent as `model`: a stored model's id, or the provider's name for one.
    pub name: &'a str,
}

/// Returns the model `default`. Its fallback, prices and limit are stored like any model's, and the rest comes from the
/// settings.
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
pub fn first_choice(library: &Library, preference: Preference) -> Result<Model, ModelError> {
    let names_a_model = preference.name != DEFAULT && library.models.get(preference.name).is_some();
    let id = if preference.model_id.is_empty() && names_a_model { preference.name } else { preference.model_id };
    let mut model = find(library, id)?;
    if !preference.name.is_empty() && (id.is_empty() || model.model.is_empty()) {
        model.model = preference.name.into();
    }
    Ok(model)
}

/// The models to try, in order. The list ends at a fallback that is missing or is already in it.
pub fn route(library: &Library, preference: Preference) -> Result<Vec<Model>, ModelError> {
    let mut route = vec![first_choice(library, preference)?];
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
    Ok(silence_limit(&find(library, model_id)?))
}

pub fn silence_limit(model: &Model) -> Duration {
    Duration::try_from_secs_f64(model.timeout_s).unwrap_or_default()
}
