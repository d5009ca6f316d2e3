//! The words and the confidence that go with each cause.

use super::Cause;
use super::cast::Cast;
use crate::Message;

pub(super) fn confidence(cause: Cause) -> f64 {
    match cause {
        Cause::Mention => 0.95,
        Cause::Addressed | Cause::Narrator => 0.9,
        Cause::Plot => 0.85,
        Cause::Model => 0.8,
        Cause::Keyword | Cause::MentionOnly => 0.75,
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
        Cause::MentionOnly => {
            say!("the message names {name}, who speaks only when named", "消息点了{name}的名，{name}只在被点名时发言")
        }
        Cause::Addressed => say!("the message is addressed to {name}", "这句话是对{name}说的"),
        Cause::Exchange => say!("{name} is in the middle of the exchange", "{name}正在对话当中"),
        Cause::Waiting | Cause::Overdue => say!("{name} has waited the longest", "{name}等得最久"),
        Cause::First => say!("{name} is the first in the cast who may speak", "{name}在可以发言的成员里排第一"),
        Cause::Random => say!("{name} was drawn at random", "随机选中了{name}"),
        Cause::Narrator => say!("{name} is the narrator", "{name}是旁白"),
        Cause::Model => say!("the model chose {name}", "模型选择了{name}"),
        Cause::Nobody => say!("every member is muted or waits to be named", "所有成员都已静音，或只在被点名时发言"),
        _ => say!("it is {name}'s turn", "轮到{name}了"),
    }
}

/// Why a tier picked nobody.
pub(super) fn passed(tier: Cause, cast: &Cast) -> Message {
    let mut muted = cast.muted_hits.iter().filter(|hit| hit.mention || tier != Cause::Mention);
    let muted = muted.next().map(|hit| cast.members[hit.member].name);
    let last = cast.last.map(|last| cast.members[last].name);
    match (tier, muted, last) {
        (Cause::Mention, Some(name), _) => {
            say!("{name} is mentioned with @, but is muted", "消息 @ 了{name}，但{name}已静音")
        }
        (Cause::Keyword, Some(name), _) => {
            say!("the message names {name}, who is muted", "消息里提到了{name}，但{name}已静音")
        }
        (Cause::Mention, ..) if cast.message.as_str().contains('@') => {
            say!("no other member is mentioned with @", "没有 @ 其他成员")
        }
        (Cause::Mention, ..) => say!("nobody is mentioned with @", "没有 @ 任何人"),
        (Cause::Keyword, ..) => say!("the message names no other member", "消息里没有提到其他成员"),
        (Cause::Plot, ..) if cast.scene.active_plot_node.is_none() => {
            say!("no plot node is active", "没有进行中的剧情节点")
        }
        (Cause::Plot, ..) => say!("nobody who may speak is part of the plot", "可以发言的角色都没有参与剧情"),
        (Cause::Relation, _, Some(name)) => say!(
            "nobody who may speak has a relation with {name}, who spoke last",
            "可以发言的角色都没有和上一位发言的{name}设置关系"
        ),
        (Cause::Relation, ..) => {
            say!("no relation applies until a member has spoken", "还没有成员发过言，关系暂不起作用")
        }
        _ => chosen(Cause::Nobody, ""),
    }
}
