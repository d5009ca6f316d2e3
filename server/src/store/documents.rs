//! Saving and deleting the things that the library holds.

use super::{Library, library::Shelf};
use crate::{json, prelude::*, token};
use serde::de::DeserializeOwned;

pub trait Document: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &str;
    fn id(&self) -> &str;
    fn shelf(library: &Library) -> &Shelf<Self>;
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

/// The settings that were set in the admin.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Overrides(pub Object);

macro_rules! documents {
    ($($document:ident $kind:literal on $shelf:ident by $id:expr;)*) => {
        $(impl Document for $document {
            const KIND: &str = $kind;

            fn id(&self) -> &str {
                let id: fn(&Self) -> &str = $id;
                id(self)
            }

            fn shelf(library: &Library) -> &Shelf<Self> {
                &library.$shelf
            }
        })*
    };
}

documents! {
    Character "character" on characters by |it| &it.id;
    WorldBook "world_book" on books by |it| &it.id;
    Workflow "workflow" on workflows by |it| &it.id;
    Group "group" on groups by |it| &it.id;
    Credential "key" on keys by |it| &it.hash;
    Session "session" on sessions by |it| &it.hash;
    Secret "secret" on secrets by |it| &it.reference;
    Overrides "settings" on overrides by |_| "settings";
}

impl Tx<'_> {
    pub fn get<T: Document>(&self, id: &str) -> Option<Arc<T>> {
        T::shelf(&self.library.borrow()).get(id).cloned()
    }

    pub fn put<T: Document>(&self, document: &T) -> Result<()> {
        self.set_document(T::KIND, document.id(), &json::text(document))
    }

    pub fn remove<T: Document>(&self, id: &str) -> Result<()> {
        self.get::<T>(id).map_or(Ok(()), |_| self.set_document(T::KIND, id, ""))
    }

    pub(super) fn set_document(&self, kind: &str, id: &str, body: &str) -> Result<()> {
        let version = self.library.borrow().version + 1;
        let sql = "INSERT INTO documents VALUES (?1, ?2, ?3, ?3, ?4) ON CONFLICT (kind, id) DO UPDATE
            SET version = ?3, body = ?4, place = CASE WHEN documents.body = '' THEN ?3 ELSE documents.place END RETURNING place";
        let place = self.db.number(sql, args![kind, id, version, body])?;
        Arc::make_mut(&mut self.library.borrow_mut()).set(kind, id, place, version, body)
    }

    /// Puts away the webhook secrets in a hook's or a workflow's actions, and leaves references in their place.
    /// Warns of references to secrets that this database does not hold.
    pub fn seal<T: Serialize + DeserializeOwned>(
        &self,
        thing: T,
        field: &str,
        warnings: &mut Vec<Problem>,
    ) -> Result<T> {
        let (mut json, mut sealed) = (json!(thing), false);
        for (index, action) in json[field].as_array_mut().into_iter().flatten().enumerate() {
            let is_webhook = action["type"].as_str().is_some_and(|kind| kind.trim() == "webhook");
            let Some(secret) = lenient::text(&action["secret"]).filter(|secret| is_webhook && !secret.is_empty())
            else {
                continue;
            };
            if !secret.starts_with(validate::SECRET_REFERENCE) {
                let held = self.library().secrets.find(|held| held.secret == secret).map(|held| held.reference.clone());
                let reference = held.map_or_else(|| token::random(validate::SECRET_REFERENCE), Ok)?;
                self.put(&Secret { reference: reference.clone(), secret })?;
                (action["secret"], sealed) = (reference.into(), true);
            } else if self.get::<Secret>(&secret).is_none() {
                let message = say!(
                    "this webhook's secret is not stored here; enter it again",
                    "这里没有保存该 Webhook 的密钥，请重新填写"
                );
                warnings.push(Problem::new(&format!("/{field}/{index}/secret"), "missing_secret", message));
            }
        }
        if sealed { serde_json::from_value(json).map_err(Failure::internal) } else { Ok(thing) }
    }
}
