//! The controls for a state, whether it is one user's or the one that everyone starts from.

use crate::{
    form::{Form, same_value},
    prelude::*,
    runs::variable_label,
};
use cuecard::{
    catalog::{self, FIELDS, MOODS},
    model::{Stat, State},
};

pub fn stat_label(stat: Stat) -> &'static str {
    catalog::label(FIELDS, stat.key(), lang())
}

/// The mood and a slider for each number, under this pointer of the form. What is unset shows its default.
pub fn gauges(form: Form, under: &str) -> AnyView {
    let (usual, stored) = (State::default(), form.text(&format!("{under}/mood")));
    let gauge =
        |&stat: &Stat| form.slider(&format!("{under}/{}", stat.key()), stat_label(stat), stat.max(), usual.get(stat));
    let sliders: Vec<AnyView> = Stat::ALL.iter().map(gauge).collect();
    let shown = move || Some(stored.get()).filter(|mood| !mood.is_empty()).unwrap_or_else(|| usual.mood.clone());
    let mood = Bind::new(move || catalog::canonical_mood(&shown()).to_owned(), move |mood| stored.set(mood));
    let moods: Vec<Item> = MOODS.iter().map(|mood| Item::new(mood.value, mood.label.get(lang()))).collect();
    view! {
        <div class="gauges">
            <Picker label=catalog::label(FIELDS, "mood", lang()) value=mood items=moods custom=true />
            {sliders}
        </div>
    }
    .into_any()
}

/// A list of variables, with a row to set one. `set` gets a name and a value, or null to remove it.
pub fn variables(vars: Memo<Value>, set: Callback<(String, Value)>) -> AnyView {
    let (name, text) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    // The row is cleared only once the value has arrived, so a failed save loses nothing.
    let awaited = RwSignal::new(None::<(String, Value)>);
    Effect::new(move || {
        if awaited.get().is_some_and(|(name, value)| vars.with(|vars| same_value(&vars[name], &value))) {
            awaited.set(None);
            name.set(String::new());
            text.set(String::new());
        }
    });
    let unnamed = Signal::derive(move || name.with(|name| name.trim().is_empty()));
    let submit = move || {
        if !unnamed.get() {
            // A variable is listed under its label, so that may be typed in place of its name.
            let typed = name.get().trim().to_owned();
            let labelled = vars.with(|vars| vars.as_object()?.keys().find(|key| variable_label(key) == typed).cloned());
            let variable = (labelled.unwrap_or(typed), typed_value(&text.get()));
            awaited.set(Some(variable.clone()));
            set.run(variable);
        }
    };
    let row = move |(key, value): (&String, &Value)| {
        let plain = value.as_str().filter(|plain| typed_value(plain) == *value);
        let shown = plain.map(Into::into).or(value.as_f64().map(number)).unwrap_or_else(|| value.to_string());
        let (edited, removed) = ((key.clone(), shown.clone()), key.clone());
        let edit = move || {
            name.set(edited.0.clone());
            text.set(edited.1.clone());
            focus(".variables .variable-value");
        };
        view! {
            <li>
                <code>{variable_label(key)}</code>
                {note("grow clip", shown)}
                <Button class="ghost square small" icon=icons::EDIT label=trf!("Edit {key}", "编辑 {key}") on_click=edit />
                <Button class="ghost square small danger" icon=icons::TRASH label=trf!("Remove {key}", "移除 {key}")
                    on_click=move || set.run((removed.clone(), Value::Null)) />
            </li>
        }
    };
    let rows = move || vars.with(|vars| vars.as_object().into_iter().flatten().map(row).collect_view().into_any());
    let (on_enter, labels) = (Callback::new(move |()| submit()), (tr("Variable", "变量名"), tr("Value", "值")));
    view! {
        <div class="variables">
            <ul>{dynamic(rows)}</ul>
            <div>
                <TextInput label=labels.0 placeholder=labels.0 bare=true value=name on_enter />
                <TextInput label=labels.1 placeholder=labels.1 bare=true value=text on_enter class="variable-value" />
                <Button label=tr("Set", "设置") disabled=unnamed on_click=submit />
            </div>
        </div>
    }
    .into_any()
}

/// A number, `true` or other JSON where the text reads as one, and else the text.
fn typed_value(text: &str) -> Value {
    serde_json::from_str(text).ok().filter(|value: &Value| !value.is_null()).unwrap_or_else(|| text.into())
}
