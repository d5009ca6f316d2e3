//! Export: everything, in the form that import reads back.

pub mod nekobot;

use crate::store::tables::{Dump, TABLES};
use crate::store::{Credential, Overrides, Secret};
use crate::{json, prelude::*};
use std::collections::BTreeMap;

pub const FORMAT: &str = "cuecard";
pub const VERSION: u32 = 1;

#[derive(Serialize)]
struct Export {
    format: &'static str,
    version: u32,
    hooks: Vec<Hook>,
    characters: Vec<Character>,
    world_books: Vec<WorldBook>,
    workflows: Vec<Workflow>,
    groups: Vec<Group>,
    #[serde(flatten)]
    private: Option<Private>,
    tables: BTreeMap<&'static str, Dump>,
}

#[derive(Serialize)]
struct Private {
    secrets: Vec<Secret>,
    keys: Vec<Credential>,
    settings: Option<Overrides>,
}

/// The data of one moment. Only `with_secrets` does it hold webhook secrets, keys and settings.
pub fn whole(tx: &Tx, with_secrets: bool) -> Result<String> {
    tx.db.snapshot(|| {
        let library = tx.library().caught_up(tx.db)?;
        Ok(json::text(&Export {
            format: FORMAT,
            version: VERSION,
            hooks: library.hooks(),
            characters: library.characters.all(),
            world_books: library.books.all(),
            workflows: library.workflows.all(),
            groups: library.groups.all(),
            private: with_secrets.then(|| Private {
                secrets: library.secrets.all(),
                keys: library.keys.all(),
                settings: library.overrides.all().pop(),
            }),
            tables: TABLES.iter().map(|table| Ok((table.name, tx.dump(table)?))).collect::<Result<_>>()?,
        }))
    })
}
