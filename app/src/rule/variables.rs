//! Controls that name a variable or a tier. They suggest those that characters declare, and take any other too.

use super::{
    Names,
    control::control,
    values::{items, textual},
};
use crate::prelude::*;
use cuecard::{
    catalog::{RELATIONSHIP_FIELDS, STATS, ValueKind},
    model::Object,
};

/// The declared variables, each as this prefix and its name. Reactive.
fn declared(names: Option<Names>, prefix: &str) -> Vec<Item> {
    let variables = names.map(Names::variables).unwrap_or_default();
    variables.into_iter().map(|item| Item { value: format!("{prefix}{}", item.value), ..item }).collect()
}

/// A picker for the number that a leaderboard ranks users by.
pub(super) fn ranked(label: &str, value: Bind<Value>) -> AnyView {
    let names = use_context::<Names>();
    let items = Signal::derive(move || [items(RELATIONSHIP_FIELDS), declared(names, "vars.")].concat());
    view! { <Picker label value=textual(value) items custom=true bare=true /> }.into_any()
}

/// The object of a `var_…` or `tier_is` condition: a row for each entry, of which there is nearly always one.
pub(super) fn entries(label: &str, kind: ValueKind, value: Bind<Value>) -> AnyView {
    let (names, label) = (use_context::<Names>(), label.to_owned());
    let all = move || value.get().as_object().cloned().unwrap_or_default();
    let keys = Memo::new(move |_| Some(all().keys().cloned().collect::<Vec<_>>()).filter(|keys| !keys.is_empty()));
    let subjects = Signal::derive(move || match kind {
        ValueKind::TierNames => [items(STATS), declared(names, "vars.")].concat(),
        _ => declared(names, ""),
    });
    let row = move |key: String| {
        let key = StoredValue::new(key);
        let own = Bind::new(
            move || value.get()[key.get_value()].clone(),
            move |own: Value| value.set(all().into_iter().chain([(key.get_value(), own)]).collect::<Object>().into()),
        );
        let rename = move |name: String| {
            let mut renamed = all();
            let place = renamed.keys().position(|held| *held == key.get_value()).unwrap_or_default();
            let held = renamed.shift_remove(&key.get_value()).unwrap_or_default();
            renamed.shift_remove(&name);
            renamed.shift_insert(place.min(renamed.len()), name, held);
            value.set(renamed.into());
        };
        let (subject, input) = match kind {
            ValueKind::TierNames => {
                let items =
                    Signal::derive(move || names.map(|names| names.tiers(&key.get_value())).unwrap_or_default());
                (
                    tr("Value", "数值"),
                    view! { <Picker label=label.clone() value=textual(own) items custom=true bare=true /> }.into_any(),
                )
            }
            ValueKind::VariableValues => (tr("Variable", "变量名"), control(&label, "", ValueKind::Scalar, own, true)),
            _ => (
                tr("Variable", "变量名"),
                control(&label, "", ValueKind::Number { min: f64::MIN, max: f64::MAX }, own, true),
            ),
        };
        view! {
            <div class="entry-pair">
                <Picker label=subject value=Bind::new(move || key.get_value(), rename) items=subjects custom=true bare=true />
                {input}
            </div>
        }
        .into_any()
    };
    let rows = move || {
        keys.get().unwrap_or(vec![String::new()]).into_iter().map(|key| untrack(|| row(key))).collect_view().into_any()
    };
    view! { <div class="levels">{dynamic(rows)}</div> }.into_any()
}
