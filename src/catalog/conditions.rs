//! The conditions. Besides these keys, a condition object may hold the groups `all`, `any` and `not`.

use super::{CHANNELS, Control, MOODS, STATS, Text, Thing, ValueKind, choice, t};
use crate::model::Stat;

/// A condition reads as subject, verb, value: "trust", "is at least", 40. Entries that share a subject are one row of
/// the builder with a choice of verb.
#[derive(Debug, PartialEq)]
pub struct ConditionInfo {
    pub key: &'static str,
    pub category: Text,
    pub subject: Text,
    pub verb: Text,
    pub help: Text,
    pub kind: ValueKind,
    /// `kind`, for programs made for the first release.
    pub control: Control,
    /// The JSON that a new condition starts with.
    pub starter: &'static str,
}

pub const GROUP_KEYS: &[&str] = &["all", "any", "not"];

/// Keys that a hook of the first release could hold with any value, as unknown conditions.
pub const NEWER_CONDITIONS: &[&str] = &["judge", "command", "var_gte", "var_lte", "var_is", "tier_is"];

const FEELING: Text = t("Mood and energy", "心情与精力");
const RELATIONSHIP: Text = t("Relationship", "关系");
const VARIABLES: Text = t("Variables and tiers", "变量与等级");
const WORDS: Text = t("What was said", "对话内容");
const TIMING: Text = t("Time and chance", "时间与概率");
const IDENTITY: Text = t("Who and where", "对象与来源");
const OTHER: Text = t("Advanced", "高级");
const IS: Text = t("is", "是");

const fn entry(
    key: &'static str,
    category: Text,
    (subject, verb): (Text, Text),
    kind: ValueKind,
    starter: &'static str,
    help: Text,
) -> ConditionInfo {
    ConditionInfo { key, category, subject, verb, help, kind, control: Control::nearest(kind), starter }
}

const fn threshold(key: &'static str, stat: Stat, at_least: bool) -> ConditionInfo {
    let verb = if at_least { t("is at least", "不低于") } else { t("is at most", "不高于") };
    let category = if stat.is_relationship() { RELATIONSHIP } else { FEELING };
    let (starter, help) = match stat {
        Stat::MoodIntensity => ("0.5", t("How strong the mood is, from 0 to 1.", "心情的强烈程度，0 到 1。")),
        Stat::Energy => {
            ("50", t("The character's energy in this conversation, from 0 to 100.", "角色在本会话中的精力，0 到 100。"))
        }
        _ => ("50", t("Between the character and this user, from 0 to 100.", "角色对这位用户的数值，0 到 100。")),
    };
    entry(key, category, (STATS[stat as usize].label, verb), ValueKind::Slider { max: stat.max() }, starter, help)
}

const MOOD_HELP: Text = t("One of the seven moods, or any word of your own.", "七种常见心情之一，或你自己的词。");
const WORDS_HELP: Text =
    t("Any one of these words, whatever its case or width.", "包含任意一个词即可，不分大小写和全半角。");
const VARIABLE_HELP: Text = t("Such as coins. One that is not set counts as 0.", "比如金币。还没有设置的变量算作 0。");
const CROSSING_HELP: Text = t(
    "For change events: holds at the moment a value reaches the level.",
    "用于“变化”事件：数值到达该线的那一刻成立。",
);

#[rustfmt::skip]
pub const CONDITIONS: &[ConditionInfo] = &[
    entry("mood_is", FEELING, (t("mood", "心情"), IS), ValueKind::Suggest(MOODS), r#""happy""#, MOOD_HELP),
    entry("mood_is_not", FEELING, (t("mood", "心情"), t("is not", "不是")), ValueKind::Suggest(MOODS), r#""angry""#, MOOD_HELP),
    threshold("mood_intensity_gte", Stat::MoodIntensity, true),
    threshold("mood_intensity_lte", Stat::MoodIntensity, false),
    threshold("energy_gte", Stat::Energy, true),
    threshold("energy_lte", Stat::Energy, false),
    threshold("affection_gte", Stat::Affection, true),
    threshold("affection_lte", Stat::Affection, false),
    threshold("trust_gte", Stat::Trust, true),
    threshold("trust_lte", Stat::Trust, false),
    threshold("familiarity_gte", Stat::Familiarity, true),
    threshold("familiarity_lte", Stat::Familiarity, false),
    threshold("dependency_gte", Stat::Dependency, true),
    threshold("dependency_lte", Stat::Dependency, false),
    threshold("security_gte", Stat::Security, true),
    threshold("security_lte", Stat::Security, false),
    threshold("jealousy_gte", Stat::Jealousy, true),
    threshold("jealousy_lte", Stat::Jealousy, false),
    entry("crosses_above", RELATIONSHIP, (t("a value", "数值"), t("rises to", "升到")), ValueKind::Levels, r#"{"affection":80}"#, CROSSING_HELP),
    entry("crosses_below", RELATIONSHIP, (t("a value", "数值"), t("falls to", "降到")), ValueKind::Levels, r#"{"affection":20}"#, CROSSING_HELP),
    entry("var_gte", VARIABLES, (t("a variable", "变量"), t("is at least", "不低于")), ValueKind::VariableLevels, r#"{"coins":10}"#, VARIABLE_HELP),
    entry("var_lte", VARIABLES, (t("a variable", "变量"), t("is at most", "不高于")), ValueKind::VariableLevels, r#"{"coins":10}"#, VARIABLE_HELP),
    entry("var_is", VARIABLES, (t("a variable", "变量"), IS), ValueKind::VariableValues, r#"{"coins":10}"#,
        t("A text, a number, or true or false. One that is not set equals 0, false and empty text.", "文字、数字或真假。还没有设置的变量等于 0、假和空文字。")),
    entry("tier_is", VARIABLES, (t("a tier", "等级"), IS), ValueKind::TierNames, r#"{"affection":"Friend"}"#,
        t("One of the named levels on the character's page.", "角色页面上设置的某个等级。")),
    entry("command", WORDS, (t("the message", "消息"), t("is the command", "是指令")), ValueKind::Tags(&[]), "[]",
        t("Starts with one of these words, with or without /, # or !. The words after it are args. Needs no mention in a group.",
            "以其中一个词开头，可带 /、# 或 !。后面的词是 args。在群里不用 @。")),
    entry("message_contains", WORDS, (t("the message", "消息"), t("contains", "包含")), ValueKind::Tags(&[]), "[]", WORDS_HELP),
    entry("message_matches", WORDS, (t("the message", "消息"), t("matches the pattern", "匹配正则")), ValueKind::Regex, r#""""#,
        t("A regular expression, without look-around or back-references. Its first group is match[1].", "正则表达式，不支持环视和反向引用。第一个分组是 match[1]。")),
    entry("reply_contains", WORDS, (t("the reply", "回复"), t("contains", "包含")), ValueKind::Tags(&[]), "[]", WORDS_HELP),
    entry("judge", WORDS, (t("the model", "模型"), t("says yes to", "肯定")), ValueKind::Question, r#""""#,
        t("A question in plain words about the latest lines. Costs one call to the helper model, once all else has passed.",
            "用大白话问一个关于最近对话的问题。其他条件都满足后才调用一次辅助模型。")),
    entry("time_range", TIMING, (t("the time", "时间"), t("is between", "介于")), ValueKind::TimeRange, r#"["22:00","06:00"]"#,
        t("Local time, both ends included. It may run past midnight.", "本地时间，包含两端，可以跨午夜。")),
    entry("weekday_in", TIMING, (t("the day", "星期"), IS), ValueKind::Weekdays, r#"["sat","sun"]"#,
        t("Any of these days of the week.", "这些日子中的任意一天。")),
    entry("chance", TIMING, (t("a dice roll", "随机"), t("wins at odds of", "命中概率")), ValueKind::Chance, "0.1",
        t("From 0 (never) to 1 (always). A regenerated turn rolls the same.", "0 为从不，1 为总是。重新生成时结果不变。")),
    entry("every_n_turns", TIMING, (t("the turn count", "对话轮数"), t("is a multiple of", "每满")), ValueKind::Integer { min: 1.0, max: 1e6 }, "5",
        t("Holds on every Nth turn of the character in a conversation.", "角色在一个会话中每隔 N 轮成立一次。")),
    entry("character_id", IDENTITY, (t("the character", "角色"), IS), ValueKind::Reference(Thing::Character), r#""""#,
        t("The event's character id, exactly.", "与事件的角色 ID 完全一致。")),
    entry("user_id", IDENTITY, (t("the user", "用户"), IS), ValueKind::Reference(Thing::User), r#""""#,
        t("The event's user id, exactly.", "与事件的用户 ID 完全一致。")),
    entry("channel", IDENTITY, (t("the channel", "频道"), IS), ValueKind::Suggest(CHANNELS), r#""qq""#,
        t("payload.channel, else metadata.channel.", "取 payload.channel，没有则取 metadata.channel。")),
    entry("event_source", IDENTITY, (t("the event's source", "事件来源"), IS),
        ValueKind::Suggest(&[choice("ai_pipeline", "the pipeline", "对话流程"), choice("character_runtime", "the character runtime", "角色运行时"),
            choice("api_test", "a test", "测试")]),
        r#""ai_pipeline""#, t("Who raised the event.", "事件由谁发出。")),
    entry("tool_name_in", OTHER, (t("the tool", "工具"), t("is one of", "属于")), ValueKind::Tags(&[]), "[]",
        t("For tool events: the tool's name, exactly.", "用于工具事件：与工具名完全一致。")),
    entry("expr", OTHER, (t("an expression", "表达式"), t("holds:", "成立：")), ValueKind::Expression, r#""vars.gifts >= 3""#,
        t("Such as vars.gifts >= 3 and state.trust > 10.", "例如 vars.gifts >= 3 and state.trust > 10。")),
];

pub fn condition_info(key: &str) -> Option<&'static ConditionInfo> {
    CONDITIONS.iter().find(|condition| condition.key == key)
}
