//! Edits laid over a stored JSON object. Only the fields that were edited are sent, so a hook's or another tab's changes
//! to the others survive, and an edit is forgotten only once the server has it.

use crate::prelude::*;
use cuecard::model::Object;
use gloo_net::http::Method;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Form {
    saved: RwSignal<Value>,
    /// The top-level fields that differ from the saved ones.
    pub edits: RwSignal<Object>,
    pub failure: RwSignal<Option<Failure>>,
    pub busy: RwSignal<bool>,
    /// What each field is called on screen, by its pointer.
    labels: StoredValue<BTreeMap<String, String>>,
}

impl Form {
    /// Follows `stored`, and guards the page while there are edits.
    pub fn new(stored: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        Self::boxed(Box::new(stored))
    }

    fn boxed(stored: Box<dyn Fn() -> Value + Send + Sync>) -> Self {
        let saved = RwSignal::new(untrack(&stored));
        let form = Self {
            saved,
            edits: RwSignal::default(),
            failure: RwSignal::new(None),
            busy: RwSignal::new(false),
            labels: StoredValue::default(),
        };
        Effect::new(move || saved.set(stored()));
        router::guard(Signal::derive(move || form.unsaved()));
        form
    }

    /// Edits one key of an answer.
    pub fn of(answer: Load<Value>, key: &'static str) -> Self {
        Self::new(move || answer.get().map(|answer| answer[key].clone()).unwrap_or_default())
    }

    pub fn unsaved(self) -> bool {
        self.edits.with(|edits| !edits.is_empty())
    }

    pub fn discard(self) {
        self.edits.set(Object::new());
        self.failure.set(None);
    }

    /// The object as edited. Reactive.
    pub fn whole(self) -> Value {
        let mut whole = self.saved.with(|saved| saved.as_object().cloned().unwrap_or_default());
        whole.extend(self.edits.get());
        whole.into()
    }

    /// The value at a JSON pointer, as edited. Reactive.
    pub fn get(self, path: &str) -> Value {
        let (field, rest) = first_key(path);
        let inside = |value: &Value| value.pointer(rest).cloned().unwrap_or_default();
        let edited = self.edits.with(|edits| edits.get(&field).map(inside));
        edited.unwrap_or_else(|| self.saved.with(|saved| inside(&saved[&field])))
    }

    pub fn set(self, path: &str, value: Value) {
        let (field, rest) = first_key(path);
        let saved = self.saved.with_untracked(|saved| saved[&field].clone());
        self.edits.update(|edits| {
            let mut edited = edits.remove(&field).unwrap_or_else(|| saved.clone());
            place(&mut edited, rest, value);
            if edited != saved && !(edited.is_number() && edited.as_f64() == saved.as_f64()) {
                edits.insert(field, edited);
            }
        });
    }

    /// Sends the edits, or with POST the whole object, and answers `key` of what comes back.
    pub async fn save(self, method: Method, path: &str, key: &str) -> Option<Value> {
        let sent = self.edits.get_untracked();
        let body = if method == Method::POST { untrack(|| self.whole()) } else { sent.clone().into() };
        self.busy.set(true);
        let answer = self.settle(api::outcome(&api::exchange(method, path, body.to_string().into()).await))?;
        self.saved.set(answer[key].clone());
        // What was typed while the request was on its way is still unsaved.
        self.edits.update(|edits| edits.retain(|field, value| sent.get(field) != Some(value)));
        Some(answer)
    }

    /// Ends a request that was made for this form, and shows its failure.
    pub fn settle(self, result: Result<Value, Failure>) -> Option<Value> {
        self.busy.set(false);
        self.failure.set(result.as_ref().err().cloned());
        result.ok()
    }

    /// Why the last save failed.
    pub fn problems(self) -> AnyView {
        let text = move || {
            let failure = self.failure.get()?;
            let path = failure.error.problems.first().map_or("", |problem| &problem.path);
            let label = self.labels.with_value(|labels| labels.get(path).cloned());
            let (place, cause) = (label.unwrap_or_else(|| path.trim_start_matches('/').into()), failure.text());
            Some(if place.is_empty() { cause } else { trf!("{place}: {cause}", "{place}：{cause}") })
        };
        dynamic(move || alert(text().unwrap_or_default()))
    }

    /// Save and Discard, and why the last save failed.
    pub fn buttons(self, label: &'static str, save: Handler) -> AnyView {
        let idle = Signal::derive(move || self.busy.get() || !self.unsaved());
        view! {
            {self.problems()}
            <div class="row">
                <Button class="primary" label disabled=idle on_click=save />
                <Button class="ghost" label=tr("Discard", "放弃修改") disabled=idle on_click=move || self.discard() />
            </div>
        }
        .into_any()
    }

    pub fn text(self, path: &str) -> Bind<String> {
        let (path, place) = (path.to_owned(), path.to_owned());
        Bind::new(move || words(&self.get(&path)), move |text: String| self.set(&place, text.into()))
    }

    pub fn list(self, path: &str) -> Bind<Vec<String>> {
        let (path, place) = (path.to_owned(), path.to_owned());
        Bind::new(
            move || items(&self.get(&path)).iter().map(words).collect(),
            move |list: Vec<String>| self.set(&place, list.into()),
        )
    }

    pub fn flag(self, path: &str) -> Bind<bool> {
        let (path, place) = (path.to_owned(), path.to_owned());
        Bind::new(move || self.get(&path) == true, move |on: bool| self.set(&place, on.into()))
    }

    pub fn number(self, path: &str) -> Bind<Option<f64>> {
        let (path, place) = (path.to_owned(), path.to_owned());
        // Fields that count things take no fraction, not even `.0`.
        let plain = |n: f64| if n.fract() == 0.0 && n.abs() < 1e15 { json!(n as i64) } else { json!(n) };
        Bind::new(move || self.get(&path).as_f64(), move |n: Option<f64>| self.set(&place, n.map(plain).into()))
    }

    /// Answers the label, and keeps it to name the field when a save is refused because of it.
    pub fn label(self, path: &str, label: &str) -> String {
        self.labels.update_value(|labels| _ = labels.insert(path.into(), label.into()));
        label.into()
    }

    pub fn line(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <TextInput label=self.label(path, label) help value=self.text(path) /> }.into_any()
    }

    pub fn area(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <TextArea label=self.label(path, label) help value=self.text(path) /> }.into_any()
    }

    pub fn amount(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <NumberInput label=self.label(path, label) help value=self.number(path) /> }.into_any()
    }

    pub fn switch(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <Toggle label help value=self.flag(path) /> }.into_any()
    }

    pub fn tags(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <Tags label=self.label(path, label) help value=self.list(path) /> }.into_any()
    }

    pub fn select(self, path: &str, label: &str, help: &str, options: Vec<(String, String)>) -> AnyView {
        view! { <Select label=self.label(path, label) help options value=self.text(path) /> }.into_any()
    }

    pub fn slider(self, path: &str, label: &str, max: f64, unset: f64) -> AnyView {
        let number = self.number(path);
        let value = Bind::new(move || number.get().unwrap_or(unset), move |n: f64| number.set(Some(n.clamp(0.0, max))));
        view! { <Slider label value max /> }.into_any()
    }
}

/// A failure's text, announced when it appears. Nothing if it is empty.
pub fn alert(text: String) -> AnyView {
    (!text.is_empty()).then(|| view! { <p class="callout bad" role="alert">{text}</p> }).into_any()
}

/// Draws a form once its data has come, and not again when the data changes, so that the focus stays where it is.
pub fn once_loaded(data: Load<Value>, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    (data.placeholder(), when(move || data.get().is_some(), draw)).into_any()
}

/// A JSON string's text, or `""`.
pub fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// A JSON array's items, or none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Makes text safe as one key of a JSON pointer.
pub fn pointer_key(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn first_key(path: &str) -> (String, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    let (key, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    (key.replace("~1", "/").replace("~0", "~"), rest)
}

/// Writes at a JSON pointer, making objects on the way. Null removes, and takes the objects that it empties with it.
fn place(target: &mut Value, path: &str, value: Value) {
    if path.is_empty() {
        return *target = value;
    }
    let (key, rest) = first_key(path);
    match target {
        Value::Array(list) => {
            _ = key.parse().ok().and_then(|at: usize| list.get_mut(at)).map(|item| place(item, rest, value))
        }
        Value::Object(object) => {
            let inner = object.entry(&key).or_insert(Value::Null);
            place(inner, rest, value);
            if inner.is_null() || inner.as_object().is_some_and(Object::is_empty) {
                object.retain(|kept, _| *kept != key);
            }
        }
        _ => {
            *target = Object::new().into();
            place(target, path, value);
        }
    }
}

#[test]
fn a_pointer_makes_its_path_and_null_clears_it() {
    let mut value = json!({ "relations": [{ "trust": 1 }] });
    let path = format!("/members/{}/muted", pointer_key("a/~b"));
    place(&mut value, &path, true.into());
    place(&mut value, "/relations/0/trust", 2.into());
    place(&mut value, "/relations/7/trust", 3.into());
    assert_eq!(value, json!({ "relations": [{ "trust": 2 }], "members": { "a/~b": { "muted": true } } }));
    place(&mut value, &path, Value::Null);
    assert_eq!(value, json!({ "relations": [{ "trust": 2 }] }));
}
