//! The controls of an `ask`, and of an amount that may be a formula.

use super::{Draft, control::template, text, textual};
use crate::prelude::*;
use cuecard::{
    catalog::{Control, Param},
    validate::formula,
};

/// The names that the actions before the one at `path` have given to their answers. Reactive.
pub(super) fn answer_names(draft: Draft, path: &str) -> Vec<String> {
    let Some((list, Ok(place))) = path.rsplit_once('/').map(|(list, place)| (list, place.parse())) else {
        return Vec::new();
    };
    let actions = draft.get(list);
    let asks = actions.as_array().into_iter().flatten().take(place).filter(|action| action["type"] == "ask");
    asks.map(|ask| text(&ask["name"]).trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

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

/// The control of a plain amount, which `plain` draws, or in its place a box for a formula.
pub(super) fn computable(
    draft: Draft,
    path: &str,
    param: &'static Param,
    plain: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let (value, label, here) = (draft.param(path, param), param.label.get(lang()), path.to_owned());
    let names = Signal::derive(move || answer_names(draft, &here));
    // A formula that is being retyped is for a moment no template, and must keep its box.
    let is_chosen = RwSignal::new(untrack(|| formula(&value.get()).is_some()));
    let is_formula = move || is_chosen.get() || formula(&value.get()).is_some();
    let choose = move |kind: String| {
        let start = names.get_untracked().pop().unwrap_or_else(|| text(&value.get()));
        is_chosen.set(kind == "formula");
        value.set(match (kind.as_str(), param.control) {
            ("formula", _) => format!("{{{{ {} }}}}", if start.is_empty() { "1" } else { &start }).into(),
            (_, Control::Duration) => json!(60),
            _ => json!(1),
        });
    };
    let kind = Bind::new(move || if is_formula() { "formula" } else { "number" }.into(), choose);
    let options = options(&[("number", tr("A number", "固定数值")), ("formula", tr("A formula", "公式"))]);
    let typed = move || template(label, textual(value), names);
    view! {
        <div class="computable">
            <Select label=tr("Kind of amount", "数值的来源") value=kind options bare=true />
            {when(is_formula, typed)}
            {when(move || !is_formula(), plain)}
        </div>
    }
    .into_any()
}
