use super::*;
use crate::model::WorldBook;
use crate::testing::{edge_number, seeded, text_of};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

/// The entry that these kept settings give, and the names of those that are not used.
fn adopted(keywords: &[&str], kept: Value, dialect: Dialect) -> (Value, Vec<String>) {
    let mut book: WorldBook =
        serde_json::from_value(json!({"entries": [{"keywords": keywords, "kept": kept}]})).unwrap();
    let unused = adopt_book(&mut book, dialect);
    assert_eq!(json!(book.entries[0].kept), kept);
    (json!(book.entries[0]), Vec::from_iter(unused))
}

fn assert_holds(entry: &Value, expected: &Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&entry[field], value, "{field} of {entry}");
    }
}

#[test]
fn world_info_and_a_cards_extensions_say_the_same() {
    let world_info = json!({"uid": 3, "position": 4, "depth": 2, "sticky": 3, "cooldown": "5", "delay": null,
        "caseSensitive": true, "matchWholeWords": false, "excludeRecursion": true, "delayUntilRecursion": true,
        "group": "sky", "groupWeight": 20, "useGroupScoring": true, "ignoreBudget": true, "vectorized": false});
    let in_card = json!({"id": 3, "position": "after_char", "use_regex": true, "extensions": {"position": 4, "depth": 2,
        "sticky": 3, "cooldown": 5, "case_sensitive": true, "match_whole_words": false, "exclude_recursion": true,
        "delay_until_recursion": 1, "group": "sky", "group_weight": 20, "use_group_scoring": true, "ignore_budget": true}});
    let expected = json!({"keywords": ["a.m."], "position": "at_depth", "depth": 2, "sticky": 3, "cooldown": 5, "delay": 0,
        "case_sensitive": true, "whole_words": false, "exclude_recursion": true, "delay_until_recursion": 1,
        "group": "sky", "group_weight": 20, "group_scoring": true, "ignore_budget": true});
    for kept in [world_info, in_card] {
        let (entry, unused) = adopted(&["a.m."], kept, Dialect::Unknown);
        assert_holds(&entry, &expected);
        assert_eq!(unused, [""; 0]);
    }
}

#[test]
fn keys_and_chances_of_other_programs() {
    for (keywords, kept, dialect, expected) in [
        (
            &["sea ?gulls?", "C++", "/x/", "bay"][..],
            json!({"use_regex": true}),
            Dialect::Unknown,
            json!({"keywords": ["/sea ?gulls?/i", "C++", "/x/", "bay"], "whole_words": false}),
        ),
        (
            &["row*", "b?y.", "oar"],
            json!({}),
            Dialect::Agnai,
            json!({"keywords": [r"/\brow\w*/i", r"/\bb\wy\./i", "oar"]}),
        ),
        (
            &["tide", "moon"],
            json!({"match_mode": "all"}),
            Dialect::NekoBot,
            json!({"keywords": ["tide"], "secondary_keywords": ["moon"], "secondary_logic": "and_all", "whole_words": false}),
        ),
        (&["a"], json!({"extensions": {"risu_activationPercent": 25}}), Dialect::Unknown, json!({"probability": 0.25})),
        (
            &["a"],
            json!({"characterFilter": {"isExclude": true, "names": ["Mira"], "tags": []}}),
            Dialect::Unknown,
            json!({"conditions": {"expr": "char not in [\"Mira\"]"}}),
        ),
    ] {
        assert_holds(&adopted(keywords, kept, dialect).0, &expected);
    }
}

#[test]
fn decorators_and_their_fallbacks() {
    for (lines, expected, unused) in [
        (
            json!(["@@depth 1", "@@depth 7", "@@@scan_depth 9"]),
            json!({"position": "at_depth", "depth": 1, "scan_depth": null}),
            &[][..],
        ),
        (
            json!(["@@odd 4", "@@@activate_only_after 3", "@@@probability 1"]),
            json!({"delay": 6, "probability": 1.0}),
            &["@@odd"],
        ),
        (json!(["@@if variables.trust > 80"]), json!({"enabled": false}), &["@@if"]),
        (json!(["@@dont_activate"]), json!({"enabled": false}), &[]),
        (json!(["@@dont_activate", "@@activate"]), json!({"enabled": true, "always_on": true}), &[]),
        (
            json!(["@@additional_keys a, b", "@@exclude_keys c", "@@is_greeting 1", "@@depth soon"]),
            json!({"secondary_keywords": ["a", "b"], "excluded_keywords": ["c"], "greeting": 1, "position": "after_profile"}),
            &["@@depth"],
        ),
    ] {
        let got = adopted(&["tide"], json!({"decorators": lines}), Dialect::Unknown);
        assert_holds(&got.0, &expected);
        assert_eq!(got.1, unused);
    }
}

#[test]
fn what_is_not_understood_is_named() {
    let kept =
        json!({"vectorized": true, "sticky": "long", "position": 7, "glow": 1, "automationId": "", "displayIndex": 4});
    assert_eq!(adopted(&["a"], kept, Dialect::Unknown).1, ["glow", "position", "sticky", "vectorized"]);
}

#[test]
fn recursion_is_on_for_sillytavern_unless_the_book_says_otherwise() {
    for (book_kept, entry_kept, expected) in [
        (json!({}), json!({"uid": 0}), true),
        (json!({"recursive_scanning": false}), json!({"uid": 0}), false),
        (json!({}), json!({}), false),
        (json!({"recursive_scanning": true}), json!({}), true),
    ] {
        let mut book: WorldBook =
            serde_json::from_value(json!({"kept": book_kept, "entries": [{"kept": entry_kept}]})).unwrap();
        adopt_book(&mut book, Dialect::Unknown);
        assert_eq!(book.recursive, expected, "{book_kept} {entry_kept}");
    }
}

#[test]
fn a_card_gives_its_greetings_and_its_note() {
    let kept = json!({"alternateGreetings": ["Yo,\r\nyou", null], "creator": "tern",
        "extensions": {"depth_prompt": {"prompt": "Hum.", "depth": "2"}, "regex_scripts": [1]}});
    let mut character: Character = serde_json::from_value(json!({"kept": kept})).unwrap();
    assert_eq!(adopt_character(&mut character), ["regex_scripts"]);
    assert_holds(
        &json!(character),
        &json!({"alternate_greetings": ["Yo,\nyou"], "depth_prompt": "Hum.", "depth_prompt_depth": 2}),
    );
}

#[test]
fn only_conditions_that_a_hook_could_have_are_taken() {
    let (entry, unused) = adopted(&["a"], json!({"conditions": {"trust_gte": 80}}), Dialect::Unknown);
    assert_eq!((&entry["conditions"], unused.len()), (&json!({"trust_gte": 80}), 0));
    for foreign in [json!({"stage": 2}), json!({"time_range": "dusk"}), json!(["day"])] {
        let (entry, unused) = adopted(&["a"], json!({"conditions": foreign}), Dialect::Unknown);
        assert_eq!((&entry["conditions"], unused), (&json!({}), vec!["conditions".into()]));
    }
}

#[test]
fn the_first_releases_documents_are_upgraded_once() {
    let mut old = FirstRelease::default();
    let kept = json!({"alternate_greetings": ["Yo."], "extensions": {"agnai": {}}});
    let character = old.character(&json!({"id": "mira", "kept": kept})).unwrap();
    assert_eq!(character.alternate_greetings, ["Yo."]);
    let entry = json!({"keywords": ["oar*"], "kept": {"decorators": ["@@additional_keys boat"]}});
    let book = old.book(&json!({"id": "mira-lore", "entries": [entry]})).unwrap();
    assert_holds(&json!(book.entries[0]), &json!({"keywords": [r"/\boar\w*/i"], "secondary_keywords": ["boat"]}));

    assert!(old.character(&json!(character)).is_none() && old.book(&json!(book)).is_none());
    assert!(old.book(&json!({"id": "by hand", "entries": [{"keywords": ["oar*"]}]})).is_none());
}

#[rustfmt::skip]
const DECORATORS: &[&str] = &[
    "activate", "dont_activate", "activate_only_after", "activate_only_every", "keep_activate_after_match", "depth", "end",
    "position", "role", "scan_depth", "is_greeting", "probability", "additional_keys", "exclude_keys", "match_full_word",
    "unrecursive", "好", "",
];

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "uid", "position", "depth", "role", "sticky", "cooldown", "delay", "delayUntilRecursion", "group", "groupWeight",
    "caseSensitive", "use_regex", "match_mode", "priority", "risu_activationPercent", "characterFilter", "names", "tags",
    "conditions", "trust_gte", "decorators", "extensions", "agnai", "recursive_scanning", "alternate_greetings",
    "depth_prompt", "prompt", "assets", "type",
];

const VALUE_SYNTAX: &[&str] =
    &["/", "*", "?", "\\", "(", "[", "++", ",", "，", "{{user}}", "all", "4", "before_desc", "true"];

fn any_decorator() -> impl Strategy<Value = String> {
    let value = prop_oneof![edge_number(), text_of(VALUE_SYNTAX, 4)];
    ("@{2,3}", select(DECORATORS), value).prop_map(|(signs, name, value)| format!("{signs}{name} {value}"))
}

/// An object with the names of other programs' settings, and values of any type.
fn any_settings() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        (-1..8).prop_map(Value::from),
        edge_number().prop_map(Value::from),
        text_of(VALUE_SYNTAX, 2).prop_map(Value::from),
    ];
    let value = leaf.prop_recursive(2, 8, 3, |inner| {
        let object = vec((select(SETTINGS), inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![vec(inner, 0..3).prop_map(Value::from), object]
    });
    vec((select(SETTINGS), value), 0..10).prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_decorator_is_applied_or_named(lines in vec(any_decorator(), 0..5)) {
        let (entry, unused) = adopted(&["tide"], json!({"decorators": lines}), Dialect::Unknown);
        prop_assert!((0.0..=1.0).contains(&entry["probability"].as_f64().unwrap()));
        prop_assert!(unused.iter().all(|name| lines.iter().any(|line| line.contains(name))));
    }

    #[test]
    fn any_settings_are_taken_or_named_and_stay_as_they_were_kept(
        kept in any_settings(),
        key in text_of(VALUE_SYNTAX, 4),
        dialect in select(vec![Dialect::Unknown, Dialect::Agnai, Dialect::NekoBot]),
    ) {
        let (entry, unused) = adopted(&[&key, "tide"], kept.clone(), dialect);
        prop_assert!((0.0..=1.0).contains(&entry["probability"].as_f64().unwrap()));
        prop_assert!(unused.iter().all(|name| name.starts_with("@@") || SETTINGS.contains(&name.as_str())));

        let mut old = FirstRelease::default();
        let character = old.character(&json!({"id": "mira", "kept": kept}));
        let book = old.book(&json!({"id": "mira-lore", "kept": kept, "entries": [{"keywords": [key], "kept": kept}]}));
        prop_assert!(character.is_none_or(|character| json!(character.kept) == kept));
        prop_assert!(book.is_none_or(|book| json!(book.kept) == kept));
    }
}
