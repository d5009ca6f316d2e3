//! What the picker under a template's box can insert.

use super::{Draft, Names, text};
use crate::prelude::*;
use cuecard::catalog::{FIELDS, TEMPLATE_NAMES};

/// A value that an earlier action of the run has named.
#[derive(Clone, PartialEq)]
pub(super) struct Named {
    pub name: String,
    /// The type of that action.
    pub action: String,
}

/// What the actions before the one at `path` have named, in its own list and in those around it. Reactive.
pub(super) fn named_before(draft: Draft, path: &str) -> Vec<Named> {
    let Some((list, Ok(place))) = path.rsplit_once('/').map(|(list, place)| (list, place.parse())) else {
        return Vec::new();
    };
    let mut found = match list.rsplit_once('/') {
        Some(("", "when_spent")) => vec![Named { name: "wait_s".into(), action: "when_spent".into() }],
        Some((branch, _)) => named_before(draft, branch),
        None => Vec::new(),
    };
    let earlier = draft.get(list);
    for action in earlier.as_array().into_iter().flatten().take(place).flat_map(with_branches) {
        let named = Named { name: text(&action["name"]).trim().into(), action: text(&action["type"]) };
        if ["ask", "let", "leaderboard"].contains(&named.action.as_str())
            && !named.name.is_empty()
            && !found.contains(&named)
        {
            found.push(named);
        }
    }
    found
}

/// A hook's actions, those for when it is used up, and all in their branches.
pub fn all_actions(hook: &Value) -> impl Iterator<Item = &Value> {
    [&hook["actions"], &hook["when_spent"]].into_iter().filter_map(Value::as_array).flatten().flat_map(with_branches)
}

/// An action as written, and all those in its branches.
fn with_branches(action: &Value) -> Vec<&Value> {
    let inner =
        ["then", "else"].into_iter().filter(|_| action["type"] == "if").filter_map(|side| action[side].as_array());
    [action].into_iter().chain(inner.flatten().flat_map(with_branches)).collect()
}

fn item(expression: &str, label: &str) -> Item {
    let snippet = format!("{{{{ {expression} }}}}");
    Item { help: snippet.clone(), ..Item::new(&snippet, &capital(label)) }
}

fn of_named(Named { name, action }: &Named) -> Item {
    match action.as_str() {
        "ask" => item(name, &trf!("the answer “{name}”", "答案“{name}”")),
        "when_spent" => item("(wait_s / 60) | round | int", tr("the minutes left to wait", "还要等的分钟数")),
        "leaderboard" => {
            let rows = format!(
                "{{% for row in {name} %}}{{{{ row.rank }}}}. {{{{ row.user }}}} {{{{ row.value }}}}\n{{% endfor %}}"
            );
            Item::new(&rows, &trf!("The ranking “{name}”, a line for each user", "榜单“{name}”，每人一行"))
        }
        _ => item(name, &trf!("the value “{name}”", "记下的值“{name}”")),
    }
}

/// Each item's value is the text to insert. Reactive.
pub(super) fn items(named: &[Named], names: Option<Names>) -> Vec<Item> {
    let mut all: Vec<Item> = named.iter().map(of_named).collect();
    for (name, label) in TEMPLATE_NAMES {
        match *name {
            "payload" | "wait_s" => {}
            "state" => {
                all.extend(FIELDS.iter().map(|field| item(&format!("state.{}", field.value), field.label.get(lang()))))
            }
            "vars" => {
                let variables = names.map(Names::variables).unwrap_or_default();
                all.extend(
                    variables.iter().map(|variable| item(&format!("vars[{}]", json!(variable.value)), &variable.label)),
                );
            }
            "args" => all.extend([
                item("args[0]", tr("the first word after the command", "指令后的第一个词")),
                item("args | join(\" \")", tr("everything after the command", "指令后的全部内容")),
            ]),
            "match" => all.push(item("match[1]", tr("the pattern's first group", "正则的第一个分组"))),
            "tier" => all.push(item("tier.affection", tr("the tier of affection", "好感度的等级"))),
            "now" => all.extend([
                item("now.date", tr("today's date", "今天的日期")),
                item("now.time", tr("the time", "现在的时间")),
            ]),
            "days_since" => {
                all.push(item("days_since(vars.met)", tr("days since a stored date", "距保存的日期过了几天")))
            }
            "random" => all.push(item("random(1, 6)", tr("a dice roll", "掷骰子"))),
            "pick" => all.push(item(
                tr("pick([\"this\", \"that\"])", "pick([\"甲\", \"乙\"])"),
                tr("one of several, at random", "随机选一个"),
            )),
            name => all.push(item(name, label.get(lang()))),
        }
    }
    all
}
