//! Creating, reading and changing anything that is [`Stored`].

use super::edit::{Edit, retry};
use super::stored::{Stored, check};
use crate::error::{Error, Result};
use crate::library::Library;
use crate::service::Service;
use cuecard::api::{SaveQuery, Validation};
use cuecard::validate::{self, Checked};
use cuecard::{Problem, engine::clock, make, say};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Saved<T> {
    pub thing: T,
    pub warnings: Vec<Problem>,
}

pub(super) fn read<T: Stored>(service: &Service, library: &Library, json: &Value) -> Checked<T> {
    check(&service.registry, &|key| library.workflow(key).is_some(), T::read, json)
}

/// With the warnings that saving it now would give.
pub(super) fn with_warnings<T: Stored>(service: &Service, thing: T) -> Saved<T> {
    Saved { warnings: validate::<T>(service, &json!(thing)).warnings, thing }
}

/// Checks something as a save would.
pub fn validate<T: Stored>(service: &Service, json: &Value) -> Validation {
    let library = service.library();
    let Checked { value, problems, mut warnings } = read::<T>(service, &library, json);
    if let Some(thing) = value {
        warnings.extend(thing.review(&library));
        warnings.extend(namesake(&thing, &library));
    }
    make!(Validation { problems, warnings })
}

fn namesake<T: Stored>(thing: &T, library: &Library) -> Option<Problem> {
    let (en, zh) = (T::NOUN[0].to_lowercase(), T::NOUN[1]);
    let message = say!("another {en} has this name; rename one of the two", "另一个{zh}也叫这个名字，请给其中一个改名");
    thing.has_namesake(library).then(|| Problem::new("/name", "name_taken", message))
}

async fn save<T: Stored>(
    service: &Service,
    mut edit: Edit<'_>,
    json: &Value,
    old: Option<T>,
    strict: bool,
) -> Result<Saved<T>> {
    let (mut thing, mut warnings) = read::<T>(service, &edit.library, json).accept(strict)?;
    // The id stands in for the name of something new, but must not take the place of a name that it had.
    if old.is_some() && json["name"].as_str().is_some_and(|name| name.trim().is_empty()) {
        return Err(Problem::new("/name", "required", say!("name is required", "请填写名称")).into());
    }
    if old.is_none() {
        let (id, _) = thing.id_and_name();
        if id.is_empty() {
            *id = clock::new_id(T::PREFIX);
        } else if T::held(&edit.library, id).is_some() {
            return Err(Error::taken(id));
        }
    }
    let thing = thing.settle(&mut edit, old.as_ref())?;
    warnings.extend(thing.review(&edit.library));
    if strict && !warnings.is_empty() {
        return Err(Error::Invalid(warnings.into()));
    }
    // Two things may share a name, so this is no reason to refuse even a strict save.
    warnings.extend(namesake(&thing, &edit.library));
    let thing = thing.save(&mut edit).await?;
    edit.commit().await.map(|()| Saved { thing, warnings })
}

pub async fn create<T: Stored>(service: &Service, json: &Value, strict: bool) -> Result<Saved<T>> {
    retry(|| async { save(service, Edit::begin(service).await?, json, None, strict).await }).await
}

/// Saves what `change` makes of the stored thing, with no other save in between.
pub async fn update<T: Stored>(
    service: &Service,
    id: &str,
    strict: bool,
    change: impl Fn(&T) -> Result<Value> + Sync,
) -> Result<Saved<T>> {
    retry(|| async {
        let edit = Edit::begin(service).await?;
        let old = T::find(&edit.library, id)?;
        let json = change(&old)?;
        save(service, edit, &json, Some(old), strict).await
    })
    .await
}

/// The change that a `PUT` asks for.
pub fn edited(old: &impl Serialize, body: Value, query: &SaveQuery) -> Result<Value> {
    let merged = if query.replace {
        validate::merged(&json!({"id": json!(old)["id"]}), body)
    } else {
        validate::merged(old, body)
    };
    Ok(merged?)
}

pub async fn fetch<T: Stored>(service: &Service, id: &str) -> Result<Saved<T>> {
    Ok(with_warnings(service, T::find(&*service.refresh().await?, id)?))
}
