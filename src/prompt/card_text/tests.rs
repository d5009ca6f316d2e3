use super::*;
use crate::testing::{edge_number, seeded, text_of};
use proptest::prelude::*;
use std::collections::BTreeSet;

fn mira() -> Character {
    make!(Character { name: "Mirabel".into(), nickname: "Mira".into(), personality: "Dry, {{personality}}".into() })
}

fn context<'a>(character: &'a Character, user_name: &'a str) -> Context<'a> {
    let now = "2026-03-07T23:05:00Z".parse().unwrap();
    Context { message: "{{char}}?", ..Context::of_chat(Some(character), user_name, "c1").at(now, Tz::Asia__Shanghai) }
}

fn check(cases: &[(&str, &str)], has_code: bool) {
    for (text, expected) in cases {
        let filled = context(&mira(), "林").fill(text);
        assert_eq!((filled.text().as_str(), filled.has_code), (*expected, has_code), "{text}");
    }
}

fn outcomes(text: &str) -> Vec<String> {
    let character = mira();
    let fill = |turn_seed| Context { turn_seed, ..context(&character, "Lin, Jr.") }.fill(text).text();
    BTreeSet::from_iter((0..200).map(fill)).into_iter().collect()
}

#[test]
fn macros_are_filled_and_placeholders_stay() {
    let cases = [
        ("{{char}} {{ Char }} <BOT> <bot> {{USER}} <User>", "Mira Mira Mira Mira 林 林"),
        ("{{original}}a{{// for {{user}} }}b{{comment: c}}{{newline}}{{persona}}", "ab\n"),
        ("a{{//}}ask {{// or}} {{user}}{{///}}b{{//}}c{{hidden_key:d}}", "abc"),
        ("a\n\n{{trim}}\nb {{reverse:{{char}}}}", "ab ariM"),
        ("{{personality}}| {{lastUserMessage}}", "Dry, | {{char}}?"),
        (
            "{{{char}}} {{心情}} {\"a\":{\"b\":1}} 1 < 2 {{ open {{user}}",
            "{Mira} {{心情}} {\"a\":{\"b\":1}} 1 < 2 {{ open 林",
        ),
        (
            "{{time of day}} {{mood of {{char}}}} 50 <% <scripture>",
            "{{time of day}} {{mood of Mira}} 50 <% <scripture>",
        ),
    ];
    check(&cases, false);
}

#[test]
fn times_follow_the_zone_and_the_language() {
    let cases = [
        ("{{time}}, {{weekday}}, {{date}}", "7:05 AM, Sunday, March 8, 2026"),
        ("今天{{date}}{{weekday}}{{time}}", "今天2026年3月8日星期日07:05"),
        ("{{isodate}} {{isotime}} {{time_UTC-2}} {{time::UTC+1}}", "2026-03-08 07:05 9:05 PM 12:05 AM"),
        ("{{datetimeformat DD.MM.YY [at] H:mm, 100%}}", "08.03.26 at 7:05, 100%"),
    ];
    check(&cases, false);
}

#[test]
fn a_condition_that_can_be_decided_gives_its_branch() {
    let cases = [
        ("{{if 1}}a{{else}}b{{/if}}{{if off}}c{{else}}d{{/if}}", "ad"),
        ("{{#if 0}}a{{/if}}{{#if_pure 1}}b{{/}}{{#when::0}}c{{:else}}d{{/when}}", "bd"),
        ("{{if !persona}}\n a {{if scenario}}b{{else}}c{{/if}}\n{{else}}d{{/if}}", "a c"),
        ("{{if {{user}}}}a{{/if}}{{if::false::b}}{{if true::c}}d", "acd"),
    ];
    check(&cases, false);
}

#[test]
fn code_gives_no_branch() {
    let cases = [
        ("a<% if (x == '{') { %>b<% } else if (y) { // don't\n %>c<%_ } _%>d<%= e %>f", "adf"),
        ("a<% if (/[\"']/.test(x)) { %>b<% } else { %>c<% } %>d<%= e / 2 %>f", "adf"),
        ("a<% list.forEach(x => { %>b<% if (x) { %>c<% } %>d<% }) %>e<% if (z) { %>f", "ae"),
        ("a{% if x %}b{% else %}{%- for y in z %}c{% endfor %}d{% endif %}e", "ae"),
        ("a<SCRIPT type=\"module\">\nrun()</script>b", "ab"),
        ("a{{setvar::hp::{{roll:6}}}}b{{#if x}}c{{else}}d{{/if}}e", "abe"),
        ("{{if .hp}}a{{else}}b{{/if}}{{if {{getvar::hp}}}}c{{else}}d{{/if}}{{if {{roll:6}} > 3}}e{{/if}}f", "f"),
        ("a{{setvar::x}}b{{/setvar}}c{{#each list}}d{{/each}}e{{if $x}}f", "ace"),
        ("a{{roll:0}}{{idle_duration}}", "a"),
    ];
    check(&cases, true);
}

#[test]
fn chance_follows_the_turn_and_pick_the_chat() {
    assert_eq!(outcomes(r"{{random:a\,b, {{user}}}}"), ["Lin, Jr.", "a,b"]);
    for spelling in
        ["{{random::a::b}}", "{{random:a::b}}", "{{Random a,b}}", "{{random::a,b}}", "{{random\n::a\n::b\n}}"]
    {
        assert_eq!(outcomes(spelling), ["a", "b"], "{spelling}");
    }
    assert_eq!(outcomes("{{random::a,b::c}}"), ["a,b", "c"]);
    assert_eq!(outcomes("{{roll:D3}}"), ["1", "2", "3"]);
    assert_eq!(outcomes("{{roll::2d2 + 1}}"), ["3", "4", "5"]);
    assert_eq!(outcomes("{{pick::a::b::c}}").len(), 1);
    let pick = |chat: u32| Context::of_chat(None, "", &chat.to_string()).fill("{{pick:a,b}}").text();
    assert_eq!(BTreeSet::from_iter((0..50).map(pick)).len(), 2);
}

#[test]
fn a_profile_keeps_what_changes_apart() {
    let character = make!(Character {
        name: "Mira".into(),
        system_prompt: "{{original}} Be brief.".into(),
        description: "{{char}} ferries {{user}}.\n\nIt is {{weekday}}.\n\nShe hums.".into(),
        personality: "<% mood() %>".into(),
        scenario: "Wind: {{random:west}}".into(),
        example_dialogue: "<START>\n{{char}}: Ahoy.".into(),
        first_message: "Hello".into(),
    });
    let stable = "You are Mira. Stay in character.\n\nBe brief.\n\nMira ferries User.\n\nShe hums.\n\nExample dialogue:\nMira: Ahoy.";
    let changing = "It is Sunday.\n\nScenario: Wind: west";
    assert_eq!(context(&character, "").profile(), Halves { stable: stable.into(), changing: changing.into() });
    let chinese = make!(Character { name: "阿芜".into(), personality: "安静".into() });
    assert!(context(&chinese, "林").profile().stable.ends_with("\n\n性格：安静"));
}

#[test]
fn deep_nesting_and_endless_quoting_are_cut_off() {
    let depth = 50_000;
    assert!(has_code(&["{{reverse:".repeat(depth), "}}".repeat(depth)].concat()));
    assert!(has_code(&["{{if 1}}".repeat(depth), "{{/if}}".repeat(depth)].concat()));
    let character = make!(Character { description: "x".repeat(100_000) });
    assert_eq!(context(&character, "").fill(&"{{description}}".repeat(1000)).text().len(), 1_000_000);
}

const SOUP: &str =
    r"(\{\{|\}\}|\{|<%|%>|<user>|user|char|random:|roll:|if |/if|else|//|/|#|time|::|,|d|9|好|\n\n){1,24}";

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_users_name_stays_as_written_whatever_follows(name in SOUP, text in SOUP) {
        let name = format!("[{name}]");
        let filled = context(&mira(), &name).fill(&format!("{{{{user}}}}{text}")).text();
        prop_assert!(filled.starts_with(&name));
    }

    #[test]
    fn the_stable_half_is_the_same_in_every_turn(text in SOUP, more in SOUP, turn_seed: u64) {
        let (character, text) = (mira(), format!("{text}{{{{random:a\n\nb,{more},}}}}{text}"));
        let later = Context { turn_seed, ..context(&character, "").at(Time::UNIX_EPOCH, Tz::UTC) };
        prop_assert_eq!(context(&character, "").fill(&text).halves().stable, later.fill(&text).halves().stable);
    }
}

#[test]
fn of_a_long_paragraph_only_the_line_that_changes_leaves_the_stable_half() {
    let (character, lines) = (mira(), "She rows.\n".repeat(40));
    let halves = |text: &str| context(&character, "").fill(text).halves();
    assert_eq!(halves("Luck:\n{{random:7,7}}\n\nShe rows.").changing, "Luck:\n7");
    let long = halves(&format!("{lines}Luck: {{{{random:7,7}}}}\n{lines}"));
    assert_eq!((long.stable.as_str(), long.changing.as_str()), (lines.repeat(2).trim(), "Luck: 7"));
}

#[rustfmt::skip]
const MACRO_SYNTAX: &[&str] = &[
    "{{", "}}", "{", "}", "::", ":", ",", "\\,", "!", "{{user}}", "<BOT>", "{{personality}}", "{{lastMessage}}",
    "{{random:", "{{pick::", "{{roll:", "{{reverse:", "{{hidden_key:", "{{trim}}", "{{/trim}}", "{{if ", "{{if 1}}",
    "{{#if 0}}", "{{#unless ", "{{#when::", "{{#each x}}", "{{else}}", "{{:else}}", "{{/if}}", "{{/}}", "{{//}}", "{{///}}",
    "{{// ", "{{time_UTC", "{{datetimeformat ", "<%", "%>", "{% if x %}", "{% endif %}", "{%", "%}", "<script>",
    "</script>", "'", "/*", "\n\n",
];

const DATE_FORMAT_SYNTAX: &[&str] =
    &["YYYY", "MMMM", "M", "Do", "dddd", "HH", "h", "A", "a", "LT", "LL", "Z", "[", "]", "%", "%Q", "{day}", "UTC+"];

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_text_is_filled_without_a_panic(text in text_of(MACRO_SYNTAX, 24), quoted in text_of(MACRO_SYNTAX, 8)) {
        let character = make!(Character { personality: quoted, first_message: text.clone() });
        let context = context(&character, "林");
        let filled = context.fill(&text);
        prop_assert!(context.greeting(0).is_some());
        prop_assert!(filled.changes() || filled.halves().changing.is_empty());
    }

    #[test]
    fn any_dice_give_a_sum_or_count_as_code(
        count in edge_number(),
        sides in edge_number(),
        sign in "[+-]",
        bonus in edge_number(),
    ) {
        let formula = format!("{count}d{sides}{sign}{bonus}");
        let sums = [0, u64::MAX - 1].map(|drawn| dice::roll(&formula, |_| drawn));
        prop_assert!(sums[0] <= sums[1]);
        prop_assert_eq!(context(&mira(), "").fill(&format!("{{{{roll:{formula}}}}}")).has_code, sums[0].is_none());
    }

    #[test]
    fn any_date_format_or_offset_is_written_without_a_panic(
        format in text_of(DATE_FORMAT_SYNTAX, 8),
        sign in "[+-]",
        hours in edge_number(),
    ) {
        let text = format!("{{{{datetimeformat [at] {format} }}}} {{{{time_UTC{sign}{hours}}}}}");
        prop_assert!(context(&mira(), "").fill(&text).text().starts_with("at"));
    }
}
