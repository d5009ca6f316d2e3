//! One user's progress in a character's game: their tiers, their declared variables, and whether they are muted.

use super::{OpenCharacter, game::number_label, owner::StateOwner};
use crate::{chat::rounded, prelude::*};
use cuecard::api::StateAnswer;

/// Nothing for a character that has no game. `stored` is the answer of `GET /api/state`.
pub fn card(subject: OpenCharacter, owner: StateOwner, stored: Load<Value>) -> AnyView {
    dynamic(move || {
        let (character, answer) =
            (subject.profile.get(), stored.get().map(|answer| api::read::<StateAnswer>(&answer)).unwrap_or_default());
        let declared = character["variables"].as_object().into_iter().flatten().map(|(name, _)| format!("vars.{name}"));
        let declared: Vec<String> = declared.collect();
        let fields = answer.tiers.keys().filter(|field| !declared.contains(field)).chain(&declared);
        let gauges: Vec<AnyView> = fields.map(|field| gauge(&character, &answer, field)).collect();
        if gauges.is_empty() && answer.muted_until.is_none() {
            return ().into_any();
        }
        let muted = answer.muted_until.map(|until| muted(owner, &time::stamp(until)));
        view! { <Card title=tr("Game", "游戏")>{muted}<dl class="standing game">{gauges}</dl></Card> }.into_any()
    })
}

fn gauge(character: &Value, answer: &StateAnswer, field: &str) -> AnyView {
    let (value, variable) =
        (answer.state.number(field).unwrap_or_default(), &character["variables"][field.trim_start_matches("vars.")]);
    let max = cuecard::model::Stat::from_key(field).map(|stat| stat.max()).or(variable["max"].as_f64());
    let min = variable["min"].as_f64().unwrap_or_default();
    let share =
        max.filter(|max| *max > min).map(|max| format!("--share:{}%", number((value - min) / (max - min) * 100.0)));
    view! {
        <div>
            <dt class="clip">{number_label(character, field)}</dt>
            <dd>
                {share.map(|style| view! { <i style=style /> })}
                {answer.tiers.get(field).map(|name| badge("accent", name))}
                {rounded(value)}
            </dd>
        </div>
    }
    .into_any()
}

fn muted(owner: StateOwner, until: &str) -> AnyView {
    let lift = move || {
        let path = untrack(|| owner.url("/api/mute"));
        spawn(async move { _ = report(api::delete(&path).await).map(|_| refresh()) });
    };
    view! {
        <div class="callout warn">
            {note("grow", trf!("Ignored until {until}", "在 {until} 之前不理这位用户"))}
            <Button class="small" label=tr("End it now", "立即解除") on_click=lift />
        </div>
    }
    .into_any()
}
