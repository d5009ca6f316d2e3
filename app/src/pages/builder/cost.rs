//! Says what a hook's conditions will cost in calls to the helper model.

use crate::{
    prelude::*,
    rule::{Node, all_actions, text},
};
use cuecard::catalog::{self, Stage};

/// Whether a run of the hook could put a question to the helper model itself.
pub fn asks_model(hook: &Value) -> bool {
    questions(hook) > 0 || all_actions(hook).any(|action| action["type"] == "ask" || questions(action) > 0)
}

/// How many different questions its judges ask.
fn questions(hook: &Value) -> usize {
    let tree = Node::read(hook);
    let judges = tree.leaves().into_iter().filter(|leaf| leaf.key == "judge");
    let mut asked: Vec<String> = judges.filter_map(|leaf| hook.pointer(&leaf.path)).map(text).collect();
    asked.sort();
    asked.dedup();
    asked.len()
}

/// Empty for a hook that has no judge.
pub fn of_judges(hook: &Value) -> String {
    let calls = match questions(hook) {
        0 => return String::new(),
        1 => tr("1 call", " 1 次").to_owned(),
        most => trf!("up to {most} calls", "最多 {most} 次"),
    };
    let stage = catalog::event_info(&text(&hook["event"])).map(|event| event.stage);
    let occasion = match stage {
        Some(Stage::Receive | Stage::Prepare | Stage::Model | Stage::Reply | Stage::After) => {
            tr("in each turn", "每轮对话")
        }
        Some(Stage::Timer) => tr("for each chat, each time the timer goes off", "每次定时到点，每个会话"),
        _ => tr("each time the event happens", "事件每发生一次"),
    };
    let advice = match Node::read(hook).leaves().iter().any(|leaf| leaf.key != "judge") {
        true => tr(
            "It is asked only if the other conditions and the limits let the hook through.",
            "其他条件和限制都通过后才会询问。",
        ),
        false => tr(
            "Another condition or a cooldown, which are checked first, would save calls.",
            "其他条件和冷却时间会先判断，加上它们可以减少调用。",
        ),
    };
    trf!("Costs {calls} to the helper model {occasion}. {advice}", "{occasion}会调用辅助模型{calls}。{advice}")
}
