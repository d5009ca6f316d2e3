//! Reads one of Cuecard's own exports, of any version.

use super::format1;
use super::lists::{Lists, Shape, damaged};
use crate::error::Result;
use crate::library::{Credential, Secret};
use crate::transfer::portable::unpack;
use crate::transfer::terms::{FORMAT, VERSION};
use crate::{client, connectors, json, models, settings};
use cuecard::api::{Connector, Model};
use cuecard::model::Object;
use cuecard::{Problem, lenient, say, validate};
use cuecard_store::transfer::{LISTS, format1::TABLES};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::io::Read;

const DOCUMENTS: [&str; 9] =
    ["hooks", "characters", "world_books", "workflows", "groups", "models", "connectors", "secrets", "keys"];

pub struct ExportFile {
    lists: Lists,
    version: f64,
}

/// The parts of an export that say how the server is set up.
#[derive(Default)]
pub struct Setup {
    pub settings: Object,
    pub models: Vec<Model>,
    pub connectors: Vec<Connector>,
    pub secrets: Vec<Secret>,
    pub keys: Vec<Credential>,
}

fn shape_of(pointer: &str) -> Option<Shape> {
    let is_table = |name: &str| TABLES.iter().any(|table| table.name == name);
    match pointer.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["format" | "version" | "settings"] => Some(Shape::Value),
        // The demo has events to try, which only the admin reads.
        ["samples"] => Some(Shape::Value),
        [name] if DOCUMENTS.contains(&name) || LISTS.iter().any(|list| list.name == name) => Some(Shape::List),
        ["tables"] => Some(Shape::Object),
        ["tables", name] if is_table(name) => Some(Shape::Object),
        ["tables", _, "columns"] => Some(Shape::Value),
        ["tables", _, "rows"] => Some(Shape::List),
        _ => None,
    }
}

impl ExportFile {
    /// Returns `None` unless the readable part of the file says that it is an export.
    pub fn read(file: impl Read) -> Result<Option<Self>> {
        let mut lists = Lists::default();
        let outcome = lists.split(file, shape_of);
        if lists.value("/format") != FORMAT {
            return Ok(None);
        }
        let version = lenient::number(lists.value("/version")).unwrap_or(1.0);
        if version > VERSION.into() {
            let message = say!(
                "this export has format version {version}, from a newer Cuecard",
                "该导出文件的格式版本为 {version}，来自更新的 Cuecard"
            );
            return Err(Problem::new("/version", "newer_format", message).into());
        }
        outcome.map(|()| Some(Self { lists, version }))
    }

    /// The items of the list with this name, each with its JSON pointer.
    pub fn items(&mut self, name: &str) -> Result<impl Iterator<Item = Result<(String, Value)>> + Send + use<'_>> {
        let is_packed = self.version >= 2.0;
        let unpacked = move |(path, mut item): (String, Value)| {
            if is_packed {
                unpack(&mut item);
            }
            (path, item)
        };
        Ok(self.lists.items(format!("/{name}"))?.map(move |item| item.map(unpacked)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.lists.has(&format!("/{name}"))
    }

    /// Reads every list but those of hooks, characters, books, workflows and groups, which `Bundle` checks. A damaged
    /// file is so refused before any of it is stored.
    pub fn check(&mut self, warnings: &mut Vec<Problem>) -> Result<Setup> {
        if self.version < 2.0 {
            format1::adopt_kept(&mut self.lists)?;
        }
        format1::convert(&mut self.lists)?;
        for list in LISTS {
            for item in self.items(list.name)? {
                let (path, item) = item?;
                list.read(item).map_err(|cause| damaged(&path, cause))?;
            }
        }
        warnings.extend(self.lists.unknown.iter().map(|path| {
            Problem::new(
                path,
                "unknown_key",
                say!("an export has no such part, so it was left out", "导出文件中没有这一项，已忽略"),
            )
        }));
        let stored = self.lists.value("/settings");
        if !stored.is_object() && !stored.is_null() {
            return Err(damaged("/settings", "expected an object").into());
        }
        let settings =
            settings::changes(json::object(stored.clone()).into()).map_err(|problem| problem.under("/settings"))?;
        let models: Vec<Model> = self.typed("models")?;
        for (index, model) in models.iter().enumerate() {
            check_model(model).map_err(|problem| problem.under(&format!("/models/{index}")))?;
        }
        let mut connectors: Vec<Connector> = self.typed("connectors")?;
        for (index, connector) in connectors.iter_mut().enumerate() {
            connectors::check(connector).map_err(|problem| problem.under(&format!("/connectors/{index}")))?;
        }
        Ok(Setup { settings, models, connectors, secrets: self.typed("secrets")?, keys: self.typed("keys")? })
    }

    fn typed<T: DeserializeOwned>(&mut self, name: &str) -> Result<Vec<T>> {
        let read = |item: Result<(String, Value)>| {
            let (path, item) = item?;
            Ok(serde_json::from_value(item).map_err(|cause| damaged(&path, cause))?)
        };
        self.items(name)?.map(read).collect()
    }
}

/// Checks a model's id and URL. The model `default` has its URL in the settings instead.
fn check_model(model: &Model) -> Result<(), Problem> {
    validate::stored_id(&model.id)?;
    if model.id != models::DEFAULT {
        client::base_url(&model.url).map_err(|problem| problem.under("/url"))?;
    }
    Ok(())
}
