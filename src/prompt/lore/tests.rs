use super::timers::{self, Timers};
use super::{Book, Scene, check_conditions, review, select};
use crate::api::{LeftOut, LoreCause, LoreMatch};
use crate::engine::Record;
use crate::model::{LoreEntry, State, WorldBook};
use crate::prompt::card_text::Context;
use crate::testing::{seeded, text_of};
use proptest::prelude::*;
use serde_json::{Value, json};

fn book(json: Value) -> WorldBook {
    let mut book: WorldBook = serde_json::from_value(json).unwrap();
    book.entries.iter_mut().enumerate().for_each(|(place, entry)| entry.id = place.to_string());
    book
}

/// A conversation, as far as lore knows it.
#[derive(Default)]
struct Chat {
    books: Vec<Book>,
    record: Record,
    timers: Timers,
    is_clients_card: bool,
    /// Of the latest turn.
    matches: Vec<LoreMatch>,
    started: Vec<timers::Started>,
}

impl Chat {
    fn new(json: Value) -> Self {
        Self { books: vec![book(json).into()], ..Self::default() }
    }

    /// Takes a turn, and answers its lore.
    fn say(&mut self, lines: &[&str]) -> String {
        self.record.turn_count += 1;
        let (macros, with_card) = (Context::of_chat(None, "Lin (2)", ""), !self.is_clients_card);
        let scene =
            Scene { lines, with_card, macros: &macros, record: &self.record, timers: &self.timers, greeting: 0 };
        let found = select(&self.books, &scene);
        self.started = timers::start(&mut self.timers, &found.timers, self.record.turn_count);
        self.matches = found.matches;
        found.chosen.iter().map(|chosen| chosen.text.text()).collect()
    }

    fn left_out(&self) -> Vec<LeftOut> {
        self.matches.iter().filter_map(|found| found.left_out).collect()
    }
}

fn chosen(book: &WorldBook, lines: &[&str], seed: u64) -> String {
    Chat { books: vec![book.clone().into()], record: Record { seed, ..Record::default() }, ..Chat::default() }
        .say(lines)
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
        ("{{user}}", "ask lin (2)", true),
        ("/^{{user}}!/", "Lin (2)!", true),
        ("/^{{user}}!/", "Lin 2!", false),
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
    assert_eq!(Chat { books: vec![book.clone().into(), book.into()], ..Chat::default() }.say(&[]), "lore");
}

#[test]
fn probability_follows_the_seed() {
    let book = book(json!({"entries": [{"always_on": true, "content": "x", "probability": 0.3}]}));
    let rolls = || (0..1000).map(|seed| chosen(&book, &[], seed).len()).collect::<Vec<_>>();
    assert_eq!(rolls(), rolls());
    assert!((250..350).contains(&rolls().iter().sum::<usize>()));
}

#[test]
fn case_whole_words_and_excluded_keywords() {
    for (entry, text, expected) in [
        (json!({"keywords": ["Rose"], "case_sensitive": true}), "a rose", false),
        (json!({"keywords": ["Rose"], "case_sensitive": true}), "Ｒose came", true),
        (json!({"keywords": ["Rose"], "case_sensitive": true}), "Rosemary", false),
        (json!({"keywords": ["Rose"], "whole_words": false}), "primroses", true),
        (json!({"keywords": ["rose"], "excluded_keywords": ["sun"]}), "the sun rose", false),
        (json!({"always_on": true, "greeting": 1}), "", false),
    ] {
        assert_eq!(fires(entry.clone(), &[text]), expected, "{entry} in {text}");
    }
}

#[test]
fn lore_calls_up_lore_unless_a_switch_forbids_it() {
    let mut chat = Chat::new(json!({"recursive": true, "entries": [
        {"keywords": ["quay"], "content": "1{{hidden_key:guild}} bell "},
        {"keywords": ["guild"], "content": "2 quay tower "},
        {"keywords": ["tower"], "content": "3 vault ", "prevent_recursion": true},
        {"keywords": ["vault"], "content": "4"},
        {"keywords": ["bell"], "content": "5", "exclude_recursion": true},
        {"keywords": ["quay"], "secondary_keywords": ["tower"], "content": "6"},
        {"keywords": ["quay", "fog"], "content": "7", "delay_until_recursion": 2},
    ]}));
    assert_eq!(chat.say(&["quay"]), "1 bell 2 quay tower 3 vault 67");
    assert_eq!((chat.matches[1].cause, chat.matches[1].keyword.as_str()), (LoreCause::Recursion, "guild"));
    assert_eq!((chat.say(&["fog"]).as_str(), chat.left_out()), ("", vec![LeftOut::AwaitsRecursion]));
}

#[test]
fn timers_count_two_messages_a_turn() {
    let turns = |mut entry: Value, messages: &str| {
        (entry["keywords"], entry["content"]) = (json!(["k"]), "x".into());
        let mut chat = Chat::new(json!({"entries": [entry]}));
        let shown = |message: char| if chat.say(&[&message.to_string()]).is_empty() { '.' } else { 'x' };
        messages.chars().map(shown).collect::<String>()
    };
    assert_eq!(turns(json!({"sticky": 5}), "k-k--k"), "xxx..x");
    assert_eq!(turns(json!({"cooldown": 6}), "kkkkk"), "x..x.");
    assert_eq!(turns(json!({"sticky": 4, "cooldown": 4}), "k-kkk-"), "xx..xx");
    assert_eq!(turns(json!({"delay": 4}), "kkk"), "..x");
}

#[test]
fn taking_a_turn_back_restores_the_timer_before_it() {
    let mut chat = Chat::new(json!({"entries": [{"keywords": ["k"], "content": "x", "sticky": 2}]}));
    chat.say(&["k"]);
    let (after_first, first) = (chat.timers.clone(), chat.started.clone());
    chat.say(&["k"]);
    assert_ne!(chat.timers, after_first);
    timers::take_back(&mut chat.timers, &chat.started, 2);
    assert_eq!(chat.timers, after_first);
    timers::take_back(&mut chat.timers, &first, 1);
    assert!(chat.timers.is_empty());
}

#[test]
fn a_group_gives_one_entry() {
    let draws = |first: Value| {
        let mut entries = json!([first, {"keywords": ["sky"], "content": "b", "group": "hour, sky"}]);
        (entries[0]["content"], entries[0]["group"]) = ("a".into(), "sky".into());
        let book = book(json!({"entries": entries}));
        let all: String = (0..400).map(|seed| chosen(&book, &["red sky"], seed)).collect();
        assert_eq!(all.len(), 400);
        all.matches('a').count()
    };
    assert!((270..330).contains(&draws(json!({"keywords": ["sky"], "group_weight": 300}))));
    assert_eq!(draws(json!({"keywords": ["sky"], "group_override": true, "group_weight": 0})), 400);
    assert_eq!(draws(json!({"keywords": ["sea"], "group_override": true})), 0);

    let mut chat = Chat::new(json!({"entries": [
        {"keywords": ["sky"], "content": "a", "group": "g", "group_scoring": true, "group_override": true},
        {"keywords": ["sky", "red"], "content": "b", "group": "g", "sticky": 4},
    ]}));
    assert_eq!([chat.say(&["red sky"]), chat.say(&["sky"]), chat.say(&["sky"])], ["b", "b", "a"]);
}

#[test]
fn only_what_is_sent_spends_the_budget() {
    let mut chat = Chat::new(json!({"budget": 4, "entries": [
        {"always_on": true, "from_card": true, "content": "card"},
        {"keywords": ["k"], "content": "<% if (x) { %>long branch<% } %>ours", "priority": 3},
        {"keywords": ["k"], "content": "cut", "priority": 2},
        {"keywords": ["k"], "content": "spared ", "priority": 1, "ignore_budget": true},
    ]}));
    chat.is_clients_card = true;
    assert_eq!((chat.say(&["k"]).as_str(), chat.left_out()), ("spared ours", vec![LeftOut::Client, LeftOut::Budget]));
}

#[test]
fn conditions_see_the_state() {
    let mut chat =
        Chat::new(json!({"entries": [{"keywords": ["k"], "content": "x", "conditions": {"trust_gte": 80}}]}));
    assert_eq!((chat.say(&["k"]).as_str(), chat.left_out()), ("", vec![LeftOut::Conditions]));
    chat.record.state = State { trust: 80.0, ..State::default() };
    assert_eq!(chat.say(&["k"]), "x");
}

#[test]
fn entries_are_found_after_others_are_added_and_removed() {
    let mut chat =
        Chat::new(json!({"entries": [{"keywords": ["a"], "content": "A"}, {"keywords": ["b"], "content": "B"}]}));
    assert_eq!(chat.say(&["a b"]), "AB");
    for number in 0..300 {
        let id = format!("n{number}");
        chat.books[0].push(LoreEntry { keywords: vec![id.clone()], content: id.clone(), id, ..LoreEntry::default() });
    }
    assert_eq!(chat.say(&["b n7 n299"]), "Bn7n299");
    chat.books[0].remove("0");
    assert_eq!(chat.say(&["a b n7 n299"]), "Bn7n299");
}

#[test]
fn a_review_names_the_field_to_change() {
    let book = book(json!({"budget": 9, "entries": [
        {"content": "x", "keywords": ["/mo{1,3}n/i", "/^{{user}}/"], "conditions": {"trsut_gte": 1}},
        {"content": "x", "keywords": ["a"], "secondary_keywords": ["/(/"]},
        {"content": "x"},
        {"content": "x", "enabled": false},
        {"content": "x", "keywords": ["a"], "secondary_keywords": ["a"], "secondary_logic": "not_any"},
        {"content": "x", "keywords": ["a"], "delay_until_recursion": 1},
        {"content": "far too long", "always_on": true},
    ]}));
    let context = crate::validate::Context { thorough: true, ..crate::validate::Context::STORED };
    let warnings = [check_conditions(&book, &context).unwrap(), review(&book)].concat();
    let paths: Vec<&str> = warnings.iter().filter_map(|warning| warning.path.strip_prefix("/entries/")).collect();
    let expected =
        "0/conditions/trsut_gte 1/secondary_keywords 2/keywords 4/secondary_keywords 5/delay_until_recursion 6/content";
    assert_eq!(paths.join(" "), expected);
    assert!(warnings[0].message.contains("this entry is never used"));
}

#[test]
fn an_entry_cannot_ask_the_model() {
    let book = book(json!({"name": "b", "entries": [
        {"content": "x", "always_on": true, "conditions": {"any": [{"judge": "Is the user sad?"}]}},
    ]}));
    let refusal = check_conditions(&book, &crate::validate::Context::STORED).unwrap_err();
    assert_eq!((refusal.code.as_str(), refusal.path.as_str()), ("not_in_lore", "/entries/0/conditions"));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_key_harms_the_key_beside_it(key in r"/[\\\[\]^bwd好(?<){}*/-]{0,10}/[gi]?", text in ".{0,10}") {
        let entry = json!({"keywords": [key, "tide"]});
        prop_assert!(fires(entry, &[&text, "tide"]));
    }
}

#[rustfmt::skip]
const KEY_SYNTAX: &[&str] = &[
    "/", "\\", "\\b", "\\w", "\\W", "\\d", "\\u", "\\p{", "[", "[^]", "]", "(", "(?<", "(?=", ")", "{", "}", ",", "*", "+?", "|",
    "^", "$", "&&", "{{user}}", "{{char}}", "{{random:", "}}", "tide",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_key_is_searched_for_or_warned_about(
        source in text_of(KEY_SYNTAX, 6),
        flags in "[gimsx]{0,2}",
        line in text_of(KEY_SYNTAX, 6),
        case_sensitive: bool,
    ) {
        let keys = [format!("/{source}/{flags}"), source, "moon".into()];
        let book = book(json!({"entries": [{"content": "lore", "keywords": keys, "case_sensitive": case_sensitive}]}));
        prop_assert!(review(&book).iter().all(|warning| warning.code == "bad_pattern"));
        prop_assert_eq!(chosen(&book, &[&line, "moon"], 0), "lore");
    }
}
