//! What a run changed or said, and what a dry run would have done.

use super::labels::{field_label, value_text};
use crate::prelude::*;
use cuecard::{
    api::Planned,
    catalog, lenient,
    model::{Change, Effects, Stat},
};
use std::collections::BTreeMap;

/// Text that a run produced, under a line that says what it is.
pub fn passage(label: &str, text: &str) -> AnyView {
    view! { <div class="passage"><span class="label">{label.to_owned()}</span>{note("", text)}</div> }.into_any()
}

/// "Energy 70 → 65", with a bar where the value has a range.
pub fn change(change: &Change) -> AnyView {
    let bar = Stat::from_key(&change.field).map(|stat| {
        let [old, new] =
            [&change.old, &change.new].map(|value| lenient::number(value).unwrap_or_default() / stat.max() * 100.0);
        let style = format!("--from:{}%;--to:{}%", number(old.min(new)), number(old.max(new)));
        view! { <i class=if new < old { "fell" } else { "rose" } style=style /> }
    });
    view! {
        <p class="change">
            <span>{field_label(&change.field)}</span>
            {bar}
            <span class="muted">{format!("{} → ", value_text(&change.field, &change.old))}<b>{value_text(&change.field, &change.new)}</b></span>
        </p>
    }
    .into_any()
}

pub fn effects(effects: &Effects) -> AnyView {
    let prompt = effects.prompt.iter().map(|part| part.content.trim()).collect::<Vec<_>>().join("\n\n");
    let prompt = (!prompt.is_empty()).then(|| passage(tr("Added to the prompt", "添加的提示词"), &prompt));
    let messages = effects.messages.iter().map(|message| passage(tr("Message", "消息"), message));
    let said = effects.said.iter().map(|words| passage(tr("Said to the user", "对用户说"), words));
    let reply = effects.reply.as_ref().map(|reply| passage(tr("The reply becomes", "回复变为"), reply));
    let blocked = effects
        .blocked
        .as_ref()
        .map(|blocked| passage(tr("Blocked, with this reply", "已拦截，并回复"), &blocked.reply));
    effects
        .changes
        .iter()
        .map(change)
        .chain(prompt)
        .chain(messages)
        .chain(reply)
        .chain(blocked)
        .chain(said)
        .collect_view()
        .into_any()
}

/// Something that a dry run left undone.
pub fn planned(planned: &Planned) -> AnyView {
    let label = catalog::action_info(&planned.action).map_or(planned.action.as_str(), |info| info.label.get(lang()));
    let seconds = planned.text.parse().ok().filter(|_| planned.action == "delay");
    passage(label, &seconds.map(rounded_wait).map_or(planned.text.clone(), time::duration))
}

/// Rounds a long wait with a fraction, as one until a time of day has, to whole minutes.
pub fn rounded_wait(seconds: f64) -> f64 {
    if seconds.fract() != 0.0 && seconds > 120.0 { (seconds / 60.0).round() * 60.0 } else { seconds }
}

/// What some runs added to each number, over all users.
pub fn totals(totals: &BTreeMap<String, f64>) -> AnyView {
    let row = |(field, total): (&String, &f64)| {
        let total = format!("{}{}", if *total > 0.0 { "+" } else { "" }, number(*total));
        view! { <p class="change"><span>{field_label(field)}</span><b>{trf!("{total} in all", "合计 {total}")}</b></p> }
    };
    totals.iter().map(row).collect_view().into_any()
}
