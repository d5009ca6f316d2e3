//! Declares a character's own numbers.

use crate::{
    form::{Form, pointer_key},
    prelude::*,
};

pub fn card(form: Form) -> AnyView {
    let names = Memo::new(move |_| {
        form.get("/variables").as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect::<Vec<_>>()
    });
    let typed = RwSignal::new(String::new());
    let name = move || typed.get().trim().trim_start_matches("vars.").to_owned();
    let is_invalid = Signal::derive(move || name().is_empty() || names.read().contains(&name()));
    router::guard(Signal::derive(move || !is_invalid.get()));
    let add = move || {
        if !is_invalid.get_untracked() {
            form.set(&format!("/variables/{}", pointer_key(&name())), json!({ "label": "", "initial": 0, "min": 0 }));
            typed.set(String::new());
            focus(".declared:last-of-type input");
        }
    };
    let help = tr(
        "Numbers of your own that each user has, such as coins. Hooks change them with “Add to a variable”.",
        "每个用户各有一份的自定义数值，比如金币。钩子用“增减变量”来改变它们。",
    );
    view! {
        <Card title=tr("Variables", "变量")>
            {note("help", help)}
            {dynamic(move || names.get().iter().map(|name| untrack(|| variable(form, name))).collect_view().into_any())}
            <div class="joined">
                <TextInput label=tr("Name of a new variable", "新变量的名称") placeholder=tr("Name, such as coins", "名称，如 coins") value=typed
                    bare=true on_enter=Callback::new(move |()| add()) />
                <Button icon=icons::PLUS label=tr("Add a variable", "添加变量") disabled=is_invalid on_click=add />
            </div>
        </Card>
    }
    .into_any()
}

fn variable(form: Form, name: &str) -> AnyView {
    let path = format!("/variables/{}", pointer_key(name));
    form.label(&path, name);
    let amount = |key: &str, label: &str| {
        let path = format!("{path}/{key}");
        let field = form.amount(&path, label, "");
        // An error must also say which variable it is about.
        form.label(&path, &format!("{name}: {label}"));
        field
    };
    let fields = [
        form.line(&format!("{path}/label"), tr("Shown as", "显示名"), ""),
        amount("initial", tr("Starts at", "初始值")),
        amount("min", tr("At least", "最小值")),
        amount("max", tr("At most", "最大值")),
        amount("decay/per_day", tr("Drift a day", "每天回归")),
        amount("decay/baseline", tr("Toward", "回归到")),
        amount("daily_gain_cap", tr("Daily limit", "每日上限")),
    ];
    let tiers_path = format!("/tiers/{}", pointer_key(&format!("vars.{name}")));
    let remove = move || {
        form.set(&path, Value::Null);
        if !untrack(|| form.get(&tiers_path)).is_null() {
            form.set(&tiers_path, Value::Null);
        }
    };
    view! {
        <section class="declared" aria-label=name.to_owned()>
            <header class="row">
                <code class="grow clip">{name.to_owned()}</code>
                <Button class="ghost square small danger" icon=icons::TRASH label=trf!("Remove {name}", "移除 {name}")
                    on_click=remove />
            </header>
            <div>{fields}</div>
        </section>
    }
    .into_any()
}
