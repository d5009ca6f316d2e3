//! The fields of a hook, other than its conditions and actions.

use super::{CHANNELS, Choice, Param, Thing, ValueKind, WHOLE, choice, param, t};

pub const SCOPES: &[Choice] = &[
    choice("global", "everyone", "所有人"),
    choice("character", "one character", "指定角色"),
    choice("conversation", "one conversation", "指定会话"),
    choice("user", "one user", "指定用户"),
];

pub const TRIGGER_MODES: &[Choice] = &[
    choice("always", "every time", "每次"),
    choice("once_per_turn", "once a turn", "每轮一次"),
    choice("once_per_conversation", "once a conversation", "每个会话一次"),
    choice("once_per_user", "once a user", "每位用户一次"),
];

const CRON_TARGETS: &[Choice] = &[choice("conversation", "conversation", "会话"), choice("user", "user", "用户")];

/// Keys that a hook of the first release could hold with any value, as its own.
pub const NEWER_FIELDS: &[&str] = &["when_spent", "cron_per"];

const LOGIC: &[Choice] = &[choice("and", "all of", "全部满足"), choice("or", "any of", "任一满足")];

#[rustfmt::skip]
pub const HOOK_FIELDS: &[Param] = &[
    param("name", t("Name", "名称"), ValueKind::Line).required(),
    param("event", t("When", "当"), ValueKind::Event).required()
        .help("An event, an alias, prefix.* or *.", "事件名、别名、前缀.* 或 *。"),
    param("description", t("Note", "备注"), ValueKind::Line).advanced(),
    param("enabled", t("On", "启用"), ValueKind::Toggle).or("true"),
    param("scope", t("For", "适用于"), ValueKind::Choice(SCOPES)).or(r#""global""#)
        .help("Which of the three ids must equal the event's.", "三个 ID 中哪一个必须与事件一致。"),
    param("character_id", t("Character", "角色"), ValueKind::Reference(Thing::Character)),
    param("conversation_id", t("Conversation", "会话"), ValueKind::Reference(Thing::Conversation)),
    param("user_id", t("User", "用户"), ValueKind::Reference(Thing::User)),
    param("condition_logic", t("If", "如果"), ValueKind::Choice(LOGIC)).or(r#""and""#),
    param("idle_s", t("After silence of", "沉默多久后"), ValueKind::Duration)
        .help("For conversation.idle: counted from the last turn or event.", "用于 conversation.idle：从最后一轮或最后一个事件算起。"),
    param("cron", t("Schedule", "时间表"), ValueKind::Cron)
        .help("For timer.cron: minute, hour, day, month, weekday, as in 0 8 * * *.", "用于 timer.cron：分 时 日 月 星期，如 0 8 * * *。"),
    param("cron_per", t("Once for each", "每次触发针对每个"), ValueKind::Choice(CRON_TARGETS))
        .help("For timer.cron: a user gets it in their latest conversation. Each conversation if empty.", "用于 timer.cron：选“用户”时只在其最近的会话中触发。留空为每个会话。"),
    param("active_within_days", t("Active within (days)", "最近活跃天数"), ValueKind::Integer { min: 1.0, max: 36500.0 })
        .help("For timer.cron: conversations quiet for longer are left alone. 30 if empty.", "用于 timer.cron：沉默更久的会话不会被打扰。留空为 30。"),
    param("trigger_mode", t("Repeats", "重复"), ValueKind::Choice(TRIGGER_MODES)).or(r#""always""#).advanced(),
    param("cooldown_s", t("Cooldown", "冷却时间"), ValueKind::Duration).advanced()
        .help("The least time between two runs for one character and user.", "同一角色和用户两次触发之间的最短间隔。"),
    param("daily_limit", t("Runs a day", "每日上限"), ValueKind::Integer { min: 0.0, max: 1e6 }).advanced()
        .help("For one character and user, by the calendar day. 0 or empty sets no limit.", "按自然日，对同一角色和用户计数。0 或留空为不限。"),
    param("when_spent", t("When used up", "次数用完时"), ValueKind::Actions)
        .help("Runs instead when a mark, the cooldown or the daily limit holds the hook back. wait_s is the time left.", "因“只触发一次”、冷却或每日上限而没有触发时改为执行。wait_s 是还要等的秒数。"),
    param("priority", t("Priority", "优先级"), WHOLE).or("100").advanced().help("Lower runs first.", "数值越小越先执行。"),
    param("timezone", t("Time zone", "时区"), ValueKind::Zone).advanced()
        .help("An IANA name such as Asia/Shanghai. Empty uses the server's.", "IANA 名称，如 Asia/Shanghai。留空则用服务器的时区。"),
    param("timeout_ms", t("Timeout (ms)", "超时（毫秒）"), ValueKind::Integer { min: 1.0, max: 60_000.0 }).or("3000").advanced()
        .help("For each attempt. Finished actions stand.", "每次尝试的时限。已完成的动作不会撤销。"),
    param("max_retries", t("Retries", "重试次数"), ValueKind::Integer { min: 0.0, max: 10.0 }).or("0").advanced()
        .help("A retry runs only the actions that have not yet worked.", "重试只会运行尚未成功的动作。"),
];

/// The keys of a hook's `permissions`.
#[rustfmt::skip]
pub const PERMISSION_FIELDS: &[Param] = &[
    param("channels", t("Only on channels", "仅限频道"), ValueKind::Tags(CHANNELS)).advanced(),
    param("deny_channels", t("Never on channels", "禁用频道"), ValueKind::Tags(CHANNELS)).advanced()
        .help("A denial wins.", "禁用优先。"),
];

pub fn hook_field(key: &str) -> Option<&'static Param> {
    HOOK_FIELDS.iter().find(|field| field.key == key)
}
