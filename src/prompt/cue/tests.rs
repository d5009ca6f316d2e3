use super::*;
use crate::testing::{seeded, text_of};
use proptest::prelude::*;

#[test]
fn tags_are_read_as_models_write_them() {
    let (shown, report) = read("好。 <CUE trust=+1 mood=“开心” memory='a > b'\n></cue>", "");
    assert_eq!((shown.as_str(), report.mood.as_str(), report.memory.as_str()), ("好。", "开心", "a > b"));
    assert_eq!(report.deltas, [(Stat::Trust, 1.0)].into());
    assert_eq!(read(r#"Hi <cue memory="he said "a > b" ok" trust="1"/>"#, "").0, "Hi");
    assert_eq!(read("Hi <cue memory='it's late'trust='1'/>", "").0, "Hi");
}

#[test]
fn a_tag_in_any_form_is_hidden_and_counts() {
    let quoted = [
        "\"+2\"",
        "'+2'",
        "“+2”",
        "‘+2’",
        "＂+2＂",
        "「+2」",
        "“+2\"",
        "\\\"+2\\\"",
        "+2",
        "＋２",
        "“+2“",
        "『+2』",
        "`+2`",
    ];
    let others = [
        "＜cue trust＝＂+2＂／＞",
        "<cue trust: +2>",
        "<cue trust=\"+2\">\n</cue>",
        "<cue trust=\"+2\">She was kind.</cue>",
        "<cue>trust=\"+2\"</cue>",
        "<cue>{\"trust\": 2}</cue>",
        "`<cue trust=\"+2\"/>`",
        "```\n<cue trust=\"+2\"></cue>\n```\n",
        "```xml\n<cue trust=\"+2\"/>\n```",
        "``` xml\n<cue trust=\"+2\"/>\n```",
        "<cue trust=+2 note=I <3 cats/>",
        "```xml\n<cue trust=\"+2\" mem",
        "<cue trust=\"+2\" memory=\"She lik",
        "<cue trust=+2 affection=+1",
    ];
    for tag in quoted.map(|value| format!("<cue trust={value}/>")).iter().map(String::as_str).chain(others) {
        let report = Report { deltas: [(Stat::Trust, 2.0)].into(), ..Report::default() };
        assert_eq!(read(&format!("Good.\n{tag}"), ""), ("Good.".into(), report), "{tag}");
    }
}

#[test]
fn a_tag_that_is_cut_off_is_hidden() {
    let tag = "```xml\n<cue mood=‘平静’ trust=\"+2\"></cue>\n```";
    let cuts = tag.char_indices().map(|(at, _)| tag.split_at(at).0).filter(|start| start.contains("<cu"));
    for cut in cuts {
        assert_eq!(read(&format!("Good.\n{cut}"), "").0, "Good.", "{cut}");
    }
}

#[test]
fn the_text_around_a_tag_is_kept() {
    for (raw, shown) in [
        ("```py\nx = 1\n```\n<cue/>", "```py\nx = 1\n```"),
        ("Type `ls`<cue/>", "Type `ls`"),
        ("(・ω・`)\n`<cue/>`", "(・ω・`)"),
        ("```\n<cue/>x\n```", "```\nx\n```"),
        ("One <cue trust=\"1\">two", "One two"),
        ("<cue mood=\"calm\">Hello.</cue>", "Hello."),
        ("<cue mood=\"calm\">Hello.", "Hello."),
        ("<cue mood=\"calm\">Hello.</cue> *waves*", "Hello. *waves*"),
        ("<think>a <cue> b</think><cue mood=\"calm\">Hello.</cue>", "<think>a  b</think>Hello."),
    ] {
        assert_eq!(read(raw, "").0, shown);
    }
}

#[test]
fn text_that_only_starts_like_a_tag_is_not_lost() {
    let rambling = format!("<cue {}", "a=1 ".repeat(2000));
    let thoughts = ["<think>add a <cue tag at the end</think>Hi", "<think>end with <cue mood=\"x</think>Hi"];
    for text in
        ["<<cu<c", "</cute>", "if a <cue then b. The end.", "<b>```xml\n", &rambling].into_iter().chain(thoughts)
    {
        assert_eq!(read(text, "").0, text);
    }
}

#[test]
fn reasoning_ends_at_either_of_its_closing_tags() {
    for name in ["think", "thinking"] {
        let wrapped = format!("<{name}>Hm.</{name}><cue mood=\"calm\">Hello.</cue>");
        assert_eq!(read(&wrapped, "").0, format!("<{name}>Hm.</{name}>Hello."));
        let unfinished = format!("<{name}>end with <cue mood=\"x</{name}>Hi");
        assert_eq!(read(&unfinished, "").0, unfinished);
        assert_eq!(read(&format!("Hi <{name}>Perhaps <cue trust=\"2\"/>"), "").1, Report::default());
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn how_a_reply_is_split_makes_no_difference(
        pieces in prop::collection::vec(r#"(<|<c|ue|<cue |</cue|/>|>|=|"|'|“|”|`|```|\n| |trust|\+1|<think>|</think>|你|\PC){0,4}"#, 0..12),
    ) {
        let mut filter = Filter::default();
        let streamed = pieces.iter().map(|piece| filter.push(piece)).collect::<String>() + &filter.end();
        let (shown, _) = read(&pieces.concat(), "");
        prop_assert_eq!(streamed.trim(), shown.trim());
    }

    #[test]
    fn text_without_a_tag_comes_through_whole(text in r#"(<|</|<c|＜|>|`|```|\n| |xml|</think>|你){0,30}"#) {
        let mut filter = Filter::default();
        prop_assert_eq!(filter.push(&text) + &filter.end(), text);
    }
}

#[rustfmt::skip]
const TAG_SYNTAX: &[&str] = &[
    "<cue ", "<cue>", "＜cue ", "</cue>", "/>", "／＞", ">", "<", "trust=", "affection＝", " mood=", " memory:", "\"trust\": ",
    "\"", "\\\"", "'", "“", "”", "「", "」", "+2", "&amp;", "`", "```xml\n", "<think>", "</think>", "</thinking>",
];

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_reply_gives_a_report_within_its_bounds(raw in text_of(TAG_SYNTAX, 24), message in text_of(TAG_SYNTAX, 4)) {
        for raw in [format!("<cue {raw}"), raw] {
            let (shown, report) = read(&raw, &message);
            prop_assert!(shown.len() <= raw.len());
            prop_assert!(report.deltas.values().all(|delta| delta.is_finite()));
            prop_assert!(report.mood.chars().count() <= 33 && !report.memory.contains(char::is_control));
        }
    }
}
