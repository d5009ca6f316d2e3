//! Templates and `expr`. Both run on fuel, which bounds their time and their memory, and neither ever evaluates a value.

use crate::lenient::json_number;
use minijinja::{Environment, ErrorKind, Value, syntax::SyntaxConfig, value::ValueKind};
use std::sync::LazyLock;

const FUEL: u64 = 20_000;

/// What the text around an inserted value is, so that the value stays text in it.
#[derive(Clone, Copy)]
pub enum Quoting {
    None,
    /// Inside a JSON document.
    Json,
    /// A regex replacement, where `$` names a group.
    Replacement,
}

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    environment.set_undefined_behavior(minijinja::UndefinedBehavior::Chainable);
    if let Ok(syntax) = SyntaxConfig::builder().keep_trailing_newline(true).build() {
        environment.set_syntax(syntax);
    }
    environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
    environment.set_formatter(|out, state, value| {
        let text = match value.kind() {
            ValueKind::None | ValueKind::Undefined => return Ok(()),
            ValueKind::Number if !value.is_integer() => f64::try_from(value.clone())
                .map_or(value.to_string(), |n| json_number(crate::model::tidy(n)).to_string()),
            _ => value.to_string(),
        };
        let quoted = match state.name() {
            "json" if !value.is_safe() => {
                let json = serde_json::Value::from(text).to_string();
                json.get(1..json.len() - 1).unwrap_or_default().into()
            }
            "replacement" => text.replace('$', "$$"),
            _ => text,
        };
        out.write_str(&quoted).map_err(Into::into)
    });
    environment
});

pub fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// Text that is not a valid template comes back as it is.
pub fn render(text: &str, quoting: Quoting, names: impl FnOnce() -> serde_json::Value) -> Result<String, String> {
    let name = match quoting {
        Quoting::None => "text",
        Quoting::Json => "json",
        Quoting::Replacement => "replacement",
    };
    match is_template(text).then(|| ENVIRONMENT.template_from_named_str(name, text)) {
        Some(Ok(template)) => template.render(context(names())).map_err(describe),
        _ => Ok(text.into()),
    }
}

/// Renders every string in some JSON. A string that is one `{{ … }}` and nothing else keeps the type of its value.
pub fn render_json(
    json: &serde_json::Value,
    names: &dyn Fn() -> serde_json::Value,
) -> Result<serde_json::Value, String> {
    use serde_json::Value as Json;
    Ok(match json {
        Json::String(text) => {
            let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
            match inner.filter(|inner| !inner.contains("}}") && ENVIRONMENT.compile_expression(inner).is_ok()) {
                Some(expression) => evaluate(expression, names())?.1,
                None => render(text, Quoting::None, names)?.into(),
            }
        }
        Json::Array(items) => items.iter().map(|item| render_json(item, names)).collect::<Result<_, _>>()?,
        Json::Object(object) => {
            let entries = object.iter().map(|(key, item)| Ok((key.clone(), render_json(item, names)?)));
            Json::Object(entries.collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}

/// Whether an expression holds, and its value.
pub fn evaluate(expression: &str, names: serde_json::Value) -> Result<(bool, serde_json::Value), String> {
    let value = ENVIRONMENT
        .compile_expression(expression)
        .and_then(|compiled| compiled.eval(context(names)))
        .map_err(describe)?;
    let json = serde_json::to_value(&value).map_err(|error| error.to_string())?;
    Ok((value.is_true(), if json.is_f64() { json.as_f64().map_or(json, json_number) } else { json }))
}

/// The outside names that a template uses, or why it is not a template.
pub(crate) fn names(text: &str) -> Result<Vec<String>, String> {
    if !is_template(text) {
        return Ok(Vec::new());
    }
    ENVIRONMENT.template_from_str(text).map(|template| outside(template.undeclared_variables(false))).map_err(describe)
}

pub(crate) fn expression_names(text: &str) -> Result<Vec<String>, String> {
    ENVIRONMENT
        .compile_expression(text)
        .map(|expression| outside(expression.undeclared_variables(false)))
        .map_err(describe)
}

fn outside(used: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> =
        used.into_iter().filter(|name| ENVIRONMENT.globals().all(|(global, _)| global != name)).collect();
    names.sort();
    names
}

fn context(names: serde_json::Value) -> Value {
    minijinja::value::Serde(names).into()
}

fn describe(error: minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => format!("the template reached its limit of {FUEL} steps of fuel"),
        (kind, Some(detail)) => format!("{kind}: {detail} (line {})", error.line().unwrap_or(1)),
        (kind, None) => kind.to_string(),
    }
}
