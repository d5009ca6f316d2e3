//! Who speaks next under each strategy.

use crate::support::*;
use cuecard::make;
use cuecard::world::{self, Cause, Decider, Decision, Judgement, Line, Scene};
use proptest::{collection::vec, prelude::*};

/// Mira, Bo, Cleo and 小明, of whom Mira spoke last, but for the fields given.
fn scene(fields: Value) -> Scene {
    let base = json!({"character_ids": ["Mira", "Bo", "Cleo", "小明"], "last_speaker": "Mira"});
    serde_json::from_value(with(base, fields)).unwrap()
}

fn decide(fields: Value) -> Decision {
    world::decide(&scene(fields)).unwrap()
}

fn history(speakers: &[&str]) -> Value {
    speakers.iter().map(|id| json!({"speaker_id": id, "content": "Hm."})).collect()
}

#[test]
fn each_tier_gives_way_to_the_one_before() {
    let relations = json!([
        {"character_id": "Mira", "affection": 100},
        {"character_id": "Bo", "familiarity": 100},
        {"character_id": "小明", "affection": 11, "trust": 50},
    ]);
    let mut fields = json!({});
    for (tried, (more, speaker, confidence)) in (1..=5).rev().zip([
        (json!({}), "Bo", 0.5),
        (json!({"message": "Ask Cleo"}), "Cleo", 0.75),
        (json!({"relations": relations}), "小明", 0.7),
        (json!({"active_plot_node": {"participants": ["gone"], "summary": "Bo finds the map"}}), "Bo", 0.85),
        (json!({"message": "@Mira"}), "Mira", 0.95),
    ]) {
        fields = with(fields, more);
        let decision = decide(fields.clone());
        assert_eq!(
            (decision.speaker_id.as_str(), decision.confidence, decision.tiers.len()),
            (speaker, confidence, tried)
        );
    }
}

#[test]
fn the_muted_never_speak_and_the_reserved_only_when_named() {
    let (muted, reserved) = (json!({"muted": true}), json!({"mention_only": true}));
    let characters = json!({"Mira": muted, "Bo": muted, "Cleo": reserved, "小明": reserved});
    for strategy in ["world_engine", "natural", "mention", "relevance", "round_robin", "random", "narrator_driven"] {
        for (message, speaker) in [("Anyone?", ""), ("@Bo", ""), ("@Cleo", "Cleo"), ("Is Cleo in?", "Cleo")] {
            let decision = decide(
                json!({"strategy": strategy, "message": message, "characters": characters, "narrator_id": "Bo", "turn_count": 5}),
            );
            assert!(!decision.should_narrate_after);
            assert_eq!(decision.speaker_id, speaker, "{strategy}: {message}");
        }
    }
}

#[test]
fn random_follows_its_seed_and_passes_over_the_last_speaker() {
    let draws =
        || (0..50).map(|seed| decide(json!({"strategy": "random", "seed": seed})).speaker_id).collect::<Vec<_>>();
    assert_eq!(draws(), draws());
    assert_eq!(std::collections::BTreeSet::from_iter(draws()), ["Bo", "Cleo", "小明"].map(String::from).into());
}

#[test]
fn natural_tells_talking_to_someone_from_talking_about_them() {
    for (fields, speaker, cause) in [
        (json!({"message": "And then?"}), "Cleo", Cause::Exchange),
        (json!({"message": "I saw Bo at the docks."}), "Cleo", Cause::Exchange),
        (json!({"message": "That is Bo's."}), "Cleo", Cause::Exchange),
        (json!({"message": "I doubt it, Bo."}), "Bo", Cause::Addressed),
        (json!({"message": "Good morning Bo."}), "Bo", Cause::Addressed),
        (json!({"message": "歇会儿吧小明"}), "小明", Cause::Addressed),
        (json!({"message": "那小明你说呢"}), "小明", Cause::Addressed),
        (json!({"message": "Bo, who sings best: 小明, Cleo, or you?"}), "Bo", Cause::Addressed),
        (json!({"message": "Bo, who sings best? 小明? Cleo?"}), "Bo", Cause::Addressed),
        (json!({"message": "Bo tell Cleo to stop"}), "Bo", Cause::Addressed),
        (json!({"message": "请问小明，Cleo在哪"}), "小明", Cause::Addressed),
        (json!({"message": "小明哥，Cleo在哪"}), "小明", Cause::Addressed),
        (json!({"message": "小明 今天去哪"}), "小明", Cause::Addressed),
        (json!({"message": "Bo how is Cleo"}), "Bo", Cause::Addressed),
        (json!({"message": "Bo，小明呢？"}), "Bo", Cause::Addressed),
        (json!({"message": "Cleo, 小明 and I are off, and you, Bo?"}), "Bo", Cause::Addressed),
        (json!({"message": "Cleo, sit down. Bo, go on."}), "Bo", Cause::Addressed),
        (json!({"message": "@Bo @Cleo"}), "Bo", Cause::Mention),
        (json!({"message": "Bo, ask @小明"}), "小明", Cause::Mention),
        (json!({"message": "@Bo-bot is late"}), "Cleo", Cause::Exchange),
        (json!({"message": "@Bo-chan, hi"}), "Bo", Cause::Mention),
        (json!({"message": "Cleo, I ate the whole cake. Is that bad? Bo?"}), "Bo", Cause::Addressed),
        (json!({"message": "@Mira is me"}), "Cleo", Cause::Exchange),
        (json!({"message": "@Mira go on", "recent_messages": history(&["Cleo", "Mira"])}), "Mira", Cause::Mention),
        (json!({"message": "I want Bo to answer", "from_user": true}), "Bo", Cause::Keyword),
    ] {
        let got =
            decide(with(json!({"strategy": "natural", "recent_messages": history(&["Bo", "Cleo"])}), fields.clone()));
        assert_eq!((got.speaker_id.as_str(), got.cause), (speaker, cause), "{fields}");
    }
}

#[test]
fn under_natural_each_of_several_mentions_answers_in_turn() {
    let mut lines = vec![json!({"content": "@小明 @Cleo @Bo, tea?"})];
    for (speaker, next) in [("小明", "Cleo"), ("Cleo", "Bo"), ("Bo", "Mira")] {
        let fields = json!({"strategy": "natural", "message": "Mira, and you?", "last_speaker": speaker, "recent_messages": lines});
        assert_eq!(decide(fields).speaker_id, next);
        lines.push(json!({"speaker_id": speaker, "content": "Yes."}));
    }
}

#[test]
fn a_members_own_name_does_not_give_them_the_floor_again() {
    for (fields, speaker) in [
        (json!({"message": "*Mira smiles*"}), "Bo"),
        (json!({"message": "Mira: well?"}), "Bo"),
        (json!({"message": "@Mira, that is me", "from_member": true}), "Bo"),
        (json!({"message": "Mira, go on"}), "Mira"),
        (json!({"message": "I want Mira again", "from_user": true}), "Mira"),
    ] {
        for strategy in ["world_engine", "relevance"] {
            assert_eq!(decide(with(json!({"strategy": strategy}), fields.clone())).speaker_id, speaker, "{fields}");
        }
    }
}

#[test]
fn a_tier_that_passes_says_what_is_so() {
    let tiers = decide(json!({"message": "@Cleo", "characters": {"Cleo": {"muted": true}}})).tiers;
    assert_eq!(tiers[0].reason, "Cleo is mentioned with @, but is muted");
    assert_eq!(tiers[2].reason, "nobody who may speak has a relation with Mira, who spoke last");
    assert_eq!(tiers[3].reason, "the message names Cleo, who is muted");
}

#[test]
fn in_a_cast_too_large_for_the_bound_an_address_still_wins() {
    let ids: Vec<_> = (0..30).map(|number| format!("m{number}")).collect();
    let speaker = |message| decide(json!({"strategy": "natural", "character_ids": ids, "message": message})).speaker_id;
    assert_eq!([speaker("Well, m20?"), speaker("Well?")], ["m20", "m0"]);
}

#[test]
fn a_scene_beyond_the_limits_is_refused_and_a_long_message_is_read_to_its_end() {
    let ids = |count: u32| (0..count).map(|number| format!("m{number}")).collect::<Vec<_>>();
    let long = format!("{}@Cleo", "Bo! ".repeat(100_000));
    for (cast, code) in [(vec![" ".to_owned()], "empty_cast"), (ids(1001), "too_many"), (ids(1000), "too_long")] {
        let refusal = world::decide(&scene(json!({"character_ids": cast, "message": long}))).unwrap_err();
        assert_eq!(refusal.problems[0].code, code);
    }
    assert_eq!(decide(json!({"message": long})).speaker_id, "Cleo");
}

struct Says(Result<(&'static str, Option<bool>), &'static str>);

impl Decider for Says {
    async fn judge(&self, _: &Scene) -> Result<Judgement, String> {
        let (speaker, narrate) = self.0?;
        Ok(make!(Judgement { speaker: speaker.into(), narrate }))
    }
}

#[tokio::test]
async fn a_decider_is_followed_unless_it_fails_or_names_a_stranger() {
    let scene = scene(json!({"strategy": "llm", "turn_count": 5}));
    for (says, speaker, narrates, fallback) in [
        (Says(Ok(("cleo", None))), "Cleo", true, None),
        (Says(Ok(("小明", Some(false)))), "小明", false, None),
        (Says(Ok(("Zed", None))), "Bo", true, Some("Zed")),
        (Says(Err("too slow")), "Bo", true, Some("too slow")),
    ] {
        let got = world::decide_with(&scene, &says).await.unwrap();
        assert_eq!((got.speaker_id.as_str(), got.should_narrate_after), (speaker, narrates));
        assert!(got.reason.contains(fallback.unwrap_or("the model chose")), "{}", got.reason);
        assert_eq!(got.fallback.is_some(), fallback.is_some());
        assert_eq!(world::should_narrate_with(&scene, &says).await.should_narrate, narrates);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// Two favourites keep being addressed, by each other and by users, while plot and relations favour whom they will.
    #[test]
    fn under_natural_nobody_waits_more_than_fifteen_turns(
        members in vec((-100..=100, any::<bool>()), 2..=16),
        lines in vec((0..4usize, prop::bool::weighted(0.3)), 80),
    ) {
        let ids: Vec<_> = (0..members.len()).map(|number| format!("m{number}")).collect();
        let cast = || ids.iter().zip(&members);
        let relations: Value = cast().map(|(id, (level, _))| json!({"character_id": id, "affection": level, "trust": level})).collect();
        let participants: Vec<_> = cast().filter(|(_, (_, in_plot))| *in_plot).map(|(id, _)| id).collect();
        let mut scene = scene(json!({
            "strategy": "natural", "character_ids": ids, "relations": relations, "last_speaker": "m0",
            "active_plot_node": {"participants": participants},
        }));
        let mut spoken = vec![scene.last_speaker.clone()];
        for (line, user_cuts_in) in lines {
            let said = make!(Line { speaker_id: scene.last_speaker.clone() });
            scene.message = ["m0, well?", "m1, well?", "I like m1 a lot", "Hm."][line].into();
            scene.from_user = user_cuts_in;
            scene.recent_messages.extend(user_cuts_in.then(|| said.clone()));
            scene.last_speaker = world::decide(&scene)?.speaker_id;
            scene.recent_messages.push(if user_cuts_in { Line::default() } else { said });
            spoken.push(scene.last_speaker.clone());
        }
        for window in spoken.windows(16) {
            prop_assert!(ids.iter().all(|id| window.contains(id)), "{:?}", spoken);
        }
    }
}
