//! The parts of a profile that say how a character keeps time, speaks first and remembers.

use crate::{form::Form, prelude::*, rule::control};
use cuecard::catalog::ValueKind;

const QUIET_HOURS: &str = "/initiative/quiet_hours";
const MEMORY_TURNS: &str = "/auto_memory_turns";

pub fn time_and_language(form: Form) -> AnyView {
    let language = Bind::new(
        move || form.text("/language").get(),
        move |code: String| form.set("/language", Some(code).filter(|code| !code.is_empty()).into()),
    );
    let options = options(&[("", tr("That of the profile", "跟随人设")), ("en", "English"), ("zh", "中文")]);
    view! {
        <Card title=tr("Time and language", "时间与语言")>
            {form.switch(
                "/time_aware",
                tr("Knows the time", "知道时间"),
                tr("It is told the local time, and how long the user was away.", "角色会知道当地时间，以及用户离开了多久。"),
            )}
            <Select label=tr("Language of Cuecard's instructions", "Cuecard 指令的语言") value=language options />
        </Card>
    }
    .into_any()
}

pub fn initiative(form: Form) -> AnyView {
    let has_hours = move || form.get(QUIET_HOURS).as_array().is_some_and(|hours| !hours.is_empty());
    let switch = Bind::new(has_hours, move |on: bool| {
        form.set(QUIET_HOURS, if on { json!(["23:00", "08:00"]) } else { Value::Null })
    });
    let hours = move || {
        let value = Bind::new(move || form.get(QUIET_HOURS), move |hours| form.set(QUIET_HOURS, hours));
        control(&form.label(QUIET_HOURS, tr("Quiet hours", "免打扰时段")), "", ValueKind::TimeRange, value, true)
    };
    view! {
        <Card title=tr("Speaking first", "主动开口")>
            {note("help", tr(
                "These hold for hooks that wait for a silence or a scheduled time. Reminders after a wait are left alone.",
                "只对“对话沉默”和“定时”的钩子生效；“等待”之后的提醒不受影响。",
            ))}
            <Toggle label=tr("Keep quiet hours", "启用免打扰") value=switch
                help=tr("What it would say then waits until they end.", "这段时间里要说的话会等到结束后再发。") />
            {when(has_hours, hours)}
            {form.amount(
                "/initiative/max_unanswered",
                tr("Most messages without an answer", "最多连续发几条没人回的消息"),
                tr("Empty sets no limit.", "留空则不限。"),
            )}
        </Card>
    }
    .into_any()
}

pub fn auto_memory(form: Form) -> AnyView {
    // An empty box is null, which counts as on, so that the box stays while the number is retyped.
    let is_on = move || form.get(MEMORY_TURNS) != 0;
    let switch = Bind::new(is_on, move |on: bool| form.set(MEMORY_TURNS, json!(if on { 5 } else { 0 })));
    let turns = move || {
        form.amount(MEMORY_TURNS, tr("Turns between calls to the helper model", "每隔几轮调用一次辅助模型"), "")
    };
    let help = tr(
        "The helper model reads the chat, also after a silence, and adds, corrects and drops memories. Pinned ones are safe from it.",
        "辅助模型会阅读对话（沉默之后也会），新增、修正或删除记忆。置顶的记忆不受影响。",
    );
    view! {
        <Card title=tr("Memory", "记忆")>
            <Toggle label=tr("Keep memories up to date", "自动整理记忆") help value=switch />
            {when(is_on, turns)}
        </Card>
    }
    .into_any()
}
