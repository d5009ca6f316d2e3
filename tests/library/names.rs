//! Finding words and names in a text.

use crate::support::*;
use cuecard::text::Folded;
use cuecard::world::{self, Cause};

#[test]
fn a_term_needs_a_boundary_only_in_a_spaced_script() {
    for (term, text, found) in [
        ("AI", "这个ai很好", true),
        ("AI", "Maine", false),
        ("ＡＩ", "an AI, yes", true),
        ("小明", "我问小明了", true),
        ("さくら", "ねえさくらちゃん", true),
        ("ガイ", "ｶﾞｲさん", true),
        ("민수", "민수야 안녕", true),
        ("Алёна", "привет, АЛЕНА!", true),
        ("Ира", "квартира", false),
        ("Zoë", "ZOE\u{308}?", true),
        ("Zo", "Zoë", false),
        ("O'Neil", "O’Neil", true),
        ("C++", "c++20", true),
        ("R2", "R2D2", false),
        (" ", "any text", false),
    ] {
        assert_eq!(Folded::new(text).contains(&Folded::new(term)), found, "{term} in {text}");
    }
}

#[test]
fn the_short_cut_for_chinese_folds_as_unicode_does() {
    // The "é" sends the whole text the long way.
    for c in ('!'..='\u{FFFF}').filter(|c| !c.is_whitespace()) {
        let (short, long) = (Folded::new(&format!("好{c}好")), Folded::new(&format!("好{c}好é")));
        assert_eq!(long.as_str().strip_suffix('é'), Some(short.as_str()));
    }
}

#[test]
fn a_message_picks_the_member_whom_it_names() {
    let characters = json!({
        "first": {"name": "Nobody"}, "ann": {"name": "Ann"}, "anna": {"name": "Anna Reed", "aliases": ["船长"]},
        "ming": {"name": "小明"}, "mingming": {"name": "小明明"}, "c_1": {"name": "Dr. Al Hale"},
        "quiet": {"name": "Bo", "muted": true}, "bo": {"name": "Bo"}, "Ann": {"name": "Other"},
        "al_b": {"name": "Bea"},
    });
    let ids: Vec<_> = characters.as_object().unwrap().keys().collect();
    for (message, speaker, cause) in [
        ("@Anna hello", "anna", Cause::Mention),
        ("＠ＡＮＮ！", "ann", Cause::Mention),
        ("你好@船长", "anna", Cause::Mention),
        ("@小明明 and @Bo", "mingming", Cause::Mention),
        ("@Al@Bo", "c_1", Cause::Mention),
        ("@c_1 ask Anna Reed", "c_1", Cause::Mention),
        ("@c_1 and @Bo", "bo", Cause::Mention),
        ("问问小明吧", "ming", Cause::Keyword),
        ("Bo, then Al", "bo", Cause::Keyword),
        ("Always the doctor, Dr. Who", "first", Cause::Rotation),
        ("@al_b", "al_b", Cause::Mention),
        ("@Al_ hello", "c_1", Cause::Mention),
        ("小红@bo.com, josé@bo.com, abc@小明.com, 船长@мира.рф", "first", Cause::Rotation),
        ("@Ann_bot and @the_bo", "first", Cause::Rotation),
        ("_Ann_ waves", "ann", Cause::Keyword),
        ("@小明同学 来了", "first", Cause::Rotation),
        ("@小明同学 问 @小明", "ming", Cause::Mention),
        ("@c_12", "first", Cause::Rotation),
        ("help@Bo.example or ann@mail.example", "first", Cause::Rotation),
    ] {
        let scene = serde_json::from_value(
            json!({"message": message, "character_ids": ids, "characters": characters, "user_names": ["小明同学", "Ann"]}),
        );
        let decision = world::decide(&scene.unwrap()).unwrap();
        assert_eq!((decision.speaker_id.as_str(), decision.cause), (speaker, cause), "{message}");
    }
}
