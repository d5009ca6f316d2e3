//! Templates and `expr`. Both run on fuel, which bounds their time and memory. A value that is inserted is never
//! evaluated as a template itself.

mod functions;
mod names;

pub(crate) use names::{Names, parts_of_message};

use crate::Message;
use crate::arithmetic::tidy;
use crate::lenient::json_number;
use crate::record::Record;
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, ErrorKind, Expression, Template, Value, syntax::SyntaxConfig};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io::Write, sync::LazyLock};

const FUEL: u64 = 20_000;
/// The compiler recurses once for each link of a chain such as `a + b + c`, which fuel does not bound.
const MAX_TOKENS: usize = 1000;
const MAX_VALUE_BYTES: usize = 2 << 20;
const MAX_INDENT: u8 = 16;

/// What the text around an inserted value is, so that the value stays text in it.
#[derive(Clone, Copy)]
pub(crate) enum Quoting {
    None,
    /// Inside a JSON document.
    Json,
    /// A regex replacement, where `$` names a group.
    Replacement,
}

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    // A namespace can be made to hold itself, and printing that would overflow the stack.
    environment.remove_global("namespace");
    environment.add_filter("tojson", bounded_json);
    environment.set_undefined_behavior(minijinja::UndefinedBehavior::Chainable);
    if let Ok(syntax) = SyntaxConfig::builder().keep_trailing_newline(true).build() {
        environment.set_syntax(syntax);
    }
    environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
    environment.set_formatter(|out, state, value| {
        let text = match value.kind() {
            ValueKind::None | ValueKind::Undefined => return Ok(()),
            ValueKind::Number if !value.is_integer() => {
                f64::try_from(value.clone()).map_or(value.to_string(), |n| json_number(tidy(n)).to_string())
            }
            _ => {
                let mut text = Bounded::default();
                write!(text, "{value}").map_err(|_| ErrorKind::OutOfFuel)?;
                String::from_utf8(text.0).unwrap_or_default()
            }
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

/// The library's `tojson`, which is charged for its text only once that is written, and takes any indentation.
fn bounded_json(value: &Value, indent: Option<Value>, options: Kwargs) -> Result<Value, Error> {
    let indent = indent.or(options.get("indent")?);
    let is_wide = indent.as_ref().is_some_and(|width| width.is_number() && *width > Value::from(MAX_INDENT));
    if is_wide || write!(Bounded::default(), "{value}").is_err() {
        let limits = format!("the limit of tojson is {MAX_VALUE_BYTES} bytes, and an indent of {MAX_INDENT}");
        return Err(Error::new(ErrorKind::InvalidOperation, limits));
    }
    minijinja::filters::tojson(value, indent, options)
}

/// A buffer with a size limit. Nested lists share their items, so a value that took little fuel to make can be huge
/// when it is written out.
#[derive(Default)]
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_VALUE_BYTES {
            return Err(std::io::Error::other(format!("a value reached its limit of {MAX_VALUE_BYTES} bytes")));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

fn template<'a>(name: &'a str, text: &'a str) -> Result<Template<'a, 'a>, Error> {
    check_length(text, 0).and_then(|()| ENVIRONMENT.template_from_named_str(name, text))
}

fn expression(text: &str) -> Result<Expression<'_, '_>, Error> {
    check_length(text, 1).and_then(|()| ENVIRONMENT.compile_expression(text))
}

/// Refuses code with more than [`MAX_TOKENS`] words and signs. `open` is 0 for a template, and 1 for an expression,
/// which is code from its start.
fn check_length(text: &str, mut open: usize) -> Result<(), Error> {
    let (mut tokens, mut in_word, mut chars) = (0, false, text.chars());
    while let Some(c) = chars.next() {
        let word = c.is_alphanumeric() || c == '_';
        match c {
            '{' if open > 0 || chars.as_str().starts_with(['{', '%']) => open += 1,
            _ if open == 0 => {}
            '}' => open -= 1,
            '"' | '\'' => {
                while let Some(inner) = chars.next().filter(|inner| *inner != c) {
                    _ = (inner == '\\').then(|| chars.next());
                }
            }
            _ => tokens += usize::from(!(c.is_whitespace() || word && in_word)),
        }
        in_word = word;
    }
    if tokens > MAX_TOKENS {
        return Err(Error::new(ErrorKind::SyntaxError, format!("the limit is {MAX_TOKENS} words and signs of code")));
    }
    Ok(())
}

/// Renders a template. `loop.cycle()` without values is refused first, because it makes the template library panic.
fn fill(template: &Template, names: Value) -> Result<String, Error> {
    let calls = template.source().split("loop.cycle").skip(1);
    if calls.filter_map(|call| call.trim_start().strip_prefix('(')).any(|values| values.trim_start().starts_with(')')) {
        return Err(Error::new(ErrorKind::MissingArgument, "loop.cycle() needs at least one value"));
    }
    catching_panics(|| template.render(names))
}

/// Turns a panic in the template library into an error of this one template.
fn catching_panics<T>(run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| Err(Error::new(ErrorKind::InvalidOperation, "a call lacks or misuses its arguments")))
}

/// Text that is not a valid template comes back as it is.
pub(crate) fn render(text: &str, quoting: Quoting, names: &Names) -> Result<String, Message> {
    let name = match quoting {
        Quoting::None => "text",
        Quoting::Json => "json",
        Quoting::Replacement => "replacement",
    };
    match is_template(text).then(|| template(name, text)) {
        Some(Ok(template)) => fill(&template, names.context(text)).map_err(describe),
        _ => Ok(text.into()),
    }
}

/// Renders every string in some JSON. A string that is one `{{ … }}` and nothing else keeps the type of its value.
pub(crate) fn render_json(json: &serde_json::Value, names: &Names) -> Result<serde_json::Value, Message> {
    use serde_json::Value as Json;
    Ok(match json {
        Json::String(text) => {
            let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
            match inner.filter(|inner| !inner.contains("}}") && expression(inner).is_ok()) {
                Some(inner) => evaluate(inner, names)?.1,
                None => render(text, Quoting::None, names)?.into(),
            }
        }
        Json::Array(items) => items.iter().map(|item| render_json(item, names)).collect::<Result<_, _>>()?,
        Json::Object(object) => {
            let entries = object.iter().map(|(key, item)| Ok((key.clone(), render_json(item, names)?)));
            Json::Object(entries.collect::<Result<_, Message>>()?)
        }
        other => other.clone(),
    })
}

/// Whether an expression holds, and its value.
pub(crate) fn evaluate(text: &str, names: &Names) -> Result<(bool, serde_json::Value), Message> {
    let value = catching_panics(|| expression(text)?.eval(names.context(text))).map_err(describe)?;
    let mut written = Bounded::default();
    let json: serde_json::Value = serde_json::to_writer(&mut written, &value)
        .and_then(|()| serde_json::from_slice(&written.0))
        .map_err(Message::untranslated)?;
    Ok((value.is_true(), if json.is_f64() { json.as_f64().map_or(json, json_number) } else { json }))
}

/// Whether an error says that a limit was reached.
pub(crate) fn is_limit(cause: &str) -> bool {
    ["limit", "too many elements", "too large"].iter().any(|words| cause.contains(words))
}

/// Describes a call to a filter, test or method that does not exist. It is found by running the text on a blank event,
/// so one in a branch that is not taken goes unseen. A text that could build a vast value is not run, since it may come
/// from a card that is only being looked at.
pub(crate) fn unknown_call(text: &str, is_expression: bool) -> Option<Message> {
    if text.contains(['*', '=']) && text.matches('[').count() > 1 {
        return None;
    }
    let record = Record::default();
    let names = Names::new(&record, &record.state).context(text);
    let run = if is_expression {
        catching_panics(|| expression(text)?.eval(names)).map(drop)
    } else {
        template("text", text).and_then(|template| fill(&template, names)).map(drop)
    };
    let error = run.err()?;
    let is_unknown = matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownTest)
        || error.kind() == ErrorKind::UnknownMethod && error.detail().is_some_and(|said| said.starts_with("string"));
    is_unknown.then(|| describe(error))
}

/// The names that a template uses without defining them, or why it is not a valid template.
pub(crate) fn names(text: &str) -> Result<Vec<String>, Message> {
    template("text", text).map(|template| without_globals(template.undeclared_variables(false))).map_err(describe)
}

pub(crate) fn expression_names(text: &str) -> Result<Vec<String>, Message> {
    expression(text).map(|expression| without_globals(expression.undeclared_variables(false))).map_err(describe)
}

fn without_globals(used: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> =
        used.into_iter().filter(|name| ENVIRONMENT.globals().all(|(global, _)| global != name)).collect();
    names.sort();
    names
}

/// The library's details are in English, so the Chinese says what kind of fault it is before quoting them.
fn describe(error: Error) -> Message {
    let (kind, line) = (error.kind(), error.line().unwrap_or(1));
    let kind_zh = match kind {
        ErrorKind::SyntaxError | ErrorKind::BadEscape => "写法有误",
        ErrorKind::InvalidOperation => "无法计算",
        ErrorKind::UnknownFilter | ErrorKind::UnknownTest | ErrorKind::UnknownFunction | ErrorKind::UnknownMethod => {
            "用到了不存在的函数"
        }
        ErrorKind::MissingArgument | ErrorKind::TooManyArguments => "参数个数不对",
        _ => "模板出错",
    };
    match (kind, error.detail()) {
        (ErrorKind::OutOfFuel, _) => {
            say!("the template reached its limit of {FUEL} steps of fuel", "模板的计算量超过了 {FUEL} 步的上限")
        }
        (_, Some(detail)) => say!("{kind}: {detail} (line {line})", "第 {line} 行{kind_zh}（{detail}）"),
        (_, None) => say!("{kind}", "{kind_zh}"),
    }
}
