//! The documents, held in memory. Its maps are persistent: a save makes a new library that shares the rest with the
//! old one, so readers never wait.

use super::{Credential, Db, Document, Overrides, Secret, Session};
use crate::{json, prelude::*};
use chrono_tz::Tz;
use cuecard::engine::{Rule, Rules};

/// How many documents are read at a time, which bounds the memory that loading takes.
const PAGE: usize = 1000;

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
        self.0.values().filter(|(_, document)| wanted(document)).min_by_key(|(place, _)| place).map(|(_, found)| found)
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<T> {
        let mut all: Vec<_> = self.0.values().collect();
        all.sort_unstable_by_key(|(place, _)| place);
        all.into_iter().map(|(_, document)| T::clone(document)).collect()
    }

    fn set(&mut self, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        match body {
            "" => self.0.remove(id),
            _ => self.0.insert(id.into(), (place, serde_json::from_str(body)?)),
        };
        Ok(())
    }
}

#[derive(Clone, Default)]
pub struct Library {
    /// The latest save that this library holds.
    pub version: i64,
    pub rules: Rules,
    pub characters: Shelf<Character>,
    pub books: Shelf<WorldBook>,
    pub workflows: Shelf<Workflow>,
    pub groups: Shelf<Group>,
    pub keys: Shelf<Credential>,
    pub sessions: Shelf<Session>,
    pub secrets: Shelf<Secret>,
    pub overrides: Shelf<Overrides>,
    /// The start-up settings with the stored ones over them.
    pub settings: Arc<Settings>,
    pub zone: Tz,
    defaults: Arc<Settings>,
}

impl Library {
    pub(super) fn new(defaults: Settings) -> Self {
        let mut library = Self { defaults: defaults.into(), ..Self::default() };
        library.settle();
        library
    }

    pub fn hook(&self, id: &str) -> Result<&Hook> {
        self.rules.get(id).map(|rule| &rule.hook).ok_or_else(|| Failure::missing("Hook", "钩子"))
    }

    pub fn hooks(&self) -> Vec<Hook> {
        let mut rules = self.rules.select(|_| true);
        rules.sort_unstable_by_key(|rule| rule.order);
        rules.into_iter().map(|rule| rule.hook.clone()).collect()
    }

    /// By id or name.
    pub fn workflow(&self, key: &str) -> Option<&Arc<Workflow>> {
        self.workflows.get(key).or_else(|| self.workflows.find(|workflow| workflow.name == key))
    }

    /// By id or name.
    pub fn character(&self, key: &str) -> Option<&Arc<Character>> {
        self.characters.get(key).or_else(|| self.characters.find(|character| !key.is_empty() && character.name == key))
    }

    /// This library with all that has been saved since.
    pub fn caught_up(mut self: Arc<Self>, db: &Db) -> Result<Arc<Self>> {
        let sql = "SELECT kind, id, place, version, body FROM documents WHERE version > ? ORDER BY version LIMIT ?";
        loop {
            let rows = db.query(sql, args![self.version, PAGE as i64])?;
            for row in &rows {
                Arc::make_mut(&mut self).set(row.text(0), row.text(1), row.int(2), row.int(3), row.text(4))?;
            }
            if rows.len() < PAGE {
                return Ok(self);
            }
        }
    }

    /// Takes in one row of `documents`.
    pub(super) fn set(&mut self, kind: &str, id: &str, place: i64, version: i64, body: &str) -> Result<()> {
        self.version = version;
        let read = match kind {
            super::hooks::KIND if body.is_empty() => {
                self.rules.remove(id);
                Ok(())
            }
            super::hooks::KIND => serde_json::from_str(body).map(|hook| self.rules.insert(Rule::new(hook, place))),
            Character::KIND => self.characters.set(id, place, body),
            WorldBook::KIND => self.books.set(id, place, body),
            Workflow::KIND => self.workflows.set(id, place, body),
            Group::KIND => self.groups.set(id, place, body),
            Credential::KIND => self.keys.set(id, place, body),
            Session::KIND => self.sessions.set(id, place, body),
            Secret::KIND => self.secrets.set(id, place, body),
            Overrides::KIND => self.overrides.set(id, place, body).map(|()| self.settle()),
            _ => Ok(()),
        };
        read.map_err(|error| Failure::internal(format!("the stored {kind} \"{id}\" cannot be read: {error}")))
    }

    fn settle(&mut self) {
        let stored = self.overrides.all().pop().unwrap_or_default().0;
        let mut fields = json::object(json!(self.defaults));
        fields.extend(stored.clone());
        let mut settings: Settings = lenient::read(fields.into()).unwrap_or_else(|_| Settings::clone(&self.defaults));
        // A key goes only to the provider that it was given for.
        let moved = !self.defaults.llm_url.is_empty()
            && !crate::outward::same_origin(&settings.llm_url, &self.defaults.llm_url);
        if moved && !stored.contains_key("llm_key") {
            settings.llm_key.clear();
        }
        self.zone = clock::zone(&settings.timezone).unwrap_or_default();
        self.settings = settings.into();
    }
}
