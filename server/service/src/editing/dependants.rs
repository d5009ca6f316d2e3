//! What would stop working, or work differently, without a stored thing.

use crate::library::Library;
use cuecard::api::{Dependant, DependantList, ThingKind, ThingQuery};
use cuecard::make;
use cuecard::model::{Action, Character, Hook, Scope};

const MOST_LISTED: usize = 50;

pub fn list(library: &Library, thing: &ThingQuery) -> DependantList {
    let (mut found, id) = (Search { library, found: Vec::new() }, thing.id.as_str());
    match thing.kind {
        ThingKind::Workflow => found.of_workflow(id),
        ThingKind::WorldBook => found.of_book(id),
        ThingKind::Character => found.of_character(id),
        ThingKind::Group => found.of_group(id),
        ThingKind::Model => found.of_model(id),
        _ => {}
    }
    let mut dependants = found.found;
    dependants.retain(|other| (other.kind, other.id.as_str()) != (thing.kind, id));
    // Hooks come last, so that a long list of them hides no connection or group.
    dependants.sort_by_cached_key(|one| (one.kind == ThingKind::Hook, one.kind, one.name.clone(), one.id.clone()));
    let total = dependants.len() as u64;
    dependants.truncate(MOST_LISTED);
    make!(DependantList { dependants, total })
}

struct Search<'a> {
    library: &'a Library,
    found: Vec<Dependant>,
}

impl Search<'_> {
    fn add(&mut self, kind: ThingKind, id: &str, name: &str) {
        self.found.push(make!(Dependant { kind, id: id.into(), name: name.into() }));
    }

    fn hooks(&mut self, depends: impl Fn(&Hook) -> bool) {
        for rule in self.library.rules.select(|rule| depends(&rule.hook)) {
            self.add(ThingKind::Hook, &rule.hook.id, &rule.hook.name);
        }
    }

    /// Adds the hooks and the workflows that have such an action.
    fn actions(&mut self, depends: impl Fn(&Action) -> bool) {
        self.hooks(|hook| hook.all_actions().any(&depends));
        for workflow in self.library.workflows.iter().filter(|it| Action::flatten(&it.steps).any(&depends)) {
            self.add(ThingKind::Workflow, &workflow.id, &workflow.name);
        }
    }

    fn characters(&mut self, depends: impl Fn(&Character) -> bool) {
        for character in self.library.characters.iter().filter(|character| depends(character)) {
            self.add(ThingKind::Character, &character.id, &character.name);
        }
    }

    fn of_workflow(&mut self, id: &str) {
        let library = self.library;
        self.actions(|action| match action {
            Action::Workflow { workflow, .. } => library.workflow(workflow).is_some_and(|called| called.id == id),
            _ => false,
        });
    }

    fn of_book(&mut self, id: &str) {
        self.characters(|character| character.world_book_ids.iter().any(|attached| attached == id));
        self.actions(|action| matches!(action, Action::WorldBookAdd { book_id, .. } if book_id == id));
    }

    fn of_character(&mut self, id: &str) {
        let library = self.library;
        let names_it = |key: &String| key == id || library.id_for_name(key) == Some(id);
        self.hooks(|hook| hook.scope == Scope::Character && names_it(&hook.character_id));
        for group in library.groups.iter() {
            if group.character_ids.iter().chain([&group.narrator_id]).any(|member| member == id) {
                self.add(ThingKind::Group, &group.id, &group.name);
            }
        }
        for connector in library.connectors.iter().filter(|connector| names_it(&connector.character_id)) {
            self.add(ThingKind::Connector, &connector.id, &connector.id);
        }
        for key in library.keys.iter().map(|credential| &credential.key) {
            if key.character_ids.iter().chain([&key.character_id]).any(names_it) {
                self.add(ThingKind::Key, &key.id, &key.name);
            }
        }
    }

    fn of_group(&mut self, id: &str) {
        for connector in self.library.connectors.iter().filter(|connector| connector.group_id == id) {
            self.add(ThingKind::Connector, &connector.id, &connector.id);
        }
    }

    fn of_model(&mut self, id: &str) {
        let library = self.library;
        let chooses_it = |chosen: &str| chosen == id || chosen.is_empty() && id == "default";
        self.characters(|character| chooses_it(&character.model_id));
        for model in library.models.iter().filter(|model| model.fallback_id == id) {
            self.add(ThingKind::Model, &model.id, &model.id);
        }
        if chooses_it(&library.settings.helper_model_id) {
            self.add(ThingKind::Setting, "helper_model_id", "");
        }
        if library.settings.embedding_model_id == id {
            self.add(ThingKind::Setting, "embedding_model_id", "");
        }
    }
}
