//! Adding, changing and removing models. A key is never shown, and never follows a URL to another host.

use super::choice::{DEFAULT, default_model, find};
use crate::editing::{Edit, retry};
use crate::error::{Error, Result};
use crate::library::Library;
use crate::service::Service;
use crate::{client, json, settings};
use cuecard::api::{Model, ModelAnswer, ModelList, SaveQuery};
use cuecard::{Problem, lenient, make, say, validate};
use serde_json::{Value, json};

const MAX_PRICE: f64 = 1e9;

/// `default` comes first, if it has a URL.
pub fn list(library: &Library) -> ModelList {
    let named = library.models.all().into_iter().filter(|model| model.id != DEFAULT);
    let models: Vec<Model> = find(library, DEFAULT).ok().into_iter().chain(named).map(without_key).collect();
    make!(ModelList { total: models.len() as u64, models })
}

pub async fn fetch(service: &Service, id: &str) -> Result<ModelAnswer> {
    let mut library = service.library();
    if stored(&library, id).is_err() {
        // Another node may have made it a moment ago.
        library = service.refresh().await?;
    }
    let model = stored(&library, id)?;
    Ok(make!(ModelAnswer {
        warnings: missing_fallback(&library, &model).into_iter().collect(),
        model: without_key(model)
    }))
}

pub async fn create(service: &Service, body: &Value, query: &SaveQuery) -> Result<ModelAnswer> {
    retry(|| async {
        let edit = Edit::begin(service).await?;
        let model = read(body.clone())?;
        if find(&edit.library, &model.id).is_ok() {
            return Err(Error::taken(&model.id));
        }
        save(edit, model, body, query, Vec::new()).await
    })
    .await
}

pub async fn update(service: &Service, id: &str, body: &Value, query: &SaveQuery) -> Result<ModelAnswer> {
    retry(|| async {
        let edit = Edit::begin(service).await?;
        let old = stored(&edit.library, id)?;
        let kept = if query.replace { json!({"id": id}) } else { json!(without_key(old.clone())) };
        let mut model = read(validate::merged(&kept, body.clone())?)?;
        let mut warnings = Vec::new();
        // The key reads as empty, so sending that back must not remove it.
        if model.key.is_empty() && !removes_key(body) && !old.key.is_empty() {
            if client::same_origin(&old.url, &model.url) {
                model.key = old.key;
            } else if !old.url.is_empty() {
                let message =
                    say!("the key was for another host, and has been removed", "原密钥属于另一个主机，已被清除");
                warnings.push(Problem::new("/key", "key_removed", message));
            }
        }
        save(edit, model, body, query, warnings).await
    })
    .await
}

/// Removes a model, and answers it with its key. The settings behind `default` return to their start-up values.
pub(crate) fn take_out(edit: &mut Edit, id: &str) -> Result<Model> {
    let mut model = stored(&edit.library, id)?;
    edit.remove::<Model>(id);
    if id == DEFAULT {
        let cleared = json!({"llm_url": null, "llm_model": null, "llm_key": null, "llm_timeout_s": null});
        settings::change_in(edit, json::object(cleared));
        // A key from the environment must not reach the database.
        if model.key == edit.library.settings.llm_key {
            model.key.clear();
        }
    }
    Ok(model)
}

/// Reverses [`take_out`].
pub(crate) fn put_back(edit: &mut Edit, model: Model) -> Result<()> {
    let was_set_here = edit.library.overrides.iter().any(|stored| stored.0.contains_key("llm_url"));
    if edit.library.models.get(&model.id).is_some() || model.id == DEFAULT && was_set_here {
        return Err(Error::taken(&model.id));
    }
    if model.id == DEFAULT {
        let body = json!({"key": model.key});
        put_default(edit, model, &body);
    } else {
        edit.put(&model);
    }
    Ok(())
}

/// `default` is there even while it has no URL.
fn stored(library: &Library, id: &str) -> Result<Model> {
    if id == DEFAULT {
        return Ok(default_model(library));
    }
    library.models.get(id).map(|model| Model::clone(model)).ok_or_else(|| Error::NotFound("Model", "模型"))
}

async fn save(
    mut edit: Edit<'_>,
    model: Model,
    body: &Value,
    query: &SaveQuery,
    mut warnings: Vec<Problem>,
) -> Result<ModelAnswer> {
    warnings.extend(json::unknown_keys(body, &model));
    warnings.extend(missing_fallback(&edit.library, &model));
    if query.strict && !warnings.is_empty() {
        return Err(Error::Invalid(warnings.into()));
    }
    let id = model.id.clone();
    if id == DEFAULT {
        put_default(&mut edit, model, body);
    } else {
        edit.put(&model);
    }
    let model = without_key(stored(&edit.library, &id)?);
    edit.commit().await?;
    Ok(make!(ModelAnswer { model, warnings }))
}

/// Stores only the settings that differ, so that the others go on following the environment.
fn put_default(edit: &mut Edit, mut model: Model, body: &Value) {
    let old = default_model(&edit.library);
    let has_new_key = lenient::text(&body["key"]).is_some_and(|key| !key.trim().is_empty());
    let given = |text: &str| json!(Some(text).filter(|text| !text.is_empty()));
    let settings = [
        ("llm_url", given(&model.url), model.url != old.url),
        ("llm_model", given(&model.model), model.model != old.model),
        ("llm_key", given(&model.key), has_new_key || removes_key(body)),
        ("llm_timeout_s", json!(model.timeout_s), model.timeout_s != old.timeout_s),
    ];
    let changed = settings.into_iter().filter(|(.., differs)| *differs);
    settings::change_in(edit, changed.map(|(name, value, _)| (name.into(), value)).collect());
    (model.url, model.model, model.key) = Default::default();
    edit.put(&model);
}

fn read(json: Value) -> Result<Model, Problem> {
    let mut model: Model = lenient::read(json)?;
    for text in [&mut model.id, &mut model.url, &mut model.key, &mut model.model, &mut model.fallback_id] {
        *text = text.trim().into();
    }
    model.has_key = false;
    for (path, text) in [("/id", &model.id), ("/url", &model.url)] {
        if text.is_empty() {
            return Err(Problem::new(path, "required", say!("this is required", "这一项必须填写")));
        }
    }
    validate::stored_id(&model.id)?;
    client::base_url(&model.url).map_err(|problem| problem.under("/url"))?;
    if model.key.contains(char::is_control) {
        return Err(Problem::new("/key", "bad_key", say!("a key must be one line", "密钥只能有一行")));
    }
    if model.fallback_id == model.id {
        let message = say!("a model cannot be its own fallback", "模型不能做自己的备用模型");
        return Err(Problem::new("/fallback_id", "own_fallback", message));
    }
    within("/timeout_s", model.timeout_s, 0.1, 3600.0)?;
    within("/price_in", model.price_in, 0.0, MAX_PRICE)?;
    within("/price_out", model.price_out, 0.0, MAX_PRICE)?;
    within("/price_cached", model.price_cached.unwrap_or(0.0), 0.0, MAX_PRICE)?;
    Ok(model)
}

fn within(path: &str, value: f64, least: f64, most: f64) -> Result<(), Problem> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Problem::new(path, "out_of_range", say!("must be from {least} to {most}", "应在 {least} 到 {most} 之间")))
}

fn missing_fallback(library: &Library, model: &Model) -> Option<Problem> {
    let id = &model.fallback_id;
    (!id.is_empty() && find(library, id).is_err()).then(|| {
        let message =
            say!("there is no model \"{id}\", so no fallback is tried", "找不到模型“{id}”，因此不会尝试备用模型");
        Problem::new("/fallback_id", "missing_model", message)
    })
}

fn removes_key(body: &Value) -> bool {
    body.get("key").is_some_and(Value::is_null)
}

fn without_key(mut model: Model) -> Model {
    model.has_key = !std::mem::take(&mut model.key).is_empty();
    model
}
