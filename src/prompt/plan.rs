//! The reaction plan: a few lines of direction, drawn from mood, energy and relationship.

use super::bullets;
use crate::model::{Stat, State, Tiers};
use crate::{Lang, catalog};

/// A value, the range in which it calls for a line of direction, and that line in both languages.
#[rustfmt::skip]
const DIRECTIONS: &[(Stat, std::ops::RangeInclusive<f64>, &str, &str)] = &[
    (Stat::Energy, 0.0..=30.0, "You are tired: keep it short and low.", "你很疲惫：话少一些，语气低缓。"),
    (Stat::Energy, 85.0..=100.0, "You are full of energy: be lively, and take the lead.", "你精力充沛：活泼一些，主动带话题。"),
    (Stat::Affection, 0.0..=30.0, "You do not much like them: stay cool and brief.", "你不太喜欢对方：态度冷淡，点到为止。"),
    (Stat::Affection, 70.0..=100.0, "You are fond of them: let your warmth show.", "你很喜欢对方：让亲近自然流露。"),
    (Stat::Trust, 0.0..=30.0, "You distrust them: keep private things to yourself.", "你不信任对方：不要透露心事。"),
    (Stat::Trust, 70.0..=100.0, "You trust them: you can be frank.", "你信任对方：可以坦率直言。"),
    (Stat::Familiarity, 0.0..=15.0, "You hardly know them: be polite.", "你们还很陌生：保持礼貌。"),
    (Stat::Familiarity, 70.0..=100.0, "You know them well: be casual.", "你们很熟：说话可以随意。"),
    (Stat::Dependency, 70.0..=100.0, "You rely on them, and dislike goodbyes.", "你依赖对方，舍不得道别。"),
    (Stat::Security, 0.0..=30.0, "You feel unsure of them, and look for reassurance.", "你缺乏安全感，想得到对方的肯定。"),
    (Stat::Jealousy, 50.0..=100.0, "You are jealous, and it shows a little.", "你有些吃醋，藏不太住。"),
];

/// Writes the plan, which is empty while no value is high or low enough to call for a direction. `fill` expands the
/// macros of a tier's prompt.
pub fn write(state: &State, tiers: &Tiers, fill: impl Fn(&str) -> String, lang: Lang) -> String {
    let mood = catalog::canonical_mood(&state.mood);
    let degree = match state.mood_intensity {
        0.75.. => lang.pick("very ", "非常"),
        ..=0.25 => lang.pick("a little ", "有点"),
        _ => "",
    };
    let named = catalog::label(catalog::MOODS, mood, lang);
    let feeling = say!("You feel {degree}{named}.", "你现在{degree}{named}。");
    let feeling = (!["calm", "neutral"].contains(&mood)).then(|| lang.pick(&feeling.en, &feeling.zh).as_str());
    let tier_prompt =
        |field: &str| tiers.of(field, state).map(|tier| tier.prompt.trim()).filter(|text| !text.is_empty());
    let called_for = DIRECTIONS
        .iter()
        .filter(|(stat, range, ..)| range.contains(&state.get(*stat)) && tier_prompt(stat.key()).is_none());
    let of_tiers: Vec<String> = tiers.iter().filter_map(|(field, _)| tier_prompt(field)).map(fill).collect();
    let built_in = feeling.into_iter().chain(called_for.map(|(.., en, zh)| lang.pick(*en, *zh)));
    let lines = built_in.chain(of_tiers.iter().map(String::as_str));
    bullets(
        lang.pick("Play this reply accordingly, without saying so:", "按以下状态演绎这次回复，不要直接说出来："),
        lines,
    )
}
