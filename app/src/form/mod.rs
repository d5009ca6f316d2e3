//! A form over a stored JSON object. Edits are merged with what is stored at the moment of saving, so changes made by a
//! hook or another tab survive. An edit is kept until the server has it.

mod fields;
mod merge;
mod pointer;

pub use pointer::{pointer_key, unescape_key};

use crate::prelude::*;
use cuecard::model::Object;
use gloo_net::http::Method;
use pointer::{first_key, place};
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
    /// Follows `stored`, and makes leaving the page ask first while there are edits.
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
        Effect::new(move || form.rebase(stored()));
        router::guard(Signal::derive(move || form.unsaved()));
        form
    }

    /// A form over the object under `key` in a loaded response.
    pub fn of(answer: Load<Value>, key: &'static str) -> Self {
        Self::new(move || answer.get().map(|answer| answer[key].clone()).unwrap_or_default())
    }

    /// Takes a newer stored version, and keeps the edits on top of it.
    pub fn rebase(self, newer: Value) {
        let older = self.saved.get_untracked();
        self.edits.maybe_update(|edits| {
            let before = edits.clone();
            edits.iter_mut().for_each(|(field, mine)| *mine = merge::merge(&older[field], mine, &newer[field]));
            *edits != before
        });
        self.saved.set(newer);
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
            if !same_value(&edited, &saved) {
                edits.insert(field, edited);
            }
        });
    }

    /// Sends the edits and returns the response, which must hold the saved object under `key`.
    pub async fn save(self, method: Method, path: &str, key: &str) -> Option<Value> {
        self.busy.set(true);
        // Merge nested edits with the latest stored version. If that cannot be read, the save says why.
        let has_parts = self.edits.read_untracked().values().any(|field| field.is_object() || field.is_array());
        if has_parts && let Ok(mut stored) = api::get(path).await {
            self.rebase(stored[key].take());
        }
        let sent = self.edits.get_untracked();
        let outcome = api::outcome(&api::exchange(method, path, json!(sent).to_string().into()).await);
        self.finish(outcome, &sent, key)
    }

    /// Like [`Form::save`], for a new thing in a collection.
    pub async fn create(self, collection: &str, key: &str) -> Option<Value> {
        self.busy.set(true);
        let sent = self.edits.get_untracked();
        self.finish(api::create(collection, &untrack(|| self.whole())).await, &sent, key)
    }

    fn finish(self, outcome: Result<Value, Failure>, sent: &Object, key: &str) -> Option<Value> {
        let answer = self.settle(outcome)?;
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

    /// Why the last save failed, after the label of the field at fault. Reactive.
    pub fn cause(self) -> Option<String> {
        let failure = self.failure.get()?;
        let path = failure.error.problems.first().map_or("", |problem| &problem.path);
        // A problem may lie within a field, as in one item of a list.
        let mut places = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        let label = self.labels.with_value(|labels| places.find_map(|place| labels.get(place)).cloned());
        let cause = failure.text();
        Some(label.map_or_else(|| capital(&cause), |label| trf!("{label}: {cause}", "{label}：{cause}")))
    }

    pub fn problems(self) -> AnyView {
        dynamic(move || alert(self.cause().unwrap_or_default()))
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
        // Integer fields reject `1.0`, so whole numbers are sent as integers.
        let plain = |n: f64| if n.fract() == 0.0 && n.abs() < 1e15 { json!(n as i64) } else { json!(n) };
        Bind::new(move || self.get(&path).as_f64(), move |n: Option<f64>| self.set(&place, n.map(plain).into()))
    }

    /// Registers the field's label for error messages, and returns it.
    pub fn label(self, path: &str, label: &str) -> String {
        self.labels.update_value(|labels| _ = labels.insert(path.into(), label.into()));
        label.into()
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

/// Equality in which 10 and 10.0 are the same number.
pub fn same_value(one: &Value, other: &Value) -> bool {
    one == other || (one.is_number() && one.as_f64() == other.as_f64())
}
