use super::*;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

fn book(json: Value) -> WorldBook {
    serde_json::from_value(json).unwrap()
}

fn chosen(book: &WorldBook, lines: &[&str], seed: u64) -> String {
    select(&[book.clone().into()], lines, seed).iter().map(|entry| entry.content.as_str()).collect()
}

fn fires(mut entry: Value, lines: &[&str]) -> bool {
    entry["content"] = "lore".into();
    chosen(&book(json!({"entries": [entry]})), lines, 0) == "lore"
}

#[test]
fn keys_are_words_or_javascript_patterns() {
    for (key, text, expected) in [
        ("发票", "我需要开发票", true),
        ("AI", "这个AI很好", true),
        ("AI", "Maine", false),
        ("C++", "I write c++ daily", true),
        ("", "anything", false),
        ("/usr/bin", "look in /usr/bin", true),
        ("/dragons?/i", "DRAGON", true),
        ("/dragons?/", "DRAGON", false),
        (r"/\bAI\b/", "这个AI很好", true),
        (r"/^\w+$/", "你好", false),
        (r"/[\d[]\/\<x\>/g", "[/<x>", true),
        ("/a[^]b/", "a\nb", true),
        ("/(?<=a)b/", "ab", false),
    ] {
        assert_eq!(fires(json!({"keywords": [key]}), &[text]), expected, "{key} in {text}");
    }
}

#[test]
fn secondary_keys_follow_their_logic() {
    for (logic, expected) in [
        ("and_any", [false, true, true]),
        ("and_all", [false, false, true]),
        ("not_any", [true, false, false]),
        ("not_all", [true, true, false]),
    ] {
        let entry = json!({"keywords": ["tide"], "secondary_keywords": ["moon", "sun"], "secondary_logic": logic});
        assert_eq!(
            ["tide", "tide moon", "tide moon sun"].map(|text| fires(entry.clone(), &[text])),
            expected,
            "{logic}"
        );
        assert!(!fires(entry, &["moon sun"]));
        assert!(fires(json!({"keywords": ["tide"], "secondary_logic": logic}), &["tide"]));
    }
}

#[test]
fn depth_constants_and_switches() {
    let lines = ["tide", "moon", "sun"];
    for (entry, expected) in [
        (json!({"keywords": ["moon"]}), true),
        (json!({"keywords": ["tide"]}), false),
        (json!({"keywords": ["tide"], "scan_depth": 99}), true),
        (json!({"keywords": ["sun"], "scan_depth": 0}), false),
        (json!({"always_on": true}), true),
        (json!({"always_on": true, "enabled": false}), false),
        (json!({"always_on": true, "probability": 0}), false),
    ] {
        assert_eq!(fires(entry.clone(), &lines), expected, "{entry}");
    }
}

#[test]
fn the_budget_keeps_constants_then_the_highest_and_the_highest_stands_last() {
    let book = book(json!({"budget": 5, "entries": [
        {"keywords": ["a"], "content": "高高", "priority": 90},
        {"keywords": ["a"], "content": "中中", "priority": 50},
        {"keywords": ["a"], "content": "低", "priority": 20},
        {"always_on": true, "content": "常常", "priority": 1},
    ]}));
    assert_eq!(chosen(&book, &["a"], 0), "常常低高高");
}

#[test]
fn an_entry_in_two_books_is_said_once() {
    let book = book(json!({"entries": [{"always_on": true, "content": "lore"}]}));
    assert_eq!(select(&[book.clone().into(), book.into()], &[], 0).len(), 1);
}

#[test]
fn probability_follows_the_seed() {
    let book = book(json!({"entries": [{"always_on": true, "content": "x", "probability": 0.3}]}));
    let rolls = || (0..1000).map(|seed| chosen(&book, &[], seed).len()).collect::<Vec<_>>();
    assert_eq!(rolls(), rolls());
    assert!((250..350).contains(&rolls().iter().sum::<usize>()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_key_harms_the_key_beside_it(key in r"/[\\\[\]^bwd好(?<){}*/-]{0,10}/[gi]?", text in ".{0,10}") {
        let entry = json!({"keywords": [key, "tide"]});
        prop_assert!(fires(entry, &[&text, "tide"]));
    }
}
