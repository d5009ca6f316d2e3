//! Controls for numbers that come with something: a unit, a direction or the value that they apply to.

use super::{control::control, values::items};
use crate::prelude::*;
use cuecard::{
    catalog::{self, Choice, MOODS, ValueKind},
    lenient,
    model::{Object, Stat},
    validate::formula,
};

pub(super) fn numeric(value: Bind<Value>) -> Bind<Option<f64>> {
    Bind::new(
        move || lenient::number(&value.get()),
        move |number: Option<f64>| value.set(number.map(lenient::json_number).unwrap_or_default()),
    )
}

/// Seconds, as a number of some unit.
pub(super) fn duration(label: &str, seconds: Bind<Option<f64>>) -> AnyView {
    let unit = RwSignal::new(untrack(|| seconds.get()).map_or(1, time::unit_of));
    let size = move || time::UNITS[unit.get()].0;
    let count = Bind::new(
        move || seconds.get().map(|seconds| seconds / size()),
        move |count: Option<f64>| seconds.set(count.map(|count| (count * size() * 1000.0).round() / 1000.0)),
    );
    let change_unit = move |index: String| {
        let kept = count.get();
        unit.set(index.parse().unwrap_or_default());
        count.set(kept);
    };
    let options: Vec<_> =
        time::UNITS.iter().enumerate().map(|(at, (_, _, en, zh))| (at.to_string(), tr(en, zh).into())).collect();
    view! {
        <div class="joined">
            <NumberInput label value=count bare=true />
            <Select label=trf!("{label}: unit", "{label}：单位") options bare=true
                value=Bind::new(move || unit.get().to_string(), change_unit) />
        </div>
    }
    .into_any()
}

/// What a field is changed by when it is first chosen.
pub(super) fn first_amount(field: &str) -> Value {
    match field {
        "mood" => json!("happy"),
        "mood_intensity" => json!(0.1),
        _ => json!(5),
    }
}

/// The new mood, or how far a number goes up or down.
pub(super) fn amount(label: &str, field: &str, value: Bind<Value>) -> AnyView {
    if field == "mood" {
        return control(tr("New mood", "新的心情"), "", ValueKind::Suggest(MOODS), value, true);
    }
    let signed = numeric(value);
    // An empty box and 0 have no sign, and retyping the number must not flip the direction.
    let chosen = RwSignal::new(false);
    let down = move || signed.get().filter(|by| *by != 0.0).map_or(chosen.get(), |by| by < 0.0);
    let write = move |down: bool, size: Option<f64>| {
        chosen.set(down);
        signed.set(size.map(|size| if down { -size.abs() } else { size.abs() }));
    };
    let size = Bind::new(
        move || signed.get().map(f64::abs),
        move |size: Option<f64>| write(down() || size.is_some_and(|size| size < 0.0), size),
    );
    let direction = Bind::new(
        move || if down() { "down" } else { "up" }.into(),
        move |way: String| write(way == "down", size.get()),
    );
    let options = options(&[("up", tr("Raise", "增加")), ("down", tr("Lower", "减少"))]);
    view! {
        <div class="joined">
            <Segmented label=tr("Direction", "方向") value=direction options />
            <NumberInput label value=size bare=true />
        </div>
    }
    .into_any()
}

/// Edits an object that maps fields to thresholds or, if `levels` is false, to amounts of change.
pub(super) fn pairs(fields: &'static [Choice], value: Bind<Value>, levels: bool) -> AnyView {
    let entries = move || value.get().as_object().cloned().unwrap_or_default();
    let keys = Memo::new(move |_| entries().keys().cloned().collect::<Vec<_>>());
    let edit = move |change: &dyn Fn(&mut Object)| {
        let mut object = entries();
        change(&mut object);
        value.set(object.into());
    };
    let row = move |key: String| {
        let label = catalog::label(fields, &key, lang()).to_owned();
        let (from, to, gone) = (key.clone(), key.clone(), key.clone());
        let own = Bind::new(
            move || value.get()[&from].clone(),
            move |own: Value| edit(&|object| _ = object.insert(to.clone(), own.clone())),
        );
        let free = ValueKind::Number { min: f64::MIN, max: f64::MAX };
        let level = Stat::from_key(&key).map_or(free, |stat| ValueKind::Slider { max: stat.max() });
        let input = match levels {
            true => control(&label, "", level, own, true),
            false if key != "mood" && formula(&own.get()).is_some() => {
                control(&label, "", ValueKind::Expression, own, true)
            }
            false => amount(&label, &key, own),
        };
        let remove = move || edit(&|object| _ = object.shift_remove(&gone));
        view! {
            <div class="level">
                <span>{label.clone()}</span>
                {input}
                <Button class="ghost square small" icon=icons::CLOSE label=trf!("Remove {label}", "移除{label}") on_click=remove />
            </div>
        }
        .into_any()
    };
    let add = move |key: String| {
        let known = fields.iter().any(|field| field.value == key) || key.starts_with("vars.");
        let key = if known { key } else { format!("vars.{key}") };
        let first =
            if levels { json!(Stat::from_key(&key).map_or(1.0, |stat| stat.max() / 2.0)) } else { first_amount(&key) };
        edit(&|object| _ = object.entry(&key).or_insert(first.clone()));
    };
    view! {
        <div class="levels">
            {dynamic(move || keys.get().into_iter().map(|key| untrack(|| row(key))).collect_view().into_any())}
            <Picker label=tr("Add a value", "添加数值") value=Bind::new(String::new, add) items=items(fields) custom=levels adds=true />
        </div>
    }
    .into_any()
}
