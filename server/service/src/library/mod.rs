//! The documents, held in memory. Its maps are persistent: a save makes a new library that shares the rest with the
//! old one, so readers never wait.

mod books;
mod documents;
mod draft;

pub use books::Books;
pub use documents::{Credential, Deleted, Document, HOOK, Overrides, Secret, Session, Shelf, document_kind};
pub use draft::Draft;

use crate::error::{Error, Result};
use crate::{client, json};
use chrono_tz::Tz;
use cuecard::api::{Connector, Model, Settings};
use cuecard::engine::{Claim, Host, Rule, Rules, Spent, clock};
use cuecard::lenient;
use cuecard::model::{Action, Character, Group, Hook, Workflow, WorldBook};
use cuecard_store::tables::documents::{Document as Stored, LORE};
use serde_json::{Value, json};
use std::sync::Arc;

/// The key under which a hook that this version cannot read keeps what was stored.
pub const UNREADABLE: &str = "unreadable";

#[derive(Clone, Default)]
pub struct Library {
    /// The latest save that this library holds.
    pub version: i64,
    pub rules: Rules,
    pub characters: Shelf<Character>,
    pub books: Books,
    pub workflows: Shelf<Workflow>,
    pub groups: Shelf<Group>,
    pub models: Shelf<Model>,
    pub connectors: Shelf<Connector>,
    pub keys: Shelf<Credential>,
    pub sessions: Shelf<Session>,
    pub secrets: Shelf<Secret>,
    pub deleted: Shelf<Deleted>,
    pub overrides: Shelf<Overrides>,
    /// The start-up settings with the stored ones over them.
    pub settings: Arc<Settings>,
    pub zone: Tz,
    defaults: Arc<Settings>,
    /// The ids of the characters that have each name.
    ids_by_name: imbl::HashMap<String, Vec<String>>,
}

impl Library {
    pub(crate) fn new(defaults: Settings) -> Self {
        let mut library = Self { defaults: defaults.into(), ..Self::default() };
        library.apply_overrides();
        library
    }

    pub fn hook(&self, id: &str) -> Result<&Hook> {
        self.rules.get(id).map(|rule| &rule.hook).ok_or(Error::NotFound("Hook", "钩子"))
    }

    /// Oldest first.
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

    /// The id of the character with this id or name. One that has no profile goes by what it is called.
    pub fn character_id<'a>(&'a self, key: &'a str) -> &'a str {
        self.character(key).map_or(key, |character| &character.id)
    }

    /// The id of the only character with this name. Nothing for a name that is an id.
    pub fn id_for_name(&self, name: &str) -> Option<&str> {
        match self.ids_by_name.get(name)?.as_slice() {
            [only] if self.characters.get(name).is_none() => Some(only),
            _ => None,
        }
    }

    /// The workflows that these actions can run, themselves or through others, each once.
    pub(crate) fn workflows_reached<'a>(&'a self, actions: impl Iterator<Item = &'a Action>) -> Vec<&'a Workflow> {
        let (mut reached, mut waiting): (Vec<&Workflow>, Vec<&Action>) = (Vec::new(), actions.collect());
        while let Some(action) = waiting.pop() {
            if let Action::Workflow { workflow, .. } = action
                && let Some(called) =
                    self.workflow(workflow).filter(|called| reached.iter().all(|it| it.id != called.id))
            {
                reached.push(called);
                waiting.extend(Action::flatten(&called.steps));
            }
        }
        reached
    }

    /// Every action of every hook and workflow.
    pub(crate) fn actions(&self) -> impl Iterator<Item = &Action> {
        let of_hooks = self.rules.select(|_| true).into_iter().flat_map(|rule| rule.hook.all_actions());
        of_hooks.chain(self.workflows.iter().flat_map(|workflow| Action::flatten(&workflow.steps)))
    }

    /// A document that cannot be read never stops the server. It stays in the database as it is.
    pub(crate) fn take_in(&mut self, document: &Stored) {
        let Stored { kind, id, place, version, body } = document;
        self.version = *version;
        if let Err(cause) = self.set(kind, id, *place, body) {
            tracing::warn!(kind, id, "a stored document cannot be read, and is not used: {cause}");
            if let Some(hook) = (kind == HOOK).then(|| switched_off(id, body, &cause.to_string())).flatten() {
                self.rules.insert(Rule::new(hook, *place));
            }
        }
    }

    /// An empty body deletes the document.
    fn set(&mut self, kind: &str, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        match kind {
            HOOK if body.is_empty() => _ = self.rules.remove(id),
            HOOK => self.rules.insert(Rule::new(serde_json::from_str(body)?, place)),
            LORE => self.books.set_added(id, place, body)?,
            WorldBook::KIND => self.books.set(id, place, body)?,
            Character::KIND => self.set_character(id, place, body)?,
            Workflow::KIND => self.workflows.set(id, place, body)?,
            Group::KIND => self.groups.set(id, place, body)?,
            Model::KIND => self.models.set(id, place, body)?,
            Connector::KIND => self.connectors.set(id, place, body)?,
            Credential::KIND => self.keys.set(id, place, body)?,
            Session::KIND => self.sessions.set(id, place, body)?,
            Secret::KIND => self.secrets.set(id, place, body)?,
            Deleted::KIND => self.deleted.set(id, place, body)?,
            Overrides::KIND => {
                self.overrides.set(id, place, body)?;
                self.apply_overrides();
            }
            _ => {}
        }
        Ok(())
    }

    fn set_character(&mut self, id: &str, place: i64, body: &str) -> serde_json::Result<()> {
        let old = self.characters.get(id).cloned();
        self.characters.set(id, place, body)?;
        if let Some(old) = old
            && let Some(mut ids) = self.ids_by_name.remove(&old.name)
        {
            ids.retain(|held| held != id);
            self.ids_by_name.extend((!ids.is_empty()).then(|| (old.name.clone(), ids)));
        }
        if let Some(new) = self.characters.get(id) {
            self.ids_by_name.entry(new.name.clone()).or_default().push(id.into());
        }
        Ok(())
    }

    fn apply_overrides(&mut self) {
        let stored = self.overrides.all().pop().unwrap_or_default().0;
        let mut fields = json::object(json!(self.defaults));
        fields.extend(stored.clone());
        let mut settings: Settings = lenient::read(fields.into()).unwrap_or_else(|_| Settings::clone(&self.defaults));
        // A key goes only to the provider that it was given for.
        let given_for = match stored.contains_key("llm_key") {
            true => stored.get(Overrides::KEY_URL).and_then(Value::as_str).unwrap_or_default(),
            false => &self.defaults.llm_url,
        };
        if !given_for.is_empty() && !client::same_origin(&settings.llm_url, given_for) {
            settings.llm_key.clear();
        }
        self.zone = clock::zone(&settings.timezone).unwrap_or_default();
        self.settings = settings.into();
    }
}

/// The library as the engine's host, where no allowance matters.
impl Host for Library {
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>> {
        Library::workflow(self, key).cloned()
    }

    fn claims(&self, _: &Claim) -> Spent {
        Spent::default()
    }

    fn has_jobs(&self) -> bool {
        true
    }

    fn unique_name(&self, character_id: &str) -> Option<&str> {
        let name = &self.characters.get(character_id)?.name;
        (name == character_id || self.id_for_name(name).is_some()).then_some(name)
    }

    fn has_owner_chat(&self) -> bool {
        self.connectors.iter().any(|connector| connector.enabled && !connector.owner_chat.is_empty())
    }
}

/// Stands in for a stored hook that cannot be read, so that its owner sees it and loses nothing.
fn switched_off(id: &str, body: &str, cause: &str) -> Option<Hook> {
    let stored = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
    let name = lenient::text(&stored["name"]).filter(|name| !name.trim().is_empty()).unwrap_or_else(|| id.into());
    let fields =
        json!({"id": id, "name": name, "event": "*", "enabled": false, UNREADABLE: {"cause": cause, "stored": stored}});
    serde_json::from_value(fields).ok()
}
