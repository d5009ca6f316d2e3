//! The controls of an `ask`, and of an amount that may be a dice roll or a formula.

use super::{Draft, control::template, inserts::named_before, text, textual};
use crate::prelude::*;
use cuecard::{
    catalog::{Param, ValueKind},
    validate::formula,
};

/// Shows the choices or the range only for the kind of answer that uses them, or while they hold something.
pub(super) fn ask(draft: Draft, path: &str, params: &'static [Param]) -> AnyView {
    let field = |param: &'static Param| {
        let kind = match param.key {
            "choices" => "choice",
            "min" | "max" => "number",
            _ => return draft.field(path, param, false),
        };
        let (here, drawn) = (path.to_owned(), path.to_owned());
        let is_used = move || draft.text(&format!("{here}/answer")) == kind || draft.is_set(&here, param);
        when(is_used, move || draft.field(&drawn, param, false))
    };
    view! { <div class="params">{params.iter().map(field).collect_view()}</div> }.into_any()
}

/// The bounds of a formula that is just `random(a, b)`. A bound is `None` while its box is empty.
pub(super) fn dice(amount: &Value) -> Option<[Option<f64>; 2]> {
    let call = amount.as_str()?.strip_prefix("{{")?.strip_suffix("}}")?.trim();
    let (from, to) = call.strip_prefix("random(")?.strip_suffix(')')?.split_once(',')?;
    let end = |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
    Some([end(from)?, end(to)?])
}

fn dice_formula(ends: [Option<f64>; 2]) -> Value {
    let [from, to] = ends.map(|end| end.map(number).unwrap_or_default());
    format!("{{{{ random({from}, {to}) }}}}").into()
}

fn dice_boxes(value: Bind<Value>) -> AnyView {
    let end = |at: usize, label: &'static str| {
        let ends = move || dice(&value.get()).unwrap_or_default();
        let set = move |end: Option<f64>| {
            let mut ends = ends();
            ends[at] = end;
            value.set(dice_formula(ends));
        };
        view! { <NumberInput label value=Bind::new(move || ends()[at], set) bare=true /> }
    };
    let (from, to) = (end(0, tr("Lowest roll", "最小点数")), end(1, tr("Highest roll", "最大点数")));
    view! { <div class="joined">{from}<span class="muted">{tr("to", "至")}</span>{to}</div> }.into_any()
}

/// A choice between a fixed amount (drawn by `plain`), a dice roll and a formula, with the control for each.
pub(super) fn computable(
    draft: Draft,
    path: &str,
    param: &'static Param,
    plain: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let (value, label, here) = (draft.param(path, param), param.label.get(lang()), path.to_owned());
    let named = Signal::derive(move || named_before(draft, &here));
    let written_kind = move || match value.get() {
        amount if dice(&amount).is_some() => "dice",
        amount if formula(&amount).is_some() => "formula",
        _ => "number",
    };
    // Half-typed, a formula can look like a number or a dice roll. This keeps its box on screen meanwhile.
    let keeps_formula = RwSignal::new(untrack(written_kind) == "formula");
    let kind = move || if keeps_formula.get() { "formula" } else { written_kind() };
    let choose = move |kind: String| {
        let latest = named.get_untracked().into_iter().rfind(|named| named.action != "leaderboard");
        let start = latest.map_or_else(|| text(&value.get()), |named| named.name);
        keeps_formula.set(kind == "formula");
        value.set(match (kind.as_str(), param.kind) {
            ("formula", _) if start.contains("{{") => start.into(),
            ("formula", _) => format!("{{{{ {} }}}}", if start.is_empty() { "1" } else { &start }).into(),
            ("dice", ValueKind::Duration) => dice_formula([Some(60.0), Some(600.0)]),
            ("dice", _) => dice_formula([Some(1.0), Some(6.0)]),
            (_, ValueKind::Duration) => json!(60),
            _ => json!(1),
        });
    };
    let fixed = if param.kind == ValueKind::Json {
        tr("A fixed value", "固定的值")
    } else {
        tr("A number", "固定数值")
    };
    let options =
        options(&[("number", fixed), ("dice", tr("A dice roll", "掷骰子")), ("formula", tr("A formula", "公式"))]);
    view! {
        <div class="computable">
            <Select label=tr("Kind of amount", "数值的来源") value=Bind::new(move || kind().into(), choose) options bare=true />
            {when(move || kind() == "formula", move || template(label, textual(value), named))}
            {when(move || kind() == "dice", move || dice_boxes(value))}
            {when(move || kind() == "number", plain)}
        </div>
    }
    .into_any()
}

#[test]
fn only_a_lone_roll_is_shown_as_dice() {
    assert_eq!(dice(&json!("{{random(-5,20)}}")), Some([Some(-5.0), Some(20.0)]));
    assert_eq!(dice(&dice_formula([None, Some(6.0)])), Some([None, Some(6.0)]));
    for other in [json!(5), json!("{{ random(1, top) }}"), json!("{{ random(1, 6) + random(1, 6) }}")] {
        assert_eq!(dice(&other), None, "{other}");
    }
}
