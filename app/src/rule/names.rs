//! What ids and events are called, for sentences and pickers.

use super::text;
use crate::{form::items, prelude::*};
use cuecard::catalog::{self, EVENTS, EventInfo, FIELDS, Thing, pattern_matches};
use cuecard::validate::is_made_workflow_id;
use std::collections::BTreeSet;

/// The names of characters, of their variables and tiers, and of workflows. Editors provide it as context.
#[derive(Clone, Copy)]
pub struct Names {
    characters: Source,
    workflows: Source,
}

impl Names {
    pub fn load() -> Self {
        Self { characters: Source::of(Thing::Character), workflows: Source::of(Thing::Workflow) }
    }

    /// Makes the whole page show variables by their labels instead of their names.
    pub fn label_variables(self) {
        tab().variable_label.set_value(Some(Callback::new(move |name| self.of_number(&format!("vars.{name}")))));
    }

    /// The name that goes with an id, or else the id. Reactive.
    pub fn of(self, thing: Thing, id: &str) -> String {
        let items = match thing {
            Thing::Character => self.characters.items(),
            Thing::Workflow => self.workflows.items(),
            _ => Vec::new(),
        };
        items.into_iter().find(|item| item.value == id).map_or_else(|| unknown(id), |item| item.label)
    }

    /// The variables that any character declares, each with its label. Reactive.
    pub fn variables(self) -> Vec<Item> {
        self.gather(|character| {
            let variables = character["variables"].as_object().into_iter().flatten();
            variables
                .map(|(name, it)| {
                    Item::new(name, it["label"].as_str().filter(|label| !label.is_empty()).unwrap_or(name))
                })
                .collect()
        })
    }

    /// The tiers that any character has for this number. Reactive.
    pub fn tiers(self, field: &str) -> Vec<Item> {
        self.gather(|character| {
            let names = character["tiers"][field].as_array().into_iter().flatten().map(|tier| text(&tier["name"]));
            names.map(|name| Item::new(&name, &name)).collect()
        })
    }

    /// What a value is called: `affection`, or a variable with or without its `vars.`. Reactive.
    pub fn of_number(self, field: &str) -> String {
        let variable = field.trim_start_matches("vars.");
        match FIELDS.iter().find(|known| known.value == field) {
            Some(known) => known.label.get(lang()).into(),
            None => self
                .variables()
                .into_iter()
                .find(|item| item.value == variable)
                .map_or(variable.into(), |item| item.label),
        }
    }

    /// The items of all characters, each value once.
    fn gather(self, of: impl Fn(&Value) -> Vec<Item>) -> Vec<Item> {
        let (answer, mut seen) = (self.characters.answer.get().unwrap_or_default(), BTreeSet::new());
        let all = answer["characters"].as_array().into_iter().flatten().flat_map(of);
        all.filter(|item| seen.insert(item.value.clone())).collect()
    }

    /// The character that a preview starts with. Reactive.
    pub fn first_character(self) -> Option<String> {
        self.characters.items().into_iter().next().map(|item| item.value)
    }
}

/// What to call a thing that no list has.
pub(super) fn unknown(id: &str) -> String {
    if is_made_workflow_id(id) { tr("(deleted)", "（已删除）") } else { id }.into()
}

/// The things of one kind that the server knows of.
#[derive(Clone, Copy)]
pub struct Source {
    answer: Load<Value>,
    list: &'static str,
    id: &'static str,
    /// A picker's search text. There are too many users and conversations to list, so the server searches them.
    pub typed: RwSignal<String>,
}

impl Source {
    pub fn of(thing: Thing) -> Self {
        let (path, list, id) = match thing {
            Thing::Character => ("/api/characters", "characters", "id"),
            Thing::Workflow => ("/api/workflows", "workflows", "id"),
            Thing::WorldBook => ("/api/world-books", "world_books", "id"),
            Thing::User => ("/api/conversations", "conversations", "user_id"),
            Thing::Conversation => ("/api/conversations", "conversations", "conversation_id"),
        };
        let typed = RwSignal::new(String::new());
        let url = move || if id == "id" { path.into() } else { api::url(path, &[("q", typed.read().trim())]) };
        Self { answer: load(url), list, id, typed }
    }

    /// Reactive.
    pub fn items(self) -> Vec<Item> {
        let answer = self.answer.get().unwrap_or_default();
        let mut items: Vec<Item> = Vec::new();
        for thing in answer[self.list].as_array().into_iter().flatten() {
            let (id, name) = (text(&thing[self.id]), text(&thing["name"]));
            if !id.is_empty() && (self.id == "id" || items.iter().all(|item| item.value != id)) {
                let label = if name.is_empty() { &id } else { &name };
                items.push(Item { help: text(&thing["user_name"]), ..Item::new(&id, label) });
            }
        }
        items
    }
}

/// The time zones that the server knows. Reactive.
pub fn zones() -> Signal<Vec<Item>> {
    let answer = load::<Value>(|| "/api/timezones".into());
    let item = |name: &Value| {
        let name = text(name);
        // People in China look for their zone under the capital's name.
        let keywords = if name == "Asia/Shanghai" { "Beijing China 北京 上海 中国" } else { "" }.into();
        Item { keywords, ..Item::new(&name, &name.replace('_', " ")) }
    };
    Memo::new(move |_| items(&answer.get().unwrap_or_default()["timezones"]).iter().map(item).collect()).into()
}

/// The usual events, then the rest in the order of a turn, then the wildcards if they are wanted.
pub fn event_items(wildcards: bool) -> Vec<Item> {
    let item = |event: &EventInfo| Item {
        help: event.help.get(lang()).into(),
        group: if event.common { tr("Most used", "常用") } else { event.stage.label().get(lang()) }.into(),
        keywords: event.aliases.join(" "),
        ..Item::new(event.name, &capital(event.label.get(lang())))
    };
    let (usual, rest): (Vec<_>, Vec<_>) = EVENTS.iter().partition(|event| event.common);
    let mut items: Vec<Item> = usual.into_iter().chain(rest).map(item).collect();
    let families = EVENTS.iter().filter_map(|event| Some(format!("{}.*", event.name.split_once('.')?.0)));
    for pattern in ["*".to_owned()].into_iter().chain(families).filter(|_| wildcards) {
        let covered = EVENTS.iter().filter(|event| pattern_matches(&pattern, event.name)).count();
        if covered > 1 && items.iter().all(|item| item.value != pattern) {
            items.push(Item {
                help: trf!("Covers {covered} of Cuecard's events.", "涵盖 {covered} 个内置事件。"),
                group: tr("Several events", "多个事件").into(),
                ..Item::new(&pattern, &capital(&event_phrase(&pattern)))
            });
        }
    }
    items
}

/// Completes "When …".
pub(super) fn event_phrase(pattern: &str) -> String {
    match (catalog::event_info(pattern), pattern.strip_suffix(".*")) {
        (Some(event), _) => event.label.get(lang()).into(),
        _ if pattern == "*" => tr("anything happens", "发生任何事件").into(),
        (_, Some(family)) => trf!("any {family} event happens", "发生任何 {family} 事件"),
        _ => trf!("“{pattern}” happens", "发生“{pattern}”事件"),
    }
}
