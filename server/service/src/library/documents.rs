//! The kinds of document, and the shelf that holds those of one kind.

use cuecard::api::{Connector, DeletedThing, Key, Model, ThingKind};
use cuecard::model::{Character, Group, Object, Time, Workflow, WorldBook};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const HOOK: &str = "hook";

pub trait Document: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &str;

    fn id(&self) -> &str;
}

/// An access key, filed under the hash of its token.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credential {
    pub hash: String,
    pub key: Arc<Key>,
}

/// A browser's sign-in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub hash: String,
    pub expires: Time,
}

/// A webhook's secret. Hooks hold only its reference, so no answer can show it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub reference: String,
    pub secret: String,
}

/// Something that was deleted, and can be brought back. Its document also holds the thing itself, which stays in the
/// database until `trash` needs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Deleted {
    pub key: String,
    pub thing: DeletedThing,
    /// Where it stood in the order of creation.
    pub place: i64,
}

impl Deleted {
    pub fn key_of(kind: ThingKind, id: &str) -> String {
        format!("{}/{id}", document_kind(kind))
    }
}

/// The kind of the documents that hold such things.
pub fn document_kind(kind: ThingKind) -> &'static str {
    match kind {
        ThingKind::Hook => HOOK,
        ThingKind::Workflow => Workflow::KIND,
        ThingKind::Character => Character::KIND,
        ThingKind::WorldBook => WorldBook::KIND,
        ThingKind::Group => Group::KIND,
        ThingKind::Model => Model::KIND,
        ThingKind::Connector => Connector::KIND,
        ThingKind::Key => Credential::KIND,
        _ => Overrides::KIND,
    }
}

/// The settings that were set in the admin.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Overrides(pub Object);

impl Overrides {
    /// No setting, but the URL that the stored `llm_key` was entered for. The start-up URL can change without an edit.
    pub const KEY_URL: &str = "llm_key_url";
}

macro_rules! documents {
    ($($document:ident is $kind:literal by $id:ident;)*) => {
        $(impl Document for $document {
            const KIND: &str = $kind;

            fn id(&self) -> &str {
                &self.$id
            }
        })*
    };
}

documents! {
    Character is "character" by id;
    WorldBook is "world_book" by id;
    Workflow is "workflow" by id;
    Group is "group" by id;
    Model is "model" by id;
    Connector is "connector" by id;
    Credential is "key" by hash;
    Session is "session" by hash;
    Secret is "secret" by reference;
    Deleted is "deleted" by key;
}

impl Document for Overrides {
    const KIND: &str = "settings";

    fn id(&self) -> &str {
        "settings"
    }
}

/// Each document by its id, with its place in the order of creation.
#[derive(Clone)]
pub struct Shelf<T>(imbl::HashMap<String, (i64, Arc<T>)>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(imbl::HashMap::new())
    }
}

impl<T: Document> Shelf<T> {
    pub fn get(&self, id: &str) -> Option<&Arc<T>> {
        self.0.get(id).map(|(_, document)| document)
    }

    /// The oldest that passes a test.
    pub fn find(&self, wanted: impl Fn(&T) -> bool) -> Option<&Arc<T>> {
        let found = self.0.values().filter(|(_, document)| wanted(document));
        found.min_by_key(|(place, _)| place).map(|(_, document)| document)
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|(_, document)| document.as_ref())
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<T> {
        let mut all: Vec<_> = self.0.values().collect();
        all.sort_unstable_by_key(|(place, _)| place);
        all.into_iter().map(|(_, document)| T::clone(document)).collect()
    }

    pub(super) fn set(&mut self, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        match body {
            "" => self.0.remove(id),
            _ => {
                let place = self.0.get(id).map_or(place, |(first, _)| *first);
                self.0.insert(id.into(), (place, serde_json::from_str(body)?))
            }
        };
        Ok(())
    }
}
