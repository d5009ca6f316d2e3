//! Reads the action `ask`, and amounts that are templates.

use super::{Report, params::Params};
use crate::catalog::{TEMPLATE_NAMES, ValueKind};
use crate::model::{Action, AnswerKind, Ask};
use crate::text::Folded;
use crate::{Problem, lenient, problem::pointer};
use serde_json::Value;

const MAX_CHOICES: usize = 100;
/// Words that mean something else in a template.
const KEYWORDS: &[&str] =
    &["true", "false", "none", "True", "False", "None", "and", "or", "not", "if", "else", "in", "is"];

impl Report<'_> {
    /// Checks a formula. Unlike other text, one that is no valid template could never work as it is written.
    pub(super) fn formula(&mut self, path: &str, amount: &Value) -> Option<Value> {
        let known = self.warnings.len();
        let checked = self.value(path, amount, ValueKind::Template);
        if self.warnings.get(known).is_some_and(|warning| warning.code == "bad_template") {
            self.warnings.truncate(known);
            self.refuse(
                path,
                "bad_template",
                say!("this is neither a number nor a valid template", "这既不是数字，也不是有效的模板"),
            );
        }
        checked
    }

    /// The name that an action gives its result, which the later actions may use.
    pub(super) fn given_name(&mut self, path: &str, params: &mut Params) -> String {
        let name = params.get::<String>("name").trim().to_owned();
        self.take(&pointer(path, "name"), value_name(&name));
        self.answer_names.push(name.clone());
        name
    }

    pub(super) fn ask(&mut self, path: &str, mut params: Params) -> Action {
        let name = self.given_name(path, &mut params);
        let answer = self.answer_kind(path, &mut params);
        let default = self.take(&pointer(path, "default"), default_answer(params.get("default"), &answer));
        Action::Ask(Box::new(Ask { name, prompt: params.get("prompt"), answer, default: default.unwrap_or_default() }))
    }

    fn answer_kind(&mut self, path: &str, params: &mut Params) -> AnswerKind {
        let (min, max): (Option<f64>, Option<f64>) = (params.get("min"), params.get("max"));
        let choices: Vec<String> = params.get("choices");
        match params.get::<String>("answer").as_str() {
            "yes_no" => AnswerKind::YesNo,
            "number" => {
                if let Some((min, max)) = min.zip(max).filter(|(min, max)| min > max) {
                    let message = say!("max ({max}) is below min ({min})", "最大值（{max}）小于最小值（{min}）");
                    self.refuse(&pointer(path, "max"), "out_of_range", message);
                }
                AnswerKind::Number { min, max }
            }
            "choice" => {
                if !(1..=MAX_CHOICES).contains(&choices.len()) {
                    let message = say!("give from 1 to {MAX_CHOICES} choices", "请填写 1 到 {MAX_CHOICES} 个选项");
                    self.refuse(&pointer(path, "choices"), "required", message);
                }
                AnswerKind::Choice(choices)
            }
            _ => AnswerKind::Text,
        }
    }
}

/// Refuses a name that a template could not use, or that would hide one of Cuecard's own.
fn value_name(name: &str) -> Result<(), Problem> {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.starts_with(char::is_numeric);
    let message = if !is_word {
        say!(
            "a name is one word of letters, digits and _, such as warmth",
            "名称只能由文字、数字和 _ 组成，且不以数字开头，如 warmth"
        )
    } else if KEYWORDS.contains(&name) || TEMPLATE_NAMES.iter().any(|(known, _)| *known == name) {
        say!(
            "\"{name}\" already means something in templates; choose another name",
            "“{name}”在模板中已有含义，请换一个名称"
        )
    } else {
        return Ok(());
    };
    Err(Problem::new("", "bad_name", message))
}

/// The default as a value of the answer's kind, or null for none. It may lie outside a range, to stand for "unknown".
fn default_answer(default: Value, kind: &AnswerKind) -> Result<Value, Problem> {
    if default.is_null() || default == "" && *kind != AnswerKind::Text {
        return Ok(Value::Null);
    }
    Ok(match kind {
        AnswerKind::Text => lenient::read::<String>(default)?.into(),
        AnswerKind::YesNo => lenient::read::<bool>(default)?.into(),
        AnswerKind::Number { .. } => lenient::json_number(lenient::read(default)?),
        AnswerKind::Choice(choices) => {
            let wanted: String = lenient::read(default)?;
            let choice = choices.iter().find(|choice| Folded::new(choice) == Folded::new(&wanted));
            choice.unwrap_or(&wanted).as_str().into()
        }
    })
}
