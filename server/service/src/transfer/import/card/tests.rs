use super::*;
use crate::testing::generators::seeded;
use cuecard::model::SecondaryLogic;
use proptest::prelude::*;
use serde_json::json;

fn found(value: Value) -> Found {
    read(&value, "books/Harbour.json").unwrap().unwrap()
}

fn v2(data: Value) -> Value {
    json!({"spec": "chara_card_v2", "spec_version": "2.0", "data": data})
}

fn warning<'a>(found: &'a Found, code: &str) -> &'a str {
    &found.warnings.iter().find(|warning| warning.code == code).unwrap_or_else(|| panic!("{code}: {found:?}")).message
}

#[test]
fn every_spelling_of_a_card_gives_the_same_character() {
    let flat = json!({"name": "Mira", "description": "A pilot.\r\nTall.", "scenario": "Fog", "first_mes": "Hi", "mes_example": "Ahoy"});
    let expected = found(flat.clone()).characters.remove(0);
    assert_eq!((expected.description.as_str(), expected.first_message.as_str()), ("A pilot.\nTall.", "Hi"));
    let about = "A pilot.\nTall.";
    for (format, card) in [
        ("card_v2", v2(flat.clone())),
        ("card_v2", json!({"data": flat})),
        ("card_v3", json!({"spec": "chara_card_v3", "name": "Old", "first_mes": "Old", "data": flat})),
        (
            "card_v2",
            json!({"spec": "chara_card_v2", "scenario": "Fog", "data": {"name": " Mira ", "description": about,
            "scenario": null, "first_mes": "Hi", "mes_example": "Ahoy", "character_book": null, "extensions": null}}),
        ),
        (
            "pygmalion",
            json!({"char_name": "Mira", "char_persona": about, "world_scenario": "Fog", "char_greeting": "Hi", "example_dialogue": "Ahoy"}),
        ),
        (
            "card_v1",
            json!({"spec": "tavern_ai", "name": "Mira", "context": about, "scenario": "Fog", "greeting": "Hi", "mesExample": "Ahoy"}),
        ),
        (
            "backyard",
            json!({"character": {"aiName": "Mira", "aiPersona": about, "scenario": "Fog", "firstMessage": "Hi", "customDialogue": "Ahoy", "loreItems": []}}),
        ),
        (
            "card_v1",
            json!({"name": "Mira", "description": about, "scenario": "Fog", "firstMessage": "Hi", "exampleDialogue": "Ahoy"}),
        ),
    ] {
        let got = found(card);
        assert_eq!((got.format, got.characters, got.warnings), (format, vec![expected.clone()], vec![]));
    }
}

#[test]
fn namesakes_get_different_ids() {
    let id = |data| found(v2(data)).characters.remove(0).id;
    let with_book = |content| {
        id(json!({"name": "阿芜 A/B", "character_book": {"entries": [{"keys": ["茶"], "content": content}]}}))
    };
    assert_ne!(
        id(json!({"name": "Mira", "description": "A pilot"})),
        id(json!({"name": "Mira", "description": "A cook"}))
    );
    assert_ne!(with_book("绿茶"), with_book("红茶"));
    assert!(with_book("绿茶").starts_with("阿芜-a-b-"));
}

#[test]
fn a_nameless_book_takes_the_file_name_but_not_into_its_id() {
    let book = json!({"entries": {"0": {"key": ["tide"], "content": "High at noon."}}});
    let (named, unnamed) = (found(book.clone()).books.remove(0), read(&book, "").unwrap().unwrap().books.remove(0));
    assert_eq!((named.name.as_str(), &named.id), ("Harbour", &unnamed.id));
}

#[test]
fn what_is_not_used_is_kept_and_reported() {
    let got = found(json!({"spec": "chara_card_v3", "spec_version": "3.1", "data": {
        "name": "Mirabel", "nickname": "Mira", "description": "<% setvar('a', 1) %>Tall", "creator_notes": "Enjoy",
        "alternate_greetings": ["Yo"], "group_only_greetings": [], "portrait": "x".repeat(300_000),
        "extensions": {"world": "Harbour", "regex_scripts": [{"findRegex": "a"}], "depth_prompt": {"prompt": "", "depth": 4}},
    }}));
    let character = &got.characters[0];
    assert_eq!(character.aliases, ["Mira"]);
    assert_eq!(character.kept["creator_notes"], "Enjoy");
    assert_eq!(character.kept["extensions"]["regex_scripts"][0]["findRegex"], "a");
    assert!(warning(&got, "unused").ends_with(": regex_scripts"));
    for (code, words) in [
        ("newer_version", "3.1"),
        ("template_code", "in: description"),
        ("missing_book", "Harbour"),
        ("left_out", "portrait"),
    ] {
        assert!(warning(&got, code).contains(words), "{code}");
    }
}

#[test]
fn both_spellings_of_an_entry_mean_the_same() {
    let world_info = json!({"uid": 7, "key": ["tide", " "], "keysecondary": ["moon"], "selective": true, "selectiveLogic": 2,
        "comment": "Tides", "content": "@@depth 4\n@@role system\nHigh at noon.", "disable": true, "constant": true, "order": "7",
        "probability": 25, "useProbability": true, "scanDepth": 5});
    let in_card = json!({"id": "7", "keys": "tide", "secondary_keys": ["moon", null], "selective": true, "use_regex": true,
        "name": "Tides", "content": "@@depth 4\r\nHigh at noon.", "enabled": false, "constant": true, "insertion_order": 7,
        "extensions": {"selectiveLogic": 2, "probability": 25, "scan_depth": 5}});
    for (format, file) in [
        ("world_info", json!({"entries": {"7": world_info}})),
        ("character_book", json!({"entries": [in_card]})),
        ("lorebook_v3", json!({"spec": "lorebook_v3", "data": {"entries": [in_card]}})),
        ("card_v2", v2(json!({"name": "Mira", "character_book": {"entries": {"1": in_card}}}))),
    ] {
        let got = found(file);
        let (book, entry) = (&got.books[0], &got.books[0].entries[0]);
        assert_eq!((got.format, entry.name.as_str(), entry.content.as_str()), (format, "Tides", "High at noon."));
        assert_eq!([&entry.keywords, &entry.secondary_keywords], [&["tide"], &["moon"]]);
        assert_eq!((entry.secondary_logic, entry.priority, entry.probability), (SecondaryLogic::NotAny, 7, 0.25));
        assert_eq!((entry.enabled, entry.always_on, entry.scan_depth), (false, true, Some(5)));
        assert_eq!(
            entry.from_card,
            got.characters.iter().any(|character| character.world_book_ids == [book.id.clone()])
        );
    }
}

#[test]
fn settings_that_are_off_or_null_change_nothing() {
    let got = found(json!({"entries": [
        {"keys": ["a"], "content": "A", "secondary_keys": ["b"], "selective": false, "position": "before_char",
            "extensions": {"probability": null, "useProbability": true, "sticky": 0, "cooldown": null, "group": ""}},
        {"keys": ["a"], "content": "B", "extensions": {"probability": 0, "useProbability": false}},
    ]}));
    assert!(got.books[0].entries.iter().all(|entry| entry.probability == 1.0 && entry.secondary_keywords.is_empty()));
    assert_eq!(got.warnings, []);
}

#[test]
fn a_book_reports_what_will_not_work() {
    let got = found(json!({"token_budget": 10, "recursive_scanning": true, "entries": [
        {"keys": ["/(?<=a)b/i", "/fine/i", "C++", "{{user}}"], "content": "A", "extensions": {"position": 7, "sticky": 2, "vectorized": true}},
        {"comment": "Orphan", "content": "B"},
        {"comment": "Long", "constant": true, "content": "x".repeat(41)},
        {"comment": "Stats", "constant": true, "content": "{{getvar::hp}}"},
        {"comment": "[InitVar]", "enabled": false, "content": "<% init() %>"},
    ]}));
    for (code, ending) in [
        ("unused", "position, vectorized"),
        ("bad_regex", "/(?<=a)b/i"),
        ("no_keywords", "Orphan"),
        ("over_budget", "Long"),
        ("template_code", "Stats"),
    ] {
        assert!(warning(&got, code).ends_with(&format!(": {ending}")), "{}", warning(&got, code));
    }
}

#[test]
fn a_character_kept_in_its_book_fits_the_budget() {
    let entries = ["甲", "乙", "丙"].map(|c| json!({"constant": true, "content": c.repeat(5000)}));
    let got = found(v2(json!({"name": "阿芜", "description": "", "character_book": {"entries": entries}})));
    assert!(got.books[0].budget >= 15_000);
    assert_eq!(got.warnings, []);
}

#[test]
fn other_formats_and_broken_cards_are_refused_with_place_and_cause() {
    for (file, path, words) in [
        (json!({"lorebookVersion": 5, "entries": []}), "", "NovelAI"),
        (json!({"kind": "memory", "entries": []}), "", "Agnai"),
        (json!({"type": "risu", "data": []}), "", "RisuAI"),
        (json!({"spec": "persona_v9", "data": {"name": "Mira"}}), "", "persona_v9"),
        (v2(json!({"description": "Tall"})), "/data/name", "no name"),
        (v2(json!("Mira")), "/data", "an object"),
        (v2(json!({"name": "Mira", "description": {"a": 1}})), "/data/description", "text"),
        (json!({"entries": {"3": {"order": "soon"}}}), "/entries/3/order", "a number"),
    ] {
        let problem = read(&file, "").unwrap().unwrap_err();
        assert!(problem.path == path && problem.message.contains(words), "{problem}");
    }
}

#[test]
fn anything_else_is_left_to_other_readers() {
    for file in [
        json!([]),
        json!({}),
        json!({"name": "pkg", "description": "x"}),
        json!({"name": "n", "event": "e", "entries": []}),
    ] {
        assert!(read(&file, "").is_none(), "{file}");
    }
}

fn card_like() -> impl Strategy<Value = Value> {
    let key = "name|data|entries|character_book|extensions|content|keys|order|probability|token_budget|depth_prompt|first_mes";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(@@|\n|/|好|\\{\\{|<%|i| ){0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 30, 5, move |inner| {
        let object = prop::collection::vec((key, inner.clone()), 0..5).prop_map(Value::from_iter);
        prop_oneof![1 => prop::collection::vec(inner, 0..3).prop_map(Value::from), 3 => object]
    })
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_json_is_refused_or_gives_things_that_can_be_stored(value in card_like()) {
        let in_card = v2(json!({"name": "Mira", "extensions": value, "character_book": {"entries": [value]}}));
        for file in [v2(value.clone()), json!({"entries": [value]}), in_card, value] {
            let Some(Ok(got)) = read(&file, "") else { continue };
            let characters = got.characters.iter().map(|character| (&character.id, &character.name));
            for (id, name) in characters.chain(got.books.iter().map(|book| (&book.id, &book.name))) {
                prop_assert!(!name.is_empty() && cuecard::validate::stored_id(id).is_ok());
            }
        }
    }
}
