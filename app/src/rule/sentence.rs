//! A hook as one sentence.

use super::names::{event_phrase, unknown};
use super::{Names, Node, asking::dice, cron, schedule, text, values::words};
use crate::{i18n::join, prelude::*, runs::variable_label};
use cuecard::{
    catalog::{self, CHANNELS, Choice, FIELDS, MOODS, TRIGGER_MODES, Thing, ValueKind, WEEKDAYS},
    lenient,
    text::clip,
    validate::formula,
};

/// Encloses the words to show in bold, so that phrases can be plain strings built with `format!`.
const STRESS: char = '\u{1}';

pub fn stress(words: &str) -> String {
    // Chinese sets digits and Latin words off with a space.
    let gap = if words.starts_with(|c: char| c.is_ascii()) { tr("", " ") } else { "" };
    format!("{gap}{STRESS}{}{STRESS}", words.replace(STRESS, ""))
}

pub fn quote(value: &Value) -> String {
    let text = clip(text(value).trim(), lang().pick(48, 24));
    let whole_words = text.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')).filter(|(_, part)| part.len() < 12);
    let text = whole_words.map_or(text.clone(), |(words, _)| format!("{}…", words.trim_end_matches(['.', ',', '…'])));
    stress(&format!("“{}”", if text.is_empty() { "…" } else { &text }))
}

/// A template for reading: `{{ char }}` becomes ‹character›, and its logic an ellipsis.
fn plain(template: &str) -> String {
    let around = |open: &str, close: &str| {
        let (before, rest) = template.split_once(open)?;
        rest.split_once(close).map(|(inside, after)| (before, inside.trim(), after))
    };
    if let Some((before, _, after)) = around("{%", "%}") {
        return plain(&format!("{before}…{after}"));
    }
    let Some((before, name, after)) = around("{{", "}}") else { return template.into() };
    let variable = name.strip_prefix("vars.").or_else(|| name.strip_prefix("vars[\"")?.strip_suffix("\"]"));
    let name = variable.map(variable_label).unwrap_or_else(|| {
        match name {
            "char" => tr("character", "角色"),
            "user" => tr("user", "用户"),
            "message" => tr("message", "消息"),
            "reply" => tr("reply", "回复"),
            _ => catalog::label(FIELDS, name.trim_start_matches("state."), lang()),
        }
        .into()
    });
    format!("{before}‹{name}›{}", plain(after))
}

/// A sentence or a phrase, with its values stressed.
pub fn show(sentence: &str) -> AnyView {
    let part = |(at, part): (usize, &str)| match part.to_owned() {
        part if at % 2 == 1 => view! { <b>{part}</b> }.into_any(),
        part => part.into_any(),
    };
    sentence.split(STRESS).enumerate().filter(|(_, part)| !part.is_empty()).map(part).collect_view().into_any()
}

fn either(parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<String> = parts.collect();
    if parts.is_empty() { "…".into() } else { join(parts, tr(", ", "、"), tr(" or ", "或")) }
}

fn named(choices: &[Choice], value: &str) -> String {
    let value = if choices == MOODS { catalog::canonical_mood(value) } else { value };
    catalog::label(choices, value, lang()).into()
}

fn trigger(hook: &Value) -> String {
    let (pattern, line) = (text(&hook["event"]), text(&hook["cron"]));
    match (pattern.as_str(), lenient::number(&hook["idle_s"])) {
        (catalog::IDLE, Some(seconds)) => {
            let silence = stress(&time::duration(seconds));
            trf!("After {silence} of silence", "对话沉默{silence}后")
        }
        (catalog::CRON, _) if !line.trim().is_empty() => cron::in_words(&line, stress),
        _ => {
            let event = stress(&event_phrase(&pattern));
            trf!("When {event}", "当{event}时")
        }
    }
}

/// A condition's value, or what it was compared with.
pub fn value(control: ValueKind, value: &Value, names: Names) -> String {
    match control {
        ValueKind::Suggest(choices) => stress(&named(choices, &text(value))),
        ValueKind::Reference(thing) => stress(&names.of(thing, &text(value))),
        ValueKind::Question => quote(value),
        ValueKind::Tags(_) => either(words(value).into_iter().map(|word| quote(&word.into()))),
        ValueKind::Weekdays => {
            either(schedule::days(value).into_iter().map(|day| stress(WEEKDAYS[day].label.get(lang()))))
        }
        ValueKind::TimeRange => {
            let (from, to) = (stress(&text(&value[0])), stress(&text(&value[1])));
            trf!("{from} and {to}", "{from} 至{to}")
        }
        _ => stress(&clip(&text(value), 60)),
    }
}

/// "trust is at least 40".
pub fn condition(key: &str, expected: &Value, names: Names) -> String {
    let Some(info) = catalog::condition_info(key) else {
        let key = quote(&key.into());
        return trf!("the unknown condition {key} holds", "未知条件{key}成立");
    };
    let (subject, verb) = (info.subject.get(lang()), info.verb.get(lang()));
    let phrase = |subject: &str, value: String| trf!("{subject} {verb} {value}", "{subject}{verb}{value}");
    match (info.kind, expected) {
        (ValueKind::Levels, Value::Object(levels)) => {
            let each = levels.iter().map(|(field, level)| phrase(&named(FIELDS, field), stress(&text(level))));
            each.collect::<Vec<_>>().join(tr(" and ", "，且"))
        }
        (ValueKind::VariableLevels | ValueKind::VariableValues | ValueKind::TierNames, Value::Object(entries)) => {
            let entry = |(field, wanted): (&String, &Value)| {
                let name = names.of_number(&if key == "tier_is" { field.clone() } else { format!("vars.{field}") });
                let subject = if key == "tier_is" { trf!("the tier of {name}", "{name}的等级") } else { name };
                phrase(&subject, stress(&clip(&text(wanted), 60)))
            };
            entries.iter().map(entry).collect::<Vec<_>>().join(tr(" and ", "，且"))
        }
        _ if key == "chance" => {
            phrase(subject, stress(&format!("{}%", number(lenient::number(expected).unwrap_or_default() * 100.0))))
        }
        _ => phrase(subject, value(info.kind, expected, names)),
    }
}

fn group(node: &Node, hook: &Value, names: Names) -> String {
    let is_any = matches!(node.key.as_str(), "any" | "none");
    let member = |member: &Node| {
        let text = match &member.members {
            None => condition(&member.key, hook.pointer(&member.path).unwrap_or_default(), names),
            Some(inner) if inner.is_empty() => "…".into(),
            Some(_) => group(member, hook, names),
        };
        if is_negation(member) {
            trf!("not ({text})", "不满足（{text}）")
        } else if node.members().len() > 1 && is_compound(member, hook, is_any) {
            trf!("({text})", "（{text}）")
        } else {
            text
        }
    };
    let word = if is_any { tr(" or ", "，或") } else { tr(" and ", "，且") };
    node.members().iter().map(member).collect::<Vec<_>>().join(word)
}

fn is_negation(node: &Node) -> bool {
    node.members.is_some() && matches!(node.key.as_str(), "not" | "none")
}

/// Whether a node reads as several parts joined by "and" or "or", which need brackets beside others.
fn is_compound(node: &Node, hook: &Value, among_alternatives: bool) -> bool {
    match node.members.as_deref() {
        _ if is_negation(node) => false,
        Some([only]) => is_compound(only, hook, among_alternatives),
        Some(members) => members.len() > 1,
        // A condition on several values reads as "a and b".
        None => {
            among_alternatives && hook.pointer(&node.path).and_then(Value::as_object).is_some_and(|all| all.len() > 1)
        }
    }
}

/// An amount that is a dice roll or a formula.
fn computed(amount: &Value) -> Option<String> {
    Some(stress(&match dice(amount).map(|ends| ends.map(|end| end.map_or("…".into(), number))) {
        Some([from, to]) => trf!("a roll of {from} to {to}", "{from} 到 {to} 的随机数"),
        None => plain(&clip(formula(amount)?, 60)),
    }))
}

fn length_of_time(seconds: &Value) -> String {
    match computed(seconds) {
        Some(seconds) => trf!("{seconds} seconds", "{seconds}秒"),
        None => stress(&time::duration(lenient::number(seconds).unwrap_or_default())),
    }
}

fn branch(action: &Value, names: Names) -> String {
    let conditions =
        Some(group(&Node::read(action), action, names)).filter(|text| !text.is_empty()).unwrap_or("…".into());
    let [then, otherwise] = ["then", "else"].map(|side| actions(&action[side], names));
    if action["else"].as_array().is_none_or(Vec::is_empty) {
        trf!("(if {conditions}, {then})", "（如果{conditions}，就{then}）")
    } else {
        trf!("(if {conditions}, {then}; otherwise {otherwise})", "（如果{conditions}，就{then}；否则{otherwise}）")
    }
}

fn shift(field: &str, by: &Value) -> String {
    let (name, size) = (named(FIELDS, field), lenient::number(by).unwrap_or_default());
    let amount = stress(&if field == "mood" { named(MOODS, &text(by)) } else { number(size.abs()) });
    match field {
        "mood" => trf!("set the mood to {amount}", "把心情设为{amount}"),
        _ if formula(by).is_some() => {
            let amount = computed(by).unwrap_or_default();
            trf!("change {name} by {amount}", "把{name}改变{amount}")
        }
        _ if size < 0.0 => trf!("lower {name} by {amount}", "把{name}减少{amount}"),
        _ => trf!("raise {name} by {amount}", "把{name}增加{amount}"),
    }
}

fn action(action: &Value, names: Names) -> Vec<String> {
    let kind = text(&action["type"]);
    let params = catalog::action_info(&kind).map_or(&[][..], |info| info.params);
    let param = |at: usize| params.get(at).map(|param| super::draft::read_param(action, "", param)).unwrap_or_default();
    // No more of a long text is read than could be shown.
    let [first, second] = [0, 1].map(|at| quote(&plain(&clip(&text(&param(at)), 300)).into()));
    vec![match kind.as_str() {
        "state_delta" | "relationship_delta" => {
            let single =
                action["field"].as_str().filter(|field| !field.is_empty()).map(|field| shift(field, &param(1)));
            let several = action["payload"].as_object().into_iter().flatten().map(|(field, by)| shift(field, by));
            return single.into_iter().chain(several).collect();
        }
        "prompt_inject" => trf!("add {first} to the prompt", "添加提示词{first}"),
        "memory_write" => trf!("remember {first}", "记住{first}"),
        "message" => trf!("say {first}", "发送消息{first}"),
        "say" if action["to"] == "owner" => trf!("tell the owner {first}", "对主人说{first}"),
        "say" => trf!("tell the user {first}", "对用户说{first}"),
        "speak" => trf!("have the character speak first: {first}", "让角色主动开口：{first}"),
        "ask" => trf!("ask the model {first}", "询问模型{first}"),
        "log" => trf!("log {first}", "写日志{first}"),
        "workflow" => {
            let key = text(&param(0));
            let name = names.of(Thing::Workflow, &key);
            let name = if name != key && name == unknown(&key) { stress(&name) } else { quote(&name.into()) };
            trf!("run the workflow {name}", "运行工作流{name}")
        }
        "world_book_add" => trf!("add {first} to a world book", "把{first}写进世界书"),
        "var_set" => {
            let name = quote(&names.of_number(&format!("vars.{}", text(&param(0)))).into());
            trf!("set {name} to {second}", "把变量{name}设为{second}")
        }
        "var_add" => {
            let name = names.of_number(&format!("vars.{}", text(&param(0))));
            shift(&format!("“{name}”"), Some(&param(1)).filter(|by| !by.is_null()).unwrap_or(&json!(1)))
        }
        "emit_event" => trf!("raise the event {first}", "发出事件{first}"),
        "webhook" => trf!("call {first}", "调用{first}"),
        "reply_replace" => trf!("replace {first} with {second} in the reply", "把回复里的{first}换成{second}"),
        "block" => trf!("block the turn and answer {first}", "拦截本轮并回复{first}"),
        "delay" if param(0).is_null() && !param(1).is_null() => trf!("wait until {second}", "等到{second}"),
        "delay" => {
            let pause = length_of_time(&param(0));
            trf!("wait {pause}", "等待{pause}")
        }
        "let" => {
            let value = computed(&param(1)).unwrap_or(second);
            trf!("let {first} be {value}", "记下{first}为{value}")
        }
        "if" => branch(action, names),
        "stop" => tr("skip later hooks", "跳过之后的钩子").into(),
        "mute" => {
            let pause = length_of_time(&param(0));
            trf!("ignore the user for {pause}", "在{pause}内不理用户")
        }
        "leaderboard" => {
            let field = stress(&names.of_number(&text(&param(0))));
            trf!("rank the users by {field}", "按{field}生成排行榜")
        }
        _ => {
            let kind = quote(&action["type"]);
            trf!("run {kind}", "执行{kind}")
        }
    }]
}

fn actions(list: &Value, names: Names) -> String {
    let phrases: Vec<String> = list.as_array().into_iter().flatten().flat_map(|one| action(one, names)).collect();
    if phrases.is_empty() {
        tr("do nothing", "什么也不做").into()
    } else {
        join(phrases, tr(", ", "，"), tr(" and ", "，并"))
    }
}

/// How often and where a hook may run, one phrase for each limit that it has.
fn limits(hook: &Value) -> Vec<String> {
    let positive = |key: &str| lenient::number(&hook[key]).filter(|number| *number > 0.0);
    let channels = |key: &str| {
        let names: Vec<_> =
            words(&hook["permissions"][key]).iter().map(|name| stress(&named(CHANNELS, name))).collect();
        (!names.is_empty()).then(|| either(names.into_iter()))
    };
    let limits = [
        hook["trigger_mode"]
            .as_str()
            .filter(|mode| mode.starts_with("once"))
            .map(|mode| stress(&named(TRIGGER_MODES, mode))),
        positive("cooldown_s")
            .map(|s| stress(&time::duration(s)))
            .map(|gap| trf!("at least {gap} apart", "至少间隔{gap}")),
        positive("daily_limit").map(|n| stress(&number(n))).map(|n| trf!("at most {n} a day", "每天最多{n} 次")),
        (hook["cron_per"] == "user").then(|| tr("once for each user", "每位用户各一次").into()),
        channels("channels").map(|names| trf!("only on {names}", "仅限{names}")),
        channels("deny_channels").map(|names| trf!("never on {names}", "不用于{names}")),
    ];
    limits.into_iter().flatten().collect()
}

/// The hook as a sentence. Reactive, since names load later.
pub fn hook(hook: &Value, names: Names) -> String {
    let mut parts = vec![trigger(hook)];
    let scope = text(&hook["scope"]);
    if let Some(id) = Some(text(&hook[format!("{scope}_id")])).filter(|id| !id.is_empty()) {
        let name = stress(&if scope == "character" { names.of(Thing::Character, &id) } else { id });
        parts.push(trf!("for {name}", "仅限{name}"));
    }
    if let Some(conditions) = Some(group(&Node::read(hook), hook, names)).filter(|text| !text.is_empty()) {
        parts.push(trf!("if {conditions}", "如果{conditions}"));
    }
    parts.push(format!("{}{}", tr("", "就"), actions(&hook["actions"], names)));
    let (main, limits) = (parts.join(tr(", ", "，")), limits(hook).join(tr(", ", "，")));
    let main = if limits.is_empty() {
        trf!("{main}.", "{main}。")
    } else {
        trf!("{main} ({limits}).", "{main}（{limits}）。")
    };
    if hook["when_spent"].as_array().is_none_or(Vec::is_empty) {
        return main;
    }
    let instead = actions(&hook["when_spent"], names);
    trf!("{main} When that is used up, {instead}.", "{main}次数用完时，{instead}。")
}

pub fn workflow(workflow: &Value, names: Names) -> String {
    capital(&actions(&workflow["steps"], names)) + tr(".", "。")
}

#[test]
fn a_template_reads_as_words() {
    assert_eq!(plain("{{ char }} has {{state.trust}}{% if a %} more{% endif %}"), "‹character› has ‹trust›… more…");
    assert_eq!(plain("}} {{ half"), "}} {{ half");
}
