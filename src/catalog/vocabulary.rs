//! The words that several entries share.

use super::{Choice, Text, choice, t};

pub const MOODS: &[Choice] = &[
    choice("happy", "happy", "开心"),
    choice("sad", "sad", "伤心"),
    choice("angry", "angry", "生气"),
    choice("calm", "calm", "平静"),
    choice("excited", "excited", "兴奋"),
    choice("anxious", "anxious", "焦虑"),
    choice("neutral", "neutral", "中性"),
];

/// The seven moods equal their Chinese names; any other mood is itself.
pub fn canonical_mood(mood: &str) -> &str {
    MOODS.iter().find(|known| known.label.zh == mood).map_or(mood, |known| known.value)
}

/// Everything that an action can move: mood, then the numbers in the order of `Stat::ALL`.
pub const FIELDS: &[Choice] = &[
    choice("mood", "mood", "心情"),
    choice("mood_intensity", "mood intensity", "情绪强度"),
    choice("energy", "energy", "精力"),
    choice("affection", "affection", "好感度"),
    choice("trust", "trust", "信任度"),
    choice("familiarity", "familiarity", "熟悉度"),
    choice("dependency", "dependency", "依赖度"),
    choice("security", "security", "安全感"),
    choice("jealousy", "jealousy", "嫉妒度"),
];
pub const STATS: &[Choice] = FIELDS.split_at(1).1;
pub(crate) const STATE_FIELDS: &[Choice] = FIELDS.split_at(3).0;
pub const RELATIONSHIP_FIELDS: &[Choice] = FIELDS.split_at(3).1;

pub const CHANNELS: &[Choice] = &[
    choice("qq", "QQ", "QQ"),
    choice("web", "Web", "网页"),
    choice("telegram", "Telegram", "Telegram"),
    choice("discord", "Discord", "Discord"),
];

pub const WEEKDAYS: &[Choice] = &[
    choice("mon", "Monday", "周一"),
    choice("tue", "Tuesday", "周二"),
    choice("wed", "Wednesday", "周三"),
    choice("thu", "Thursday", "周四"),
    choice("fri", "Friday", "周五"),
    choice("sat", "Saturday", "周六"),
    choice("sun", "Sunday", "周日"),
];

/// The names that templates and `expr` can use.
pub const TEMPLATE_NAMES: &[(&str, Text)] = &[
    ("message", t("what the user said", "用户说的话")),
    ("reply", t("the reply, once there is one", "角色的回复（生成之后才有）")),
    ("state", t("mood and the numbers, as in state.trust", "心情和各项数值，如 state.trust")),
    ("vars", t("your variables, as in vars.gifts", "自定义变量，如 vars.gifts")),
    ("payload", t("the event's payload", "事件附带的数据")),
    ("char", t("the character's name", "角色的名字")),
    ("user", t("the user's name, else the id", "用户的名字，没有则为 ID")),
    ("character_id", t("the character's id", "角色 ID")),
    ("user_id", t("the user's id", "用户 ID")),
    ("conversation_id", t("the conversation's id", "会话 ID")),
    ("channel", t("the channel", "频道")),
    ("event", t("the event's name", "事件名")),
    ("args", t("the words after a command, as in args[0]", "指令后面的词，如 args[0]")),
    ("match", t("the groups of message_matches, as in match[1]", "正则的分组，如 match[1]")),
    ("tier", t("the name of a value's tier, as in tier.affection", "数值所在等级的名称，如 tier.affection")),
    (
        "now",
        t(
            "now.date, now.time, now.hour and now.weekday, in local time",
            "本地的 now.date、now.time、now.hour 和 now.weekday",
        ),
    ),
    (
        "days_since",
        t("calendar days since a date, as in days_since(vars.met)", "距某个日期过了几天，如 days_since(vars.met)"),
    ),
    ("random", t("a whole number, both ends included, as in random(5, 20)", "随机整数，包含两端，如 random(5, 20)")),
    (
        "pick",
        t("one item of a list, as in pick([\"tea\", \"cake\"])", "从列表中随机选一项，如 pick([\"茶\", \"蛋糕\"])"),
    ),
    (
        "wait_s",
        t("in when_spent, the seconds until the hook can fire again", "在 when_spent 中，距离可以再次触发的秒数"),
    ),
];

/// The label of a value, or the value itself if it is not among the choices.
pub fn label<'a>(choices: &[Choice], value: &'a str, lang: crate::Lang) -> &'a str {
    choices.iter().find(|choice| choice.value == value).map_or(value, |choice| choice.label.get(lang))
}

/// The parts of a character that a card supplies: its fields by name, its book and its rules.
pub const CARD_PARTS: &[Choice] = &[
    choice("nickname", "nickname", "昵称"),
    choice("description", "description", "简介"),
    choice("personality", "personality", "性格"),
    choice("scenario", "scenario", "场景"),
    choice("first_message", "first message", "开场白"),
    choice("alternate_greetings", "alternate greetings", "备选开场白"),
    choice("example_dialogue", "example dialogue", "对话示例"),
    choice("system_prompt", "system prompt", "系统提示词"),
    choice("post_history_instructions", "closing instructions", "结尾指令"),
    choice("depth_prompt", "reminder", "角色备注"),
    choice("depth_prompt_depth", "the reminder's place", "角色备注的位置"),
    choice("avatar", "picture", "头像"),
    choice("lore", "lore", "世界书"),
    choice("rules", "hooks, variables and tiers", "钩子、变量和等级"),
];
