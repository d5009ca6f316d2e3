//! The built-in actions and their parameters.

use super::{Choice, Param, RELATIONSHIP_FIELDS, STATE_FIELDS, Text, Thing, ValueKind, WHOLE, choice, param, t};

#[derive(Debug, PartialEq)]
pub struct ActionInfo {
    /// The action's `type`.
    pub key: &'static str,
    pub label: Text,
    pub help: Text,
    pub params: &'static [Param],
    /// The JSON of the parameters that a new action starts with.
    pub starter: &'static str,
}

pub const PROMPT_SCOPES: &[Choice] = &[
    choice("turn", "this turn", "仅本轮"),
    choice("session", "the rest of the conversation", "本会话之后每轮"),
    choice("global", "all conversations", "所有会话"),
];

const LISTENERS: &[Choice] = &[choice("user", "the user", "用户"), choice("owner", "the owner", "主人")];

const LOG_LEVELS: &[Choice] = &[
    choice("debug", "debug", "调试"),
    choice("info", "info", "信息"),
    choice("warning", "warning", "警告"),
    choice("error", "error", "错误"),
];

const MEMORY_TYPES: &[Choice] = &[
    choice("long", "long-term", "长期"),
    choice("short", "short-term (7 days)", "短期（7 天）"),
    choice("relationship", "relationship", "关系"),
];

const ANSWER_KINDS: &[Choice] = &[
    choice("text", "text", "文字"),
    choice("number", "a number", "数字"),
    choice("yes_no", "yes or no", "是或否"),
    choice("choice", "one of some choices", "几个选项之一"),
];

pub const MAX_VARIABLE_STEP: f64 = 1e15;
/// For one character and user.
pub const MAX_VARIABLES: usize = 256;
pub const MAX_DELAY_SECONDS: f64 = 366.0 * 86_400.0;
const ANY_NUMBER: ValueKind = ValueKind::Number { min: -1e15, max: 1e15 };

/// Built-in types that a program may already have registered as its own. Its action then wins.
pub const NEWER_ACTIONS: &[&str] = &["ask", "say", "speak", "let", "if", "stop", "mute", "leaderboard"];

const fn delta_params(fields: &'static [Choice]) -> [Param; 3] {
    [
        param("field", t("Value", "项目"), ValueKind::Choice(fields)),
        param("delta", t("By", "变化"), ValueKind::Amount).also(&["value"]).computable(),
        param("payload", t("Several at once", "同时改变多项"), ValueKind::Amounts(fields)).advanced(),
    ]
}

const CONTENT: Param = param("content", t("Text", "内容"), ValueKind::Template);
const VARIABLE: Param = param("name", t("Variable", "变量名"), ValueKind::Line).required();

#[rustfmt::skip]
pub const ACTIONS: &[ActionInfo] = &[
    ActionInfo {
        key: "prompt_inject", label: t("Add to the prompt", "添加提示词"), starter: r#"{"content":""}"#,
        help: t("Tells the model how to behave. The user does not see it.", "告诉模型该怎么表现，用户看不到。"),
        params: &[
            CONTENT.help("Empty text removes the addition with the same key.", "留空则移除同名的提示词。"),
            param("scope", t("Lasts for", "持续"), ValueKind::Choice(PROMPT_SCOPES)).or(r#""turn""#).advanced(),
            param("priority", t("Position", "位置"), WHOLE).or("55").advanced()
                .help("Lower comes first: profile 30, state 55, memories 60, lore 65.", "越小越靠前：人设 30，状态 55，记忆 60，世界书 65。"),
            param("key", t("Key", "名称"), ValueKind::Line).advanced()
                .help("A later addition with the same key replaces this one.", "之后同名的提示词会替换它。"),
        ],
    },
    ActionInfo {
        key: "state_delta", label: t("Change mood or energy", "改变心情或精力"), starter: r#"{"field":"energy","delta":-5}"#,
        help: t("Sets the mood, or adds to its intensity or to energy.", "设定心情，或增减情绪强度、精力。"),
        params: &delta_params(STATE_FIELDS),
    },
    ActionInfo {
        key: "relationship_delta", label: t("Change the relationship", "改变关系"), starter: r#"{"field":"affection","delta":1}"#,
        help: t("Adds to affection, trust or another value, within 0 to 100.", "增减好感度、信任度等，范围 0 到 100。"),
        params: &delta_params(RELATIONSHIP_FIELDS),
    },
    ActionInfo {
        key: "memory_write", label: t("Write a memory", "写入记忆"), starter: r#"{"content":""}"#,
        help: t("The character recalls it in later turns with this user.", "角色在之后与这位用户的对话中会想起它。"),
        params: &[
            CONTENT.required(),
            param("title", t("Title", "标题"), ValueKind::Template).advanced(),
            param("memory_type", t("Kind", "类型"), ValueKind::Suggest(MEMORY_TYPES)).also(&["mem_type"]).or(r#""long""#).advanced(),
            param("importance", t("Importance", "重要度"), ValueKind::Slider { max: 1.0 }).or("0.6").advanced(),
            param("category", t("Category", "分类"), ValueKind::Line).advanced(),
            param("summary", t("Summary", "摘要"), ValueKind::Template).advanced(),
        ],
    },
    ActionInfo {
        key: "message", label: t("Add a message", "发送消息"), starter: r#"{"content":""}"#,
        help: t("Goes to the bot and to the end of the prompt; from a timer, to the outbox.", "交给机器人并附在提示词末尾；由定时触发时进入发件箱。"),
        params: &[CONTENT.required()],
    },
    ActionInfo {
        key: "log", label: t("Write to the log", "写日志"), starter: r#"{"message":""}"#,
        help: t("Shows in the toast, in Activity and in the server's log.", "显示在弹窗、活动页和服务器日志里。"),
        params: &[
            param("message", t("Text", "内容"), ValueKind::Template),
            param("level", t("Level", "级别"), ValueKind::Choice(LOG_LEVELS)).or(r#""info""#).advanced(),
        ],
    },
    ActionInfo {
        key: "workflow", label: t("Run a workflow", "运行工作流"), starter: r#"{"workflow_id":""}"#,
        help: t("Runs a saved list of actions, found by id or name.", "运行一组保存好的动作，按 ID 或名称查找。"),
        params: &[param("workflow_id", t("Workflow", "工作流"), ValueKind::Reference(Thing::Workflow)).also(&["workflow"]).required()],
    },
    ActionInfo {
        key: "world_book_add", label: t("Add to a world book", "添加世界书条目"), starter: r#"{"content":"","keywords":[]}"#,
        help: t("Lore that enters the prompt when its keywords come up.", "聊到关键词时，这条设定会进入提示词。"),
        params: &[
            CONTENT.required(),
            param("keywords", t("Keywords", "关键词"), ValueKind::Tags(&[])),
            param("book_id", t("Book", "世界书"), ValueKind::Reference(Thing::WorldBook))
                .help("Created if it is missing. Empty means a book of the character's own.", "不存在则自动创建。留空则用角色自己的世界书。"),
            param("name", t("Entry name", "条目名"), ValueKind::Template).advanced(),
            param("always_on", t("Always in the prompt", "始终生效"), ValueKind::Toggle).or("false").advanced(),
            param("priority", t("Priority", "优先级"), WHOLE).or("50").advanced(),
            param("entry_type", t("Kind", "类型"), ValueKind::Line).or(r#""event""#).advanced(),
            param("tags", t("Tags", "标签"), ValueKind::Tags(&[])).advanced(),
        ],
    },
    ActionInfo {
        key: "var_set", label: t("Set a variable", "设置变量"), starter: r#"{"name":"","value":""}"#,
        help: t("Keeps a value for this character and user, as vars.NAME.", "为这对角色和用户保存一个值，用 vars.名称 读取。"),
        params: &[VARIABLE, param("value", t("Value", "值"), ValueKind::Json).help("No value removes the variable.", "不填则删除该变量。")],
    },
    ActionInfo {
        key: "var_add", label: t("Add to a variable", "增减变量"), starter: r#"{"name":"","delta":1}"#,
        help: t("Counts something. A new variable starts at 0.", "用来计数。新变量从 0 开始。"),
        params: &[VARIABLE, param("delta", t("By", "变化"), ValueKind::Number { min: -MAX_VARIABLE_STEP, max: MAX_VARIABLE_STEP }).or("1").computable()],
    },
    ActionInfo {
        key: "emit_event", label: t("Raise an event", "发出事件"), starter: r#"{"event":""}"#,
        help: t("Other hooks can listen for it, under any name you choose.", "名字可以自己起，其他钩子可以监听它。"),
        params: &[param("event", t("Event", "事件"), ValueKind::Event).required(), param("payload", t("Data", "数据"), ValueKind::Json).advanced()],
    },
    ActionInfo {
        key: "webhook", label: t("Call a webhook", "调用 Webhook"), starter: r#"{"url":""}"#,
        help: t("Posts JSON to a URL, signed, and retries until it arrives.", "向网址发送带签名的 JSON，失败会自动重试。"),
        params: &[
            param("url", t("URL", "网址"), ValueKind::Url).required(),
            param("secret", t("Signing secret", "签名密钥"), ValueKind::Secret)
                .help("whsec_ and base64, as in Standard Webhooks. It is never shown again.", "Standard Webhooks 格式：whsec_ 加 base64。保存后不再显示。"),
            param("body", t("Body", "请求体"), ValueKind::Json).advanced().help("Empty sends the event and the state.", "留空则发送事件和状态。"),
        ],
    },
    ActionInfo {
        key: "reply_replace", label: t("Rewrite the reply", "改写回复"), starter: r#"{"pattern":"","with":""}"#,
        help: t("Replaces every match in the reply before the user sees it.", "在用户看到之前，替换回复中所有匹配的内容。"),
        params: &[
            param("pattern", t("Find", "查找"), ValueKind::Regex).required().help("Plain words, or a regular expression.", "普通文字或正则表达式。"),
            param("with", t("Replace with", "替换为"), ValueKind::Template).help("$1 stands for the first group.", "$1 代表第一个分组。"),
        ],
    },
    ActionInfo {
        key: "block", label: t("Block and answer", "拦截并回复"), starter: r#"{"reply":""}"#,
        help: t("Stops the turn and sends this reply in place of the model's.", "中止本轮，用这句话代替模型的回复。"),
        params: &[param("reply", t("Reply", "回复"), ValueKind::Template)],
    },
    ActionInfo {
        key: "delay", label: t("Wait", "等待"), starter: r#"{"seconds":60}"#,
        help: t("The steps after this one run later, even across a restart.", "之后的步骤会延后执行，重启也不会丢。"),
        params: &[
            param("seconds", t("For", "时长"), ValueKind::Duration).computable(),
            param("until", t("Until", "直到"), ValueKind::Moment)
                .help("In place of seconds: a local time such as 08:30, a date such as 2027-05-03, or both.", "代替时长：本地时间如 08:30、日期如 2027-05-03，或两者都写。"),
        ],
    },
    ActionInfo {
        key: "say", label: t("Say fixed words", "说一句固定的话"), starter: r#"{"content":""}"#,
        help: t("The user sees them after the reply; from a timer, as a message.", "用户会在回复之后看到；由定时触发时单独发送。"),
        params: &[
            CONTENT.required(),
            param("to", t("To", "对谁说"), ValueKind::Choice(LISTENERS)).or(r#""user""#).advanced()
                .help("The owner gets it in the owner's chat of a connection.", "对主人说的话会发到接入里设置的主人的聊天。"),
        ],
    },
    ActionInfo {
        key: "speak", label: t("Speak in its own words", "用自己的话开口"), starter: r#"{"instruction":""}"#,
        help: t("The character writes to the user unasked. Costs one call to its model.", "角色主动给用户发消息。调用一次角色的模型。"),
        params: &[param("instruction", t("What to say", "要说什么"), ValueKind::Template).required()
            .help("A direction for the character, such as: Ask {{ user }} how the day went.", "给角色的指示，例如：问问 {{ user }} 今天过得怎么样。")],
    },
    ActionInfo {
        key: "ask", label: t("Ask the model", "询问模型"), starter: r#"{"name":"answer","prompt":""}"#,
        help: t("Later actions can use the answer. Costs one call to the helper model.", "之后的动作可以使用答案。调用一次辅助模型。"),
        params: &[
            param("prompt", t("Question", "问题"), ValueKind::Template).required().help("The model also sees the latest lines.", "模型同时会看到最近的几句对话。"),
            param("name", t("Name of the answer", "答案的名称"), ValueKind::Line).required(),
            param("answer", t("Kind of answer", "答案类型"), ValueKind::Choice(ANSWER_KINDS)).or(r#""text""#),
            param("choices", t("Choices", "选项"), ValueKind::Tags(&[])),
            param("min", t("At least", "最小值"), ANY_NUMBER),
            param("max", t("At most", "最大值"), ANY_NUMBER),
            param("default", t("If there is no answer", "没有答案时"), ValueKind::Scalar).help("Empty skips the remaining actions.", "留空则跳过剩下的动作。"),
        ],
    },
    ActionInfo {
        key: "let", label: t("Name a value", "记下一个值"), starter: r#"{"name":"prize","value":"{{ random(5, 20) }}"}"#,
        help: t("Such as a dice roll that several later actions use. It is not stored.", "比如掷一次骰子，供之后的几个动作使用。不会保存。"),
        params: &[param("name", t("Name", "名称"), ValueKind::Line).required(), param("value", t("Value", "值"), ValueKind::Json).computable()],
    },
    ActionInfo {
        key: "if", label: t("If … otherwise …", "如果……否则……"), starter: r#"{"conditions":{},"then":[],"else":[]}"#,
        help: t("Runs one list of actions or the other. Its conditions see the changes so far.", "按条件二选一执行。条件能看到此前动作造成的变化。"),
        params: &[
            param("conditions", t("If", "如果"), ValueKind::Conditions).required(),
            param("then", t("Then", "就"), ValueKind::Actions),
            param("else", t("Otherwise", "否则"), ValueKind::Actions),
        ],
    },
    ActionInfo {
        key: "stop", label: t("Skip later hooks", "跳过之后的钩子"), starter: "{}",
        help: t("No later hook runs for this event. This hook's other actions still do.", "这个事件不再触发之后的钩子。本钩子的其他动作照常执行。"),
        params: &[],
    },
    ActionInfo {
        key: "mute", label: t("Ignore the user", "暂时不理用户"), starter: r#"{"seconds":600,"reply":""}"#,
        help: t("Blocks this user's next turns for a while, before any hook or model.", "一段时间内拦截这位用户的消息，不触发钩子，也不调用模型。"),
        params: &[
            param("seconds", t("For", "时长"), ValueKind::Duration).required().computable().help("0 ends a mute.", "填 0 则解除。"),
            param("reply", t("Reply meanwhile", "期间的回复"), ValueKind::Template),
        ],
    },
    ActionInfo {
        key: "leaderboard", label: t("Rank the users", "生成排行榜"), starter: r#"{"name":"top","field":"affection"}"#,
        help: t("Names rows of rank, user_id, user and value for later actions. In a group, its participants only.",
            "供之后的动作使用，每行有 rank、user_id、user 和 value。在群里只排本群的人。"),
        params: &[
            param("field", t("By", "依据"), ValueKind::Ranked).required(),
            param("limit", t("Rows", "名次数"), ValueKind::Integer { min: 1.0, max: 100.0 }).or("10"),
            param("name", t("Name of the list", "榜单的名称"), ValueKind::Line).required(),
        ],
    },
];

pub fn action_info(key: &str) -> Option<&'static ActionInfo> {
    ACTIONS.iter().find(|action| action.key == key)
}
