//! Data that a page reads: there on the server, carried through hydration, and fetched again when its path changes.

use crate::prelude::*;
use gloo_net::http::Method;
use serde::de::DeserializeOwned;
use std::{any::Any, marker::PhantomData, sync::Arc};
use wasm_bindgen::JsValue;

type Shared = Arc<dyn Any + Send + Sync>;

/// The answer to a GET. While a newer one is on its way, the old one stays in view.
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

    pub fn failure(self) -> Option<Failure> {
        self.0.state.get()?.err()
    }

    /// Fetches again. Views are redrawn only if the answer differs.
    pub fn reload(self) {
        self.0.again.try_update(|count| *count += 1);
    }

    /// Also reloads whenever hooks have run.
    pub fn live(self) -> Self {
        self.0.live();
        self
    }

    /// Also reloads every few seconds, for what no notification tells of.
    pub fn polled(self) -> Self {
        self.0.poll();
        self.live()
    }

    /// Like [`Load::view`] for a list. A reload leaves unchanged rows alone, and so keeps the focus and a half-made click.
    pub fn list(
        self,
        rows: impl Fn(&T) -> Vec<Row> + Send + Sync + 'static,
        empty: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        self.0.list(Box::new(move || self.get().map(|data| rows(&data))), Box::new(empty))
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

type Draw = Box<dyn Fn(&Shared) -> Option<AnyView> + Send + Sync>;

/// All of a load that does not depend on its type, so that the WASM holds it once.
#[derive(Clone, Copy)]
struct Untyped {
    state: RwSignal<Option<Result<Shared, Failure>>>,
    again: RwSignal<u32>,
}

impl Untyped {
    fn new(path: Box<dyn Fn() -> String + Send + Sync>, read: fn(Value) -> Option<Shared>) -> Self {
        let path = Memo::new(move |_| path());
        let understand =
            move |answer: &(u16, String)| read(api::outcome(answer)?).ok_or_else(|| Failure::new(answer.0, ""));
        let first = path.get_untracked();
        let seeded = tab().seed.with_value(|seed| seed.answers.get(&first).cloned());
        if cfg!(feature = "ssr") && seeded.is_none() && !first.is_empty() {
            tab().wanted.update_value(|wanted| wanted.push(first.clone()));
        }
        let (state, again) = (RwSignal::new(seeded.as_ref().map(understand)), RwSignal::new(0));
        let mut fresh = seeded.is_some();
        let shown = StoredValue::new((first, seeded));
        let (asked, answered) = (StoredValue::new(0_u32), StoredValue::new(0_u32));
        Effect::new(move || {
            again.track();
            let wanted = path.get();
            if std::mem::take(&mut fresh) && shown.with_value(|(path, _)| *path == wanted) {
                return;
            }
            if wanted.is_empty() {
                shown.set_value((wanted, None));
                return state.set(None);
            }
            let number = asked.get_value() + 1;
            asked.set_value(number);
            leptos::task::spawn_local(async move {
                let answer = api::exchange(Method::GET, &wanted, JsValue::UNDEFINED).await;
                if path.try_get_untracked().as_ref() != Some(&wanted) || answered.get_value() > number {
                    return;
                }
                answered.set_value(number);
                // A refresh that fails must not take away what is on screen, which may be a half-filled form.
                let keep =
                    |old: &(u16, String)| *old == answer || (old.0 == 200 && matches!(answer.0, 0 | 401 | 429 | 500..));
                if !shown.with_value(|(path, old)| *path == wanted && old.as_ref().is_some_and(keep)) {
                    state.set(Some(understand(&answer)));
                    shown.set_value((wanted, Some(answer)));
                }
            });
        });
        Self { state, again }
    }

    fn live(self) {
        Effect::watch(move || tab().pulse.get(), move |_, _, _| self.again.update(|count| *count += 1), false);
    }

    fn poll(self) {
        Effect::new(move || {
            spawn(async move {
                loop {
                    time::sleep(2500).await;
                    if !document().hidden() && self.again.try_update(|count| *count += 1).is_none() {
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
        dynamic(move || {
            match filled.get() {
            None => self.view(Box::new(|_| None)),
            Some(false) => empty(),
            Some(true) => view! {
                <div class="list">
                    <For each=move || rows.get().unwrap_or_default() key=|row| row.0.clone() children=|row| untrack(|| row.1()) />
                </div>
            }
            .into_any(),
        }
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
                    <Button label=tr("Try again", "重试") on_click=move || self.again.update(|count| *count += 1) />
                </Empty>
            }
            .into_any(),
        })
    }
}
