//! Turns JSON into hooks and workflows, with problems and warnings that name their place. The server and the browser
//! run this same code; regexes, templates, cron lines and time zones are compiled only where the engine is.

mod actions;
mod asking;
mod awakened;
#[cfg(feature = "engine")]
mod compiled;
mod conditions;
mod deserialize;
mod formulas;
mod games;
mod hook;
mod number_fields;
mod params;

pub use crate::{lenient::minute_of_day, spelling::hint};
pub use actions::is_made_workflow_id;
#[cfg(feature = "engine")]
pub(crate) use actions::missing_workflow;
pub use awakened::{NEW_CONDITION, switch_off_if_awakened};
pub use conditions::weekday;
pub use formulas::formula;
pub use games::{MAX_BRANCH_DEPTH, numbers};
pub use hook::{hook, workflow};
pub use number_fields::{number_field, ranked_field};
pub use params::{SECRET_REFERENCE, secret_bytes};

use crate::{Message, Problem, problem::NAME_AND_EVENT, spelling::not_a_choice};
use serde_json::Value;

pub const MAX_NESTING: usize = 16;
const MAX_ACTIONS: usize = 64;
pub const MAX_HOOKS: usize = 100_000;
/// Ids are parts of database keys, whose length PostgreSQL bounds.
pub const MAX_ID_BYTES: usize = 400;
/// JSON parsers stop at 128 levels, and what is stored or listed gains a few.
const MAX_JSON_DEPTH: usize = 64;

/// What the validator may know of the world around a hook.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub is_custom_action: &'a dyn Fn(&str) -> bool,
    /// Whether a workflow has this id or name.
    pub has_workflow: &'a dyn Fn(&str) -> bool,
    /// Whether to compile what the engine will compile, and to look for likely mistakes.
    pub thorough: bool,
}

impl Context<'_> {
    /// For what was accepted once and must go on loading.
    pub const STORED: Context<'static> =
        Context { is_custom_action: &|_| true, has_workflow: &|_| true, thorough: false };
}

/// The outcome of validation. There is a value exactly when there are no problems.
#[derive(Clone, Debug)]
pub struct Checked<T> {
    pub value: Option<T>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

pub type Reader<T> = fn(&Value, &Context) -> Checked<T>;

/// The JSON of a stored thing with the top-level fields of an update in place of its own. The id stays.
pub fn merged(stored: &impl serde::Serialize, update: Value) -> Result<Value, Problem> {
    let mut merged = serde_json::to_value(stored).unwrap_or_default();
    let update: crate::model::Object = crate::lenient::read(update)?;
    if let Some(fields) = merged.as_object_mut() {
        fields.extend(update.into_iter().filter(|(key, _)| key != "id"));
    }
    Ok(merged)
}

impl<T> Checked<T> {
    /// The value and its warnings. When `strict`, warnings are errors too.
    pub fn accept(mut self, strict: bool) -> Result<(T, Vec<Problem>), crate::Error> {
        if strict {
            self.problems.append(&mut self.warnings);
        }
        match self.value {
            Some(value) if self.problems.is_empty() => Ok((value, self.warnings)),
            _ => Err(self.problems.into()),
        }
    }
}

/// Collects what validation finds.
struct Report<'a> {
    context: &'a Context<'a>,
    problems: Vec<Problem>,
    warnings: Vec<Problem>,
    /// The names that actions such as `ask` and `let` have given so far.
    answer_names: Vec<String>,
    /// The place of the conditions that are being read: the hook's own, or those of an `if`.
    conditions_root: String,
    /// How many `if`s are around what is being read.
    branch_depth: usize,
}

impl<'a> Report<'a> {
    /// More than anyone will read; past it, findings only cost time.
    const MOST: usize = 100;

    fn new(context: &'a Context<'a>) -> Self {
        let (problems, warnings, answer_names) = Default::default();
        Self { context, problems, warnings, answer_names, conditions_root: "/conditions".into(), branch_depth: 0 }
    }

    fn add(&mut self, problem: Problem) {
        if self.problems.len() < Self::MOST {
            self.problems.push(problem);
        }
    }

    fn refuse(&mut self, path: &str, code: &str, message: Message) {
        self.add(Problem::new(path, code, message));
    }

    fn warn(&mut self, path: &str, code: &str, message: Message) {
        if self.warnings.len() < Self::MOST {
            self.warnings.push(Problem::new(path, code, message));
        }
    }

    /// The value, or nothing and a problem at `path`.
    fn take<T>(&mut self, path: &str, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem.under(path))).ok()
    }

    fn finish<T>(mut self, json: &Value, value: Option<T>) -> Checked<T> {
        if self.problems.is_empty() {
            self.take("", shallow("", [json]));
        }
        Checked { value: value.filter(|_| self.problems.is_empty()), problems: self.problems, warnings: self.warnings }
    }
}

/// Refuses an id or an event name that cannot be a key.
pub fn id(path: &str, id: &str) -> Result<(), Problem> {
    let message = if id.len() > MAX_ID_BYTES {
        say!("an id may be at most {MAX_ID_BYTES} bytes long", "ID 最长 {MAX_ID_BYTES} 字节")
    } else if id.contains(char::is_control) {
        say!("an id may not hold control characters", "ID 不能包含控制字符")
    } else {
        return Ok(());
    };
    Err(Problem::new(path, "bad_id", message))
}

/// Refuses values nested so deeply that they could not be read back.
pub(crate) fn shallow<'a>(path: &str, values: impl IntoIterator<Item = &'a Value>) -> Result<(), Problem> {
    fn fits(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(items) => room > 0 && items.iter().all(|item| fits(item, room - 1)),
            Value::Object(object) => room > 0 && object.values().all(|item| fits(item, room - 1)),
            _ => true,
        }
    }
    if values.into_iter().all(|value| fits(value, MAX_JSON_DEPTH)) {
        return Ok(());
    }
    let message = say!("JSON nesting is limited to {MAX_JSON_DEPTH} levels", "JSON 最多嵌套 {MAX_JSON_DEPTH} 层");
    Err(Problem::new(path, "too_deep", message))
}

/// [`id`] for several paths and values.
pub fn ids(all: &[(&str, &str)]) -> Result<(), Problem> {
    all.iter().try_for_each(|(path, value)| id(path, value))
}

/// Refuses an id that could not be told from a route.
pub fn stored_id(value: &str) -> Result<(), Problem> {
    const ROUTES: &[&str] = &["test", "logs", "events", "stats", "new", "validate", ".", ".."];
    id("/id", value)?;
    if value.contains('/') {
        let message = say!("\"{value}\" must not contain a slash", "“{value}”不能包含斜杠");
        return Err(Problem::new("/id", "reserved_id", message));
    }
    if ROUTES.contains(&value) {
        let message =
            say!("the id \"{value}\" collides with a route; choose another", "ID“{value}”与路由冲突，请换一个");
        return Err(Problem::new("/id", "reserved_id", message));
    }
    Ok(())
}
