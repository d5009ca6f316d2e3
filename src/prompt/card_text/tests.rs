use super::*;
use proptest::{prelude::*, test_runner::RngSeed};
use std::collections::BTreeSet;

fn outcomes(text: &str) -> Vec<String> {
    BTreeSet::from_iter((0..200).map(|seed| fill(text, "Mira", "Lin, Jr.", seed))).into_iter().collect()
}

#[test]
fn names_are_filled_and_code_is_left_out() {
    for (text, expected, code) in [
        ("{{char}} {{ Char }} <BOT> <bot> {{USER}} <User>", "Mira Mira Mira Mira 林 林", false),
        ("{{original}}a{{// for {{user}} }}b{{comment: c}}{{newline}}", "ab\n", false),
        (
            "{{{char}}} {{心情}} {\"a\":{\"b\":1}} 1 < 2 {{ open {{user}}",
            "{Mira} {{心情}} {\"a\":{\"b\":1}} 1 < 2 {{ open 林",
            false,
        ),
        ("a<% if (x) { %>b<%_ } _%>c", "abc", true),
        ("a<SCRIPT type=\"module\">\nrun()</script>b", "ab", true),
        ("a{{setvar::hp::{{roll:6}}}}b{{#if x}}c{{/if}}", "abc", true),
    ] {
        assert_eq!((fill(text, "Mira", "林", 0).as_str(), has_code(text)), (expected, code));
    }
}

#[test]
fn chance_follows_the_seed_and_pick_does_not() {
    assert_eq!(outcomes(r"{{random:a\,b, {{user}}}}"), ["Lin, Jr.", "a,b"]);
    assert_eq!(outcomes("{{random::a,b::c}}"), ["a,b", "c"]);
    assert_eq!(outcomes("{{roll:d3}}"), ["1", "2", "3"]);
    assert_eq!(outcomes("{{roll 2d2+1}}"), ["3", "4", "5"]);
    assert_eq!(outcomes("{{roll:0}}"), [""]);
    assert_eq!(outcomes("{{pick::a::b::c}}").len(), 1);
}

#[test]
fn a_profile_holds_what_describes_the_character() {
    let character = make!(Character {
        name: "Mirabel".into(),
        nickname: "Mira".into(),
        system_prompt: "{{original}} Be brief.".into(),
        description: "{{char}} ferries {{user}}.".into(),
        scenario: "<% weather() %>".into(),
        example_dialogue: "<START>\n{{char}}: Ahoy.".into(),
        first_message: "Hello".into(),
    });
    let expected =
        "You are Mira. Stay in character.\n\nBe brief.\n\nMira ferries User.\n\nExample dialogue:\nMira: Ahoy.";
    assert_eq!(profile(&character, ""), expected);
    assert!(
        profile(&make!(Character { name: "阿芜".into(), personality: "安静".into() }), "林")
            .ends_with("\n\n性格：安静")
    );
}

const SOUP: &str = r"(\{\{|\}\}|\{|<%|%>|<user>|user|char|random:|roll:|::|,|d|9|好|\x{FDD0}){1,16}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_users_name_stays_as_written_whatever_follows(name in SOUP, text in SOUP, seed: u64) {
        let filled = fill(&format!("{{{{user}}}}{text}"), "Mira", &name, seed);
        prop_assert!(filled.starts_with(&name));
    }
}
