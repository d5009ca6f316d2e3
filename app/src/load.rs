//! Data that a page reads: there on the server, carried through hydration, and fetched again when its path changes.

use crate::api::{self, Failure};
use crate::{
    i18n::tr,
    tab::{spawn, tab},
    time,
    ui::*,
};
use gloo_net::http::Method;
use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{any::Any, marker::PhantomData, sync::Arc};
use wasm_bindgen::JsValue;

type Shared = Arc<dyn Any + Send + Sync>;

/// The response to a GET. The old response stays in view while a newer one loads.
pub struct Load<T>(Untyped, PhantomData<fn() -> T>);

impl<T> Copy for Load<T> {}

impl<T> Clone for Load<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Loads the path that the closure names, following the signals it reads. An empty path loads nothing.
pub fn load<T: DeserializeOwned + Send + Sync + 'static>(path: impl Fn() -> String + Send + Sync + 'static) -> Load<T> {
    let read = |value| serde_json::from_value::<T>(value).ok().map(|data| Arc::new(data) as Shared);
    Load(Untyped::new(Box::new(path), read), PhantomData)
}

impl<T: Send + Sync + 'static> Load<T> {
    pub fn get(self) -> Option<Arc<T>> {
        self.0.state.get()?.ok()?.downcast().ok()
    }

    /// Like [`Load::get`], but nothing while the answer in view is for an earlier path. A failure is `Some(None)`.
    pub fn current(self) -> Option<Option<Arc<T>>> {
        let (data, path) = (self.get(), self.0.path.get());
        self.0.shown.with_value(|(shown, answer)| *shown == path && answer.is_some()).then_some(data)
    }

    pub fn failure(self) -> Option<Failure> {
        self.0.state.get()?.err()
    }

    /// Fetches again. Views are redrawn only if the answer differs.
    pub fn reload(self) {
        self.0.reloads.try_update(|count| *count += 1);
    }

    /// Like [`Load::reload`], for a task that must not go on until the answer is in view.
    pub async fn fetch(self) {
        self.0.fetch().await;
    }

    /// Also reloads whenever hooks have run or a chat has got lines.
    pub fn live(self) -> Self {
        self.0.live();
        self
    }

    /// Like [`Load::live`], and also reloads every few seconds, for data whose changes send no notification.
    pub fn polled(self) -> Self {
        self.0.poll();
        self.live()
    }

    /// Like [`Load::view`] for a list. A reload does not redraw unchanged rows, so focus and clicks in progress
    /// survive.
    pub fn list(
        self,
        rows: impl Fn(&T) -> Vec<Row> + Send + Sync + 'static,
        empty: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        self.0.list(Box::new(move || self.get().map(|data| rows(&data))), Box::new(empty))
    }

    /// The placeholder or the failure, and nothing once the data is there.
    pub fn placeholder(self) -> AnyView {
        self.0.view(Box::new(|_| None))
    }

    /// A placeholder, the failure with a button to try again, or the data as drawn.
    pub fn view(self, draw: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        self.0.view(Box::new(move |data| data.downcast_ref().map(&draw)))
    }
}

/// One row of a list. It is drawn again when its key changes.
#[derive(Clone)]
pub struct Row(String, Arc<dyn Fn() -> AnyView + Send + Sync>);

impl Row {
    pub fn new(key: String, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> Self {
        Self(key, Arc::new(draw))
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// Draws each row once for as long as its key stays.
pub fn keyed(rows: impl Fn() -> Vec<Row> + Send + Sync + 'static) -> AnyView {
    fn erased(rows: Box<dyn Fn() -> Vec<Row> + Send + Sync>) -> AnyView {
        view! { <For each=rows key=|row| row.0.clone() children=|row| untrack(|| row.1()) /> }.into_any()
    }
    erased(Box::new(rows))
}

/// The status and body of an answer.
type Answer = (u16, String);

type Draw = Box<dyn Fn(&Shared) -> Option<AnyView> + Send + Sync>;

/// The part of a [`Load`] that is not generic, so that the WASM holds its code once.
#[derive(Clone, Copy)]
struct Untyped {
    path: Memo<String>,
    read: fn(Value) -> Option<Shared>,
    state: RwSignal<Option<Result<Shared, Failure>>>,
    /// Incremented to fetch again.
    reloads: RwSignal<u32>,
    /// The path and the answer that `state` was read from.
    shown: StoredValue<(String, Option<Answer>)>,
    /// Requests are numbered, so that a slow answer cannot replace a later one.
    asked: StoredValue<u32>,
    answered: StoredValue<u32>,
}

fn decode(answer: &Answer, read: fn(Value) -> Option<Shared>) -> Result<Shared, Failure> {
    read(api::outcome(answer)?).ok_or_else(|| Failure::new(answer.0, ""))
}

impl Untyped {
    fn new(path: Box<dyn Fn() -> String + Send + Sync>, read: fn(Value) -> Option<Shared>) -> Self {
        let path = Memo::new(move |_| path());
        let first = path.get_untracked();
        let seeded = tab().seed.with_value(|seed| seed.answers.get(&first).cloned());
        if cfg!(feature = "ssr") && seeded.is_none() && !first.is_empty() {
            tab().wanted.update_value(|wanted| wanted.push(first.clone()));
        }
        let mut fresh = seeded.is_some();
        let load = Self {
            path,
            read,
            state: RwSignal::new(seeded.as_ref().map(|answer| decode(answer, read))),
            reloads: RwSignal::new(0),
            shown: StoredValue::new((first, seeded)),
            asked: StoredValue::new(0),
            answered: StoredValue::new(0),
        };
        Effect::new(move || {
            load.reloads.track();
            tab().changes.track();
            let wanted = path.get();
            if std::mem::take(&mut fresh) && load.shown.with_value(|(path, _)| *path == wanted) {
                return;
            }
            if wanted.is_empty() {
                load.shown.set_value((wanted, None));
                return load.state.set(None);
            }
            leptos::task::spawn_local(load.fetch());
        });
        load
    }

    async fn fetch(self) {
        let Some(wanted) = self.path.try_get_untracked().filter(|path| !path.is_empty()) else { return };
        let number = self.asked.get_value() + 1;
        self.asked.set_value(number);
        let answer = api::exchange(Method::GET, &wanted, JsValue::UNDEFINED).await;
        if self.path.try_get_untracked().as_ref() != Some(&wanted) || self.answered.get_value() > number {
            return;
        }
        self.answered.set_value(number);
        // A refresh that fails must not take away what is on screen, which may be a half-filled form.
        let keep = |old: &Answer| *old == answer || (old.0 == 200 && matches!(answer.0, 0 | 401 | 429 | 500..));
        if !self.shown.with_value(|(path, old)| *path == wanted && old.as_ref().is_some_and(keep)) {
            let state = decode(&answer, self.read);
            self.shown.set_value((wanted, Some(answer)));
            self.state.set(Some(state));
        }
    }

    fn live(self) {
        Effect::watch(move || tab().refreshes.get(), move |_, _, _| self.reloads.update(|count| *count += 1), false);
    }

    fn poll(self) {
        Effect::new(move || {
            spawn(async move {
                loop {
                    time::sleep(2500).await;
                    if !document().hidden() && self.reloads.try_update(|count| *count += 1).is_none() {
                        return;
                    }
                }
            });
        });
    }

    fn list(
        self,
        rows: Box<dyn Fn() -> Option<Vec<Row>> + Send + Sync>,
        empty: Box<dyn Fn() -> AnyView + Send + Sync>,
    ) -> AnyView {
        let rows = Memo::new(move |_| rows());
        let filled = Memo::new(move |_| rows.read().as_ref().map(|rows| !rows.is_empty()));
        dynamic(move || match filled.get() {
            None => self.view(Box::new(|_| None)),
            Some(false) => empty(),
            Some(true) => view! { <div class="list">{keyed(move || rows.get().unwrap_or_default())}</div> }.into_any(),
        })
    }

    fn view(self, draw: Draw) -> AnyView {
        dynamic(move || match self.state.get() {
            None => {
                view! { <div class="skeleton" role="status" aria-label=tr("Loading", "加载中")><i /><i /><i /></div> }
                    .into_any()
            }
            Some(Ok(data)) => untrack(|| draw(&data)).into_any(),
            Some(Err(failure)) => view! {
                <Empty icon=icons::ALERT title=tr("This did not load", "加载失败") text=failure.text()>
                    <Button label=tr("Try again", "重试") on_click=move || self.reloads.update(|count| *count += 1) />
                </Empty>
            }
            .into_any(),
        })
    }
}
