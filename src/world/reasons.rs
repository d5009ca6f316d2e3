//! The words and the confidence that go with each cause.

use super::{Cause, Scene};
use crate::Message;

pub(super) fn confidence(cause: Cause) -> f64 {
    match cause {
        Cause::Mention => 0.95,
        Cause::Addressed | Cause::Narrator => 0.9,
        Cause::Plot => 0.85,
        Cause::Model => 0.8,
        Cause::Keyword => 0.75,
        Cause::Relation => 0.7,
        Cause::Exchange | Cause::Overdue => 0.65,
        Cause::Nobody => 0.0,
        _ => 0.5,
    }
}

pub(super) fn chosen(cause: Cause, name: &str) -> Message {
    match cause {
        Cause::Mention => say!("{name} is mentioned with @", "消息 @ 了{name}"),
        Cause::Plot => say!("{name} is part of the current plot", "{name}参与了当前剧情"),
        Cause::Relation => say!("{name} has the strongest relation", "{name}的关系权重最高"),
        Cause::Keyword => say!("the message names {name}", "消息里提到了{name}"),
        Cause::Addressed => say!("the message is addressed to {name}", "这句话是对{name}说的"),
        Cause::Exchange => say!("{name} is in the middle of the exchange", "{name}正在对话当中"),
        Cause::Waiting | Cause::Overdue => say!("{name} has waited the longest", "{name}等得最久"),
        Cause::First => say!("{name} is first in the cast", "{name}排在第一位"),
        Cause::Random => say!("{name} was drawn at random", "随机选中了{name}"),
        Cause::Narrator => say!("{name} is the narrator", "{name}是旁白"),
        Cause::Model => say!("the model chose {name}", "模型选择了{name}"),
        Cause::Nobody => say!("every member is muted or waits to be named", "所有成员都已静音，或只在被点名时发言"),
        _ => say!("it is {name}'s turn", "轮到{name}了"),
    }
}

/// Why a tier picked nobody.
pub(super) fn passed(tier: Cause, scene: &Scene) -> Message {
    match tier {
        Cause::Mention => say!("nobody is mentioned with @", "没有 @ 任何人"),
        Cause::Plot if scene.active_plot_node.is_none() => say!("no plot node is active", "没有进行中的剧情节点"),
        Cause::Plot => say!("nobody in the cast is part of the plot", "在场的角色都没有参与剧情"),
        Cause::Relation => say!("no relation is set", "没有设置关系"),
        Cause::Keyword => say!("the message names nobody", "消息里没有提到任何人"),
        _ => chosen(Cause::Nobody, ""),
    }
}
