//! Reads a hook's actions and a workflow's steps.

use super::formulas::{computed, with_amount};
use super::{MAX_ACTIONS, Report, formula, not_a_choice, params::Params};
use crate::catalog::{self, ACTIONS, ActionInfo, Choice, NEWER_ACTIONS, RELATIONSHIP_FIELDS, STATE_FIELDS};
use crate::model::{Action, Injection, LoreEntry, Memory, Object, Pattern, Stat, Written};
use crate::{Message, lenient, problem::pointer};
use serde_json::Value;

impl Report<'_> {
    pub(super) fn actions(&mut self, path: &str, value: Option<&Value>) -> Written<Vec<Action>> {
        let none = Value::Array(Vec::new());
        let value = value.filter(|value| !value.is_null()).unwrap_or(&none);
        let mut actions = Vec::new();
        match value.as_array() {
            None => self.add(lenient::mismatch(value, "a list of actions", "动作列表").under(path)),
            Some(items) if items.len() > MAX_ACTIONS => {
                self.refuse(path, "too_many", say!("the limit is {MAX_ACTIONS} actions", "最多 {MAX_ACTIONS} 个动作"));
            }
            Some(items) => {
                actions.reserve_exact(items.len());
                actions.extend(
                    items.iter().enumerate().filter_map(|(at, item)| self.action(&format!("{path}/{at}"), item)),
                );
            }
        }
        Written::new(value, actions)
    }

    fn action(&mut self, path: &str, value: &Value) -> Option<Action> {
        let object: Object = self.take(path, lenient::read(value.clone()))?;
        let type_path = format!("{path}/type");
        let Some(kind) = object.get("type").and_then(Value::as_str).map(str::trim) else {
            self.refuse(&type_path, "required", say!("an action needs a type", "动作需要指定类型（type）"));
            return None;
        };
        let Some(info) = catalog::action_info(kind) else {
            if (self.context.is_custom_action)(kind) {
                return Some(Action::Custom { name: kind.into(), params: object });
            }
            self.add(
                not_a_choice(kind, &ACTIONS.iter().map(|action| action.key).collect::<Vec<_>>()).under(&type_path),
            );
            return None;
        };
        if !NEWER_ACTIONS.contains(&kind) || !(self.context.is_custom_action)(kind) {
            return self.built_in(path, &object, info);
        }
        // What is stored is read without knowing the program's own actions. If it can be read as the built-in one,
        // the engine chooses between the two when it runs.
        let mut trial = Report { branch_depth: self.branch_depth, ..Report::new(self.context) };
        let built_in =
            trial.built_in(path, &object, info).filter(|_| !self.context.thorough && trial.problems.is_empty());
        built_in.or_else(|| Some(Action::Custom { name: info.key.into(), params: object }))
    }

    fn built_in(&mut self, path: &str, object: &Object, info: &ActionInfo) -> Option<Action> {
        let known_problems = self.problems.len();
        let mut p = self.params(path, object, info.params, &["type"]);
        if self.problems.len() > known_problems {
            return None;
        }
        let action = match info.key {
            "prompt_inject" => Action::PromptInject(Injection {
                key: p.get("key"),
                content: p.get("content"),
                priority: p.get("priority"),
                scope: p.get("scope"),
                ..Injection::default()
            }),
            "state_delta" => self.delta(path, p, STATE_FIELDS),
            "relationship_delta" => self.delta(path, p, RELATIONSHIP_FIELDS),
            "memory_write" => Action::MemoryWrite(Box::new(Memory {
                content: p.get("content"),
                title: p.get("title"),
                memory_type: p.get("memory_type"),
                category: p.get("category"),
                summary: p.get("summary"),
                importance: p.get("importance"),
                ..Memory::default()
            })),
            "log" => Action::Log { message: p.get("message"), level: p.get("level") },
            "message" => Action::Message { content: p.get("content") },
            "workflow" => Action::Workflow { workflow: p.get("workflow_id") },
            "world_book_add" => Action::WorldBookAdd {
                book_id: p.get("book_id"),
                entry: Box::new(LoreEntry {
                    name: p.get("name"),
                    content: p.get("content"),
                    keywords: p.get("keywords"),
                    entry_type: p.get("entry_type"),
                    priority: p.get("priority"),
                    always_on: p.get("always_on"),
                    tags: p.get("tags"),
                    ..LoreEntry::default()
                }),
            },
            "var_set" => Action::VarSet { name: variable(&mut p), value: p.get("value") },
            "var_add" => with_amount(&p.get("delta"), |delta| Action::VarAdd { name: variable(&mut p), delta }),
            "emit_event" => Action::EmitEvent { event: p.get("event"), payload: p.get("payload") },
            "webhook" => Action::Webhook { url: p.get("url"), secret: p.get("secret"), body: p.get("body") },
            "reply_replace" => Action::ReplyReplace { pattern: Pattern::new(p.get("pattern")), with: p.get("with") },
            "block" => Action::Block { reply: p.get("reply") },
            "say" => Action::Say { content: p.get("content"), to_owner: p.get::<String>("to") == "owner" },
            "speak" => Action::Speak { instruction: p.get("instruction") },
            "ask" => self.ask(path, p),
            "let" => Action::Let { name: self.given_name(path, &mut p), value: p.get("value") },
            "if" => self.branch(path, object)?,
            "stop" => Action::Stop,
            "mute" => with_amount(&p.get("seconds"), |seconds| Action::Mute { seconds, reply: p.get("reply") }),
            "leaderboard" => Action::Leaderboard {
                name: self.given_name(path, &mut p),
                field: p.get("field"),
                limit: p.get("limit"),
            },
            _ => self.delay(path, p),
        };
        self.review(path, object, &action);
        Some(action)
    }

    /// What is amiss in an action whose parameters are each in order.
    fn review(&mut self, path: &str, object: &Object, action: &Action) {
        match action {
            Action::Workflow { workflow } if !(self.context.has_workflow)(workflow) => {
                let key = if object.contains_key("workflow_id") { "workflow_id" } else { "workflow" };
                self.warn(&pointer(path, key), "missing_workflow", missing_workflow(workflow));
            }
            Action::PromptInject(injection) if injection.content.trim().is_empty() && injection.key.is_empty() => {
                self.warn(&pointer(path, "content"), "empty", say!("the text is empty", "内容是空的"));
            }
            Action::WorldBookAdd { book_id, .. } => {
                if let Err(problem) = super::stored_id(book_id) {
                    self.add(crate::Problem { path: pointer(path, "book_id"), ..problem });
                }
            }
            Action::EmitEvent { payload, .. } if !(payload.is_null() || payload.is_object() || payload == "") => {
                self.add(lenient::mismatch(payload, "an object", "对象").under(&pointer(path, "payload")));
            }
            _ => {}
        }
    }

    fn delta(&mut self, path: &str, mut params: Params, fields: &[Choice]) -> Action {
        let payload: Object = params.get("payload");
        let field: String = params.get("field");
        let single = (!field.is_empty() && !payload.contains_key(&field))
            .then(|| (pointer(path, "delta"), field, params.get("delta")));
        let several =
            payload.into_iter().map(|(field, amount)| (pointer(&pointer(path, "payload"), &field), field, amount));
        let amounts: Vec<(String, String, Value)> =
            single.into_iter().chain(several.filter(|(.., amount)| !amount.is_null())).collect();
        if amounts.is_empty() {
            self.refuse(&pointer(path, "field"), "required", say!("choose what to change", "请选择要改变的项目"));
        }
        let (mut mood, mut deltas, mut formulas) = (None, Vec::new(), Vec::new());
        for (path, field, amount) in amounts {
            if !fields.iter().any(|choice| choice.value == field) {
                self.add(
                    not_a_choice(&field, &fields.iter().map(|choice| choice.value).collect::<Vec<_>>()).under(&path),
                );
            } else if let Some(stat) = Stat::from_key(&field) {
                formulas.push(formula(&amount).map(String::from));
                let delta = match formula(&amount) {
                    Some(_) => self.formula(&path, &amount).map(|_| 0.0),
                    None => self.take(&path, lenient::read(amount)),
                };
                deltas.extend(delta.map(|delta| (stat, delta)));
            } else {
                match amount.as_str().map(str::trim).filter(|mood| !mood.is_empty()) {
                    Some(new) => mood = Some(new.to_owned()),
                    None => {
                        self.add(lenient::mismatch(&amount, "a mood, such as \"happy\"", "心情，如“开心”").under(&path))
                    }
                }
            }
        }
        computed(Action::Delta { mood, deltas }, formulas)
    }
}

/// Whether this is an id that Cuecard made for a workflow, which means nothing to a reader.
#[doc(hidden)]
pub fn is_made_workflow_id(key: &str) -> bool {
    key.strip_prefix("wf_").is_some_and(|digits| digits.len() >= 12 && digits.chars().all(|c| c.is_ascii_hexdigit()))
}

/// `key` is the id or the name that a workflow is called by.
pub(crate) fn missing_workflow(key: &str) -> Message {
    if is_made_workflow_id(key) {
        say!("there is no workflow to run: it has been deleted", "要运行的工作流已被删除")
    } else {
        say!("there is no workflow \"{key}\"", "没有名为“{key}”的工作流")
    }
}

/// People also write a variable's name as they read it, with `vars.` in front.
fn variable(params: &mut Params) -> String {
    params.get::<String>("name").trim().trim_start_matches("vars.").into()
}
