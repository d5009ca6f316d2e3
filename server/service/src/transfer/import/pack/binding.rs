//! Binds what a card brings to its character: its scope, and every id that it refers to.

use crate::editing::Stored;
use crate::json;
use crate::transfer::pack::{Pack, bound_id, edit_actions, take_workflow_key};
use cuecard::model::{Character, Hook, Object, Workflow};
use cuecard::validate::Context;
use cuecard::{Problem, Registry, catalog, lenient, say};
use serde_json::Value;
use std::collections::HashMap;

pub struct Binder {
    pub character_id: String,
    character_name: String,
    /// What the card's conditions call its character.
    id_in_card: String,
    /// The card's id of each of its workflows, by that id and by name.
    workflows: HashMap<String, String>,
}

impl Binder {
    pub fn new(character: &Character, pack: &Pack) -> Self {
        let mut workflows = HashMap::new();
        // An id wins over a name, as it does in the library.
        for key in ["name", "id"] {
            for (index, workflow) in pack.workflows.iter().enumerate().rev() {
                let id = lenient::text(&workflow["id"])
                    .filter(|id| !id.is_empty())
                    .unwrap_or_else(|| format!("workflows-{index}"));
                workflows.extend(lenient::text(&workflow[key]).map(|key| (key, id)));
            }
        }
        Self {
            character_id: character.id.clone(),
            character_name: character.name.clone(),
            id_in_card: pack.character_id.clone(),
            workflows,
        }
    }

    /// Reads a hook, a workflow or a book of the card, as it is to be stored under `id`.
    pub fn bind<T: Stored>(
        &self,
        written: &Value,
        id: &str,
        registry: &Registry,
        warnings: &mut Vec<Problem>,
    ) -> Result<T, Problem> {
        let mut fields: Object = lenient::read(written.clone())?;
        fields.insert("id".into(), id.into());
        if T::KIND == Hook::KIND {
            fields.retain(|key, _| {
                !["user_id", "conversation_id", "revision", "created_at", "updated_at"].contains(&key.as_str())
            });
            fields.extend([
                ("scope".into(), "character".into()),
                ("character_id".into(), self.character_id.as_str().into()),
            ]);
        } else if T::KIND == Workflow::KIND {
            // The owner's hooks find a workflow by its name too, and must not find the card's.
            let name = fields.get("name").and_then(lenient::text).unwrap_or_default();
            fields.insert("name".into(), format!("{}: {name}", self.character_name).into());
        }
        let mut json = Value::from(fields);
        self.bind_actions(&mut json, warnings)?;
        self.bind_conditions(&mut json);
        // An action that this program lacks is kept for the owner to see. It waits for approval like any custom one.
        let is_custom_action =
            &|name: &str| catalog::action_info(name).is_none() || registry.names().any(|known| known == name);
        let checked = T::read(&json, &Context { is_custom_action, has_workflow: &|_| true, thorough: true });
        warnings.extend(checked.warnings);
        checked.value.ok_or_else(|| checked.problems.into_iter().next().unwrap_or_default())
    }

    fn bind_actions(&self, rule: &mut Value, warnings: &mut Vec<Problem>) -> Result<(), Problem> {
        let mut foreign = None;
        edit_actions(rule, "workflow", |action| {
            let key = take_workflow_key(action);
            match self.workflows.get(&key) {
                Some(own) => _ = action.insert("workflow_id".into(), bound_id(&self.character_id, own).into()),
                None => foreign = Some(cuecard::text::clip(&key, 60)),
            }
        });
        if let Some(key) = foreign {
            let message =
                say!("it runs the workflow \"{key}\", which is not in the card", "它要运行的工作流“{key}”不在角色卡里");
            return Err(Problem::new("", "foreign_workflow", message));
        }
        edit_actions(rule, "world_book_add", |action| {
            // The book that an empty id stands for is the character's own.
            if let Some(own) = action.get("book_id").and_then(lenient::text).filter(|id| !id.trim().is_empty()) {
                action.insert("book_id".into(), bound_id(&self.character_id, own.trim()).into());
            }
        });
        // A webhook's secret is dropped, since it could refer to one that is stored here.
        edit_actions(rule, "webhook", |action| _ = action.shift_remove("secret"));
        edit_actions(rule, "prompt_inject", |action| {
            let scope = action.get("scope").and_then(lenient::text).unwrap_or_default().trim().to_lowercase();
            if catalog::PROMPT_SCOPES
                .iter()
                .any(|it| it.value == "global" && [it.value, it.label.zh].contains(&scope.as_str()))
            {
                action.insert("scope".into(), "session".into());
                let message = say!(
                    "a card cannot add to the prompt of all conversations, so this lasts for one conversation",
                    "角色卡不能向所有会话添加提示词，已改为只在当前会话生效"
                );
                warnings.push(Problem::new("", "no_global_prompt", message));
            }
        });
        Ok(())
    }

    /// Changes each `character_id` condition that names the card's character to name the stored one.
    fn bind_conditions(&self, rule: &mut Value) {
        fn rename(conditions: &mut Value, old: &str, new: &str) {
            match conditions {
                Value::Array(members) => members.iter_mut().for_each(|member| rename(member, old, new)),
                Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| match key.as_str() {
                    "character_id" if lenient::text(value).as_deref() == Some(old) => *value = new.into(),
                    key if catalog::GROUP_KEYS.contains(&key) => rename(value, old, new),
                    _ => {}
                }),
                _ => {}
            }
        }
        let branches = json::actions_of_type(rule, &["actions", "when_spent", "steps"], "if");
        for owner in branches.into_iter().chain([String::new()]) {
            if let Some(conditions) = rule.pointer_mut(&format!("{owner}/conditions")) {
                rename(conditions, &self.id_in_card, &self.character_id);
            }
        }
    }
}
