//! The events that Cuecard raises, their aliases, and how patterns match them.

use super::{Text, t};

#[derive(Debug, PartialEq)]
pub struct EventInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub stage: Stage,
    /// A clause that completes "When …".
    pub label: Text,
    pub help: Text,
    /// One of the few that most hooks want.
    pub common: bool,
}

/// Where an event stands. The first five are a turn, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Receive,
    Prepare,
    Model,
    Reply,
    After,
    Change,
    Tool,
    Group,
    Timer,
    Outage,
}

impl Stage {
    pub const fn is_of_turn(self) -> bool {
        matches!(self, Self::Receive | Self::Prepare | Self::Model | Self::Reply | Self::After)
    }

    pub const fn label(self) -> Text {
        match self {
            Self::Receive => t("Message in", "收到消息"),
            Self::Prepare => t("Before the reply", "回复之前"),
            Self::Model => t("Prompt and model", "提示词与模型"),
            Self::Reply => t("Reply out", "发出回复"),
            Self::After => t("After the turn", "本轮之后"),
            Self::Change => t("Changes", "数值变化"),
            Self::Tool => t("Tools", "工具"),
            Self::Group => t("Group chat", "群聊"),
            Self::Timer => t("Timers", "定时"),
            Self::Outage => t("Outages", "故障"),
        }
    }
}

const fn event(name: &'static str, stage: Stage, label: Text, help: Text) -> EventInfo {
    EventInfo { name, aliases: &[], stage, label, help, common: false }
}

impl EventInfo {
    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn common(self) -> Self {
        Self { common: true, ..self }
    }
}

pub const IDLE: &str = "conversation.idle";
pub const CRON: &str = "timer.cron";
/// No wildcard hears it, so that a hook on `model.*` or `*` does not count a failed turn.
pub const MODEL_FAILED: &str = "model.failed";
pub const MESSAGE_ARRIVES: &str = "conversation.before_receive";
pub const TIER_CHANGED: &str = "tier.changed";
pub(crate) const STATE_CHANGED: &str = "state.changed";
pub(crate) const RELATIONSHIP_CHANGED: &str = "relationship.changed";

use Stage::*;

/// The checkpoints of a turn in their order, with the change and tool events, then the group, timer and outage events.
#[rustfmt::skip]
pub const EVENTS: &[EventInfo] = &[
    event(MESSAGE_ARRIVES, Receive, t("a message arrives", "收到消息"),
        t("The first thing in a turn. Good for keywords, and for blocking a message.", "每轮最先发生。适合关键词反应或拦截消息。")).common(),
    event("pipeline.before_attachments", Receive, t("attachments are about to be read", "即将读取附件"),
        t("Before the message's images and files are listed.", "在列出消息中的图片和文件之前。")),
    event("pipeline.after_attachments", Receive, t("attachments have been read", "附件读取完毕"),
        t("payload.attachments lists the images and files.", "payload.attachments 列出图片和文件。")),
    event("pipeline.before_knowledge", Receive, t("knowledge is about to be taken in", "即将载入知识"),
        t("Before the passages that the bot supplied join the prompt.", "在机器人提供的资料加入提示词之前。")),
    event("pipeline.after_knowledge", Receive, t("knowledge has been taken in", "知识载入完毕"),
        t("payload.knowledge_count counts the passages.", "payload.knowledge_count 是资料的段数。")),
    event("character.before_turn.started", Prepare, t("the character starts to prepare", "角色开始准备"),
        t("Before the profile, memories and lore are loaded.", "在载入人设、记忆和世界书之前。")).also(&["character.turn.before"]),
    event("character.after_profile_load", Prepare, t("the profile is loaded", "人设载入完毕"),
        t("payload.character_name is the name on the profile.", "payload.character_name 是人设上的名字。")).also(&["character.before_turn.after_profile_load"]),
    event("character.after_memory_retrieve", Prepare, t("memories have been recalled", "记忆检索完毕"),
        t("payload.memory_count counts the memories recalled.", "payload.memory_count 是想起的记忆条数。"))
        .also(&["character.before_turn.after_memory_retrieve", "character.memory.recalled"]),
    event("character.after_world_book_match", Prepare, t("lore has been matched", "世界书匹配完毕"),
        t("payload.entries names the world-book entries in the prompt, and payload.matches says why each was or was not used.", "payload.entries 列出加入提示词的世界书条目，payload.matches 说明每个条目为什么加入或没有加入。")).also(&["character.before_turn.after_world_book_match"]),
    event("character.after_reaction_plan", Prepare, t("the reaction is planned", "反应计划完成"),
        t("payload.plan holds the direction drawn from mood and relationship.", "payload.plan 是根据心情和关系生成的表演指导。")).also(&["character.before_turn.after_reaction_plan"]),
    event("character.before_turn.finished", Prepare, t("the character is about to reply", "角色即将回复"),
        t("Everything is loaded. The usual place to add to the prompt.", "一切就绪。添加提示词通常选这里。")).common(),
    event("prompt.before_render", Model, t("the prompt is about to be put together", "即将拼装提示词"),
        t("Before the prompt stack is put in order.", "在提示词排序之前。")).also(&["pipeline.before_prompt_render"]),
    event("prompt.after_render", Model, t("the prompt has been put together", "提示词拼装完毕"),
        t("payload.prompt_length is its length in characters.", "payload.prompt_length 是提示词的字数。")).also(&["pipeline.after_prompt_render"]),
    event("model.before_call", Model, t("the model is about to be called", "即将调用模型"),
        t("The last chance to add to this turn's prompt.", "为本轮添加提示词的最后机会。")).also(&["pipeline.before_model_call"]),
    event("model.on_stream_chunk", Model, t("the model starts to stream", "模型开始流式输出"),
        t("Once a streamed turn; payload.chunk is the first piece.", "每个流式回合一次；payload.chunk 是第一段。")).also(&["pipeline.stream_chunk"]),
    event("model.after_call", Model, t("the model has answered", "模型已回答"),
        t("payload.reply is there from here on.", "从这里起可以使用 payload.reply。")).also(&["pipeline.after_model_call"]),
    event("reply.before_send", Reply, t("the reply is about to be sent", "回复即将发出"),
        t("The last chance to rewrite or block the reply.", "改写或拦截回复的最后机会。")).also(&["pipeline.before_reply_send"]).common(),
    event("reply.after_send", Reply, t("the reply has been sent", "回复已发出"),
        t("The reply is final. Good for webhooks.", "回复已确定。适合调用 Webhook。")).also(&["pipeline.after_reply_send"]),
    event("character.after_turn.started", After, t("the turn starts to wind up", "本轮开始收尾"),
        t("Before the model's own report is applied.", "在应用模型自报的变化之前。")),
    event("character.after_state_update", After, t("the state has been updated", "状态更新完毕"),
        t("Mood and relationship include what the model reported.", "心情和关系已包含模型自报的变化。")).also(&["character.after_turn.after_state_update"]),
    event("character.after_turn.finished", After, t("the turn is over", "一轮对话结束"),
        t("The usual place to count turns and move the relationship.", "统计轮数、调整关系通常选这里。")).also(&["character.turn.after"]).common(),
    event("memory.after_extract", After, t("memories have been extracted", "记忆抽取完毕"),
        t("payload.memory is what the model chose to remember, if anything.", "payload.memory 是模型想记住的内容（可能为空）。")),
    event(STATE_CHANGED, Change, t("mood, energy or a variable changes", "心情、精力或变量变化"),
        t("payload holds field, old and new.", "payload 含 field、old 和 new。")).also(&["character.state.changed"]).common(),
    event(RELATIONSHIP_CHANGED, Change, t("the relationship changes", "关系变化"),
        t("Good for milestones. payload holds old and new for each value that moved.", "适合做里程碑。payload 含每个变动数值的 old 和 new。"))
        .also(&["character.relationship.changed"]).common(),
    event(TIER_CHANGED, Change, t("a value enters another tier", "等级变化"),
        t("Once a jump. payload holds field, the names old and new, and rising.", "每次跨越触发一次。payload 含 field、等级名 old 和 new，以及 rising。")).common(),
    event("tool.before_call", Tool, t("the model asks for a tool", "模型请求调用工具"),
        t("payload holds tool_name and tool_args.", "payload 含 tool_name 和 tool_args。")),
    event("tool.after_call", Tool, t("a tool has answered", "工具返回结果"),
        t("payload holds tool_name and tool_result.", "payload 含 tool_name 和 tool_result。")),
    event("group.message.received", Group, t("a group gets a message", "群聊收到消息"),
        t("A user's or a member's line was recorded.", "记录了用户或成员的一句话。")),
    event("group.speaker.selected", Group, t("the next speaker is picked", "选出下一位发言者"),
        t("The event's character is the one who speaks next.", "事件的角色就是下一位发言者。")),
    event("group.narration.requested", Group, t("the narrator steps in", "旁白登场"),
        t("payload.trigger says why.", "payload.trigger 说明原因。")),
    event(IDLE, Timer, t("the conversation goes quiet", "对话沉默了一段时间"),
        t("Once for each silence of the length you set. A message waits in the outbox.", "每次沉默达到设定时长时触发一次。消息会进入发件箱。")).common(),
    event(CRON, Timer, t("a scheduled time comes", "到了设定的时间"),
        t("Once for each recently active conversation. A message waits in the outbox.", "对每个近期活跃的会话触发一次。消息会进入发件箱。")).common(),
    event(MODEL_FAILED, Outage, t("the model and its fallbacks have failed", "模型及其备用模型都失败了"),
        t("Good for alerting yourself. payload.error says why. Wildcards do not hear it.", "适合给自己发警报。payload.error 说明原因。通配符不会匹配它。")),
];

/// The entry for an event's name or alias.
pub fn event_info(name: &str) -> Option<&'static EventInfo> {
    EVENTS.iter().find(|event| event.name == name || event.aliases.contains(&name))
}

/// The name that an alias stands for; any other name is itself.
pub fn canonical_event(name: &str) -> &str {
    event_info(name).map_or(name, |event| event.name)
}

/// Whether `*`, `prefix.*`, a name or an alias matches this canonical event name.
pub fn pattern_matches(pattern: &str, event: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) if prefix.is_empty() || prefix.ends_with('.') => {
            event.starts_with(prefix) && event != MODEL_FAILED
        }
        _ => canonical_event(pattern) == event,
    }
}
