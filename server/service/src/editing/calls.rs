//! Where hooks and workflows call workflows.

use crate::json;
use crate::library::Library;
use cuecard::model::{Action, Workflow};
use cuecard::{Problem, catalog, lenient, say};
use serde_json::{Value, json};

/// The fields of a hook and of a workflow that hold actions.
pub const ACTION_LISTS: [&str; 3] = ["actions", "when_spent", "steps"];

/// One `workflow` action.
pub struct Call {
    /// The JSON pointer of the parameter that names the workflow.
    pub path: String,
    /// The workflow's id or name.
    pub key: String,
}

/// The calls in the JSON of a hook or a workflow.
pub fn within(caller: &Value) -> Vec<Call> {
    let call = |action: String| {
        let param = catalog::action_info("workflow")?.params.first()?;
        let (spelling, key) = param.find(caller.pointer(&action)?.as_object()?)?;
        Some(Call { path: format!("{action}/{spelling}"), key: lenient::text(key)?.trim().into() })
    };
    json::actions_of_type(caller, &ACTION_LISTS, "workflow").into_iter().filter_map(call).collect()
}

/// Warns of each step that leads back to the workflow, which need not be stored yet.
pub fn loops(workflow: &Workflow, library: &Library) -> Vec<Problem> {
    let is_itself = |key: &str| match library.workflow(key) {
        Some(stored) => stored.id == workflow.id,
        None => key == workflow.id || key == workflow.name,
    };
    let calls_it = |action: &Action| matches!(action, Action::Workflow { workflow, .. } if is_itself(workflow));
    let warning = |Call { path, key }| {
        let message = if is_itself(&key) {
            say!("this workflow calls itself, so this step fails", "这个工作流调用了自己，这一步会失败")
        } else {
            let called = library.workflow(&key)?;
            let further = library.workflows_reached(Action::flatten(&called.steps));
            let mut steps = further.into_iter().chain([called.as_ref()]).flat_map(|next| Action::flatten(&next.steps));
            let name = steps.any(calls_it).then_some(&called.name)?;
            say!(
                "this workflow calls itself by way of \"{name}\", so the run fails there",
                "这个工作流经由“{name}”又调用了自己，运行到那里会失败"
            )
        };
        Some(Problem::new(&path, "calls_itself", message))
    };
    within(&json!(workflow)).into_iter().filter_map(warning).collect()
}
