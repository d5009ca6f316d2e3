//! A JSON document under edit, and the problems found in it.

use super::{asking, control, inserts};
use crate::prelude::*;
use cuecard::{
    Problem,
    api::Validation,
    catalog::{Param, ValueKind},
};

/// The JSON pointer of a key below `path`.
pub fn child(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn unescape(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}

/// Writes one place, making the objects on the way to it.
pub fn put(mut place: &mut Value, path: &str, value: Value) {
    for key in path.split('/').skip(1).map(unescape) {
        place = match (place, key.parse::<usize>()) {
            (Value::Array(items), Ok(at)) => match items.get_mut(at) {
                Some(item) => item,
                None => return,
            },
            (other, _) => {
                if !other.is_object() {
                    *other = json!({});
                }
                &mut other[key]
            }
        };
    }
    *place = value;
}

/// Where the object at `path` holds this parameter, under whichever spelling it was written.
fn place_of(json: &Value, path: &str, param: &Param) -> String {
    let found = json.pointer(path).and_then(Value::as_object).and_then(|object| param.find(object));
    child(path, found.map_or(param.key, |(key, _)| key))
}

pub(super) fn read_param(json: &Value, path: &str, param: &Param) -> Value {
    json.pointer(&place_of(json, path, param)).cloned().unwrap_or_default()
}

/// Null removes the parameter, which leaves it to its default.
pub(super) fn write_param(json: &mut Value, path: &str, param: &Param, value: Value) {
    if !value.is_null() {
        put(json, &place_of(json, path, param), value);
    } else if let Some(Value::Object(object)) = json.pointer_mut(path) {
        object.retain(|key, _| param.spellings().all(|spelling| spelling != key));
    }
}

/// The first key of `path` below `parent`; empty for the parent itself.
fn key_below<'a>(path: &'a str, parent: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(parent)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/')?.split('/').next() }
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub json: RwSignal<Value>,
    pub found: RwSignal<Validation>,
}

impl Draft {
    pub fn new(json: Value) -> Self {
        Self { json: RwSignal::new(json), found: RwSignal::default() }
    }

    /// Reactive. Null where there is nothing.
    pub fn get(self, path: &str) -> Value {
        self.json.try_with(|json| json.pointer(path).cloned()).flatten().unwrap_or_default()
    }

    pub fn text(self, path: &str) -> String {
        control::text(&self.get(path))
    }

    pub fn edit(self, change: impl FnOnce(&mut Value)) {
        if let Some(mut json) = self.json.try_write() {
            change(&mut json);
        }
    }

    pub fn set(self, path: &str, value: Value) {
        self.edit(|json| put(json, path, value));
    }

    pub fn bind(self, path: &str) -> Bind<Value> {
        let (from, to) = (path.to_owned(), path.to_owned());
        Bind::new(move || self.get(&from), move |value| self.set(&to, value))
    }

    /// One parameter of the object at `path`. Where it is absent, all but a box to type in show the default.
    pub fn param(self, path: &str, param: &'static Param) -> Bind<Value> {
        let (from, to) = (path.to_owned(), path.to_owned());
        let typed = matches!(param.kind, ValueKind::Number { .. } | ValueKind::Integer { .. } | ValueKind::Line);
        let get = move || match self.json.try_with(|json| read_param(json, &from, param)).unwrap_or_default() {
            Value::Null if !typed => param.default_value(),
            value => value,
        };
        Bind::new(get, move |value| self.edit(|json| write_param(json, &to, param, value)))
    }

    /// Whether the parameter says something other than its default. Reactive.
    pub fn is_set(self, path: &str, param: &Param) -> bool {
        let value = self.json.with(|json| read_param(json, path, param));
        !(value.is_null() || value == "" || value == json!([]) || value == param.default_value())
    }

    /// A parameter's control, with its problems below it.
    pub fn field(self, path: &str, param: &'static Param, bare: bool) -> AnyView {
        let hint = control::text(&param.default_value());
        let (label, help) = (param.label.get(lang()), param.help.get(lang()));
        let (value, here) = (self.param(path, param), path.to_owned());
        let drawn = if param.computable {
            let plain = move || control::hinted(label, "", &hint, param.kind, value, true);
            field(label, help, bare, asking::computable(self, path, param, plain))
        } else if matches!(param.kind, ValueKind::Template | ValueKind::Moment) {
            let named = Signal::derive(move || inserts::named_before(self, &here));
            field(label, help, bare, control::template(label, control::textual(value), named))
        } else if param.kind == ValueKind::Secret {
            let place = child(path, param.key);
            let is_missing = move || self.found.read().warnings.iter().any(|warning| warning.path == place);
            field(label, help, bare, control::secret(label, value, Signal::derive(is_missing)))
        } else {
            control::hinted(label, help, &hint, param.kind, value, bare)
        };
        self.around(path, param, drawn)
    }

    pub fn around(self, path: &str, param: &'static Param, control: AnyView) -> AnyView {
        let problems = self.problems(path, move |key| param.spellings().any(|spelling| spelling == key));
        let wide = matches!(
            param.kind,
            ValueKind::Template
                | ValueKind::Moment
                | ValueKind::Json
                | ValueKind::Amounts(_)
                | ValueKind::Url
                | ValueKind::Secret
                | ValueKind::Cron
        );
        let class = match param.computable {
            true => "param roomy",
            false if wide => "param wide",
            false => "param",
        };
        view! { <div class=class>{control}{problems}</div> }.into_any()
    }

    /// Parameters that few need, each with its object's path. They are open if one is in use or has a problem.
    pub fn folded(self, label: &'static str, params: Vec<(String, &'static Param)>) -> AnyView {
        if params.is_empty() {
            return ().into_any();
        }
        let open = RwSignal::new(params.iter().any(|(path, param)| self.is_set(path, param)));
        let places: Vec<String> = params.iter().map(|(path, param)| child(path, param.key)).collect();
        Effect::new(move || {
            let inside = |problem: &Problem| places.iter().any(|place| key_below(&problem.path, place).is_some());
            if self.found.read().problems.iter().any(inside) {
                open.set(true);
            }
        });
        fold(label, open, move || {
            let fields = params.iter().map(|(path, param)| self.field(path, param, false)).collect_view();
            view! { <div class="params">{fields}</div> }.into_any()
        })
    }

    /// The problems and warnings below `path` whose next key is one that `takes`.
    pub fn problems(self, path: &str, takes: impl Fn(&str) -> bool + Send + Sync + 'static) -> AnyView {
        self.listed(path.into(), Box::new(takes))
    }

    fn listed(self, path: String, takes: Box<dyn Fn(&str) -> bool + Send + Sync>) -> AnyView {
        let here = Memo::new(move |_| {
            let mut found = self.found.get();
            let keep = |problem: &Problem| key_below(&problem.path, &path).is_some_and(&takes);
            found.problems.retain(keep);
            found.warnings.retain(keep);
            found
        });
        dynamic(move || {
            let found = here.get();
            [problem_list("bad", &found.problems), problem_list("warn", &found.warnings)].into_any()
        })
    }
}
