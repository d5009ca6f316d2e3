//! The fields of one lore entry. Those that few need are folded away.

use crate::{
    chat::user_label,
    form::{Form, words},
    prelude::*,
    rule::{self, Draft},
};

/// `opened` is the stored entry. It is passed separately because `form` gets it only after this is drawn.
pub fn fields(form: Form, opened: &Value) -> AnyView {
    let keywords = tr("Words, or a pattern written as /pattern/i.", "词语，或写成 /pattern/i 的正则表达式。");
    let is_on = |paths: &[&str]| {
        let is_set =
            |value: Value| value == true || value.as_f64().is_some_and(|n| n > 0.0) || !words(&value).is_empty();
        RwSignal::new(paths.iter().any(|path| is_set(opened.pointer(path).cloned().unwrap_or_default())))
    };
    let stored_conditions = opened["conditions"].clone();
    let has_conditions = stored_conditions.as_object().is_some_and(|all| !all.is_empty());
    view! {
        {note("help", origin(&opened["author"]))}
        {form.line("/name", tr("Title", "标题"), "")}
        {form.tags("/keywords", tr("Keywords", "关键词"), keywords)}
        {form.area("/content", tr("Lore", "内容"), "")}
        <div class="pair">
            {form.switch("/enabled", tr("On", "启用"), "")}
            {form.switch("/always_on", tr("Always in the prompt", "常驻，不看关键词"), "")}
        </div>
        <div>
            {fold(tr("Conditions", "条件"), RwSignal::new(has_conditions), move || conditions(form, &stored_conditions))}
            {fold(tr("Secondary keywords, priority, chance", "次要关键词、优先级、概率"), RwSignal::new(false), move || matching(form))}
            {fold(tr("Place and timing", "位置与时效"), is_on(&["/sticky", "/cooldown", "/delay"]), move || timing(form))}
            {fold(tr("Groups and recursion", "分组与递归"), is_on(&["/group", "/delay_until_recursion"]), move || relations(form))}
        </div>
    }
    .into_any()
}

/// Whose chat an entry came from, if a hook wrote it.
fn origin(author: &Value) -> String {
    if author.is_null() {
        return String::new();
    }
    let user = user_label("", &words(&author["user_id"]), &words(&author["conversation_id"]));
    trf!(
        "A hook wrote this in a chat with {user}. Erasing them erases it.",
        "这是钩子在与 {user} 的对话中写下的。抹除该用户时，它也会被删除。"
    )
}

/// The builder's editor, on a hook that holds nothing but the entry's conditions.
fn conditions(form: Form, stored: &Value) -> AnyView {
    let edited = form.edits.with_untracked(|edits| edits.get("conditions").cloned());
    let draft = Draft::new(json!({ "conditions": edited.as_ref().unwrap_or(stored) }));
    let write = move |hook: &Value, _: Option<&Value>, _| {
        let written = hook["conditions"].clone();
        // An entry has no `condition_logic`.
        let is_any = hook["condition_logic"] == "or" && written != json!({});
        form.set("/conditions", if is_any { json!({ "any": written }) } else { written });
    };
    Effect::watch(move || draft.json.get(), write, false);
    let help = tr(
        "These must hold too, so that a secret can open at trust 80.",
        "这些条件也要满足。比如让一个秘密在信任达到 80 时才解锁。",
    );
    (note("help", help), rule::conditions(draft, "", Signal::stored(Vec::new()))).into_any()
}

fn matching(form: Form) -> AnyView {
    let logic = options(&[
        ("and_any", tr("one of them must come up too", "还需出现其中任意一个")),
        ("and_all", tr("all of them must come up too", "还需全部出现")),
        ("not_any", tr("none of them may come up", "一个都不能出现")),
        ("not_all", tr("they may not all come up", "不能全部出现")),
    ]);
    view! {
        <div class="pair">
            {form.tags("/secondary_keywords", tr("Secondary keywords", "次要关键词"), "")}
            {form.select("/secondary_logic", tr("Rule for secondary keywords", "次要关键词的规则"), "", logic)}
            {form.tags("/excluded_keywords", tr("Words that keep it out", "出现就不加入的词"), "")}
            {form.amount("/scan_depth", tr("Messages searched", "查找的消息条数"), tr("Empty follows the book.", "留空则跟随世界书。"))}
            {form.switch("/case_sensitive", tr("Match case", "区分大小写"), "")}
            {form.switch("/whole_words", tr("Whole words only", "只匹配完整单词"), "")}
            {form.amount("/priority", tr("Priority", "优先级"), tr("Higher is kept first when space runs out.", "字数不够时，优先保留数值高的。"))}
            {form.chance("/probability", tr("Chance", "概率"), 1.0)}
            {form.line("/entry_type", tr("Kind", "类型"), "")}
            {form.tags("/tags", tr("Tags", "标签"), "")}
            {form.switch("/ignore_budget", tr("Never cut for length", "不受字数上限限制"), "")}
        </div>
    }
    .into_any()
}

fn timing(form: Form) -> AnyView {
    let positions = options(&[
        ("after_profile", tr("After the profile", "人设之后")),
        ("before_profile", tr("Before the profile", "人设之前")),
        ("at_depth", tr("Among the latest messages", "插在最近的消息之间")),
    ]);
    let depth = move || form.amount("/depth", tr("Messages after it", "它后面有几条消息"), "");
    let unit = tr("In messages. A turn has two.", "按消息条数计，一轮是两条。");
    let greeting = tr("0 is the first message. Empty means any.", "0 是默认开场白，留空则不限。");
    view! {
        <div class="pair">
            {form.select("/position", tr("Place in the prompt", "在提示词中的位置"), "", positions)}
            {when(move || form.get("/position") == "at_depth", depth)}
            {form.amount("/sticky", tr("Stays for", "触发后保持"), unit)}
            {form.amount("/cooldown", tr("Then rests for", "之后冷却"), unit)}
            {form.amount("/delay", tr("Waits until the chat has", "对话达到多长才生效"), unit)}
            {form.amount("/greeting", tr("Only after greeting number", "仅用于第几个开场白"), greeting)}
        </div>
    }
    .into_any()
}

fn relations(form: Form) -> AnyView {
    let group = tr("Of the entries in a group, a prompt takes one.", "同一组的条目，每次只加入一个。");
    let level = tr("0 does not wait. Higher numbers come later.", "0 表示不等待，数字越大越靠后。");
    view! {
        <div class="pair">
            {form.line("/group", tr("Group", "分组"), group)}
            {form.amount("/group_weight", tr("Share of the draw", "抽选权重"), "")}
            {form.switch("/group_override", tr("Wins its group", "在组内优先"), "")}
            {form.switch("/group_scoring", tr("Yields to a closer match", "让位给命中更多关键词的条目"), "")}
            {form.switch("/exclude_recursion", tr("Other entries cannot call it up", "不被其他条目触发"), "")}
            {form.switch("/prevent_recursion", tr("It calls up no other entry", "不触发其他条目"), "")}
            {form.amount("/delay_until_recursion", tr("Waits for other entries", "等其他条目先触发"), level)}
        </div>
    }
    .into_any()
}
