//! Edits tiers, the named levels of a number, on a slider with a handle for the start of each.

use super::{number_label, numbers};
use crate::{
    form::{Form, items, pointer_key, words},
    prelude::*,
};
use cuecard::{catalog::STATS, lenient::json_number, model::Stat};

pub fn card(form: Form) -> AnyView {
    let fields = Memo::new(move |_| {
        form.get("/tiers").as_object().into_iter().flatten().map(|(field, _)| field.clone()).collect::<Vec<_>>()
    });
    let others = Signal::derive(move || {
        numbers(&form.whole(), STATS)
            .into_iter()
            .filter(|item| !fields.read().contains(&item.value))
            .collect::<Vec<_>>()
    });
    let add = Bind::new(String::new, move |field: String| Tiers::of(form, &field).add());
    let help = tr(
        "Names for the stretches of a number, each with how the character behaves there. Hooks can check a tier, and hear when it changes.",
        "给数值的各个区间起名，并说明角色在这个等级该怎么表现。钩子可以判断等级，也可以在等级变化时触发。",
    );
    view! {
        <Card title=tr("Tiers", "等级")>
            {note("help", help)}
            {dynamic(move || fields.get().iter().map(|field| untrack(|| Tiers::of(form, field).view())).collect_view().into_any())}
            <div class="row"><Picker label=tr("Add tiers to a number", "为数值添加等级") value=add items=others adds=true /></div>
        </Card>
    }
    .into_any()
}

/// The tiers of one number.
#[derive(Clone, Copy)]
struct Tiers {
    form: Form,
    field: StoredValue<String>,
}

impl Tiers {
    fn of(form: Form, field: &str) -> Self {
        Self { form, field: StoredValue::new(field.into()) }
    }

    fn path(self) -> String {
        format!("/tiers/{}", pointer_key(&self.field.get_value()))
    }

    fn all(self) -> Vec<Value> {
        items(&self.form.get(&self.path())).to_vec()
    }

    fn starts(self) -> Vec<f64> {
        self.all().iter().filter_map(|tier| tier["from"].as_f64()).collect()
    }

    /// The variable's `min` or `max`, if it is one and has that.
    fn bound(self, key: &str) -> Option<f64> {
        self.form.get("/variables")[self.field.get_value().trim_start_matches("vars.")][key].as_f64()
    }

    /// The slider's range. For a variable without bounds it reaches a little past the tiers.
    fn range(self) -> (f64, f64) {
        let field = self.field.get_value();
        if let Some(stat) = Stat::from_key(&field) {
            return (0.0, stat.max());
        }
        let min = self.bound("min").unwrap_or_else(|| self.starts().into_iter().fold(0.0, f64::min));
        let highest = self.starts().into_iter().fold(min, f64::max);
        (min, self.bound("max").filter(|max| *max > min).unwrap_or(min + ((highest - min) * 1.25).ceil().max(100.0)))
    }

    fn step(self) -> f64 {
        let (min, max) = self.range();
        if max - min > 10.0 { 1.0 } else { 0.01 }
    }

    /// Adds a tier. The first starts at the minimum, and each later one halfway between the highest and the maximum.
    fn add(self) {
        let ((min, max), step) = (self.range(), self.step());
        let from =
            self.starts().into_iter().reduce(f64::max).map_or(min, |top| ((top + max) / 2.0 / step).ceil() * step);
        let tier = json!({ "from": json_number((from * 100.0).round() / 100.0), "name": "", "prompt": "" });
        self.form.set(&self.path(), [self.all(), vec![tier]].concat().into());
    }

    fn remove(self, at: usize) {
        let rest: Vec<Value> =
            self.all().into_iter().enumerate().filter(|(index, _)| *index != at).map(|(_, tier)| tier).collect();
        self.form.set(&self.path(), if rest.is_empty() { Value::Null } else { rest.into() });
    }

    fn view(self) -> AnyView {
        let label = number_label(&self.form.whole(), &self.field.get_value());
        let shape = Memo::new(move |_| (self.all().len(), self.bound("min"), self.bound("max")));
        let body = move || {
            let (count, ..) = shape.get();
            untrack(|| (self.line(count), (0..count).map(|at| self.row(at)).collect_view()).into_any())
        };
        view! {
            <section class="tiers" aria-label=label.clone()>
                <h3>{label.clone()}</h3>
                {dynamic(body)}
                <div class="row"><Button class="ghost small" icon=icons::PLUS label=tr("Add a tier", "添加等级") on_click=move || self.add() /></div>
            </section>
        }
        .into_any()
    }

    /// The slider. Its range is fixed when it is drawn, or a handle would move away from the pointer during a drag.
    fn line(self, count: usize) -> AnyView {
        let ((min, max), step) = (self.range(), self.step());
        let share = move |value: f64| number(((value - min) / (max - min) * 100.0).clamp(0.0, 100.0));
        let stretch = move |tier: &Value| {
            let from = tier["from"].as_f64().unwrap_or(min);
            let to = self.starts().into_iter().filter(|start| *start > from).fold(max, f64::min);
            view! { <span class="clip" style=format!("--from:{};--to:{}", share(from), share(to))>{words(&tier["name"])}</span> }
        };
        let handle = |at: usize| {
            let (from, name) = (
                self.form.number(&format!("{}/{at}/from", self.path())),
                self.form.text(&format!("{}/{at}/name", self.path())),
            );
            let label = move || {
                let name = name.get();
                trf!("Move the start of “{name}”", "移动“{name}”的起点")
            };
            view! {
                <input type="range" min=min max=max step=step aria-label=label value=untrack(|| from.get())
                    prop:value=move || from.get().unwrap_or(min).to_string()
                    on:input=move |event| from.set(event_target_value(&event).parse().ok()) />
            }
        };
        view! {
            <div class="number-line">
                <div aria-hidden="true">{dynamic(move || self.all().iter().map(stretch).collect_view().into_any())}</div>
                {(0..count).map(handle).collect_view()}
            </div>
            <div class="ends help" aria-hidden="true"><span>{number(min)}</span><span>{number(max)}</span></div>
        }
        .into_any()
    }

    fn row(self, at: usize) -> AnyView {
        let (form, path) = (self.form, format!("{}/{at}", self.path()));
        let [from, name, prompt] = ["from", "name", "prompt"].map(|key| format!("{path}/{key}"));
        let behaviour = tr("How the character behaves", "角色该怎么表现");
        view! {
            <div class="tier">
                <NumberInput label=form.label(&from, tr("From", "起点")) value=form.number(&from) bare=true />
                <TextInput label=form.label(&name, tr("Name of the tier", "等级名称")) placeholder=tr("Name", "名称") value=form.text(&name) bare=true />
                <TextArea label=behaviour placeholder=behaviour value=form.text(&prompt) bare=true />
                <Button class="ghost square small" icon=icons::CLOSE label=tr("Remove the tier", "移除等级") on_click=move || self.remove(at) />
            </div>
        }
        .into_any()
    }
}
